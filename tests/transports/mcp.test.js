// MCP's catalogs, and its rules on headers and status codes.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, before, test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { startHost } from "../support/host.js";
import { apiOf, ok, refused, send, sendAs } from "../support/http.js";
import { connectMcp, REVISIONS } from "../support/mcp.js";
import { createRoom } from "../support/seats.js";

const PARTICIPANT = `join_room read_room discuss propose choose abstain wait outcome ask
  start_choosing cancel_decision close_room leave_room end_recovery set_proxy`.split(/\s+/);
const HOST_ONLY = `create_room list_rooms list_decisions wait_outcome list_events invite_to_room
  list_invites revoke_invite update_member_role update_room_settings register_webhook list_webhooks
  unregister_webhook delete_room set_key`.split(/\s+/);
const READS = /^(read_|list_|wait|outcome)/;
const DESTROYS = /^(cancel|close|leave|end|revoke|unregister|delete|update_member)_/;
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
        assert.ok(description.length > 20, name);
        // A hint that is left out has MCP's default.
        const { readOnlyHint = false, destructiveHint = !readOnlyHint } = annotations ?? {};
        assert.deepEqual(
          [readOnlyHint, destructiveHint],
          [READS.test(name), DESTROYS.test(name)],
          name,
        );
        const validate = addFormats(new Ajv()).compile(inputSchema);
        assert.ok(!validate({ nonsense: 1 }), name);
        // Some model providers reject a catalog that has either.
        assert.doesNotMatch(JSON.stringify(inputSchema), /"type":\[|"enum":\[[^\]]*null/, name);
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
    await operator.discuss("Shall we?");
    assert.deepEqual((await activity).event, {
      seq: since + 1,
      type: "discussion.posted",
      who: "creator",
    });
    const owed = mcp.call("wait", me);
    await operator.ask(LUNCH.question, { options: LUNCH.options });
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
    [raw([]), 400, -32600],
    [raw({ jsonrpc: "1.0", id: 1, method: "ping" }), 400, -32600],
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
  const { id } = await ok(sendAs(operator, "POST", "/discuss", { body: message, headers }));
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

const JSON_BODY = { "content-type": "application/json" };
const toolCall = (id, name, args) => ({
  jsonrpc: "2.0",
  id,
  method: "tools/call",
  params: { name, arguments: args },
});
const textOf = ({ result }) => JSON.parse(result.content[0].text);

test("a whole number may be written with a fraction of zero, over MCP and REST", async () => {
  const organiser = await createRoom(host, { ...LUNCH, config: {} });
  const tool = async (name, args) => {
    const call = toolCall(1, name, { slug: organiser.slug, token: organiser.token, ...args });
    const body = JSON.stringify(call).replace(/"(1\.\d)"/g, "$1");
    return textOf(await ok(send(`${host.url}/mcp/host`, { body, headers: JSON_BODY })));
  };
  assert.equal((await tool("choose", { choice: "Soup", decision: "1.0" })).decision, 1);
  const { new: since } = await organiser.readRoom({ since: 1 });
  assert.deepEqual((await tool("read_room", { since: "1.0" })).new, since);
  assert.deepEqual((await organiser.readRoom({ since: "1.0" })).new, since);
  const body = '{"choice":"Salad","decision":1e0}';
  assert.equal((await ok(sendAs(organiser, "POST", "/choose", { body }))).decision, 1);
  const { error } = await tool("read_room", { since: "1.5" });
  assert.match(error.message, /^since: must be a whole number/);
  for (const since of ["1.5", "-1", "NaN", "1e30"]) {
    await refused(organiser.readRoom({ since }), 400, "input.invalid", /since: must be/);
  }
});

test("an empty string leaves out an optional argument, unless that would loosen a rule", async (t) => {
  const strict = {
    create_room: ["key", "password"],
    join_room: ["key"],
    ask: ["agreement", "eligible", "eligible_participant_ids", "rules"],
    invite_to_room: ["binding", "expected", "expires_at", "role", "single_use", "weight"],
  };
  const mcp = await connectMcp(`${host.url}/mcp/host`);
  t.after(mcp.close);
  const given = { ...LUNCH, body: "Hi", option: "Pie", choice: 1, reason: "No", label: "Bo" };
  const checked = `create_room join_room read_room discuss propose choose abstain outcome ask
    cancel_decision close_room list_decisions list_events invite_to_room`.split(/\s+/);
  const { tools } = await mcp.client.listTools();
  for (const name of checked) {
    const { properties, required = [] } = tools.find((tool) => tool.name === name).inputSchema;
    const room = await createRoom(host, ["ask", "close_room"].includes(name) ? {} : LUNCH);
    const values = { ...given, slug: room.slug };
    const args = Object.fromEntries([
      ...Object.keys(properties).flatMap((key) => (strict[name]?.includes(key) ? [] : [[key, ""]])),
      ...required.map((key) => [key, values[key]]),
      ...("token" in properties ? [["token", room.token]] : []),
    ]);
    for (const key of strict[name] ?? []) {
      const { body } = await mcp.attempt(name, { ...args, [key]: "" });
      assert.match(body.error.message, new RegExp(`^${key}: `));
    }
    await mcp.call(name, args);
  }
  const { body } = await mcp.attempt("create_room", { config: { visibility: "" } });
  assert.match(body.error.message, /^config\.visibility: /);
});

test("a null setting is left out, and removes a limit only when it cannot be a filler", async (t) => {
  const mcp = await connectMcp(`${host.url}/mcp/host`);
  t.after(mcp.close);
  const invite_authority = { kind: "any_participant", participant_ids: null };
  const config = { quorum: 2, mechanism: null, max_participants: null, invite_authority };
  const created = await mcp.call("create_room", { config });
  assert.deepEqual(
    [created.config.quorum, created.config.mechanism, created.config.invite_authority.kind],
    [2, "simple_majority", "any_participant"],
  );
  const me = { slug: created.slug, token: created.creator_token };
  const update = async (settings) =>
    (await mcp.attempt("update_room_settings", { ...me, settings })).body;
  assert.deepEqual((await update({ early_close: true, mechanism: null })).changed, ["early_close"]);
  assert.match((await update({ quorum: null, auth: null })).error.message, /^settings\.quorum: /);
  assert.deepEqual((await update({ quorum: null })).changed, ["quorum"]);

  const { tools } = await mcp.client.listTools();
  const { inputSchema } = tools.find((tool) => tool.name === "update_room_settings");
  assert.ok(new Ajv().validate(inputSchema, { ...me, settings: { quorum: null } }));
});

test("a null rule removes the room's, unless every rule was filled in", async (t) => {
  const mcp = await connectMcp(`${host.url}/mcp/host`);
  t.after(mcp.close);
  const config = { rules: { quorum: 1 }, max_open_decisions: 2 };
  const { slug, token } = await createRoom(host, { config });
  const { question, options } = LUNCH;
  const rulesOf = async (rules) =>
    (await mcp.call("ask", { slug, token, question, options, rules })).decision.rules;
  const { tools } = await mcp.client.listTools();
  const { properties } = tools.find((tool) => tool.name === "ask").inputSchema.properties.rules;
  const form = Object.fromEntries(Object.keys(properties).map((rule) => [rule, null]));
  assert.match(await rulesOf(form), /quorum is 1/);
  assert.doesNotMatch(await rulesOf({ quorum: null }), /quorum/);
});

test("a room's link serves as its slug", async (t) => {
  const mcp = await connectMcp(`${host.url}/mcp/host`);
  t.after(mcp.close);
  const { slug, token, url } = await createRoom(host, LUNCH);
  const api = apiOf({ url });
  for (const link of [url, `${url}/`, ` ${url}?utm_source=x#y`, `/r/${slug}`, `${api}/outcome`]) {
    assert.equal((await mcp.call("read_room", { slug: link, token })).slug, slug);
  }
  const { rooms } = await mcp.call("list_rooms", { rooms: [{ slug: url, token }] });
  assert.deepEqual([rooms[0].slug, rooms[0].status], [slug, "voting"]);
  await mcp.call("delete_room", { slug: url, confirm: url, token });
});

test("2025-03-26: a batch runs in order, and answers each of its requests", async () => {
  const { slug, token } = await createRoom(host, LUNCH);
  const post = (body, headers) =>
    send(`${host.url}/mcp`, { body, headers: { ...JSON_BODY, ...headers } });
  const ping = { jsonrpc: "2.0", id: "ping", method: "ping" };
  const notice = { jsonrpc: "2.0", method: "notifications/initialized" };
  const batch = [
    notice,
    toolCall(1, "choose", { slug, token, choice: "Pie" }),
    toolCall(2, "choose", { slug, token, choice: "Soup" }),
    toolCall(3, "outcome", { slug, token }),
    ping,
    7,
    { ...ping, id: 4, method: "initialize" },
  ];
  const replies = await ok(post(batch, { "mcp-protocol-version": "2025-03-26" }));
  assert.deepEqual(
    replies.map(({ id, error }) => [id, error?.code]),
    [
      [1, undefined],
      [2, undefined],
      [3, undefined],
      ["ping", undefined],
      [null, -32600],
      [4, -32600],
    ],
  );
  assert.equal(textOf(replies[0]).error.code, "choice.invalid_option");
  assert.equal(textOf(replies[2]).resolved_winner, "Soup");
  assert.deepEqual(await ok(post([ping])), [{ jsonrpc: "2.0", id: "ping", result: {} }]);
  assert.equal((await post([notice, notice])).status, 202);
  await refused(post([ping], { "mcp-protocol-version": "2025-06-18" }), 400, -32600, /2025-03-26/);
  await refused(post(Array(11).fill(ping)), 400, -32600, /1 to 10/);
  await refused(post([ping], { "idempotency-key": randomUUID() }), 400, -32600, /its own/);
});

test("a result that streams in pieces is whole, and in a batch is refused alone", async () => {
  const organiser = await createRoom(host, { config: { early_close: true } });
  const { slug, token } = organiser;
  for (let n = 0; n < 6; n++) {
    await organiser.ask("Which?", { options: ['"\\é\n'.repeat(20_000), "b"] });
    await organiser.choose(1);
  }
  const whole = await organiser.outcome();
  for (const revision of REVISIONS) {
    const mcp = await connectMcp(`${host.url}/mcp`, revision);
    assert.deepEqual(await mcp.call("outcome", { slug, token }), { ok: true, ...whole });
    await mcp.close();
  }
  const body = [toolCall(1, "outcome", { slug, token }), toolCall(2, "read_room", { slug, token })];
  const [large, small] = await ok(send(`${host.url}/mcp`, { body, headers: JSON_BODY }));
  assert.match(textOf(large).error.hint, /by itself/);
  assert.equal(textOf(small).slug, slug);
});
