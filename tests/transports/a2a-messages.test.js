// A2A: acting by messages, with each kind of credential.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { test } from "node:test";
import {
  act,
  as,
  COMPLETED,
  client,
  EARLY,
  fails,
  host,
  INPUT_REQUIRED,
  issuer,
  LUNCH,
  next,
  RECEIPT,
  receiptOf,
  repliesOf,
  request,
  rpc,
  say,
  seatAt,
  useA2a,
  VOTE,
  WORKING,
} from "../support/a2a.js";
import { ok, send } from "../support/http.js";
import { claimsOf, createRoom } from "../support/seats.js";

useA2a();

test("Discovery §2.11 agents create, join, discuss, choose and abstain, and get REST's receipt", async () => {
  const created = await say(undefined, [act("create_room", EARLY)], { wait: true });
  const { id: taskId, contextId } = created;
  assert.deepEqual([taskId, created.status.state], [`${contextId}.1`, INPUT_REQUIRED]);
  const chair = seatAt(contextId, { token: created.metadata["grp:creator_token"] });
  const join = async (display_name) => {
    const task = await say(undefined, [act("join_room", { display_name })], { contextId });
    assert.deepEqual(task.metadata["grp:decision"].options, LUNCH.options);
    return task.metadata["grp:join_token"];
  };
  const [planner, guest] = [await join("Planner"), await join("Guest")];

  const metadata = { "grp:stance": "agree" };
  const spoke = await say(planner, [{ text: "Soup is warm" }], { taskId, metadata, wait: true });
  assert.equal(spoke.status.state, INPUT_REQUIRED);
  const [{ who, said, stance }] = (await chair.readRoom()).discussion;
  assert.deepEqual([who, said, stance], ["Planner", "Soup is warm", "agree"]);

  const abstention = { data: { abstain: true, reason: "Not hungry" }, mediaType: VOTE };
  assert.equal((await say(guest, [abstention], { taskId })).status.state, WORKING);
  const feed = client.resubscribeTask({ id: taskId }, as(guest));
  await next(feed, (task) => task.id === taskId);
  const blocked = say(planner, [act("choose", { choice: "Soup" })], { taskId, wait: true });
  await next(feed, (update) => update.metadata["grp:event"]?.event_type === "vote.cast");
  await chair.choose("Soup");

  const { receipt_jws: receipt } = (await chair.outcome()).decisions[0];
  for (const task of [await blocked, await client.getTask({ id: taskId }, as(guest))]) {
    assert.deepEqual([task.status.state, receiptOf(task)], [COMPLETED, receipt]);
    assert.equal(task.artifacts[0].parts[0].mediaType, RECEIPT);
  }
  const { artifact } = await next(feed, (update) => update.artifact);
  assert.equal(artifact.parts[0].content.value, receipt);
  assert.equal((await feed.next()).value.payload.value.status.state, COMPLETED);
  assert.ok((await feed.next()).done);
  assert.equal(claimsOf(receipt).grp.abstentions[0].reason, "Not hungry");
});

test("any operation runs, and a room with no decision answers with a message", async () => {
  const password = "correct horse battery";
  const created = await say(undefined, [act("create_room", { password })]);
  const { contextId, metadata } = created;
  const token = metadata["grp:creator_token"];
  const invited = await say(token, [act("invite_to_room", { label: "Planner" })], { contextId });
  const entries = [
    { "grp:invite": repliesOf(invited)[0].invite_token },
    { "grp:display_name": "Guest", "grp:password": password },
  ];
  const names = [];
  for (const metadata of entries) {
    const reply = await say(undefined, [{ text: "Hello" }], { contextId, metadata });
    names.push(repliesOf(reply)[0].display_name);
  }
  assert.deepEqual(names, ["Planner", "Guest"]);
  const deleted = await say(token, [act("delete_room", { confirm: contextId })], { contextId });
  assert.equal(repliesOf(deleted)[0].deleted_room_slug, contextId);
});

test("the metadata fills in a part that creates or joins", async () => {
  const metadata = { "grp:password": "correct horse battery", "grp:display_name": "Planner" };
  const created = await say(undefined, [act("create_room", LUNCH)], { metadata });
  const { contextId } = created;
  const chair = seatAt(contextId, { token: created.metadata["grp:creator_token"] });
  const join = (metadata) => say(undefined, [act("join_room")], { contextId, metadata });
  await assert.rejects(join({ "grp:display_name": "Stranger" }), /password|invite/);
  await join({ ...metadata, "grp:display_name": "Guest" });
  const names = (await chair.readRoom()).roster.joined.map((member) => member.name);
  assert.deepEqual(names, ["Planner", "Guest"]);
});

