// The typed client, against the real host, and through a proxy that misbehaves.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { after, test } from "node:test";
import { inspect, promisify } from "node:util";
import { createKey, createRoom, joinRoom, openRoom } from "quorate";
import { operations } from "quorate/operations";
import { signer } from "../support/elections.js";
import { startHost } from "../support/host.js";
import { startServer } from "../support/loopback.js";
import { startProxy } from "../support/proxy.js";

const host = await startHost();
after(() => host.stop());

const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"], config: { early_close: true } };

test("a seat has a method for every operation, which takes what is required in order", async () => {
  const organiser = await createRoom(host.url, LUNCH);
  const lacking = Object.values(operations).filter(({ method }) => !organiser[method]);
  assert.deepEqual(
    lacking.map(({ name }) => name),
    ["create_room", "join_room", "stream_events", "watch"],
  );

  const { invite, invite_token } = await organiser.inviteToRoom("Bo / 50%", { role: "observer" });
  const bo = await joinRoom(organiser.url, { invite: invite_token });
  assert.equal(bo.display_name, "Bo / 50%");
  const { participant } = await organiser.updateMemberRole(bo.display_name, {
    role: "participant",
  });
  assert.deepEqual([participant.id, participant.role], [bo.participant_id, "participant"]);
  assert.equal((await organiser.revokeInvite(invite.code)).invite.code, invite.code);

  const { current_through } = await organiser.readRoom();
  await bo.discuss("Soup is warm.", { stance: "agree" });
  const [said] = (await organiser.readRoom({ since: current_through })).new;
  assert.deepEqual([said.said, said.stance], ["Soup is warm.", "agree"]);
  assert.equal((await bo.wait({ wait: 0 })).decision.question, "Lunch?");

  const sealed = bo.waitOutcome({ since_seq: 0 });
  await organiser.choose("Soup");
  await (await openRoom(bo.url, { token: bo.token })).choose(1, { decision: 1 });
  assert.equal((await sealed).decision.resolved_winner, "Soup");

  assert.ok(!inspect(bo, { depth: 9 }).includes(bo.token), "a logged seat shows no token");
  await organiser.deleteRoom();
  await assert.rejects(bo.readRoom(), { status: 404, code: "room.not_found" });
});

test("a seat with a key signs, revises at once, and changes its key", async () => {
  const [first, second] = [createKey(), createKey()];
  const config = { type: "persistent", early_close: true, rules: { signed: true } };
  const organiser = await createRoom(host.url, { config, key: createKey() });
  const seat = await joinRoom(organiser.url.replace("127.0.0.1", "localhost"), { key: first });
  await organiser.ask("Lunch?", { options: LUNCH.options });
  await seat.choose("Soup");
  await seat.abstain("Not hungry", { decision: 1 });

  await seat.changeKey(second);
  for (const key of [first, undefined]) {
    const copy = await openRoom(seat.url, { token: seat.token, key });
    await assert.rejects(copy.choose("Soup", { decision: 1 }), { name: "RefusalError" });
  }
  assert.equal((await seat.choose(2, { decision: 1 })).cast_choice, "Salad");
  await organiser.choose("Salad");
  const { ok, voters } = await seat.verify();
  assert.deepEqual([ok, voters], [true, "verified"]);

  await organiser.ask("Dinner?", { options: LUNCH.options });
  await assert.rejects(seat.choose("Soup"), /"Dinner\?", pass decision: 2/);
  await seat.readRoom();
  assert.equal((await seat.choose("Soup")).decision, 2);
});

test("a private key never leaves the program", async (t) => {
  const [proxy, key] = [await startProxy(t, host.url), createKey()];
  const organiser = await createRoom(proxy.url, { key });
  await joinRoom(organiser.url, { key });
  await (await joinRoom(organiser.url)).setKey(key);
  await (await joinRoom(organiser.url)).changeKey(key);
  assert.equal(proxy.requests.filter(({ body }) => body.includes(key.x)).length, 4);
  assert.ok(!JSON.stringify(proxy.requests).includes(key.d));
});

test("a mistake is refused by name", async () => {
  const room = await createRoom(host.url, LUNCH);
  const refusal = { name: "RefusalError", status: 400, code: "choice.invalid_option" };
  await assert.rejects(room.choose("Stew"), { ...refusal, message: /Stew/ });
  await assert.rejects(room.choose("Soup", 1), /choose takes choice, an optional object/);
  await assert.rejects(room.choose("Soup", { decision: Number.NaN }), /decision/);
  await assert.rejects(room.readRoom({ token: room.token }), /read_room takes no token/);
  await assert.rejects(room.revokeInvite(".."), /code: expected/);
  await assert.rejects(room.call("constructor"), /no operation constructor/);
  await assert.rejects(openRoom(room.url, { tokne: "t_" }), /only token, password/);
  await assert.rejects(createRoom("localhost:3001"), /expected an http or https URL/);
  await assert.rejects((await openRoom(room.url)).wait(), { code: /^auth\.|join_required/ });
});

