// A2A 1.0 through the official client, and the GRP binding's older methods.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { ListTasksRequest, SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import {
  Caller,
  claimsOf,
  createRoom,
  discover,
  inParallel,
  ok,
  refused,
  send,
} from "../support/client.js";
import { startHost } from "../support/host.js";
import { startIssuer } from "../support/loopback.js";

const EXTENSION = "https://groupresolutionprotocol.org/ext/grp/v1";
const VOTE = "application/vnd.grp.vote+json";
const RECEIPT = "application/grp-receipt+jwt";
const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };
const EARLY = { ...LUNCH, config: { early_close: true, quorum: 2 } };
const {
  TASK_STATE_WORKING: WORKING,
  TASK_STATE_INPUT_REQUIRED: INPUT_REQUIRED,
  TASK_STATE_COMPLETED: COMPLETED,
  TASK_STATE_CANCELED: CANCELED,
} = TaskState;

let host;
let issuer;
let client;
before(async () => {
  issuer = await startIssuer();
  host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: issuer.url } });
  client = await new ClientFactory().createFromUrl(host.url);
});
after(() => host.stop().finally(issuer.stop));

const act = (operation, more) => ({ data: { operation, ...more } });
const as = (token) => ({ serviceParameters: token ? { authorization: `Bearer ${token}` } : {} });
const receiptOf = (task) => task.artifacts[0].parts[0].content.value;
const repliesOf = ({ parts }) => parts.slice(1).map((part) => part.content.value);

function request(parts, { wait = false, ...message } = {}) {
  return SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: "ROLE_USER", parts, ...message },
    configuration: { returnImmediately: !wait },
  });
}

const say = (token, parts, message) => client.sendMessage(request(parts, message), as(token));

function rpc(method, params, headers = { "a2a-version": "1.0" }) {
  return send(`${host.url}/a2a`, { body: { jsonrpc: "2.0", id: 7, method, params }, headers });
}

/** Resolves to the error's metadata. */
async function fails(pending, status, code, message = /./) {
  const response = await pending;
  assert.deepEqual([response.status, response.body.error?.code], [status, code], response.text);
  assert.match(response.body.error.message, message);
  return response.body.error.data[0].metadata;
}

/** The next event of a stream that satisfies `wanted`. */
async function next(stream, wanted) {
  for (;;) {
    const { value, done } = await stream.next();
    assert.ok(!done, `The stream ended before ${wanted}`);
    if (wanted(value.payload.value)) return value.payload.value;
  }
}

async function embedOf(operator) {
  const { text } = await send(operator.created.url);
  return JSON.parse(text.match(/<script type="application\/grp\+json">(.*?)<\/script>/s)[1]);
}

test("Discovery §2.2 and §2.11 the card, discovery and a public room's embed name one endpoint", async () => {
  const card = await ok(send(`${host.url}/.well-known/agent-card.json`));
  const url = `${host.url}/a2a`;
  assert.deepEqual(card.supportedInterfaces, [
    { url, protocolBinding: "JSONRPC", protocolVersion: "1.0" },
  ]);
  assert.equal((await discover(host)).transports.a2a, url);
  const [{ uri, required, params }] = card.capabilities.extensions;
  assert.deepEqual([uri, required, params.mandate_header], [EXTENSION, false, undefined]);
  assert.equal(params.grp_well_known, `${host.url}/.well-known/grp.json`);
  const skills = card.skills.map((skill) => skill.id);
  assert.deepEqual(skills, ["grp-create", "grp-participate", "grp-subscribe"]);

  const embed = await embedOf(await createRoom(host, { config: { visibility: "public" } }));
  assert.deepEqual([embed.a2a_url, embed.a2a_extension], [url, EXTENSION]);
  assert.ok(!("a2a_url" in (await embedOf(await createRoom(host)))));
});

test("Discovery §2.2 while it is off, A2A is neither advertised nor served", async (t) => {
  const own = await startHost({ env: { QUORATE_A2A: "false" } });
  t.after(() => own.stop());
  assert.ok(!("a2a" in (await discover(own)).transports));
  const embed = await embedOf(await createRoom(own, { config: { visibility: "public" } }));
  assert.ok(!("a2a_url" in embed || "a2a_extension" in embed));
  await refused(send(`${own.url}/.well-known/agent-card.json`), 404, "vendor:quorate:not_found");
  await refused(send(`${own.url}/a2a`, { body: {} }), 404, "vendor:quorate:not_found");
});

