// The OAuth path, driven by oauth4webapi.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { exportJWK } from "jose";
import * as oauth from "oauth4webapi";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { apiOf, refused, send, settled } from "../support/http.js";
import { makeKey, startIssuer } from "../support/loopback.js";
import { connectMcp } from "../support/mcp.js";
import { claimsOf, createRoom, eventsOf, reopen } from "../support/seats.js";

const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };
const insecure = { [oauth.allowInsecureRequests]: true };
const client = { client_id: "agent" };

let host;
let twin;
let issuer;
before(async () => {
  issuer = await startIssuer();
  // One key for both, so that only the audience can tell their tokens apart.
  const key = JSON.stringify(await exportJWK((await makeKey()).privateKey));
  const env = { QUORATE_LOOPBACK_ORIGINS: issuer.url, QUORATE_SIGNING_KEY: key };
  [host, twin] = await Promise.all([startHost({ env }), startHost({ env })]);
});
after(() => Promise.all([host.stop(), twin.stop()]).finally(issuer.stop));

async function exchange(mandate, parameters = {}, resource = new URL(host.url)) {
  const found = await oauth.resourceDiscoveryRequest(resource, insecure);
  const [url] = (await oauth.processResourceDiscoveryResponse(resource, found))
    .authorization_servers;
  const metadata = await oauth.discoveryRequest(new URL(url), { algorithm: "oauth2", ...insecure });
  const server = await oauth.processDiscoveryResponse(new URL(url), metadata);
  const subject = {
    subject_token: mandate,
    subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
  };
  const form = { ...subject, resource: resource.href, ...parameters };
  const [grantType] = server.grant_types_supported;
  const response = await oauth.genericTokenEndpointRequest(
    server,
    client,
    oauth.None(),
    grantType,
    form,
    insecure,
  );
  return oauth.processGenericTokenEndpointResponse(server, client, response);
}

test("a mandate becomes a short-lived token that works on REST and MCP", async () => {
  const organiser = await createRoom(host, {
    ...LUNCH,
    config: { auth: "mandate_required", early_close: true },
  });
  const mandate = await issuer.issue({ grp: { actions: ["choose", "discuss"] } });
  const {
    access_token: token,
    scope,
    expires_in,
  } = await exchange(mandate, {}, new URL("/mcp", host.url));
  assert.deepEqual([scope, expires_in], ["grp:choose grp:discuss", 900]);

  await reopen(organiser, { token }).call("join_room");
  const mcp = await connectMcp(`${host.url}/mcp`, undefined, { authorization: `Bearer ${token}` });
  await mcp.call("choose", { slug: organiser.slug, choice: "Soup" });
  await mcp.close();
  const [vote] = claimsOf((await organiser.outcome()).decisions[0].receipt_jws).grp.votes;
  assert.deepEqual([vote.mandate_ref, vote.principal], [claimsOf(mandate).jti, issuer.url]);
});

test("a token is no wider and lasts no longer than its mandate", async () => {
  const exp = Math.floor(Date.now() / 1000) + 120;
  const mandate = await issuer.issue({ exp, grp: { actions: ["choose", "discuss"] } });
  await assert.rejects(exchange(mandate, { scope: "grp:choose grp:close" }), {
    error: "invalid_scope",
  });
  await assert.rejects(exchange(await issuer.issue({ exp: 1 })), {
    error: "invalid_request",
    error_description: /validity/,
  });
  const { access_token: token } = await exchange(mandate, { scope: "grp:discuss" });
  assert.equal(claimsOf(token).exp, exp);
  const agent = reopen(await createRoom(host, LUNCH), { token });
  await agent.call("join_room");
  await agent.discuss("Hello");
  await refused(agent.choose("Soup"), 403, "mandate.action");
});

test("revoking the mandate ends its tokens, and the 401 points to the metadata", async () => {
  const mandate = await issuer.issue({ jti: "short" });
  const { access_token: token } = await exchange(mandate);
  const agent = reopen(await createRoom(host), { token });
  await agent.call("join_room");
  issuer.revoke("short");
  await eventually(async () => (await settled(agent.readRoom())).status === 401);
  const challenge = {
    scheme: "bearer",
    parameters: { resource_metadata: `${host.url}/.well-known/oauth-protected-resource` },
  };
  const read = oauth.protectedResourceRequest(
    token,
    "GET",
    new URL(apiOf(agent)),
    undefined,
    undefined,
    insecure,
  );
  await assert.rejects(read, { cause: [challenge] });
  await assert.rejects(exchange(mandate), { error_description: /revoked/ });

  const room = { slug: agent.slug };
  for (const [path, method, params] of [
    ["/mcp", "tools/call", { name: "read_room", arguments: room }],
    ["/mcp/host", "tools/call", { name: "list_rooms", arguments: { rooms: [room] } }],
    ["/a2a", "GetTask", { id: agent.slug }],
  ]) {
    const { status, headers } = await send(host.url + path, {
      body: { jsonrpc: "2.0", id: 1, method, params },
      token,
      headers: { "content-type": "application/json", "a2a-version": "1.0" },
    });
    assert.equal(status, 401, path);
    assert.match(headers.get("www-authenticate"), /resource_metadata/);
  }
});

test("a token is not a mandate, a mandate is not a token, and a token is for one host", async () => {
  const mandate = await issuer.issue();
  const { access_token: token } = await exchange(mandate);
  const [here, there] = [await createRoom(host), await createRoom(twin)];
  await refused(
    reopen(here, { mandate: token }).call("join_room"),
    401,
    "mandate.malformed",
    /at\+jwt/,
  );
  await refused(
    reopen(here, { token: mandate }).call("join_room"),
    401,
    "auth.invalid_token",
    /grp-mandate/,
  );
  await refused(
    reopen(there, { token }).call("join_room"),
    401,
    "auth.invalid_token",
    /another host/,
  );
  await assert.rejects(exchange(token), { error: "invalid_request" });
  await assert.rejects(exchange(mandate, { resource: twin.url }), { error: "invalid_target" });
  for (const organiser of [here, there]) assert.equal((await eventsOf(organiser)).length, 1);
});
