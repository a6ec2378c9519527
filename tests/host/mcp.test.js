// MCP's catalogs, and its rules on headers and status codes.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, before, test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { createRoom, send } from "../support/client.js";
import { startHost } from "../support/host.js";
import { connectMcp, REVISIONS } from "../support/mcp.js";

const PARTICIPANT = `join_room read_room discuss propose choose abstain wait outcome ask
  start_choosing cancel_decision close_room leave_room`.split(/\s+/);
const HOST_ONLY = `create_room list_rooms list_decisions wait_outcome list_events invite_to_room
  list_invites revoke_invite update_member_role update_room_settings register_webhook list_webhooks
  unregister_webhook delete_room`.split(/\s+/);
const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"], config: { early_close: true } };

let host;
before(async () => {
  host = await startHost();
});
after(() => host.stop());

for (const revision of REVISIONS) {
  test(`${revision}: each catalog lists its tools, with schemas that compile`, async () => {
    for (const [path, names] of [
      ["/mcp", PARTICIPANT],
      ["/mcp/host", [...PARTICIPANT, ...HOST_ONLY]],
    ]) {
      const mcp = await connectMcp(host.url + path, revision);
      const { tools } = await mcp.client.listTools();
      assert.deepEqual(tools.map((tool) => tool.name).sort(), names.toSorted());
      for (const { name, description, inputSchema, annotations } of tools) {
        assert.ok(description.length > 20 && "readOnlyHint" in annotations, name);
        const validate = addFormats(new Ajv({ allowUnionTypes: true })).compile(inputSchema);
        assert.ok(!validate({ nonsense: 1 }), name);
      }
      if (path === "/mcp") await assert.rejects(mcp.attempt("create_room", {}), /unknown tool/);
      await mcp.close();
    }
  });

  test(`${revision}: an agent waits, chooses and learns the result, across a restart`, async () => {
    const mcp = await connectMcp(`${host.url}/mcp/host`, revision);
    await host.restart();
    const operator = await createRoom(host, { config: LUNCH.config });
    const joining = { slug: operator.slug, idempotency_key: randomUUID() };
    const { participant_token: token } = await mcp.call("join_room", joining);
    assert.equal((await mcp.call("join_room", joining)).participant_token, token);
    const me = { slug: operator.slug, token };

    const since = (await mcp.call("read_room", me)).current_through;
    const activity = mcp.call("wait", { ...me, since });
    await operator.post("/discuss", { body: "Shall we?" });
    assert.deepEqual((await activity).event, {
      seq: since + 1,
      type: "discussion.posted",
      who: "creator",
    });
    const owed = mcp.call("wait", me);
    await operator.post("/ask", { question: LUNCH.question, options: LUNCH.options });
    assert.deepEqual((await owed).decision.options, LUNCH.options);

    const { rooms } = await mcp.call("list_rooms", { rooms: [me, { slug: "gone", token }] });
    assert.match(rooms[0].your_status, /^you have not chosen/);
    assert.deepEqual([rooms[1].slug, rooms[1].error.code], ["gone", "room.not_found"]);
    await mcp.call("choose", { ...me, choice: 1 });
    const result = mcp.call("wait_outcome", { ...me, since_seq: 0 });
    await operator.choose("Soup");
    assert.equal((await result).decision.resolved_winner, "Soup");
    assert.equal((await mcp.call("wait", { ...me, wait: 0.1 })).status, "timeout");
    assert.match(
      (await mcp.attempt("choose", { token })).body.error.message,
      /missing field `slug`/,
    );
    await mcp.close();
  });
}

test("requests that break the transport's rules get its status codes", async () => {
  const version = "io.modelcontextprotocol/protocolVersion";
  const _meta = { [version]: "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} };
  const post = (method, params, headers) => {
    const standard = {
      "content-type": "application/json",
      "mcp-protocol-version": "2026-07-28",
      "mcp-method": method,
    };
    return send(`${host.url}/mcp`, {
      body: { jsonrpc: "2.0", id: 1, method, params },
      headers: { ...standard, ...headers },
    });
  };
  const raw = (body) =>
    send(`${host.url}/mcp`, { body, headers: { "content-type": "application/json" } });
  const future = { _meta: { ..._meta, [version]: "2099-01-01" } };
  const read = { _meta, name: "read_room", arguments: { slug: "none" } };
  const cases = [
    [post("tools/list", { _meta }), 200],
    [post("tools/call", read, { "mcp-name": `=?base64?${btoa("read_room")}?=` }), 200],
    [post("tools/call", read, { "mcp-name": "choose" }), 400, -32020],
    [post("tools/list", { _meta }, { "mcp-method": "ping" }), 400, -32020],
    [post("tools/list", future), 400, -32020],
    [post("tools/list", future, { "mcp-protocol-version": "2099-01-01" }), 400, -32022],
    [post("tools/list", {}), 400, -32602],
    [post("initialize", { _meta }), 404, -32601],
    [post("tools/list", { _meta }, { accept: "text/html" }), 406, -32600],
    [post("tools/list", { _meta }, { "content-type": "text/plain" }), 415, -32600],
    [
      post("tools/list", { _meta }, { origin: "https://example.com" }),
      403,
      "vendor:quorate:origin_refused",
    ],
    [send(`${host.url}/mcp`, { headers: { accept: "text/event-stream" } }), 405, -32600],
    [send(`${host.url}/mcp`, { method: "DELETE" }), 405, -32600],
    [raw("{"), 400, -32700],
    [raw([{ jsonrpc: "2.0", id: 1, method: "ping" }]), 400, -32600],
    [raw({ jsonrpc: "2.0", method: "notifications/initialized" }), 202],
  ];
  const answers = await Promise.all(cases.map(([response]) => response));
  assert.deepEqual(
    answers.map(({ status, body }) => [status, body?.error?.code]),
    cases.map(([, status, code]) => [status, code]),
  );
  assert.ok(answers.every(({ headers }) => !headers.has("mcp-session-id")));
});

test("an idempotency key is honoured as a header too, and across REST and MCP", async () => {
  const operator = await createRoom(host, LUNCH);
  const headers = { "idempotency-key": randomUUID() };
  const message = { stance: "agree", body: "Soup." };
  const { id } = await operator.post("/discuss", message, headers);
  const mcp = await connectMcp(`${host.url}/mcp`, REVISIONS[0], headers);
  const again = await mcp.call("discuss", {
    slug: operator.slug,
    token: operator.token,
    ...message,
  });
  await mcp.close();
  assert.deepEqual([typeof id, again.id], ["string", id]);
});

test("malformed params are refused by name, under the request's id, and logged", async () => {
  const params = { name: "read_room", arguments: "{}" };
  const { body } = await send(`${host.url}/mcp`, {
    body: { jsonrpc: "2.0", id: 9, method: "tools/call", params },
    headers: { "content-type": "application/json", "x-correlation-id": "bad-params" },
  });
  assert.deepEqual([body.id, body.error.code], [9, -32602]);
  assert.match(body.error.message, /^params\.arguments: /);
  await host.waitForLog(/-32602.*bad-params/);
});
