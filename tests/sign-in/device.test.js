// The device flow, with the requests that `grp login` makes.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { createLocalJWKSet, jwtVerify } from "jose";
import { startHost } from "../support/host.js";
import { discover, ok, refused, send } from "../support/http.js";
import { claimsOf, createRoom, reopen } from "../support/seats.js";
import { LUNCH, login, oauthRefused, post, refresh, startDevice, Visitor } from "./flows.js";

let host;
before(async () => {
  host = await startHost();
});
after(() => host.stop());

test("an approved device gets a mandate, once, which its issuer's document verifies", async () => {
  const [device, visitor] = [await startDevice(host), new Visitor()];
  await oauthRefused(device.poll(), "authorization_pending");
  const typed = encodeURIComponent(device.user_code.toLowerCase().replace("-", " "));
  const url = `${device.verification_uri}?user_code=${typed}`;
  assert.ok((await visitor.open(url)).text.includes(device.user_code));
  assert.match((await visitor.answer(url)).text, /Approved/);

  await oauthRefused(device.poll({ device_code: `${device.user_code}.guess` }), "expired_token");
  await oauthRefused(device.poll({ client_id: "another" }), "invalid_grant");
  const tokens = await ok(device.poll());
  await oauthRefused(device.poll(), "invalid_grant");
  assert.equal((await new Visitor().open(url)).status, 404);

  const issuer = `${host.url}/people/${tokens.public_id}`;
  const keys = createLocalJWKSet(await discover({ url: issuer }));
  const { payload } = await jwtVerify(tokens.mandate, keys, { issuer, typ: "grp-mandate+jwt" });
  assert.equal(payload.grp.trust_stage, 0);
  await ok(refresh(host, { ...tokens, client_id: "grp-cli" }));
});

test("a device runs the room that it creates, until it is revoked", async () => {
  const visitor = new Visitor();
  const { mandate } = await login(host, visitor);
  const config = { mechanism: "quadratic_vote" };
  const organiser = await createRoom(host, { ...LUNCH, config, mandate });
  // GRP's command line sends the creator's token in place of the mandate.
  const { token } = organiser;
  const withToken = reopen(organiser, { token });
  await withToken.choose({ Soup: 9 });
  await withToken.call("invite_to_room", { label: "Bo" });
  assert.equal(claimsOf(token).exp, claimsOf(mandate).exp);
  const elsewhere = reopen(await createRoom(host), { token });
  await refused(elsewhere.call("join_room", {}), 403, "mandate.room");
  const exchange = () =>
    post(host, "/oauth/token", {
      grant_type: "urn:ietf:params:oauth:grant-type:token-exchange",
      subject_token_type: "urn:ietf:params:oauth:token-type:jwt",
      subject_token: mandate,
    });
  await ok(exchange());

  await visitor.revoke(host, ...(await visitor.agents(host)));
  for (const seat of [organiser, withToken])
    await refused(seat.call("close_room", {}), 401, "mandate.revocation");
  await oauthRefused(exchange(), "invalid_request", /revoked/);
});

test("a denied device gets nothing, and another site cannot approve one", async () => {
  const [device, visitor] = [await startDevice(host), new Visitor()];
  const url = device.verification_uri_complete;
  assert.equal((await visitor.answer(url, { origin: "http://127.0.0.1:1" })).status, 403);
  await oauthRefused(device.poll(), "authorization_pending");
  await visitor.answer(url, { answer: "deny" });
  assert.equal((await visitor.open(url, { form: { answer: "approve" } })).status, 404);
  await oauthRefused(device.poll(), "access_denied");

  const elsewhere = { client_id: "grp-cli", resource: "https://other.example" };
  await oauthRefused(post(host, "/oauth/device_authorization", elsewhere), "invalid_target");
  await oauthRefused(send(`${host.url}/oauth/token`, { body: "" }), "invalid_request");
  await oauthRefused(
    post(host, "/oauth/token", { grant_type: "password" }),
    "unsupported_grant_type",
  );
});
