// What any HTTP client can count on, and what bad input gets.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { Agent, request } from "node:http";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { after, before, test } from "node:test";
import { startHost } from "../support/host.js";
import { apiOf, ok, refused, send, sendAs } from "../support/http.js";
import { admit, createRoom, eventsOf, reopen } from "../support/seats.js";

const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };

let host;
before(async () => {
  host = await startHost();
});
after(() => host.stop());

/** Resolves to the whole reply, and to the organiser's seat. */
async function createWith(body, headers) {
  const created = await ok(send(`${host.url}/api/rooms`, { body, headers }));
  return { created, organiser: reopen(created, { token: created.creator_token }) };
}

/** Every byte in the data folder, once the runtime has let go of it. */
async function storedBytes() {
  await host.stop();
  const files = readdirSync(host.data, { recursive: true, withFileTypes: true }).filter((it) =>
    it.isFile(),
  );
  const bytes = Buffer.concat(files.map((file) => readFileSync(join(file.parentPath, file.name))));
  await host.restart();
  return bytes;
}

test("health and readiness", async () => {
  assert.equal((await ok(send(`${host.url}/healthz`))).status, "ok");
  assert.deepEqual(await ok(send(`${host.url}/readyz`)), { status: "ready" });
});

test("unknown paths, rooms and verbs get the error envelope, and a GET casts no choice", async () => {
  const organiser = await createRoom(host, LUNCH);
  await refused(send(`${host.url}/nowhere`), 404, "vendor:quorate:not_found");
  for (const slug of ["not-a-slug", "2".repeat(18)]) {
    await refused(send(`${host.url}/api/rooms/${slug}`), 404, "room.not_found");
  }
  for (const method of ["GET", "PUT", "PROPFIND"]) {
    const response = await sendAs(organiser, method, "/choose?choice=Soup");
    assert.deepEqual([response.status, response.headers.get("allow")], [405, "POST"]);
  }
  await refused(send(`${apiOf(organiser)}?token=${organiser.token}`), 403, "room.join_required");
  assert.equal((await organiser.readRoom()).decision.choices_cast, 0);
});

test("a mistyped slug leaves nothing on disk", async () => {
  const { slug } = await createRoom(host);
  const databases = () =>
    readdirSync(join(host.data, "objects", "RoomObject")).filter((it) => it.endsWith(".sqlite"));
  const before = databases();
  for (let n = 0; n < slug.length; n++) {
    const typo = [...slug].with(n, slug[n] === "a" ? "b" : "a").join("");
    await refused(send(`${host.url}/api/rooms/${typo}`), 404, "room.not_found");
  }
  assert.deepEqual(databases(), before);
});

test("a body is JSON whatever its type or byte-order mark, and an empty one is {}", async () => {
  const headers = { "content-type": "application/x-www-form-urlencoded" };
  const body = `\ufeff${JSON.stringify({ about: "Café ☕" }, null, 2).replaceAll("\n", "\r\n")}\r\n`;
  assert.equal((await ok(send(`${host.url}/api/rooms`, { body, headers }))).about, "Café ☕");
  assert.equal(
    (await ok(send(`${host.url}/api/rooms`, { method: "POST" }))).config.type,
    "persistent",
  );
});

