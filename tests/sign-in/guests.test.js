// What a guest's agent can do, and what signing in leaves as it was.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { createKey } from "quorate";
import { inParallel } from "../support/async.js";
import { startHost } from "../support/host.js";
import { discover, ok, refused, send } from "../support/http.js";
import { connectMcp } from "../support/mcp.js";
import { admit, createRoom, reopen } from "../support/seats.js";
import {
  CALLBACK,
  callTool,
  codeRequest,
  connect,
  DEVICE_GRANT,
  LUNCH,
  login,
  post,
  register,
  Visitor,
} from "./flows.js";

const creation_key = "a creation key for tests";

let host;
let guarded;
before(async () => {
  const env = { QUORATE_ISSUERS: "https://partner.example", QUORATE_CREATION_KEYS: creation_key };
  [host, guarded] = await Promise.all([startHost(), startHost({ env })]);
});
after(() => Promise.all([host.stop(), guarded.stop()]));

async function agentOn(t, at, visitor) {
  const authorization = `Bearer ${(await connect(at, visitor)).access_token}`;
  const mcp = await connectMcp(`${at.url}/mcp/host`, undefined, { authorization });
  t.after(mcp.close);
  return mcp;
}

test("list_rooms lists a person's own rooms, a page at a time, and no others", async (t) => {
  const visitor = new Visitor();
  const [agent, other] = [await agentOn(t, host, visitor), await agentOn(t, host)];
  const slugs = await inParallel(41, 4, async () => (await agent.call("create_room", LUNCH)).slug);
  const closed = await createRoom(host, { config: { visibility: "private" } });
  assert.ok((await agent.attempt("join_room", { slug: closed.url })).isError);
  const left = await createRoom(host, { config: { visibility: "public" } });
  await agent.call("join_room", { slug: left.url });
  await agent.call("leave_room", { slug: left.url });
  const { slug: theirs, creator_token } = await other.call("create_room", {});
  assert.equal(creator_token, undefined);

  const later = await agentOn(t, host, visitor);
  const first = await later.call("list_rooms", {});
  const second = await later.call("list_rooms", { after: first.next_after });
  const rooms = [...first.rooms, ...second.rooms];
  assert.deepEqual(rooms.map((room) => room.slug).sort(), slugs.sort());
  assert.match(rooms[0].your_status, /not chosen/);
  assert.equal(second.next_after, undefined);
  const listed = await other.call("list_rooms", { rooms: [] });
  assert.deepEqual(
    listed.rooms.map((room) => room.slug),
    [theirs],
  );
});

test("a connector can still use a room that takes only tokens, and a token that it is given", async (t) => {
  const agent = await agentOn(t, host);
  const { slug, creator_token } = await agent.call("create_room", {
    ...LUNCH,
    config: { auth: "token_only" },
  });
  await agent.call("choose", { slug, choice: "Soup", token: creator_token });
  const { participant_token: token } = await agent.call("join_room", { slug });
  await agent.call("choose", { slug, choice: "Salad", token });
});

test("a token for one room neither lists the person's others nor creates any", async () => {
  const { mandate } = await login(host);
  const [own] = [await createRoom(host, { mandate }), await createRoom(host, { mandate })];
  const { token } = own;
  const { result } = await ok(callTool(host, "list_rooms", {}, { token }));
  assert.deepEqual(
    JSON.parse(result.content[0].text).rooms.map((room) => room.slug),
    [own.slug],
  );
  const body = { config: { auth: "token_only" } };
  await refused(send(`${host.url}/api/rooms`, { body, token }), 403, "mandate.room");
});

test("an agent that may not vote cannot give its person's seat a key, and so shut them out", async () => {
  const visitor = new Visitor();
  const { access_token: token } = await connect(host, visitor, { actions: ["ask"] });
  const { d, ...key } = createKey();
  const room = await createRoom(host, LUNCH);
  for (const path of ["", `/${room.slug}/join`]) {
    const entering = send(`${host.url}/api/rooms${path}`, { body: { key }, token });
    await refused(entering, 403, "mandate.action", /choose/);
  }
  await reopen(room, { token }).call("join_room", {});
  await reopen(room, { token: (await visitor.identity(host)).access_token }).choose("Soup");
});

