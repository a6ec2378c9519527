// One scenario that uses every operation, played over each transport.

import assert from "node:assert/strict";
import { generateKeyPairSync } from "node:crypto";
import { after, before, test } from "node:test";
import Ajv from "ajv/dist/2020.js";
import addFormats from "ajv-formats";
import { createKey, publicKey, signKeyWithdrawal } from "quorate";
import { startHost } from "../support/host.js";
import { ok, send } from "../support/http.js";
import { askLargeRoom } from "../support/large.js";
import { startServer } from "../support/loopback.js";
import { connectMcp, REVISIONS } from "../support/mcp.js";
import { overRest, restOperations } from "../support/operations.js";
import { MAIL_KEY, startSmtp } from "../support/smtp.js";

const KEY = generateKeyPairSync("ed25519").publicKey.export({ format: "jwk" });

let host;
let receiver;
let smtp;
let openapi;
before(async () => {
  receiver = await startServer();
  smtp = await startSmtp();
  host = await startHost({ env: { ...smtp.env, QUORATE_LOOPBACK_ORIGINS: receiver.url } });
  openapi = await ok(send(`${host.url}/v1/openapi.json`));
});
after(() => host.stop().finally(receiver.stop).finally(smtp.stop));

/** Resolves to the room's events and the errors met, with what differs by run made alike. */
async function play(attempt) {
  const errors = [];
  const call = async (name, args) => {
    const { isError, body } = await attempt(name, args);
    assert.ok(!isError, `${name}: ${JSON.stringify(body)}`);
    return body;
  };
  const fail = async (name, args) => {
    const { isError, body } = await attempt(name, args);
    assert.ok(isError, `${name} should have been refused`);
    errors.push({ ...body.error, request_id: "" });
  };
  const config = {
    mechanism: "score_vote",
    early_close: true,
    max_open_decisions: 2,
    settle_window: 60,
  };
  const { slug, creator_token: token } = await call("create_room", { about: "Plans", config });
  const chair = { slug, token };
  const { invite_token: invite } = await call("invite_to_room", { ...chair, label: "Guest" });
  const { invite: spare } = await call("invite_to_room", {
    ...chair,
    label: "Spare",
    role: "observer",
  });
  await call("revoke_invite", { ...chair, code: spare.code });
  await call("join_room", { slug, invite });
  const guest = { slug, token: (await call("join_room", { slug, invite })).participant_token };
  await call("end_recovery", guest);
  await fail("join_room", { slug, invite });
  const other = {
    slug,
    token: (await call("join_room", { slug, display_name: "Guest" })).participant_token,
  };
  const { webhook_id } = await call("register_webhook", { ...guest, url: receiver.url });
  await call("list_webhooks", guest);
  await call("unregister_webhook", { ...guest, webhook_id });
  await call("list_invites", chair);

  await call("ask", { ...guest, question: "Where?", options: ["Hills"], proposal_window: 600 });
  await call("ask", { ...chair, question: "When?", options: ["May", "June"], eligible: ["Guest"] });
  await fail("ask", { ...chair, question: "How?" });
  await call("propose", { ...other, option: "Coast" });
  await fail("choose", { ...guest, choice: { Hills: 5 } });
  await call("read_room", guest);
  await call("start_choosing", chair);
  await call("discuss", { ...guest, body: "The hills are near.", stance: "agree" });
  await fail("choose", { ...guest, choice: "Hills" });
  await fail("choose", { ...guest, choice: { hills: 5 } });
  await call("choose", { ...guest, choice: { Hills: 5, 2: 2.5 }, rationale: "Near." });
  await call("choose", { ...guest, choice: { May: 1 }, decision: 2 });
  await call("abstain", { ...chair, reason: "Chairing." });
  for (const read of [{}, { since: 0 }, { include: "full" }])
    await call("read_room", { ...other, ...read });
  const demotion = { ...chair, participant: "Guest 2", role: "observer" };
  const { participant } = await call("update_member_role", demotion);
  assert.deepEqual([participant.role, participant.pending_role], ["participant", "observer"]);
  await call("cancel_decision", { ...chair, decision: 2, reason: "Later." });
  await call("cancel_decision", { ...chair, reason: "Later." });
  await fail("discuss", { ...other, body: "But…" });
  await call("leave_room", other);
  await fail("read_room", other);
  await call("ask", { ...chair, question: "Surely?", options: ["Yes", "No"] });
  await call("cancel_decision", { ...chair, reason: "Badly put." });
  await call("update_room_settings", {
    ...chair,
    settings: { settle_window: 0, creator_votes: false },
  });
  await call("ask", { ...chair, question: "Really?", options: ["Yes", "No"] });
  await fail("choose", { ...guest, choice: { Yes: 3, No: 3 } });
  await call("choose", { ...guest, choice: { Yes: 3, No: 3 }, decision: 4 });
  await call("close_room", { ...chair, statement: "Thanks." });
  for (const name of ["outcome", "list_decisions"]) await call(name, { ...chair, limit: 2 });
  for (const read of [{}, { since: 0 }, { include: "full" }])
    await call("read_room", { ...chair, ...read });
  await call("outcome", chair);
  const { events } = await call("list_events", { ...chair, since_seq: 0 });
  const underRules = await playUnderRules(call);
  return { chair, guest, record: alike({ events, underRules, errors }, slug) };
}

