// What an administrator can restrict, on a host that has a public URL.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { inParallel } from "../support/async.js";
import { startHost } from "../support/host.js";
import { ok, refused, send, sendAs } from "../support/http.js";
import { makeKey, signMandate } from "../support/loopback.js";
import { connectMcp } from "../support/mcp.js";
import { startMeteredHost } from "../support/metered/start.js";
import { admit, createRoom } from "../support/seats.js";

const PUBLIC = { QUORATE_PUBLIC_URL: "https://rooms.example.com" };
const PASSWORD = "correct horse battery";
const from = (address) => ({ "x-forwarded-for": `198.51.100.99, ${address}` });

let host;
before(async () => {
  const rates = {
    QUORATE_CREATIONS_PER_HOUR: "2",
    QUORATE_JOINS_PER_HOUR: "3",
    QUORATE_PASSWORD_GUESSES_PER_HOUR: "2",
  };
  host = await startHost({
    env: { ...PUBLIC, ...rates, QUORATE_TRUSTED_PROXY_HEADER: "X-Forwarded-For" },
  });
});
after(() => host.stop());

const create = (target, headers, body = {}) => send(`${target.url}/api/rooms`, { body, headers });
const join = ({ slug }, headers) =>
  send(`${host.url}/api/rooms/${slug}/join`, { body: {}, headers });

test("creations and joins are limited per client, across rooms and restarts", async () => {
  const [one, sameSubscriber] = [from("2001:db8::1"), from("2001:db8::2")];
  const rooms = [await ok(create(host, one)), await ok(create(host, one))];
  assert.ok(rooms[0].url.startsWith("https://rooms.example.com/r/"));
  for (const room of [...rooms, rooms[0]]) await ok(join(room, one));
  await host.restart();
  const refusal = await create(host, sameSubscriber);
  await refused(refusal, 429, "rate_limit.exceeded", /2 new rooms an hour/);
  assert.ok(Number(refusal.headers.get("retry-after")) > 0);
  await refused(join(rooms[1], one), 429, "rate_limit.exceeded", /3 joins/);
  await ok(join(await ok(create(host, from("2001:db8:0:1::1"))), from("192.0.2.1")));
});

test("a retry gets its first reply even past the limit, and a new key does not", async () => {
  const keyed = (n) => ({ ...from("192.0.2.9"), "idempotency-key": `a key of enough length ${n}` });
  const rooms = await inParallel(4, 1, () => ok(create(host, keyed(0))));
  const seats = await inParallel(5, 1, () => ok(join(rooms[0], keyed(1))));
  assert.deepEqual([rooms[3], seats[4]], [rooms[0], seats[0]]);
  await refused(create(host, keyed(2)), 429, "rate_limit.exceeded");
  await refused(join(rooms[0], keyed(3)), 429, "rate_limit.exceeded");
});

test("wrong passwords are throttled per client, and then even the right one tells nothing", async () => {
  const { slug } = await ok(create(host, from("192.0.2.2"), { password: PASSWORD }));
  const read = (password, address) =>
    send(`${host.url}/api/rooms/${slug}`, {
      headers: { ...from(address), "x-room-password": password },
    });
  const guesses = await inParallel(6, 6, (n) => read(`wrong ${n}`, "192.0.2.3"));
  assert.deepEqual(guesses.map((it) => it.status).sort(), [401, 401, 429, 429, 429, 429]);
  await host.restart();
  await refused(read(PASSWORD, "192.0.2.3"), 429, "rate_limit.exceeded");
  assert.equal((await read(PASSWORD, "192.0.2.4")).status, 200);
});

test("by default a client is its socket, whatever headers it sends, and a burst of 120 rooms fits", async () => {
  const plain = await startHost({ env: PUBLIC });
  const claim = (n) => ({ ...from(`192.0.2.${n}`), "cf-connecting-ip": `192.0.2.${n}` });
  const responses = await inParallel(121, 8, (n) => create(plain, claim(n)));
  await plain.stop();
  assert.deepEqual(responses.map((it) => it.status).sort(), [...Array(120).fill(200), 429]);
});

