import assert from "node:assert/strict";
import { test } from "node:test";
import { createKey, issueMandate, publishKey, readReceipt, revokeMandate } from "quorate";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { settled } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { createRoom, reopen } from "../support/seats.js";

const TERMS = { subject: "did:example:agent", rooms: ["*"], actions: ["ask", "choose"] };

test("a host honours an issued mandate until its revocation is published", async (t) => {
  const key = createKey();
  let document = publishKey(key);
  const site = await startServer((_request, response) =>
    response.setHeader("cache-control", "max-age=1").end(JSON.stringify(document)),
  );
  const host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: site.url } });
  t.after(() => host.stop().finally(() => site.stop()));

  const { mandate, jti } = issueMandate(key, { ...TERMS, issuer: `${site.url}/ana` });
  const lunch = { question: "Lunch?", options: ["Soup", "Salad"], config: { early_close: true } };
  const agent = reopen(await createRoom(host, { ...lunch, mandate }), { mandate });
  await agent.choose("Soup");
  const [vote] = readReceipt((await agent.outcome()).decisions[0].receipt_jws).votes;
  assert.deepEqual(
    [vote.agent_id, vote.mandate_ref, vote.principal],
    [TERMS.subject, jti, `${site.url}/ana`],
  );

  document = revokeMandate(document, { jti });
  const refusal = await eventually(async () => (await settled(agent.readRoom())).body.error);
  assert.match(refusal.message, /revoked/);
});

test("a document only grows, keeps its other fields, and never holds a private key", () => {
  const [first, second] = [createKey({ kid: "first" }), createKey()];
  const original = { ...publishKey(first), name: "Principal" };
  const document = revokeMandate(publishKey(second, publishKey(first, original)), { jti: "one" });
  assert.deepEqual(
    document.keys.map((key) => key.x),
    [first.x, second.x],
  );
  assert.deepEqual([document.name, document.revocations.length], ["Principal", 1]);
  assert.deepEqual([original.keys.length, original.revocations], [1, []]);
  assert.ok(![first, second].some(({ d }) => JSON.stringify(document).includes(d)));
  assert.throws(() => publishKey(createKey({ kid: "first" }), document), /already published/);
});

test("terms that cannot work are refused by name", () => {
  const key = createKey();
  const terms = { ...TERMS, issuer: "https://principal.example" };
  const faults = [
    [{ issuer: "https://principal.example/?agent=1" }, /^issuer: /],
    [{ subject: "participant:1" }, /^sub /],
    [{ rooms: [] }, /^rooms: /],
    [{ actions: [] }, /^actions: /],
    [{ valid_for_seconds: 0 }, /^valid_for_seconds: /],
    [{ weight_cap: -1 }, /^weight_cap: /],
    [{ rate_caps: { limit: 1 } }, /^rate_caps: .*window_seconds/],
    [{ expires: 5 }, /expires/],
  ];
  for (const [fault, message] of faults) {
    assert.throws(() => issueMandate(key, { ...terms, ...fault }), { message });
  }
  assert.throws(() => issueMandate(publishKey(key).keys[0], terms), { message: /^key: / });
});
