// A2A: the agent card, versions, refusals, and the GRP binding's older methods.

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  act,
  EXTENSION,
  fails,
  host,
  LUNCH,
  RECEIPT,
  rpc,
  seatAt,
  useA2a,
  VOTE,
} from "../support/a2a.js";
import { startHost } from "../support/host.js";
import { discover, ok, refused, send } from "../support/http.js";
import { createRoom } from "../support/seats.js";

useA2a();

async function embedOf(operator) {
  const { text } = await send(operator.url);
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

test("the binding's tasks/send and tasks/get reach the same room and receipt", async () => {
  const draft = async (method, params) => (await ok(rpc(method, params, {}))).result;
  const text = (role, text) => ({ role, parts: [{ type: "text", text }] });
  const config = { early_close: true, creator_votes: false };
  const created = await draft("tasks/send", {
    metadata: { "grp:role": "creator", "grp:decision_config": { ...LUNCH, config } },
    message: text("user", "A greeting"),
  });
  assert.equal(created.status.state, "working");
  const chair = seatAt(created.id, { token: created.metadata["grp:creator_token"] });
  const metadata = { "grp:role": "participant", "grp:decision_id": created.id };
  const joined = await draft("tasks/send", {
    id: "mine",
    metadata: { ...metadata, "grp:display_name": "Planner" },
    message: text("agent", "Salad, surely"),
  });
  assert.equal(joined.id, "mine");
  assert.deepEqual(
    (await chair.readRoom()).discussion.map((it) => it.said),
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
  const { receipt_jws: receipt } = (await chair.outcome()).decisions[0];
  for (const { status, artifacts } of [voted, await draft("tasks/get", { id: "mine", metadata })]) {
    assert.deepEqual([status.state, artifacts[0].mimeType], ["completed", RECEIPT]);
    assert.deepEqual(artifacts[0].parts, [{ type: "text", text: receipt }]);
  }
  await fails(rpc("tasks/cancel", { id: "mine", metadata }, {}), 200, -32002);
});

test("a patch version is ignored, and a data part is read like a tool's arguments", async () => {
  const chair = await createRoom(host, LUNCH);
  const data = { operation: "choose", slug: chair.url, choice: "Soup", decision: "" };
  const params = { message: { messageId: "1", parts: [{ data }] } };
  const call = (version) =>
    rpc(
      "SendMessage",
      { ...params, configuration: { returnImmediately: true } },
      { "a2a-version": version, authorization: `Bearer ${chair.token}` },
    );
  assert.equal((await ok(call("1.0.0"))).result.task.id, `${chair.slug}.1`);
  assert.equal((await chair.readRoom()).choices[0].choice, "Soup");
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
