// What following a room costs, and when a page may say "Live".

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { eventually } from "../support/async.js";
import { startMeteredHost } from "../support/metered/start.js";
import { launch, verify, visit } from "./browser.js";
import { Member } from "./people.js";
import { decide, decidedRoom, OPTIONS, seatRoom } from "./rooms.js";

const [host, browser] = await Promise.all([startMeteredHost(), launch()]);
after(() => Promise.all([browser.close(), host.stop()]));

/** workerd evicts an object after ten idle seconds. */
const IDLE_MS = 13_000;

/** Lists the sockets that a page opens from now on, and the messages that come on them. */
function socketsOf(page) {
  const seen = { opened: 0, messages: [] };
  page.on("websocket", (socket) => {
    seen.opened++;
    socket.on("framereceived", ({ payload }) => payload !== "pong" && seen.messages.push(payload));
  });
  return seen;
}

/** What a page and its threads have fetched, gzipped. */
async function bytesOf(requests) {
  const bodies = await Promise.all(requests.map(async (it) => (await it.response()).body()));
  return bodies.reduce((sum, body) => sum + gzipSync(body).length, 0);
}

test("a watched room's object leaves memory, and the page still gets the next event", async (t) => {
  const { organiser, url } = await seatRoom(host, 0);
  const watcher = await Member.visiting(t, browser, "about:blank");
  const sockets = socketsOf(watcher.page);
  await watcher.page.goto(url);
  await watcher.sees("Live");
  await watcher.sees("Nobody has said anything yet");
  await watcher.sees("Planner");

  // A new room has an alarm or two, for the administrator's index.
  await eventually(async () => (await host.during(() => sleep(3000))).alarms === 0);
  const idle = await host.during(() => sleep(IDLE_MS));
  assert.deepEqual([idle.requests, idle.objectRequests, idle.alarms], [0, 0, 0]);
  const { roomsStarted } = await host.during(() => organiser.discuss("Is anyone there?"));
  assert.equal(roomsStarted, 1);
  await watcher.sees("Is anyone there?");
  assert.equal(sockets.opened, 1);
});

test("eight tabs follow one host, and an update costs the same in a large room", async (t) => {
  const { organiser, members, url } = await seatRoom(host, 2, { early_close: false });
  await organiser.inviteMany(Array.from({ length: 1000 }, (_, n) => ({ name: `Flat ${n}` })));
  await organiser.ask("Which store?", { options: OPTIONS });
  const first = await visit(t, browser, "about:blank");
  const sockets = socketsOf(first);
  const tabs = [first];
  while (tabs.length < 8) tabs.push(await first.context().newPage());
  const allSee = async (text) => {
    for (const tab of tabs) await tab.getByText(text).first().waitFor();
  };
  for (const tab of tabs) await tab.goto(url);
  for (const text of ["Live", "Flat 0", "Nobody has said"]) await allSee(text);

  const [requests, messages] = [first.requests.length, sockets.messages.length];
  await members[0].choose("Redis");
  await allSee("1 of 2 eligible voters responded");
  assert.equal(first.requests.length, requests);
  const sizes = sockets.messages.slice(messages).map((it) => it.length);
  assert.ok(sizes.length === 1 && sizes[0] < 1500, `${sizes}`);
});

test("a seal fetches its own receipt, and not the chain", async (t) => {
  const room = await seatRoom(host, 1);
  await decide(room, ["Redis"]);
  const watcher = await Member.visiting(t, browser, room.url);
  await watcher.sees("Recounted");
  await watcher.sees("Live");
  const earlier = watcher.page.requests.length;
  await decide(room, ["SQLite"]);
  await watcher.page.locator(".headline").getByText("SQLite").waitFor();
  const paths = watcher.page.requests.slice(earlier).map((it) => new URL(it.url()).pathname);
  assert.ok(
    paths.some((it) => it.endsWith("/decisions/2/receipt")),
    `${paths}`,
  );
  assert.deepEqual(
    paths.filter((it) => /outcome|members|decisions\/1/.test(it)),
    [],
  );
});

test("a page does not say Live of a host that hangs", async (t) => {
  const { organiser, url } = await seatRoom(host, 0);
  const watcher = await Member.visiting(t, browser, url);
  await watcher.sees("Live");
  process.kill(host.pid, "SIGSTOP");
  await watcher.sees("Reconnecting").finally(() => process.kill(host.pid, "SIGCONT"));
  await organiser.discuss("Back again.");
  await watcher.sees("Back again.");
  await watcher.sees("Live");
});

test("a member's first screen takes at most 100 KB gzipped, and does not wait for wasm", async (t) => {
  const { organiser } = await seatRoom(host, 0, { rules: { mechanism: "stv" } });
  const [{ link }] = (await organiser.inviteMany([{ name: "Flat 1" }])).members;
  await organiser.ask("Which store?", { options: OPTIONS });
  const member = await Member.visiting(t, browser, "about:blank");
  await member.page.context().route("**/*.wasm", () => undefined);
  await member.page.goto(link);
  await member.join();
  await member.mark("Redis");
  const { requests } = member.page;
  await eventually(() => requests.some((it) => it.url().endsWith(".wasm")));
  const bytes = await bytesOf(requests.filter((it) => !it.url().endsWith(".wasm")));
  t.diagnostic(`${bytes} bytes`);
  assert.ok(bytes <= 100_000, `${bytes} bytes`);
});

const skip = Boolean(process.env.NO_WASM_OPT);
test("the verifier loads at most 250 KB gzipped", { skip }, async (t) => {
  const { url } = await decidedRoom(host, "ranked_choice");
  const page = await visit(t, browser, `${host.url}/receipt`);
  assert.equal((await verify(page, { source: url })).headline, "Verified up to decision 1");
  const files = page.requests.filter((it) => !/\/api\/|well-known/.test(it.url()));
  assert.ok(files.some((it) => it.url().endsWith(".wasm")));
  const bytes = await bytesOf(files);
  t.diagnostic(`${bytes} bytes`);
  assert.ok(bytes <= 250_000, `${bytes} bytes`);
});