test("a change whose reply is lost is sent again, and takes effect once", async (t) => {
  const proxy = await startProxy(t, host.url);
  const answered = new Set();
  proxy.reply = ({ headers }, body, response) => {
    const key = headers["idempotency-key"];
    if (!key || answered.has(key)) return body;
    answered.add(key);
    response.destroy();
  };
  const organiser = await createRoom(proxy.url, LUNCH);
  await (await joinRoom(organiser.url, { display_name: "Bo" })).discuss("Once.");
  assert.equal(proxy.requests.length, 6);
  const { participants, discussion } = await organiser.readRoom({ include: "full" });
  assert.deepEqual([participants.length, discussion.length], [2, 1]);
});

test("it waits as Retry-After says, but not beyond its patience or its signal", async (t) => {
  const server = await startServer();
  t.after(server.stop);
  const room = await openRoom(`${server.url}/r/lunch`, { token: "t_secret" });
  const answer = (status, headers) => {
    server.requests.length = 0;
    server.handle = (_, response) => response.writeHead(status, headers).end("{}");
  };

  const times = [];
  server.handle = (_, response) => {
    const isFirst = times.push(performance.now()) === 1;
    response.writeHead(isFirst ? 429 : 200, isFirst ? { "retry-after": "1" } : {}).end("{}");
  };
  await room.discuss("Hello");
  assert.ok(times[1] - times[0] >= 1000);

  for (const [status, headers, attempts] of [
    [429, { "retry-after": "3600" }, 1],
    [503, { "retry-after": new Date(Date.now() + 3_600_000).toUTCString() }, 1],
    [307, { location: `${server.url}/elsewhere` }, 1],
    [409, {}, 1],
    [502, {}, 4],
  ]) {
    answer(status, headers);
    await assert.rejects(room.discuss("Hello"), { status });
    assert.equal(server.requests.length, attempts, `after ${status}`);
  }

  answer(503, { "retry-after": "50" });
  await assert.rejects(room.readRoom({ signal: AbortSignal.timeout(200) }), {
    name: "TimeoutError",
  });
});

test("events arrive once and in order across a restart, and end with the room", async (t) => {
  const own = await startHost();
  t.after(() => own.stop());
  const room = await createRoom(own.url, LUNCH);
  const followed = [];
  for await (const event of room.streamEvents()) {
    followed.push(event);
    if (event.event_type === "decision.opened") await room.discuss("Before\n\nthe restart ☕");
    if (event.event_type === "discussion.posted")
      await own.restart().then(() => room.choose("Soup"));
    if (event.event_type === "decision.completed") await room.closeRoom();
  }
  assert.deepEqual(followed, (await room.listEvents({ since_seq: 0 })).events);
  assert.equal(followed.at(-1).event_type, "room.concluded");
});

test("a stream stops at its signal, and refuses a stranger", async () => {
  const room = await createRoom(host.url, LUNCH);
  const stop = new AbortController();
  const options = { since_seq: 99, signal: stop.signal, onconnect: () => stop.abort() };
  await assert.rejects(room.streamEvents(options).next(), { name: "AbortError" });
  await assert.rejects((await openRoom(room.url)).streamEvents().next(), { status: 403 });
});

test("it verifies the whole record or one decision, and not a host's false word", async (t) => {
  const room = await createRoom(host.url, { config: { type: "persistent", early_close: true } });
  for (const choice of ["Soup", "Salad"]) {
    await room.ask("Lunch?", { options: LUNCH.options });
    await room.choose(choice, { decision: (await room.readRoom()).decision.seq });
  }
  const winners = ({ ok, receipts }) => ok && receipts.map((it) => it.content.winner);
  assert.deepEqual(winners(await room.verify()), ["Soup", "Salad"]);
  assert.deepEqual(winners(await room.verify({ decision: 1 })), ["Soup"]);
  assert.equal((await room.verify({ keys: (await signer()).jwks })).ok, false);

  const proxy = await startProxy(t, host.url);
  const proxied = await createRoom(proxy.url, LUNCH);
  await proxied.choose("Soup");
  assert.equal((await proxied.verify({ decision: 1 })).ok, true);
  const honest = await proxied.readReceipt(1);
  for (const [decision, lie] of [
    [1, { ...honest, resolved_winner: "Salad" }],
    [1, await room.readReceipt(1)],
    [2, honest],
  ]) {
    proxy.reply = ({ path }, body) => (path.endsWith("/receipt") ? lie : body);
    proxy.status = 200;
    assert.equal((await proxied.verify({ decision })).chain, "failed");
  }
});

test("the client loads on first use, and never for verifying", async () => {
  // Each module's URL goes to standard output as it loads.
  const hooks = `import { writeSync } from "node:fs";
    export const load = (url, context, next) => (writeSync(1, url + "\\n"), next(url, context));`;
  const loadedBy = async (program) => {
    const source = `(await import("node:module")).register(${JSON.stringify(`data:text/javascript,${encodeURIComponent(hooks)}`)}); ${program}`;
    const run = promisify(execFile)(process.execPath, ["--input-type=module", "--eval", source]);
    return (await run).stdout;
  };
  const CLIENT = /\/src\/client\/|\/dist\/(libraries\/|operations\.js)/;
  for (const entry of ["quorate", "./wasm-pkg/bin/quorate.js"]) {
    const loaded = await loadedBy(`await import("${entry}");`);
    assert.match(loaded, /src\/verify\.js/);
    assert.doesNotMatch(loaded, CLIENT);
  }
  const used = await loadedBy('await (await import("quorate")).openRoom("https://h.example/r/a");');
  assert.match(used, CLIENT);
  assert.doesNotMatch(used, /mcp\.js/);
});