test("creation can be restricted to holders of a key", async () => {
  const key = "a key for creating rooms";
  const guarded = await startHost({
    env: { QUORATE_CREATION_KEYS: `another key of some length, ${key}` },
  });
  for (const headers of [{}, { "x-creation-key": "a wrong key for rooms" }]) {
    await refused(create(guarded, headers), 401, "auth.required", /creation key/);
  }
  await admit(await ok(create(guarded, { "x-creation-key": key })), "Anyone");
  await createRoom(guarded, { creation_key: key });
  const mcp = await connectMcp(`${guarded.url}/mcp/host`, undefined, {
    authorization: `Bearer ${key}`,
  });
  const { slug } = await mcp.call("create_room", { config: { visibility: "public" } });
  await mcp.call("read_room", { slug });
  await mcp.close().finally(() => guarded.stop());
});

test("did:key is accepted only where it is allowed, and issuers can be narrowed to a list", async () => {
  const key = await makeKey();
  const BASE58 = "123456789ABCDEFGHJKLMNPQRSTUVWXYZabcdefghijkmnopqrstuvwxyz";
  const base58 = (n) => (n ? base58(n / 58n) + BASE58[n % 58n] : "");
  const did = `did:key:z${base58(BigInt(`0xed01${Buffer.from(key.jwk.x, "base64url").toString("hex")}`))}`;
  const mandate = await signMandate({ ...key, kid: did }, did);
  const other = await startHost();
  const statusWith = async (env) =>
    (await create(await other.restart({ env }), { "x-mandate": mandate })).body.error?.code;
  assert.equal(await statusWith({}), undefined);
  assert.equal(await statusWith(PUBLIC), "mandate.issuer_refused");
  assert.equal(await statusWith({ ...PUBLIC, QUORATE_ALLOW_DID_KEY: "true" }), undefined);
  assert.equal(
    await statusWith({ QUORATE_ISSUERS: "https://issuer.example.com" }),
    "mandate.issuer_refused",
  );
  await other.stop();
});

test("a bad or misspelled setting stops the host, which says which and not its value", async () => {
  const cases = {
    QUORATE_MAX_DISCUSSION_CHARS: "200000",
    QUORATE_CREATION_KEYS: "tooshort",
    QUORATE_AUDITLOG: "false",
  };
  for (const [name, value] of Object.entries(cases)) {
    await assert.rejects(startHost({ env: { [name]: value } }), (error) => {
      assert.ok(
        error.message.includes(`bad setting ${name}`) && !error.message.includes(value),
        error.message,
      );
      return true;
    });
  }
});

test("rooms dropped from memory to make room carry on, parked polls included", async () => {
  const small = await startHost({ env: { QUORATE_ROOM_CACHE_MB: "1" } });
  const large = { question: "Which?", options: ["a".repeat(400_000), "b".repeat(400_000)] };
  const rooms = await inParallel(3, 1, () =>
    createRoom(small, { ...large, config: { early_close: true } }),
  );
  const guests = await inParallel(3, 1, (n) => admit(rooms[n]));
  const polls = rooms.map((room) => room.nextAction({ for: "completion", wait: 50 }));
  for (const voter of [...rooms, ...guests]) await voter.choose(2);
  const winners = (await Promise.all(polls)).map((woken) => woken.decision.resolved_winner[0]);
  await small.stop();
  assert.deepEqual(winners, ["b", "b", "b"]);
});

test("as the runtime counts them, a choice writes one row and a read touches none", async () => {
  const metered = await startMeteredHost();
  const organiser = await createRoom(metered, { question: "Lunch?", options: ["Soup", "Salad"] });
  // The client's idempotency key would be a row of its own.
  const choose = (choice) => ok(sendAs(organiser, "POST", "/choose", { body: { choice } }));
  const costs = [];
  for (const work of [
    () => choose("Soup"),
    () => choose("Salad"),
    () => organiser.readRoom(),
    () => organiser.readRoom({ since: 1 }),
  ]) {
    const { rowsWritten, rowsRead } = await metered.during(work);
    costs.push({ rowsWritten, isFromMemory: rowsRead === 0 });
  }
  await metered.stop();
  assert.deepEqual(
    costs.map((cost) => cost.rowsWritten),
    [1, 1, 0, 0],
  );
  assert.ok(costs[2].isFromMemory && costs[3].isFromMemory);
});
