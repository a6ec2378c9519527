// The rules of Cloudflare's platform that local workerd does not enforce.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { parse } from "smol-toml";
import { eventually, inParallel } from "../support/async.js";
import { startHost } from "../support/host.js";
import { discover, ok, refused, send, sendAs } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { startMeteredHost } from "../support/metered/start.js";
import { admit, createRoom, eventsOf } from "../support/seats.js";

const UNAVAILABLE = "vendor:quorate:unavailable";
const RESET = { flags: { retryable: true } };

let host, receiver;
before(async () => {
  receiver = await startServer();
  host = await startMeteredHost({ vars: { QUORATE_LOOPBACK_ORIGINS: receiver.url } });
});
after(() => Promise.all([host.stop(), receiver.stop()]));

/** Resolves to how many of the previous faults no call met. */
const disrupt = async (...body) => (await ok(send(`${host.url}/disrupt`, { body }))).unused;
const messagesIn = async (room) => (await room.readRoom()).discussion;

test("a read, or a change with an idempotency key, outlives the reset of its object", async () => {
  const room = await createRoom(host, { question: "Lunch?", options: ["Soup", "Salad"] });
  await disrupt(RESET, RESET);
  assert.equal((await room.readRoom()).slug, room.slug);
  assert.equal(await disrupt({ ...RESET, acts: true }), 0);
  await room.discuss("Hello", { idempotency_key: randomUUID() });
  assert.equal(await disrupt(RESET), 0);
  assert.equal((await send(`${host.url}/r/${room.slug}`)).status, 200);
  assert.equal(await disrupt(), 0);
  assert.equal((await messagesIn(room)).length, 1);
});

test("any other failure of an object is a 503 that says when to come back", async () => {
  const room = await createRoom(host, { question: "Lunch?", options: ["Soup", "Salad"] });
  const [read, post] = [
    ["GET", ""],
    ["POST", "/discuss", { body: { body: "Hello" } }],
  ];
  for (const [call, faults, unused] of [
    [post, [{ ...RESET, acts: true }, RESET], 1],
    [read, [{ flags: { retryable: true, overloaded: true } }, RESET], 1],
    [read, [{ flags: {} }, RESET], 1],
    [read, [RESET, RESET, RESET, RESET], 1],
    [post, [{ version: "" }], 0],
    [post, [{ version: "v999 " }], 0],
  ]) {
    await disrupt(...faults);
    const response = await sendAs(room, ...call);
    await refused(response, 503, UNAVAILABLE, /updated/);
    assert.ok(Number(response.headers.get("retry-after")) > 0);
    assert.equal(await disrupt(), unused);
  }
  assert.equal((await messagesIn(room)).length, 1);
});

test("over MCP, an object's failure is the tool's error", async () => {
  const { slug, token } = await createRoom(host);
  const params = { name: "discuss", arguments: { slug, token, body: "Hello" } };
  await disrupt(RESET);
  const { body, headers } = await send(`${host.url}/mcp`, {
    body: { jsonrpc: "2.0", id: 7, method: "tools/call", params },
    headers: { "content-type": "application/json" },
  });
  assert.deepEqual([body.id, body.result.isError], [7, true]);
  assert.equal(JSON.parse(body.result.content[0].text).error.code, UNAVAILABLE);
  assert.ok(Number(headers.get("retry-after")) > 0);
});

test("over A2A, an object's failure is a JSON-RPC error, with 503", async () => {
  const { slug, token } = await createRoom(host, {
    question: "Lunch?",
    options: ["Soup", "Salad"],
  });
  const parts = [{ data: { operation: "discuss", slug, body: "Hello" } }];
  const message = { messageId: randomUUID(), role: "ROLE_USER", parts };
  for (const [method, params] of [
    ["GetTask", { id: slug }],
    ["SendMessage", { message, configuration: { returnImmediately: true } }],
  ]) {
    await disrupt({ flags: { retryable: true, overloaded: true } });
    const { status, body, headers } = await send(`${host.url}/a2a`, {
      token,
      body: { jsonrpc: "2.0", id: 7, method, params },
      headers: { "a2a-version": "1.0" },
    });
    assert.deepEqual([status, body.jsonrpc, body.id, body.error.code], [503, "2.0", 7, -32603]);
    assert.equal(body.error.data[0].metadata["grp:code"], UNAVAILABLE);
    assert.ok(Number(headers.get("retry-after")) > 0);
    assert.equal(await disrupt(), 0);
  }
});

