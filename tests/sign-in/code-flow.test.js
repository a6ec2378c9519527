// The authorization code flow on a host with no set-up, and each way in which it must refuse.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import * as oauth from "oauth4webapi";
import { startHost } from "../support/host.js";
import { discover, ok, refused, send, sendAs } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { claimsOf, createRoom, reopen } from "../support/seats.js";
import {
  CALLBACK,
  codeRequest,
  connect,
  LUNCH,
  oauthRefused,
  refresh,
  register,
  Visitor,
} from "./flows.js";

let host;
let publisher;
let client_id;
before(async () => {
  publisher = await startServer();
  host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: publisher.url } });
  client_id = await register(host);
});
after(() => host.stop().finally(publisher.stop));

async function seated(token, body = LUNCH) {
  const organiser = await createRoom(host, body);
  const agent = reopen(organiser, { token });
  await agent.call("join_room", {});
  return { organiser, agent };
}

test("a strict OAuth client gets a token whose vote names the guest and the approval", async () => {
  const insecure = { [oauth.allowInsecureRequests]: true };
  const issuer = new URL(host.url);
  const found = await oauth.discoveryRequest(issuer, { algorithm: "oauth2", ...insecure });
  const server = await oauth.processDiscoveryResponse(issuer, found);
  const client = await oauth.processDynamicClientRegistrationResponse(
    await oauth.dynamicClientRegistrationRequest(server, { redirect_uris: [CALLBACK] }, insecure),
  );
  const [verifier, visitor] = [oauth.generateRandomCodeVerifier(), new Visitor()];
  const code_challenge = await oauth.calculatePKCECodeChallenge(verifier);
  const { url } = codeRequest(host, client.client_id, {
    code_challenge,
    resource: `${host.url}/mcp`,
  });
  const { status, location } = await visitor.answer(url);
  assert.equal(status, 303);
  const answer = oauth.validateAuthResponse(server, client, location, "s t&ate");
  const request = [server, client, oauth.None(), answer, CALLBACK, verifier, insecure];
  const response = await oauth.authorizationCodeGrantRequest(...request);
  assert.equal(response.headers.get("cache-control"), "no-store");
  const tokens = await oauth.processAuthorizationCodeResponse(server, client, response);
  assert.equal(tokens.mandate, undefined, "only a token, which works on this host alone");

  const config = { auth: "mandate_required", early_close: true };
  const { organiser, agent } = await seated(tokens.access_token, { ...LUNCH, config });
  await agent.choose("Soup");
  const { decisions } = await organiser.call("outcome");
  const [vote] = claimsOf(decisions[0].receipt_jws).grp.votes;
  assert.equal(vote.principal, `${host.url}/people/${(await visitor.identity(host)).id}`);
  assert.deepEqual([vote.mandate_ref], await visitor.agents(host));
});

test("a code works once, and only with its verifier, client, redirect and resource", async () => {
  const [visitor, { url, redeem }] = [new Visitor(), codeRequest(host, client_id)];
  const answer = await visitor.answer(url);
  for (const [changes, error] of [
    [{ code_verifier: "x".repeat(43) }, "invalid_grant"],
    [{ code_verifier: undefined }, "invalid_request"],
    [{ client_id: await register(host) }, "invalid_grant"],
    [{ redirect_uri: `${CALLBACK}/other` }, "invalid_grant"],
    [{ code: `${answer.location.searchParams.get("code")}x` }, "invalid_grant"],
    [{ resource: "https://other.example/mcp" }, "invalid_target"],
  ])
    await oauthRefused(redeem(answer, changes), error);

  const racing = await Promise.all(Array.from({ length: 8 }, () => redeem(answer)));
  const [winner, ...others] = racing.toSorted((one, other) => one.status - other.status);
  assert.equal(winner.status, 200);
  for (const other of [...others, redeem(answer)]) await oauthRefused(other, "invalid_grant");
  await seated(winner.body.access_token);
  assert.equal((await visitor.agents(host)).length, 1);
});

test("a refresh token is replaced at each use, and only its own client can use it", async () => {
  const first = await connect(host);
  await oauthRefused(refresh(host, first, { client_id }), "invalid_grant", /another client/);
  const racing = await Promise.all(Array.from({ length: 8 }, () => refresh(host, first)));
  const [winner, ...others] = racing.toSorted((one, other) => one.status - other.status);
  for (const other of others) await oauthRefused(other, "invalid_grant", /just been replaced/);

  await host.restart();
  const next = await ok(refresh(host, { ...first, ...winner.body }, { scope: "grp:discuss" }));
  const { agent } = await seated(next.access_token);
  await refused(agent.choose("Soup"), 403, "mandate.action");
  assert.match((await ok(refresh(host, { ...first, ...next }))).scope, /grp:choose/);
  // By now two parties must hold it.
  await oauthRefused(refresh(host, first), "invalid_grant", /has been revoked/);
  await refused(agent.call("read_room"), 401, "mandate.revocation");
});

