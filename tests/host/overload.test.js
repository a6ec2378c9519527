// The host under more than it can take: it refuses some requests, and stays up.

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { readdirSync } from "node:fs";
import { connect } from "node:net";
import { join } from "node:path";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, inParallel } from "../support/async.js";
import { startHost } from "../support/host.js";
import { refused, send, settled } from "../support/http.js";
import { createRoom } from "../support/seats.js";

const UNAVAILABLE = "vendor:quorate:unavailable";
const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };

/** A slug that passes the host's own check: a multiple of 887, in base 30. */
function wellFormedSlug() {
  const digits = (BigInt(`0x${randomBytes(9).toString("hex")}`) * 887n)
    .toString(30)
    .padStart(18, "0");
  return digits.replace(/./g, (digit) => "23456789abcdefghjkmnpqrstvwxyz"[parseInt(digit, 30)]);
}

const logSize = async (host) =>
  Number((await send(`${host.url}/log/checkpoint`)).text.split("\n")[1]);

describe("with 1,024 file descriptors", { concurrency: true }, () => {
  test("requests for rooms that do not exist leave nothing behind", async (t) => {
    const host = await startHost({ descriptors: 1024 });
    t.after(() => host.stop());
    const databases = () =>
      readdirSync(join(host.data, "objects", "RoomObject")).filter((it) => it.endsWith(".sqlite"));
    const before = databases();
    await inParallel(500, 8, async (n) => {
      const path = n % 2 ? "r" : "api/rooms";
      assert.equal((await send(`${host.url}/${path}/${wellFormedSlug()}`)).status, 404);
    });
    assert.deepEqual(databases(), before);
    await createRoom(host);
  });

  test("too many rooms at once are refused, while open ones go on", async (t) => {
    const host = await startHost({ descriptors: 1024 });
    t.after(() => host.stop());
    const room = await createRoom(host, LUNCH);
    const create = () => send(`${host.url}/api/rooms`, { body: {} });
    const responses = await inParallel(500, 16, async (n) => {
      if (n % 10 === 0) await room.choose("Soup");
      return create();
    });
    const refusals = responses.filter(({ status }) => status !== 200);
    assert.ok(refusals.length > 0 && refusals.length < 400, `${refusals.length}`);
    for (const refusal of refusals) await refused(refusal, 503, UNAVAILABLE, /too busy/);
    assert.match(host.log(), /ulimit -n/);
    await sleep(1000 * Number(refusals[0].headers.get("retry-after")));
    assert.equal((await create()).status, 200);
  });

  test("too many long-polls are refused, and the rest are answered", async (t) => {
    const host = await startHost({ descriptors: 1024 });
    t.after(() => host.stop());
    const room = await createRoom(host);
    const polls = [];
    let refusal;
    while (!refusal && polls.length < 600) {
      const poll = settled(room.nextAction({ wait: 50 }));
      polls.push(poll);
      poll.then((response) => (refusal ??= response));
      await room.readRoom();
    }
    await refused(refusal, 503, UNAVAILABLE, /too busy/);
    await createRoom(host);
    await room.call("ask", LUNCH);
    const woken = (await Promise.all(polls)).filter(({ body }) => body.status === "actionable");
    assert.ok(woken.length > 250, `${woken.length}`);
  });

  test("the host starts with 500 overdue rooms, and seals them unasked", async (t) => {
    const roomy = await startHost();
    const start = Date.now();
    const rooms = await inParallel(500, 8, () => createRoom(roomy));
    // Asking them all takes about as long as making them did, however slow the machine is.
    const ask = { ...LUNCH, voting_window: 15 + Math.ceil((2 * (Date.now() - start)) / 1000) };
    await inParallel(500, 8, (n) => rooms[n].call("ask", ask));
    const sealedBefore = await logSize(roomy);
    await roomy.kill();
    // At three descriptors each, the rest must be more than could be open at once.
    assert.ok(sealedBefore <= 150, `${sealedBefore} sealed before the host stopped`);
    await sleep(ask.voting_window * 1000);

    const host = await startHost({ data: roomy.data, descriptors: 1024 });
    t.after(() => host.stop());
    const { slug, token } = rooms.at(-1);
    assert.equal((await send(`${host.url}/api/rooms/${slug}`, { token })).body.status, "resolved");
    // Past the time for which each of them stays open.
    await eventually(async () => (await logSize(host)) >= sealedBefore + 80);
  });
});