test("a backlog of webhooks is sent in order, within 50 subrequests an alarm", async () => {
  const room = await createRoom(host, { question: "Lunch?", options: ["Soup", "Salad"] });
  const stalled = [];
  receiver.handle = (_request, response) => stalled.push(response);
  const paths = ["/a", "/b", "/c"];
  for (const path of paths) await room.registerWebhook(receiver.url + path);
  await inParallel(60, 8, () => admit(room));
  receiver.handle = (_request, response) => response.end();
  for (const response of stalled) response.end();

  await eventually(() => receiver.requests.length >= 180);
  const expected = (await eventsOf(room)).slice(-60).map((event) => event.seq);
  for (const path of paths) {
    assert.deepEqual(
      receiver.at(path).map((it) => JSON.parse(it.body).seq),
      expected,
    );
  }
  const { mostFetchesPerAlarm } = await host.read();
  assert.ok(mostFetchesPerAlarm > 3 && mostFetchesPerAlarm <= 50, `${mostFetchesPerAlarm}`);
  const { webhooks } = await room.listWebhooks();
  assert.deepEqual(
    webhooks.map((it) => it.last_error),
    [null, null, null],
  );
});

/** `fetch` cannot set the Host header. */
async function rawRequest({ port }, method, path, headers) {
  const sent = request({ host: "127.0.0.1", port, method, path, headers, agent: false }).end();
  const [response] = await once(sent, "response");
  const {
    statusCode: status,
    headers: { location },
  } = response;
  return { status, location, text: await text(response) };
}

test("a public host sends plain HTTP away, and makes no room over it", async (t) => {
  const proxied = await startHost({ env: { QUORATE_PUBLIC_URL: "https://rooms.example.com" } });
  t.after(() => proxied.stop());
  for (const [target, headers] of [
    [host, { host: "rooms.example.com" }],
    [proxied, { "x-forwarded-proto": "http" }],
  ]) {
    for (const [method, path] of [
      ["POST", "/api/rooms"],
      ["POST", "/mcp"],
      ["GET", "/.well-known/grp.json"],
    ]) {
      const { status, text } = await rawRequest(target, method, path, headers);
      assert.equal(status, 403);
      assert.match(JSON.parse(text).error.hint, /use https:\/\/rooms.example.com/);
    }
    const { status, location } = await rawRequest(target, "GET", "/receipt?url=x", headers);
    assert.deepEqual([status, location], [308, "https://rooms.example.com/receipt?url=x"]);
  }
  await ok(
    send(`${proxied.url}/api/rooms`, { body: {}, headers: { "x-forwarded-proto": "https" } }),
  );
});

test("revocations go on in further variables, each within Cloudflare's 5 KB", async (t) => {
  const entry = () => ({ jti: `urn:uuid:${randomUUID()}`, revoked_at: "2030-01-01T00:00:00.000Z" });
  const parts = Array.from({ length: 11 }, () => Array.from({ length: 50 }, entry));
  const name = (n) => `QUORATE_REVOCATIONS${n === 0 ? "" : `_${n + 1}`}`;
  const env = Object.fromEntries(parts.map((part, n) => [name(n), JSON.stringify(part)]));
  const own = await startHost({ env });
  t.after(() => own.stop());
  const ids = (list) => list.map(({ jti }) => jti);
  assert.deepEqual(ids((await discover(own)).revocations), ids(parts.flat()));
  // A gap would otherwise leave revoked mandates working.
  delete env.QUORATE_REVOCATIONS_5;
  await assert.rejects(startHost({ env }), /bad setting QUORATE_REVOCATIONS_/);
});

test("Cloudflare is told to keep the host's log lines, and no request's URL", () => {
  const { observability } = parse(
    readFileSync(new URL("../../wrangler.toml", import.meta.url), "utf8"),
  );
  assert.deepEqual([observability.enabled, observability.logs.invocation_logs], [true, false]);
});