test("the browser is sent only to a registered address, and only by its person", async () => {
  const local = await register(host, { redirect_uris: ["http://127.0.0.1/back", "app://back"] });
  const visitor = new Visitor();
  for (const [client, redirect_uri] of [
    [client_id, "https://other.example/callback"],
    [client_id, `${CALLBACK}/`],
    [client_id, `${CALLBACK}?next=1`],
    [client_id, "https://agent.example:8443/callback"],
    [local, "http://127.0.0.1:5000/other"],
    [local, "http://other.example:5000/back"],
    [local, "app://back"],
    ["client_unknown", CALLBACK],
  ]) {
    const { url } = codeRequest(host, client, { redirect_uri });
    for (const form of [undefined, { answer: "approve" }]) {
      const page = await visitor.open(url, { form });
      assert.deepEqual([page.status, page.location], [400, undefined], redirect_uri);
      assert.match(page.text, /not registered/);
    }
  }
  for (const [parameters, error] of [
    [{ code_challenge: "" }, "invalid_request"],
    [{ code_challenge_method: "plain" }, "invalid_request"],
    [{ response_type: "token" }, "unsupported_response_type"],
    [{ resource: "https://other.example" }, "invalid_target"],
  ]) {
    const { url } = codeRequest(host, client_id, parameters);
    const page = await visitor.open(url, { form: { answer: "approve" } });
    assert.deepEqual([page.status, page.location], [400, undefined]);
    assert.ok(page.text.includes(`href="${CALLBACK}?error=${error}&`), page.text);
  }
  const twice = await visitor.open(`${codeRequest(host, client_id).url}&redirect_uri=${CALLBACK}`);
  assert.match(twice.text, /given twice/);
  assert.equal(visitor.cookies.size, 0);

  const anyPort = codeRequest(host, local, { redirect_uri: "http://127.0.0.1:5000/back" });
  await ok(anyPort.redeem(await visitor.answer(anyPort.url)));
  for (const uri of ["http://agent.example/", "javascript:alert(1)", `${CALLBACK}#x`]) {
    const body = { redirect_uris: [uri] };
    await oauthRefused(send(`${host.url}/oauth/register`, { body }), "invalid_redirect_uri");
  }
});

test("a denial goes back with the state and the issuer, and makes no guest", async () => {
  const visitor = new Visitor();
  const { location } = await visitor.answer(codeRequest(host, client_id).url, { answer: "deny" });
  const expected = { error: "access_denied", state: "s t&ate", iss: host.url };
  assert.deepEqual(Object.fromEntries(location.searchParams), expected);
  assert.equal(visitor.cookies.size, 0);
});

test("a form from another site, or from none, does nothing", async () => {
  const visitor = new Visitor();
  await connect(host, visitor);
  const agents = await visitor.agents(host);
  for (const origin of [publisher.url, "https://other.example", "null", null]) {
    const attempts = [
      await visitor.answer(codeRequest(host, client_id).url, { origin }),
      await visitor.revoke(host, agents[0], { origin }),
      await visitor.open(`${host.url}/account/token`, { form: {}, origin }),
    ];
    for (const { status, location } of attempts)
      assert.deepEqual([status, location], [403, undefined]);
  }
  assert.deepEqual(await visitor.agents(host), agents);
});

test("an agent may do only what it asked for and the person left ticked", async () => {
  const { url, redeem } = codeRequest(host, client_id, { scope: "grp:choose grp:ask own" });
  const answer = await new Visitor().answer(url, { actions: ["choose", "close"] });
  assert.equal((await ok(redeem(answer))).scope, "grp:choose");
});

test("a revocation holds at once, for a waiting agent too, and is published", async () => {
  const [visitor, stranger] = [new Visitor(), new Visitor()];
  const [kept, ended] = [await connect(host, visitor), await connect(host, visitor)];
  await connect(host, stranger);
  const { organiser, agent } = await seated(ended.access_token, {});
  const { jti, identity } = claimsOf(ended.access_token).grant;
  await stranger.revoke(host, jti);
  const poll = sendAs(agent, "GET", "/next-action?wait=50");
  const waiting = refused(poll, 401, "mandate.revocation");
  await agent.call("read_room");

  await visitor.revoke(host, jti);
  await refused(agent.call("read_room"), 401, "mandate.revocation");
  await organiser.call("ask", LUNCH);
  await waiting;
  await oauthRefused(refresh(host, ended), "invalid_grant");
  // The seat is the person's, so their other agent still has it.
  await reopen(organiser, { token: kept.access_token }).choose("Soup");
  const document = await discover({ url: identity.issuer });
  assert.deepEqual(document.keys, (await discover(host)).keys);
  assert.deepEqual(
    document.revocations.map((it) => it.jti),
    [jti],
  );
});

test("a client can be the URL of its own description, which the guarded fetch reads", async () => {
  const describe = (path, changes) => {
    const client_id = publisher.url + path;
    const document = { client_id, client_name: "Own", redirect_uris: [CALLBACK], ...changes };
    publisher.handle = (_request, response) => response.end(JSON.stringify(document));
    return codeRequest(host, client_id);
  };
  const { url, redeem } = describe("/client.json");
  assert.match((await new Visitor().open(url)).text, /published by <strong>127\.0\.0\.1:\d+/);
  await ok(redeem(await new Visitor().answer(url)));
  assert.equal(publisher.at("/client.json").length, 1);

  const refusal = async ({ url }, why) => {
    const { status, text } = await new Visitor().open(url);
    assert.equal(status, 400);
    assert.match(text, why);
  };
  await refusal(describe("/a", { client_id: `${publisher.url}/client.json` }), /not its own URL/);
  await refusal(describe("/b", { redirect_uris: [`${CALLBACK}2`] }), /not registered/);
  await refusal(describe("/c", { client_name: undefined }), /lacks client_name/);
  await refusal(describe("/d", { token_endpoint_auth_method: "private_key_jwt" }), /only public/);
  await refusal(describe("/e", { padding: "x".repeat(20_000) }), /larger than/);
  await refusal(describe("/"), /with a path/);
  publisher.handle = (_request, response) => response.writeHead(302, { location: "/g" }).end();
  await refusal(codeRequest(host, `${publisher.url}/f`), /redirects are not followed/);
  // The host's own port is loopback that its administrator has not listed.
  await refusal(codeRequest(host, `${host.url}/healthz`), /not a public HTTPS address/);
});
