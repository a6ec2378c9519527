import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { eventually, inParallel } from "../support/async.js";
import { startHost } from "../support/host.js";
import { refused, settled } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { startMeteredHost } from "../support/metered/start.js";
import { admit, createRoom, eventsOf } from "../support/seats.js";

const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };

let host;
let receiver;
/** How the receiver answers, by path. */
const behaviours = new Map();
before(async () => {
  receiver = await startServer((request, response) =>
    (behaviours.get(request.path) ?? (() => response.end()))(response),
  );
  host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: receiver.url } });
});
after(() => host.stop().finally(receiver.stop));

const received = (path) => receiver.at(path).map((request) => JSON.parse(request.body));
const subscribe = (caller, path, more) => caller.registerWebhook(receiver.url + path, more);
const stateOf = async (caller) => (await caller.listWebhooks()).webhooks[0];

test("deliveries are the events plus the slug, signed and in order", async () => {
  const organiser = await createRoom(host, {
    config: { early_close: true, choice_visibility: "never" },
  });
  const { signing_secret: secret } = await subscribe(organiser, "/all");
  await organiser.call("ask", LUNCH);
  await organiser.choose("Soup", { rationale: "It is cold." });
  await eventually(() => receiver.at("/all").length === 3);

  const events = await eventsOf(organiser, { since_seq: 1 });
  assert.deepEqual(
    received("/all"),
    events.map((event) => ({ ...event, slug: organiser.slug })),
  );
  assert.doesNotMatch(receiver.at("/all")[1].body, /Soup|cold/);
  for (const { headers, body } of receiver.at("/all")) {
    const [, time, signature] = headers["webhook-signature"].match(/^t=(\d{10}),v1=(\w+)$/);
    assert.equal(signature, createHmac("sha256", secret).update(`${time}.${body}`).digest("hex"));
  }
});

test("a failed delivery is shown, retried across a kill, and holds back later ones", async () => {
  behaviours.set("/flaky", (response) => response.writeHead(500).end());
  const organiser = await createRoom(host);
  await subscribe(organiser, "/flaky");
  for (const body of ["one", "two"]) await organiser.discuss(body);
  const failing = await eventually(async () => (await stateOf(organiser)).last_error);
  assert.match(failing, /status 500/);
  await host.kill();
  const failures = receiver.at("/flaky").length;
  behaviours.delete("/flaky");
  await host.restart();
  await eventually(() => received("/flaky").at(-1).seq === 3);
  assert.deepEqual(
    received("/flaky")
      .slice(failures)
      .map((event) => event.seq),
    [2, 3],
  );
});

test("two windows and a retry that fall due together all run", async () => {
  behaviours.set("/together", (response) => {
    behaviours.delete("/together");
    response.writeHead(503).end();
  });
  const organiser = await createRoom(host, { config: { max_open_decisions: 2 } });
  await subscribe(organiser, "/together");
  await Promise.all([1, 2].map(() => organiser.call("ask", { ...LUNCH, voting_window: 1 })));
  const seals = () =>
    received("/together").filter((event) => event.event_type === "decision.completed");
  await eventually(() => seals().length === 2);
});

test("a receiver that never answers delays neither a choice nor a seal", async () => {
  const hanging = [];
  behaviours.set("/hangs", (response) => hanging.push(response));
  const organiser = await createRoom(host);
  await subscribe(organiser, "/hangs");
  await subscribe(organiser, "/prompt", { event_types: ["decision.completed"] });
  await organiser.call("ask", { ...LUNCH, voting_window: 2 });
  await eventually(() => hanging.length === 1);
  await organiser.choose("Soup");
  await eventually(() => receiver.at("/prompt").length === 1);
  assert.deepEqual(
    [hanging.length, hanging[0].closed],
    [1, false],
    "the first delivery is still under way",
  );
  assert.equal(received("/prompt")[0].data.resolved_winner, "Soup");
});

test("a redirect is a failure, and is not followed", async () => {
  behaviours.set("/moved", (response) => response.writeHead(307, { location: "/elsewhere" }).end());
  const organiser = await createRoom(host);
  await subscribe(organiser, "/moved");
  await organiser.discuss("Hello");
  assert.match(await eventually(async () => (await stateOf(organiser)).last_error), /redirect/);
  assert.deepEqual(receiver.at("/elsewhere"), []);
});