test("Discovery §2.11 agents create, join, discuss, choose and abstain, and get REST's receipt", async () => {
  const created = await say(undefined, [act("create_room", EARLY)], { wait: true });
  const { id: taskId, contextId } = created;
  assert.deepEqual([taskId, created.status.state], [`${contextId}.1`, INPUT_REQUIRED]);
  const chair = new Caller(host.url, contextId, { token: created.metadata["grp:creator_token"] });
  const join = async (display_name) => {
    const task = await say(undefined, [act("join_room", { display_name })], { contextId });
    assert.deepEqual(task.metadata["grp:decision"].options, LUNCH.options);
    return task.metadata["grp:join_token"];
  };
  const [planner, guest] = [await join("Planner"), await join("Guest")];

  const metadata = { "grp:stance": "agree" };
  const spoke = await say(planner, [{ text: "Soup is warm" }], { taskId, metadata, wait: true });
  assert.equal(spoke.status.state, INPUT_REQUIRED);
  const [{ who, said, stance }] = (await chair.get()).discussion;
  assert.deepEqual([who, said, stance], ["Planner", "Soup is warm", "agree"]);

  const abstention = { data: { abstain: true, reason: "Not hungry" }, mediaType: VOTE };
  assert.equal((await say(guest, [abstention], { taskId })).status.state, WORKING);
  const feed = client.resubscribeTask({ id: taskId }, as(guest));
  await next(feed, (task) => task.id === taskId);
  const blocked = say(planner, [act("choose", { choice: "Soup" })], { taskId, wait: true });
  await next(feed, (update) => update.metadata["grp:event"]?.event_type === "vote.cast");
  await chair.choose("Soup");

  const { receipt_jws: receipt } = (await chair.get("/outcome")).decisions[0];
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

test("a stream tells its caller when a choice is owed, and keeps hidden choices hidden", async () => {
  const config = { type: "persistent", choice_visibility: "never", early_close: true };
  const chair = await createRoom(host, { config });
  const planner = await chair.admit("Planner");
  const ask = act("ask", { ...LUNCH, proposal_window: 600 });
  const feed = client.sendMessageStream(request([ask], { contextId: chair.slug }), as(chair.token));
  assert.equal((await next(feed, (task) => task.id)).status.state, WORKING);
  await chair.post("/start-choosing");
  await next(feed, (update) => update.status.state === INPUT_REQUIRED);
  await planner.choose("Salad");
  const { metadata } = await next(feed, (update) => update.metadata["grp:event"]);
  assert.equal(metadata["grp:event"].data.choice_redacted, true);
  await planner.post("/leave");
  await chair.choose("Soup");
  await next(feed, (update) => update.status?.state === COMPLETED);
});

test("a stream ends with its caller's access, and before its subrequests run out", async () => {
  const chair = await createRoom(host, LUNCH);
  const [planner, guest] = [await chair.admit("Planner"), await chair.admit("Guest")];
  const [gone, busy] = [planner, guest].map((it) =>
    client.resubscribeTask({ id: it.slug }, as(it.token)),
  );
  await Promise.all([gone.next(), busy.next()]);
  await planner.post("/leave");
  await chair.post("/discuss", { body: "Now that Planner has left" });
  await assert.rejects(
    next(gone, (update) => update.metadata["grp:event"]),
    /ended before|not a seat/,
  );

  await next(busy, (update) => update.metadata["grp:event"]);
  let votes = 0;
  do await chair.choose(LUNCH.options[votes++ % 2]);
  while (!(await busy.next()).done);
  assert.ok(votes > 35 && votes < 50, `${votes} votes`);
});

test("each of several decisions is a task with its own receipt, whatever the order of sealing", async () => {
  const config = { type: "persistent", max_open_decisions: 2, early_close: true };
  const { slug: contextId, token } = await createRoom(host, { ...LUNCH, config });
  const chair = new Caller(host.url, contextId, { token });
  for (let n = 2; n <= 8; n++) {
    const { id: taskId } = await say(token, [act("ask", LUNCH)], { contextId });
    assert.equal(taskId, `${contextId}.${n}`);
    await say(token, [act("choose", { choice: 2 })], { taskId });
  }
  const list = (pageToken) =>
    client.listTasks(ListTasksRequest.fromJSON({ contextId, pageSize: 5, pageToken }), as(token));
  const newer = await list();
  const older = await list(newer.nextPageToken);
  assert.deepEqual([newer.totalSize, newer.tasks[0].id], [8, `${contextId}.8`]);
  const states = older.tasks.map((task) => task.status.state);
  assert.deepEqual([states, older.nextPageToken], [[COMPLETED, COMPLETED, INPUT_REQUIRED], ""]);

  const metadata = { "grp:reason": "Too late for lunch" };
  const canceled = await client.cancelTask({ id: `${contextId}.1`, metadata }, as(token));
  assert.equal(canceled.status.state, CANCELED);
  assert.match(JSON.stringify(claimsOf(receiptOf(canceled))), /Too late for lunch/);
  for (const { seq, receipt_jws } of (await chair.get("/outcome")).decisions) {
    const task = await client.getTask({ id: `${contextId}.${seq}` }, as(token));
    assert.equal(receiptOf(task), receipt_jws);
  }
});

test("a receipt is found however far from its number it sealed, and a huge one is pointed to", async () => {
  const config = { type: "persistent", max_open_decisions: 2, early_close: true };
  const chair = await createRoom(host, { ...LUNCH, config });
  for (let decision = 2; decision <= 102; decision++) {
    await chair.post("/ask", LUNCH);
    await chair.post("/cancel", { decision, reason: "Asked already" });
  }
  const task = await client.cancelTask({ id: chair.slug }, as(chair.token));
  assert.equal(task.id, `${chair.slug}.1`);
  assert.equal(receiptOf(task), (await chair.get("/outcome")).decisions.at(-1).receipt_jws);

  const voters = await inParallel(12, 1, () => chair.admit({}));
  await chair.post("/ask", { question: "Which?", options: ["a".repeat(480_000), "b"] });
  await chair.patch("/settings", { settings: { quorum: 12 } });
  for (const voter of voters) await voter.choose(1);
  const huge = await client.getTask({ id: chair.slug }, as(chair.token));
  const url = `${chair.url}/decisions/103/receipt`;
  assert.deepEqual(huge.artifacts[0].parts[0].content, { $case: "url", value: url });
  assert.ok((await ok(send(url, { token: chair.token }))).receipt_jws.length > 8 << 20);
});

test("tasks are listed by their last update, and filtered by state and time", async () => {
  const config = { type: "persistent", max_open_decisions: 5, early_close: true };
  const chair = await createRoom(host, { config });
  const planner = await chair.admit("Planner");
  const later = async (path, body, member = chair) => {
    await sleep(3);
    await member.post(path, body);
  };
  for (let n = 1; n <= 5; n++) await later("/ask", LUNCH);
  await later("/cancel", { decision: 4, reason: "Asked already" });
  await later("/choose", { decision: 2, choice: 1 });
  await later("/choose", { decision: 1, choice: 1 });
  await later("/choose", { decision: 1, choice: 1 }, planner);

  const list = async (params) => {
    const headers = { "a2a-version": "1.0", authorization: `Bearer ${chair.token}` };
    return (await ok(rpc("ListTasks", { contextId: chair.slug, ...params }, headers))).result;
  };
  const numbers = async (params) => {
    const [found, totals] = [[], new Set()];
    let pageToken = "";
    do {
      const page = await list({ ...params, pageSize: 2, pageToken });
      found.push(...page.tasks.map((task) => task.metadata["grp:decision"].seq));
      totals.add(page.totalSize);
      pageToken = page.nextPageToken;
    } while (pageToken);
    assert.deepEqual([...totals], [found.length]);
    return found;
  };
  assert.deepEqual(await numbers(), [1, 2, 4, 5, 3]);
  const states = {
    COMPLETED: [1],
    WORKING: [2],
    CANCELED: [4],
    INPUT_REQUIRED: [5, 3],
    FAILED: [],
  };
  for (const [state, expected] of Object.entries(states)) {
    assert.deepEqual(await numbers({ status: `TASK_STATE_${state}` }), expected, state);
  }
  const { tasks } = await list();
  assert.ok(tasks.every((task) => !("artifacts" in task)));
  for (const [n, { status }] of tasks.entries()) {
    const expected = [1, 2, 4, 5, 3].slice(0, n + 1);
    assert.deepEqual(await numbers({ statusTimestampAfter: status.timestamp }), expected);
  }
  const withReceipts = await list({ includeArtifacts: true, pageSize: 2 });
  const { receipt_jws } = await chair.get("/decisions/1/receipt");
  assert.deepEqual(
    withReceipts.tasks.map((task) => task.artifacts.map((it) => it.parts[0].text)),
    [[receipt_jws], []],
  );
});

test("a blocking send outlasts the room's streams, and never returns a working task", async (t) => {
  const own = await startHost({ env: { QUORATE_STREAM_SECONDS: "1" } });
  t.after(() => own.stop());
  const ownClient = await new ClientFactory().createFromUrl(own.url);
  const block = async (config) => {
    const chair = await createRoom(own, { ...LUNCH, config });
    const planner = await chair.admit("Planner");
    const message = request([act("choose", { choice: 1 })], { contextId: chair.slug, wait: true });
    return { planner, reply: ownClient.sendMessage(message, as(chair.token)) };
  };
  const patient = await block(EARLY.config);
  await sleep(2500);
  await patient.planner.choose("Soup");
  assert.equal((await patient.reply).status.state, COMPLETED);

  // Each proposal makes the request read its task again, until it has no subrequests left.
  const busy = await block({});
  let isWaiting = true;
  const refusal = assert.rejects(busy.reply, /has acted, but its task is still working/);
  refusal.finally(() => (isWaiting = false)).catch(() => {});
  for (let n = 0; isWaiting; n++) {
    await busy.planner.post("/options", { option: `Dish ${n}` });
    await sleep(30);
  }
  await refusal;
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
  const chair = new Caller(host.url, contextId, { token: created.metadata["grp:creator_token"] });
  const join = (metadata) => say(undefined, [act("join_room")], { contextId, metadata });
  await assert.rejects(join({ "grp:display_name": "Stranger" }), /password|invite/);
  await join({ ...metadata, "grp:display_name": "Guest" });
  const names = (await chair.get()).roster.joined.map((member) => member.name);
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
  const { status, discussion } = await chair.get();
  assert.deepEqual([status, discussion.length], ["resolved", 1]);
});

test("each task has its own decision's rules", async () => {
  const config = { type: "persistent", max_open_decisions: 2, choice_visibility: "never" };
  const chair = await createRoom(host, { ...LUNCH, config });
  await chair.choose("Soup");
  const settings = { choice_visibility: "live", early_close: true };
  await say(chair.token, [act("update_room_settings", { settings })], { contextId: chair.slug });
  await chair.post("/ask", LUNCH);
  const rulesOf = async (seq) => {
    const { metadata } = await client.getTask({ id: `${chair.slug}.${seq}` }, as(chair.token));
    return [metadata["grp:rules"].choices_visible, metadata["grp:rules"].choices_lock];
  };
  assert.deepEqual(await rulesOf(1), ["never", "at_close"]);
  assert.deepEqual(await rulesOf(2), ["live", "when_determined"]);
  const open = (await chair.get()).decisions_open.map((row) => row.choice_visibility);
  assert.deepEqual(open, ["never", "live"]);
});

test("a ruled decision's task states its rules, its winners and whether it carried", async () => {
  const rules = { motion: { at_least: "2/3", of: "roll" } };
  const created = await say(undefined, [
    act("create_room", { config: { rules, early_close: true } }),
  ]);
  const [{ contextId }, token] = [created, created.metadata["grp:creator_token"]];
  const asked = await say(token, [act("ask", LUNCH)], { contextId });
  assert.match(asked.metadata["grp:decision"].rules, /2\/3/);
  const task = await say(token, [act("choose", { choice: "Soup" })], { contextId, wait: true });
  const { winners, carried } = task.metadata["grp:decision"];
  assert.deepEqual([task.status.state, winners, carried], [COMPLETED, ["Soup"], true]);
  assert.match(task.status.message.parts[0].content.value, /the motion was carried/);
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
  assert.equal((await chair.get()).decision.choices_cast, 2);
});

test("a message that is sent again acts once, and its id alone never recovers a token", async () => {
  const chair = await createRoom(host, LUNCH);
  const message = { contextId: chair.slug, messageId: "message-number-000001" };
  const twice = async (token, parts) => [
    await say(token, parts, message),
    await say(token, parts, message),
  ];
  await twice(chair.token, [{ text: "Once" }]);
  assert.equal((await chair.get()).discussion.length, 1);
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

test("the binding's tasks/send and tasks/get reach the same room and receipt", async () => {
  const draft = async (method, params) => (await ok(rpc(method, params, {}))).result;
  const text = (role, text) => ({ role, parts: [{ type: "text", text }] });
  const config = { early_close: true, creator_votes: false };
  const created = await draft("tasks/send", {
    metadata: { "grp:role": "creator", "grp:decision_config": { ...LUNCH, config } },
    message: text("user", "A greeting"),
  });
  assert.equal(created.status.state, "working");
  const chair = new Caller(host.url, created.id, { token: created.metadata["grp:creator_token"] });
  const metadata = { "grp:role": "participant", "grp:decision_id": created.id };
  const joined = await draft("tasks/send", {
    id: "mine",
    metadata: { ...metadata, "grp:display_name": "Planner" },
    message: text("agent", "Salad, surely"),
  });
  assert.equal(joined.id, "mine");
  assert.deepEqual(
    (await chair.get()).discussion.map((it) => it.said),
    ["Salad, surely"],
  );

  metadata["grp:join_token"] = joined.metadata["grp:join_token"];
  const data = {
    decision_id: created.id,
    choice: "Salad",
    weight: 1,
    cast_at: "2030-01-01T00:00Z",
  };
  const message = { role: "user", parts: [{ type: "data", mimeType: VOTE, data }] };
  const voted = await draft("tasks/send", { id: "mine", metadata, message });
  const { receipt_jws: receipt } = (await chair.get("/outcome")).decisions[0];
  for (const { status, artifacts } of [voted, await draft("tasks/get", { id: "mine", metadata })]) {
    assert.deepEqual([status.state, artifacts[0].mimeType], ["completed", RECEIPT]);
    assert.deepEqual(artifacts[0].parts, [{ type: "text", text: receipt }]);
  }
  await fails(rpc("tasks/cancel", { id: "mine", metadata }, {}), 200, -32002);
});

test("a patch version is ignored, and a data part is read like a tool's arguments", async () => {
  const chair = await createRoom(host, LUNCH);
  const data = { operation: "choose", slug: chair.created.url, choice: "Soup", decision: "" };
  const params = { message: { messageId: "1", parts: [{ data }] } };
  const call = (version) =>
    rpc(
      "SendMessage",
      { ...params, configuration: { returnImmediately: true } },
      { "a2a-version": version, authorization: `Bearer ${chair.token}` },
    );
  assert.equal((await ok(call("1.0.0"))).result.task.id, `${chair.slug}.1`);
  assert.equal((await chair.get()).choices[0].choice, "Soup");
  for (const version of ["1.01", "1.1.0", "1.0.x"]) await fails(call(version), 200, -32009);
});

test("refusals use A2A's codes, and name their cause", async () => {
  const chair = await createRoom(host, { ...LUNCH, config: { early_close: true } });
  const headers = { "a2a-version": "1.0", authorization: `Bearer ${chair.token}` };
  const id = `${chair.slug}.1`;
  const message = (parts, more) => ({ message: { messageId: "1", taskId: id, parts, ...more } });
  const hello = [{ text: "Hello" }];
  await fails(rpc("GetTask", { id }), 403, -32000, /join it/);
  await fails(rpc("GetTask", { id }, { ...headers, authorization: "Bearer no" }), 401, -32000);
  await fails(rpc("GetTask", { id }, {}), 200, -32009, /A2A-Version: 1.0/);
  await fails(rpc("GetTask", { id }, { "a2a-version": "0.3" }), 200, -32009);
  await fails(send(`${host.url}/a2a`), 405, -32600);
  await fails(send(`${host.url}/a2a`, { body: "[".repeat(10_000) }), 200, -32700);
  await fails(send(`${host.url}/a2a`, { body: [] }), 200, -32600);
  await chair.choose("Soup");

  const cases = [
    ["tasks/get", { id }, -32601, /unknown method/],
    ["GetTask", {}, -32602, /missing field `id`/],
    ["GetTask", { id: "nonsense" }, -32001, /is no task/],
    ["GetTask", { id: `${chair.slug}.2` }, -32001, /no such decision/],
    ["GetTask", { id: `${chair.slug}.${2 ** 32 - 1}` }, -32001, /no such decision/],
    ["CancelTask", { id }, -32002, /sealed/],
    ["SubscribeToTask", { id }, -32004, /has ended/],
    ["SendMessage", message(hello), -32004, /has ended/],
    ["SendMessage", message([]), -32602, /1 to 6 parts/],
    ["SendMessage", message(hello, { messageId: "" }), -32602, /messageId/],
    ["SendMessage", message(hello, { taskId: "" }), -32602, /contextId/],
    ["SendMessage", message(hello, { contextId: `${chair.slug}.2` }), -32602, /two different/],
    ["SendMessage", message([{ raw: "AAAA" }]), -32005, /text or data/],
    ["SendMessage", message([{ data: {} }]), -32602, /operation/],
    ["SendMessage", message([act("embed")]), -32602, /unknown operation/],
    ["SendMessage", message([...hello, act("join_room")]), -32602, /only once/],
    ["ListTasks", { contextId: chair.slug, pageToken: "x" }, -32602, /pageToken/],
    ["ListTasks", { status: "done" }, -32602, /is no state/],
    ["ListTasks", { statusTimestampAfter: "today" }, -32602, /^statusTimestampAfter: /],
    ["CreateTaskPushNotificationConfig", {}, -32003, /register_webhook/],
    ["GetExtendedAgentCard", {}, -32004, /extended card/],
  ];
  for (const [method, params, code, why] of cases) {
    await fails(rpc(method, params, headers), 200, code, why);
  }
  const listed = await rpc(
    "ListTasks",
    {},
    { ...headers, "a2a-extensions": `urn:x, ${EXTENSION}` },
  );
  assert.deepEqual(listed.body.result.tasks, []);
  assert.equal(listed.headers.get("a2a-extensions"), EXTENSION);
});

test("a part that names another room is refused before anything acts", async () => {
  const [here, there] = [await createRoom(host), await createRoom(host)];
  const closing = say(here.token, [act("close_room", { slug: there.slug })], {
    contextId: here.slug,
  });
  await assert.rejects(closing, /two different/);
  assert.equal((await here.get()).status, "open");
});

test("a stream says when a leaver completes an agreement's offer", async () => {
  const chair = await createRoom(host);
  const [planner, guest] = [await chair.admit("Planner"), await chair.admit("Guest")];
  await chair.post("/ask", { ...LUNCH, agreement: true });
  await chair.choose("Soup");
  const feed = client.resubscribeTask({ id: chair.slug }, as(planner.token));
  assert.equal((await next(feed, (task) => task.id)).status.state, WORKING);
  await guest.post("/leave");
  await next(feed, (update) => update.status.state === INPUT_REQUIRED);
  await feed.return();
});

test("a stream has every event before its receipt, however fast they come", async () => {
  for (let round = 0; round < 4; round++) {
    const chair = await createRoom(host, { ...LUNCH, config: { early_close: true, quorum: 15 } });
    const voters = await inParallel(15, 1, () => chair.admit({}));
    const feed = client.resubscribeTask({ id: chair.slug }, as(chair.token));
    await feed.next();
    await Promise.all(voters.map((voter) => voter.choose("Soup")));
    const seen = [];
    for await (const { payload } of feed) {
      seen.push(
        payload.value.artifact ? "receipt" : payload.value.metadata["grp:event"]?.event_type,
      );
    }
    const expected = [...Array(15).fill("vote.cast"), "decision.completed", "receipt"];
    assert.deepEqual(seen.filter(Boolean), expected);
  }
});