test("bad input names its cause, changes nothing, and disturbs no other room", async () => {
  const [bystander, organiser] = [await createRoom(host), await createRoom(host, LUNCH)];
  const [poll, pid, events] = [
    bystander.nextAction({ wait: 50 }),
    host.pid,
    await eventsOf(organiser),
  ];
  const cases = [
    ["/choose", `{"choice":${"[".repeat(100_000)}${"]".repeat(100_000)}}`, /single option/],
    [
      "/settings",
      `{"settings":{"quorum":${"[".repeat(100_000)}${"]".repeat(100_000)}}}`,
      /recursion limit/,
    ],
    ["/ask", '{"question":"Why?","voting_window":1e999}', /voting_window: must be a whole number/],
    [
      "/ask",
      '{"question":"Why?","voting_window":9007199254740993}',
      /voting_window: must be a whole number/,
    ],
    ["/ask", '{"question":"Why?","voting_window":"1h"}', /voting_window: must be a whole number/],
    ["/discuss", '{"body":"\\ud800"}', /not valid JSON/],
    ["/discuss", Buffer.from('{"body":"é"}').subarray(0, 10), /not UTF-8/],
    ["/discuss", '{"body":"a"} trailing', /not valid JSON/],
    ["/discuss", '["a"]', /JSON object/],
    ["/discuss", '{"bdoy":"a"}', /unknown field `bdoy`, expected one of `body`/],
    ["/discuss", '{"body":"   "}', /body: must not be blank/],
    ["/discuss", '{"body":"a","stance":"meh"}', /stance: unknown variant.*`agree`/],
  ];
  for (const [path, body, message] of cases) {
    const method = path === "/settings" ? "PATCH" : "POST";
    await refused(sendAs(organiser, method, path, { body }), 400, "input.invalid", message);
  }
  await refused(sendAs(organiser, "GET", "/next-action?wait=NaN"), 400, "input.invalid", /wait/);
  await refused(sendAs(organiser, "GET", "?since=-1"), 400, "input.invalid", /since/);
  assert.deepEqual(await eventsOf(organiser), events);
  await bystander.call("ask", LUNCH);
  assert.deepEqual([(await poll).status, host.pid], ["actionable", pid]);
});

test("a refusal with a large body unread leaves the connection usable", async () => {
  const organiser = await createRoom(host, LUNCH);
  const agent = new Agent({ keepAlive: true, maxSockets: 1 });
  const post = async (token, body) => {
    const headers = { authorization: `Bearer ${token}` };
    const outgoing = request(`${apiOf(organiser)}/options`, { method: "POST", agent, headers });
    const [response] = await once(outgoing.end(JSON.stringify(body)), "response");
    await text(response);
    return [response.statusCode, outgoing.reusedSocket];
  };
  assert.deepEqual(await post("t_wrong", { option: "x".repeat(2 ** 20) }), [401, false]);
  assert.deepEqual(await post(organiser.token, { option: "Pie" }), [200, true]);
  agent.destroy();
  assert.doesNotMatch(host.log(), /Uncaught|exception/i);
});

test("a body past the limit is refused, with or without a length", async () => {
  const body = JSON.stringify({ about: "x".repeat(4 * 2 ** 20) });
  await refused(send(`${host.url}/api/rooms`, { body }), 413, "input.invalid", /4194304/);
  const chunked = { method: "POST", body: new Blob([body]).stream(), duplex: "half" };
  assert.equal((await fetch(`${host.url}/api/rooms`, chunked)).status, 413);
});

test("a correlation id is echoed, and one log line ties it to the failure without a secret", async () => {
  const organiser = await createRoom(host, LUNCH);
  const headers = { "x-correlation-id": "trace-42" };
  const response = await sendAs(organiser, "POST", "/choose", {
    body: { choice: "a secret ballot" },
    headers,
  });
  assert.equal(response.headers.get("x-correlation-id"), "trace-42");
  assert.equal(response.body.error.request_id, "trace-42");
  const [line] = await host.waitForLog(/\{.*trace-42.*\}/);
  const { operation, code } = JSON.parse(line);
  assert.deepEqual([operation, code], ["choose", "choice.invalid_option"]);
  for (const secret of [organiser.token, organiser.slug, "secret ballot"])
    assert.ok(!host.log().includes(secret));
  assert.equal(host.log().match(/trace-42/g).length, 1);

  const ids = await Promise.all([1, 2].map(() => sendAs(organiser, "GET", "")));
  assert.equal(new Set(ids.map((it) => it.headers.get("x-correlation-id"))).size, 2);
});