test("a webhook ends with the token that registered it", async () => {
  const organiser = await createRoom(host);
  const { invite_token: invite } = await organiser.inviteToRoom("Guest");
  await subscribe(await admit(organiser, { invite }), "/superseded");
  const recovered = await admit(organiser, { invite });
  await eventually(async () => (await stateOf(recovered)).disabled_at);
  assert.match((await stateOf(recovered)).last_error, /credential/);
  assert.deepEqual(receiver.at("/superseded"), []);
});

test("by default not even a loopback receiver can be registered", async () => {
  const plain = await startHost();
  const organiser = await createRoom(plain);
  const { port } = new URL(receiver.url);
  const local = ["127.0.0.1", "localhost", "localhost.", "a.localhost", "[::1]", "2130706433"];
  for (const url of [receiver.url, ...local.map((name) => `https://${name}:${port}/`)]) {
    await refused(organiser.registerWebhook(url), 400, "input.invalid", /public HTTPS/);
  }
  await plain.stop();
});

test("unknown event types and a sixth webhook are refused", async () => {
  const organiser = await createRoom(host);
  const register = (more) => settled(organiser.registerWebhook(receiver.url, more));
  await refused(register({ event_types: ["vote"] }), 400, "input.invalid", /vote\.cast/);
  for (let n = 0; n < 5; n++) assert.equal((await register()).status, 200);
  await refused(register(), 409, "room.at_capacity", /5 active webhooks/);
});

test("more deliveries than an object has timers harm no other room", async () => {
  const held = [];
  behaviours.set("/backlog", (response) => held.push(response));
  const [organiser, other] = [await createRoom(host), await createRoom(host)];
  await inParallel(20, 1, async () => {
    const member = await admit(organiser);
    const wanted = { event_types: ["discussion.posted"] };
    await inParallel(5, 1, () => subscribe(member, "/backlog", wanted));
  });
  await inParallel(105, 8, () => organiser.discuss("Hello"));
  // On a busy machine the backlog outlasts one poll, so the member waits again, as an agent would.
  const wait = async () => {
    const reply = await other.nextAction({ wait: 50 });
    return reply.status === "timeout" ? wait() : reply;
  };
  const poll = wait();
  behaviours.delete("/backlog");
  for (const response of held) response.end();
  await eventually(() => receiver.at("/backlog").length >= 10_500, 300_000);
  await other.call("ask", LUNCH);
  assert.equal((await poll).status, "actionable");
});

test("a room that is dropped from memory does not start a delivery again", async (t) => {
  const env = { QUORATE_LOOPBACK_ORIGINS: receiver.url, QUORATE_ROOM_CACHE_MB: "1" };
  const small = await startHost({ env });
  t.after(() => small.stop());
  behaviours.set("/silent", () => {});
  const long = { question: "Which?", options: ["a".repeat(450_000), "b".repeat(450_000)] };
  const rooms = await inParallel(3, 1, () => createRoom(small, long));
  await subscribe(rooms[0], "/silent");
  await rooms[0].discuss("Hello");
  await eventually(() => receiver.at("/silent").length > 0);
  for (const room of Array(5).fill(rooms).flat()) await room.readRoom().then(() => sleep(30));
  assert.equal(receiver.at("/silent").length, 1);
});

test("on Cloudflare, a delivery waits for one of five connections before its time starts", async (t) => {
  const vars = { QUORATE_LOOPBACK_ORIGINS: receiver.url };
  const edge = await startMeteredHost({ vars });
  t.after(() => edge.stop());
  const held = [];
  behaviours.set("/queued", (response) => held.push(response));
  const organiser = await createRoom(edge);
  for (const member of [organiser, await admit(organiser)]) {
    await inParallel(4, 1, () => subscribe(member, "/queued"));
  }
  await organiser.discuss("Hello");
  await eventually(() => held.length >= 5).then(() => sleep(200));
  assert.equal(held.length, 5);
  for (const response of held.slice()) response.end();
  await eventually(() => held.length === 8);
});