test("with no credential, only a call that needs one gets a 401", async () => {
  const open = await createRoom(host, LUNCH);
  const strict = await createRoom(host, { config: { auth: "mandate_required" } });
  const joined = await ok(callTool(host, "join_room", { slug: open.url }));
  assert.equal(joined.result.isError, undefined);
  const forgetful = await ok(callTool(host, "choose", { slug: open.url, choice: "Soup" }));
  assert.match(forgetful.result.content[0].text, /auth\.required/);

  for (const [path, name, args] of [
    ["/mcp", "join_room", { slug: strict.url }],
    ["/mcp/host", "list_rooms", {}],
    ["/mcp?sign_in", "join_room", { slug: open.url }],
  ]) {
    const { status, headers } = await callTool(host, name, args, { path });
    assert.equal(status, 401, path);
    const challenge = /^Bearer resource_metadata="([^"]+)", scope="([^"]+)"$/;
    const [, url, scope] = challenge.exec(headers.get("www-authenticate"));
    const { resource, scopes_supported } = await ok(send(url));
    assert.equal(resource, host.url + path.replace("?sign_in", ""));
    assert.deepEqual(scope.split(" "), scopes_supported);
  }
  const body = { jsonrpc: "2.0", id: 1, method: "tools/list" };
  const { headers } = await send(`${host.url}/mcp`, { body, token: "eyJ.not.ours" });
  assert.match(headers.get("www-authenticate"), /error="invalid_token"/);
});

test("a guest meets no binding, and a host with no provider takes none that needs one", async () => {
  const { mandate, public_id } = await login(host);
  const organiser = await createRoom(host);
  const bound = (kind, value) =>
    organiser.call("invite_to_room", { label: "Ana", binding: { kind, value } });
  const { invite_token: invite } = await bound("principal", `${host.url}/people/${public_id}`);
  await refused(admit(organiser, { invite, mandate }), 400, "invite.invalid");
  await refused(bound("account", public_id), 400, "input.invalid", /no sign-in provider/);
  assert.deepEqual((await discover(host)).quorate.sign_in, {
    account_url: `${host.url}/account`,
    guests: true,
    provider: null,
    invite_bindings: ["token", "principal"],
    creators_sign_in: false,
  });
  assert.equal((await new Visitor().open(`${host.url}/account/sign-in`)).status, 404);
});

test("a guest is on no list of issuers and has no creation key, but can take a token's seat", async () => {
  const { mandate, access_token } = await login(guarded);
  await refused(createRoom(guarded, { mandate }), 401, "auth.required", /creation key/);
  const strict = await createRoom(guarded, { creation_key, config: { auth: "mandate_required" } });
  await refused(admit(strict, { mandate }), 403, "auth.mandate_required");
  await refused(
    reopen(strict, { token: access_token }).call("join_room", {}),
    403,
    "auth.mandate_required",
  );
  // Signing in could not help here, so no client is sent to do it.
  await ok(callTool(guarded, "join_room", { slug: strict.url }));
  assert.equal((await discover(guarded)).quorate.sign_in.guests, false);

  const open = await createRoom(guarded, { ...LUNCH, creation_key });
  const joined = await reopen(open, { token: access_token }).call("join_room", {});
  await reopen(open, { token: joined.participant_token }).choose("Soup");
});

test("a public host limits each step, and its cookie is for HTTPS and that host alone", async (t) => {
  const site = "https://rooms.example";
  const limits = { QUORATE_SIGN_INS_PER_HOUR: "2", QUORATE_TOKENS_PER_HOUR: "2" };
  const limited = await startHost({ env: { QUORATE_PUBLIC_URL: site, ...limits } });
  t.after(() => limited.stop());
  const { url } = codeRequest(limited, await register(limited));
  const approve = () => new Visitor().answer(url, { origin: site });
  const cookie = (await approve()).headers.get("set-cookie");
  assert.match(cookie, /^__Host-quorate-guest=[^;]+; HttpOnly; SameSite=Lax; Secure; Path=\/;/);

  const body = { redirect_uris: [CALLBACK] };
  const steps = [
    [1, approve],
    [1, () => send(`${limited.url}/oauth/register`, { body })],
    [2, () => post(limited, "/oauth/device_authorization", { client_id: "grp-cli" })],
    [2, () => send(`${limited.url}/oauth/device?user_code=BCDFG-BCDFG`)],
    [2, () => send(codeRequest(limited, `${limited.url}/healthz`).url)],
    [2, () => post(limited, "/oauth/token", { grant_type: DEVICE_GRANT, device_code: "a.b" })],
  ];
  for (const [allowed, step] of steps) {
    for (let count = 0; count < allowed; count++) assert.notEqual((await step()).status, 429);
    const { status, headers } = await step();
    assert.deepEqual([status, headers.has("retry-after")], [429, true], `${step}`);
  }
});