test("the message that sealed a decision can be sent again, and no other", async () => {
  const config = { early_close: true, type: "persistent" };
  const chair = await createRoom(host, { ...LUNCH, config });
  const parts = [{ text: "Soup is warm" }, act("choose", { choice: "Soup" })];
  const message = { taskId: `${chair.slug}.1`, messageId: randomUUID() };
  const first = await say(chair.token, parts, message);
  const again = await say(chair.token, parts, message);
  assert.deepEqual([again.status.state, receiptOf(again)], [COMPLETED, receiptOf(first)]);
  assert.deepEqual(repliesOf(again.status.message), repliesOf(first.status.message));
  const fresh = { taskId: message.taskId };
  await assert.rejects(say(chair.token, [act("ask", LUNCH), ...parts], fresh), /has ended/);
  const { status, discussion } = await chair.readRoom();
  assert.deepEqual([status, discussion.length], ["resolved", 1]);
});

test("a mandate works in a header or in metadata, within its scope", async () => {
  const chair = await createRoom(host, { ...EARLY, config: { auth: "mandate_required" } });
  const parts = [act("join_room"), act("choose", { choice: "Soup" })];
  const message = { contextId: chair.slug };
  const serviceParameters = { "x-mandate": await issuer.issue() };
  await client.sendMessage(request(parts, message), { serviceParameters });
  await say(undefined, parts, { ...message, metadata: { "grp:mandate": await issuer.issue() } });
  const metadata = { "grp:mandate": await issuer.issue({ grp: { actions: ["discuss"] } }) };
  await assert.rejects(say(undefined, parts, { ...message, metadata }), /choose/);
  await assert.rejects(say(undefined, parts, message), /requires a mandate/);
  assert.equal((await chair.readRoom()).decision.choices_cast, 2);
});

test("a message that is sent again acts once, and its id alone never recovers a token", async () => {
  const chair = await createRoom(host, LUNCH);
  const message = { contextId: chair.slug, messageId: "message-number-000001" };
  const twice = async (token, parts) => [
    await say(token, parts, message),
    await say(token, parts, message),
  ];
  await twice(chair.token, [{ text: "Once" }]);
  assert.equal((await chair.readRoom()).discussion.length, 1);
  const tokenOf = (task) => task.metadata["grp:join_token"];
  assert.notEqual(...(await twice(undefined, [act("join_room")])).map(tokenOf));

  const serviceParameters = { "idempotency-key": randomUUID() };
  const join = () =>
    client.sendMessage(request([act("join_room")], message), { serviceParameters });
  assert.equal(tokenOf(await join()), tokenOf(await join()));
});

test("a token that was given out arrives even if a later part is refused", async () => {
  const { slug } = await createRoom(host, LUNCH);
  const parts = [act("join_room"), act("choose", { choice: "Stew" })];
  const message = { messageId: "1", contextId: slug, parts };
  const info = await fails(rpc("SendMessage", { message }), 200, -32602, /Stew/);
  assert.deepEqual([info["grp:code"], info["grp:steps_done"]], ["choice.invalid_option", "1"]);

  // As a client writes it whose numbers are all doubles.
  const choose = [act("choose", { choice: 2, decision: 1 })];
  const params = {
    message: { ...message, parts: choose },
    configuration: { returnImmediately: true },
  };
  const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method: "SendMessage", params }).replace(
    /"(choice|decision)":(\d)/g,
    '"$1":$2.0',
  );
  const token = info["grp:join_token"];
  const { result } = await ok(send(`${host.url}/a2a?A2A-Version=1.0`, { body, token }));
  assert.equal(result.task.status.message.parts[1].data.cast_choice, "Salad");
  const creation = { messageId: "1", parts: [act("create_room", { config: { quorum: "2.0" } })] };
  const text = JSON.stringify({
    jsonrpc: "2.0",
    id: 1,
    method: "SendMessage",
    params: { message: creation },
  });
  const created = await ok(
    send(`${host.url}/a2a?A2A-Version=1.0`, { body: text.replace('"2.0"}', "2.0}") }),
  );
  assert.equal(created.result.message.parts[1].data.config.quorum, 2);
});

test("a part that names another room is refused before anything acts", async () => {
  const [here, there] = [await createRoom(host), await createRoom(host)];
  const closing = say(here.token, [act("close_room", { slug: there.slug })], {
    contextId: here.slug,
  });
  await assert.rejects(closing, /two different/);
  assert.equal((await here.readRoom()).status, "open");
});
