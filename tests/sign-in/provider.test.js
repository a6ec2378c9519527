// Signing in at a real OpenID Connect provider, which also refuses, fails and hangs.

import assert from "node:assert/strict";
import { after, afterEach, before, test } from "node:test";
import { generateKeyPair } from "jose";
import { discover, ok, refused, send } from "../support/http.js";
import { admit, claimsOf, createRoom, eventsOf, reopen } from "../support/seats.js";
import { callTool, codeRequest, connect, LUNCH, login, register, Visitor } from "./flows.js";
import { signIn, startHostWithProvider, visitProvider } from "./provider.js";

const creation_key = "a creation key for tests";

let host;
let provider;
before(async () => {
  ({ host, provider } = await startHostWithProvider({
    QUORATE_CREATORS: "coop.example, Chair@Club.example",
    QUORATE_CREATION_KEYS: creation_key,
    QUORATE_ISSUERS: "https://partner.example",
  }));
});
afterEach(() => {
  provider.intercept = undefined;
});
after(() => host.stop().finally(provider.stop));

const loginAs = async (user) => login(host, await signIn(host, user));

/** Opens a callback that must fail, and leave the browser as nobody. */
async function assertNobody(visitor, callback, status, why) {
  const page = await visitor.open(callback);
  assert.equal(page.status, status, page.text);
  assert.match(page.text, why);
  assert.equal(await visitor.identity(host), null);
}

test("an email, a subject and an account each admit their person, and nobody else", async () => {
  const ana = await loginAs("Ana@club.example");
  assert.equal(claimsOf(ana.mandate).grp.trust_stage, 2);
  const others = [
    undefined,
    (await login(host)).mandate,
    (await loginAs("bo@club.example")).mandate,
    (await loginAs("?ana@club.example")).mandate,
  ];
  // In another browser, and by the other flow, she is the same person.
  const { access_token: token } = await connect(host, await signIn(host, "Ana@club.example"));
  for (const binding of [
    { kind: "email", value: "ana@CLUB.example" },
    { kind: "sso_subject", value: "Ana@club.example" },
    { kind: "account", value: ana.public_id },
  ]) {
    const config = { visibility: "public", early_close: true, creator_votes: false };
    const organiser = await createRoom(host, { ...LUNCH, config, creation_key });
    const invited = await organiser.call("invite_to_room", { label: "Ana", binding });
    assert.match(invited.paste_block, /grp login --base=/);
    const [invite, events] = [invited.invite_token, await eventsOf(organiser)];
    for (const mandate of others)
      await refused(admit(organiser, { invite, mandate }), 400, "invite.invalid");
    assert.equal((await callTool(host, "join_room", { slug: organiser.url, invite })).status, 401);
    assert.deepEqual(await eventsOf(organiser), events);

    await admit(organiser, { invite, mandate: ana.mandate });
    await reopen(organiser, { token }).choose("Soup");
    const stranger = reopen(organiser);
    const [{ receipt_jws }] = (await stranger.call("outcome")).decisions;
    const seen = [await stranger.call("read_room", { include: "full" }), await eventsOf(stranger)];
    seen.push(await organiser.exportRoom(), await organiser.call("read_room", { include: "full" }));
    const [listed] = (await organiser.call("list_invites")).invites;
    assert.equal(listed.binding.value.toLowerCase(), binding.value.toLowerCase());
    const signed = [receipt_jws, token, ana.mandate].map(claimsOf);
    assert.doesNotMatch(JSON.stringify([seen, signed]) + host.log(), /club\.example/i);
  }
});

test("the user info settles an address that the ID token gives with no verdict", async () => {
  provider.intercept = provider.reissuing({ email: "thin@club.example" });
  const addressOf = async (user) => (await (await signIn(host, user)).identity(host)).email;
  assert.equal(await addressOf("thin@club.example"), "thin@club.example");
  assert.equal(await addressOf("?thin@club.example"), null);
});

test("only listed people and holders of a key create rooms", async () => {
  const create = async (user) => createRoom(host, { mandate: (await loginAs(user)).mandate });
  for (const user of ["any@coop.example", "chair@club.example"]) await create(user);
  for (const user of [
    "bo@club.example",
    "?any@coop.example",
    "a@sub.coop.example",
    "a@notcoop.example",
  ])
    await refused(create(user), 403, "authority.denied");
  for (const mandate of [undefined, (await login(host)).mandate])
    await refused(createRoom(host, { mandate }), 401, "auth.required");
  assert.equal((await callTool(host, "create_room", {})).status, 401);

  const voter = await connect(host, await signIn(host, "any@coop.example"), {
    actions: ["choose"],
  });
  const body = { config: { auth: "token_only" } };
  const creation = send(`${host.url}/api/rooms`, { body, token: voter.access_token });
  await refused(creation, 403, "mandate.action");

  const { visibility, quorate } = await discover(host);
  assert.equal(visibility, "private");
  assert.deepEqual(quorate.sign_in, {
    account_url: `${host.url}/account`,
    guests: false,
    provider: provider.url,
    invite_bindings: ["token", "principal", "email", "sso_subject", "account"],
    creators_sign_in: true,
  });
});