/** The operations that need a room with rules. Resolves to that room's events. */
async function playUnderRules(call) {
  const { slug, creator_token: token } = await call("create_room", { config: { rules: {} } });
  const { participant_token } = await call("join_room", { slug, display_name: "Absent" });
  await call("set_proxy", { slug, token: participant_token, to: "creator" });
  await call("set_key", { slug, token, key: KEY });
  const { events } = await call("list_events", { slug, token, since_seq: 0 });
  assert.deepEqual(
    events.slice(-2).map((event) => event.event_type),
    ["participant.proxy_updated", "participant.key_updated"],
  );
  return events;
}

/** What the pages do, which no MCP tool offers. */
async function playPages(call) {
  const { slug, creator_token: token, participant_id, url } = await call("create_room", {});
  const [{ invite: code }] = (
    await call("invite_many", { slug, token, members: [{ name: "Flat 1" }] })
  ).members;
  const { link } = await call("renew_link", { slug, token, code });
  await call("read_invitation", { slug, token: link.split("#code=")[1] });
  const claim = "a".repeat(64);
  await call("leave_parcel", { slug, token, claim, sealed: "00" });
  await call("collect_parcel", { slug, participant_id, claim });
  const key = createKey();
  await call("set_key", { slug, token, key: publicKey(key) });
  await call("withdraw_key", { slug, token, signature: signKeyWithdrawal({ key, room_url: url }) });
}

function alike(value, slug) {
  const names = new Map();
  const name = (found) => names.get(found) ?? names.set(found, `<${names.size}>`).get(found);
  const text = JSON.stringify(value)
    .replaceAll(slug, "<slug>")
    .replace(/\d{4}-\d\d-\d\dT[\d:.]+Z/g, "<time>")
    .replace(/"resolved_winner":"(Yes|No)"/, '"resolved_winner":"<drawn>"')
    .replace(/[0-9a-f]{8}-[0-9a-f-]{27}|sha256:\w+|inv_\w+/g, name);
  return JSON.parse(text);
}

for (const revision of REVISIONS) {
  test(`MCP ${revision} gives the same events and errors as REST`, async () => {
    const mcp = await connectMcp(`${host.url}/mcp/host`, revision);
    const [rest, viaMcp] = [await play(overRest(openapi)), await play(mcp.attempt)];
    await mcp.close();
    const withTool = JSON.stringify(rest.record).replaceAll(
      "POST /api/rooms/<slug>/join",
      "join_room",
    );
    assert.deepEqual(viaMcp.record, JSON.parse(withTool));
    assert.deepEqual(
      rest.record.events.map((event) => event.seq),
      rest.record.events.map((_, n) => n + 1),
    );
    assert.equal(new Set(rest.record.events.map((event) => event.event_type)).size, 15);
  });
}

test("every REST operation's real responses fit the served OpenAPI document", async () => {
  const ajv = addFormats(new Ajv({ strictSchema: false, allErrors: true }));
  const operations = restOperations(openapi);
  const seen = new Set(["stream_events", "watch"]);
  const checked = async (name, args) => {
    const result = await overRest(openapi)(name, args);
    const { responses } = operations.get(name);
    const { schema } = responses[result.isError ? "default" : 200].content["application/json"];
    const validate = ajv.compile({ ...schema, components: openapi.components });
    assert.ok(validate(result.body), `${name}: ${ajv.errorsText(validate.errors)}`);
    assert.ok(!validate({ unrelated: true }), `${name} has a schema that anything fits`);
    if (!result.isError) seen.add(name);
    return result;
  };
  const { chair, guest } = await play(checked);
  for (const wanted of [{}, { for: "completion" }, { for: "activity", since_seq: 0 }]) {
    await checked("next_action", { ...guest, wait: 0, ...wanted });
  }
  for (const decision of ["1", "4", "current"]) {
    for (const name of ["read_decision", "read_receipt"])
      await checked(name, { ...chair, decision });
  }
  await checked("export_room", chair);
  const large = await askLargeRoom(host, { config: { mechanism: "approval", quorum: 16 } });
  await large.members[0].choose([1]);
  const paged = { slug: large.organiser.slug, token: large.organiser.token };
  const voter = (await large.members[0].readSeat()).agent_id;
  await checked("read_receipt_page", { ...paged, decision: "1", page: 0 });
  await checked("read_receipt_proof", { ...paged, decision: "1", voter });
  await checked("export_room", paged);
  for (const name of ["read_overview", "read_seat", "list_members", "list_messages"])
    await checked(name, guest);
  await checked("list_responses", { ...guest, decision: "4" });
  await playPages(async (name, args) => (await checked(name, args)).body);
  const { slug, creator_token: token } = (await checked("create_room", { token: MAIL_KEY })).body;
  const binding = { kind: "email", value: "ana@example.org" };
  await checked("invite_to_room", { slug, token, label: "Ana", binding });
  await checked("request_link", { slug, email: binding.value });
  await checked("list_mail", { slug, token });
  await checked("delete_room", { ...chair, confirm: chair.slug });
  for (const name of ["discovery", "resource_metadata", "server_metadata", "health", "readiness"])
    await checked(name, {});
  assert.deepEqual([...seen].sort(), [...operations.keys()].sort());
});