test("any page may read, and a local host takes changes only from local ones", async () => {
  const preflight = await send(`${host.url}/api/rooms`, { method: "OPTIONS" });
  assert.equal(preflight.status, 204);
  assert.match(
    preflight.headers.get("access-control-allow-headers"),
    /authorization.*mcp-method.*x-mandate/,
  );
  const { organiser } = await createWith({}, { origin: "http://localhost:5173" });
  const foreign = { origin: "https://example.com" };
  const read = await sendAs(organiser, "GET", "", { headers: foreign });
  assert.deepEqual([read.status, read.headers.get("access-control-allow-origin")], [200, "*"]);
  await refused(
    sendAs(organiser, "POST", "/join", { body: {}, headers: foreign }),
    403,
    "vendor:quorate:origin_refused",
  );
});

test("a local host does not answer to another name", async () => {
  const [response] = await once(
    request(`${host.url}/healthz`, { headers: { host: "example.com" } }).end(),
    "response",
  );
  assert.equal(response.statusCode, 403);
  assert.match(await text(response), /loopback/);
});

test("a repeated call returns the same tokens after a restart, though none is stored", async () => {
  const creation = { "idempotency-key": randomUUID() };
  const body = { ...LUNCH, password: "correct horse battery" };
  const { created, organiser } = await createWith(body, creation);
  const joining = { password: body.password, idempotency_key: randomUUID() };
  const member = await admit(organiser, joining);
  const invite = await organiser.inviteToRoom("Guest", { idempotency_key: "1" });

  const stored = await storedBytes();
  assert.ok(stored.includes("Lunch?"), "the search can find what is stored");
  for (const secret of [organiser.token, member.token, invite.invite_token, body.password]) {
    assert.ok(!stored.includes(secret));
  }
  assert.deepEqual((await createWith(body, creation)).created, created);
  assert.equal((await admit(organiser, joining)).token, member.token);
  assert.deepEqual(await organiser.inviteToRoom("Guest", { idempotency_key: "1" }), invite);
  await refused(
    send(`${host.url}/api/rooms`, { body: LUNCH, headers: creation }),
    409,
    "idempotency.conflict",
  );
  await refused(
    sendAs(reopen(organiser), "POST", "/join", {
      body: {},
      headers: { "idempotency-key": "short" },
    }),
    400,
    "input.invalid",
    /16/,
  );
});

test("deleting a room erases it from disk and ends those waiting on it", async () => {
  const organiser = await createRoom(host, {
    question: "A question to forget?",
    options: ["a", "b"],
  });
  const poll = sendAs(organiser, "GET", "/next-action?for=completion&wait=50");
  await refused(sendAs(organiser, "DELETE", ""), 400, "input.invalid", /confirmed/);
  assert.equal((await organiser.deleteRoom()).deleted_room_slug, organiser.slug);
  await refused(poll, 404, "room.not_found");
  assert.ok(!(await storedBytes()).includes("A question to forget?"));
  await refused(sendAs(organiser, "GET", ""), 404, "room.not_found");
});

test("the key that created a deleted room cannot create another at its address", async () => {
  const key = { "idempotency-key": randomUUID() };
  const { organiser } = await createWith(LUNCH, key);
  await organiser.deleteRoom();
  const again = send(`${host.url}/api/rooms`, { body: { about: "Another" }, headers: key });
  await refused(again, 409, "idempotency.conflict", /deleted/);
  await refused(sendAs(organiser, "GET", ""), 404, "room.not_found");
});

test("what GRP's schema allows is accepted, and what a header cannot carry is not", async () => {
  const authority = '{"kind":"operator","participant_ids":[]}';
  const { created, organiser } = await createWith(
    `{"config":{"voting_window":60.0,"invite_authority":${authority}}}`,
  );
  assert.equal(created.config.voting_window, 60);
  assert.equal((await eventsOf(organiser, { limit: 2000 })).length, 1);
  const create = (body) => send(`${host.url}/api/rooms`, { body });
  await refused(
    create({ config: { invite_authority: "operator" } }),
    400,
    "input.invalid",
    /\{"kind"/,
  );
  await refused(create({ password: "ends with a space " }), 400, "input.invalid", /space/);
  await refused(
    sendAs(organiser, "POST", "/discuss", { body: { body: "x".repeat(100_001) } }),
    400,
    "input.invalid",
    /4000/,
  );
});