test("signing out ends the pages' token, keeps agents, and returns to the guest", async () => {
  const visitor = new Visitor();
  await connect(host, visitor);
  const guest = await visitor.identity(host);
  await signIn(host, "out@coop.example", visitor);
  const stale = { form: { answer: "approve", as: guest.id } };
  const { url } = codeRequest(host, await register(host));
  assert.match((await visitor.open(url, stale)).text, /signed in or out/);
  const [page, agent] = [await visitor.identity(host), await login(host, visitor)];
  assert.deepEqual([page.signed_in, page.email], [true, "out@coop.example"]);
  const token = page.access_token;
  const room = reopen(await ok(send(`${host.url}/api/rooms`, { body: {}, token })), { token });

  const copied = Object.assign(new Visitor(), { cookies: new Map(visitor.cookies) });
  await visitor.open(`${host.url}/account/sign-out`, { form: {} });
  await refused(room.call("read_room"), 401, "mandate.revocation");
  await reopen(room, { mandate: agent.mandate }).call("read_room");
  for (const browser of [visitor, copied])
    assert.equal((await browser.identity(host)).id, guest.id);
});

test("an answer counts once, in the browser that asked, with its state and its issuer", async () => {
  const [visitor, other] = [new Visitor(), new Visitor()];
  const callback = await visitProvider(host, visitor, "ana@club.example");
  await visitProvider(host, other, "bo@club.example");
  const altered = (url, name, value) => {
    const copy = new URL(url);
    copy.searchParams.set(name, value);
    return copy;
  };
  await assertNobody(visitor, altered(callback, "state", "wrong"), 400, /start again/);
  for (const browser of [other, new Visitor()])
    await assertNobody(browser, callback, 400, /another browser/);
  assert.equal((await visitor.open(callback)).location.href, `${host.url}/account`);
  assert.equal((await visitor.open(callback)).status, 400);

  for (const iss of ["https://other.example", ""]) {
    const mixed = altered(await visitProvider(host, other, "bo@club.example"), "iss", iss);
    await assertNobody(other, mixed, 400, /not from the host/);
  }
  const stolen = (await visitProvider(host, visitor, "ana@club.example")).searchParams.get("code");
  const own = await visitProvider(host, other, "bo@club.example");
  await assertNobody(other, altered(own, "code", stolen), 502, /status 400/);

  for (const next of ["https://other.example", "@other.example", ".other.example"])
    assert.equal((await other.open(`${host.url}/account/sign-in?next=${next}`)).status, 400);
});

test("an ID token with the wrong nonce, audience, issuer, time or key signs nobody in", async () => {
  const visitor = new Visitor();
  const withNonce = (query) => query.set("nonce", "wrong");
  await assertNobody(
    visitor,
    await visitProvider(host, visitor, "a@b.example", withNonce),
    502,
    /nonce/,
  );
  for (const [why, changes, key] of [
    [/another audience/, { aud: "another" }],
    [/another audience/, { aud: ["rooms", "another"] }],
    [/another audience/, { azp: "another" }],
    [/another issuer/, { iss: "https://other.example" }],
    [/expired/, { exp: 1 }],
    [/someone else/, { sub: "another" }],
    [/no signature/, {}, (await generateKeyPair("RS256")).privateKey],
  ]) {
    provider.intercept = provider.reissuing(changes, key);
    await assertNobody(visitor, await visitProvider(host, visitor, "a@b.example"), 502, why);
  }
  provider.intercept = provider.reissuing({});
  await signIn(host, "a@b.example", visitor);
});

test("a provider that refuses, fails or hangs signs nobody in, and holds up nobody", async () => {
  const { mandate } = await loginAs("steady@coop.example");
  const visitor = new Visitor();
  await assertNobody(visitor, await visitProvider(host, visitor, ""), 403, /access_denied/);
  const at = (path, act) => (context, next) => (context.path === path ? act(context) : next());
  const failing = (context) => Object.assign(context, { status: 500 });
  for (const path of ["/token", "/jwks", "/me"]) {
    provider.intercept = at(path, failing);
    await assertNobody(
      visitor,
      await visitProvider(host, visitor, "a@b.example"),
      502,
      /status 500/,
    );
  }
  provider.intercept = at("/.well-known/openid-configuration", failing);
  await assertNobody(visitor, `${host.url}/account/sign-in`, 502, /configuration/);

  provider.intercept = at("/token", () => new Promise(() => {}));
  const callback = await visitProvider(host, visitor, "a@b.example");
  const hanging = assertNobody(visitor, callback, 502, /did not answer within 5 seconds/);
  const creating = createRoom(host, { mandate }).then(() => "created");
  assert.equal(await Promise.race([hanging, creating]), "created");
  await hanging;
  assert.match(
    host.log(),
    /"cause":"the sign-in provider could not be used: at its token endpoint/,
  );
});

test("ES256, a secret in the form and claims in the token work too, until the provider changes", async (t) => {
  const other = await startHostWithProvider(
    {},
    {
      alg: "ES256",
      client: { token_endpoint_auth_method: "client_secret_post" },
      configuration: { clientAuthMethods: ["client_secret_post"], conformIdTokenClaims: false },
    },
  );
  t.after(() => other.host.stop().finally(other.provider.stop));
  const visitor = await signIn(other.host, "ana@club.example");
  const { mandate } = await login(other.host, visitor);
  const organiser = await createRoom(other.host);
  const binding = { kind: "email", value: (await visitor.identity(other.host)).email };
  const { invite_token: invite } = await organiser.call("invite_to_room", {
    label: "Ana",
    binding,
  });

  const { settings } = other.provider;
  await other.host.restart({
    env: { ...settings, QUORATE_OIDC_ISSUER: `${other.provider.url}/new` },
  });
  assert.equal(await visitor.identity(other.host), null);
  await refused(admit(organiser, { invite, mandate }), 400, "invite.invalid");
  await other.host.restart({ env: { ...settings, QUORATE_OIDC_CLIENT_SECRET: "wrong" } });
  const page = await visitor.open(await visitProvider(other.host, visitor, "ana@club.example"));
  assert.match(page.text, /token endpoint, it answered with status 401/);
  await admit(organiser, { invite, mandate });
});