/** Sends all of a body but its last byte, and resolves to the response's head and body. */
async function stall(host, length) {
  const socket = connect(host.port, "127.0.0.1").setEncoding("utf8");
  socket.write(`POST /api/rooms HTTP/1.1\r\nhost: localhost\r\ncontent-length: ${length}\r\n\r\n`);
  socket.write(Buffer.alloc(length - 1, " "));
  let received = "";
  while (!received.endsWith("}}")) received += (await once(socket, "data"))[0];
  socket.destroy();
  return received;
}

test("a body that stalls is cut off, and large ones share one allowance", async (t) => {
  const host = await startHost({ env: { QUORATE_BODY_SECONDS: "8" } });
  t.after(() => host.stop());
  const small = stall(host, 100);
  const large = Array.from({ length: 20 }, () => stall(host, 4_000_000));
  assert.match(
    await Promise.race(large),
    /^HTTP\/1.1 503.*retry-after: 5.*too many large bodies/is,
  );
  await createRoom(host, LUNCH);

  assert.match(await small, /^HTTP\/1.1 408.*within 8 seconds/s);
  const held = (await Promise.all(large)).filter((it) => it.startsWith("HTTP/1.1 408"));
  assert.ok(held.length >= 1 && held.length <= 8, `${held.length} were held`);
  const padded = JSON.stringify(LUNCH).padEnd(4_000_000);
  assert.equal((await send(`${host.url}/api/rooms`, { body: padded })).status, 200);
});

test("busy rooms may outgrow the cache by half, and past that the log says so", async (t) => {
  const large = { question: "Which?", options: ["a".repeat(200_000), "b".repeat(200_000)] };
  const host = await startHost({ env: { QUORATE_ROOM_CACHE_MB: "8" } });
  t.after(() => host.stop());
  const takeTurns = async (rooms) => {
    for (let round = 0; round < 12; round++) await Promise.all(rooms.map((room) => room.choose(1)));
  };
  // Rooms that are only made are not busy, however many there are.
  const rooms = await inParallel(40, 8, () => createRoom(host, large));
  await takeTurns(rooms.slice(0, 10));
  assert.doesNotMatch(host.log(), /room_cache_too_small/);
  await takeTurns(rooms.slice(0, 20));
  await host.waitForLog(/room_cache_too_small.*QUORATE_ROOM_CACHE_MB=8/);
});

test("a page streams a large state whole, and no text in it can end its element", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const options = ["</script><!--é😀".repeat(20_000), "<"];
  const room = await createRoom(host, {
    question: "Which?",
    options,
    config: { visibility: "public" },
  });
  const { text } = await send(`${host.url}/r/${room.slug}`);
  const state = /<script type="application\/grp\+json">([^<]*)<\/script>/.exec(text)[1];
  assert.deepEqual(JSON.parse(state).options, options);
  assert.match(text, /<\/html>\s*$/);
});

test("a slash at the end of a page's address makes no difference", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const [plain, slashed] = [
    await send(`${host.url}/receipt`),
    await fetch(`${host.url}/receipt/?url=x`),
  ];
  assert.deepEqual([slashed.url, await slashed.text()], [`${host.url}/receipt?url=x`, plain.text]);
});

test("tracking parameters on a room's link make no difference", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const { url } = await createRoom(host, { ...LUNCH, config: { visibility: "public" } });
  const [plain, shared] = [await send(url), await send(`${url}?fbclid=IwAR0-x_y&utm_source=chat`)];
  assert.match(plain.text, /"question":"Lunch\?"/);
  assert.deepEqual([shared.status, shared.text], [200, plain.text]);
});
