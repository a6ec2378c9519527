// The clauses of GRP's Discovery page, by number.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { compactVerify, createLocalJWKSet } from "jose";
import { eventually } from "../support/async.js";
import { sealDecision, startHost } from "../support/host.js";
import { apiOf, discover, ok, refused, send, settled } from "../support/http.js";
import { startIssuer, startServer } from "../support/loopback.js";
import { connectMcp } from "../support/mcp.js";
import { admit, createRoom, eventsOf, reopen } from "../support/seats.js";
import { openStream } from "../support/sse.js";

const REVOCATIONS = [{ jti: "urn:uuid:1", revoked_at: "2030-01-01T00:00:00Z", reason: "lost" }];
const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };
const PASSWORD = "correct horse battery";

let host;
let issuer;
let receiver;
let doc;
before(async () => {
  [issuer, receiver] = [await startIssuer(), await startServer()];
  host = await startHost({
    env: {
      QUORATE_LOOPBACK_ORIGINS: `${issuer.url},${receiver.url}`,
      QUORATE_NAME: "Co-op rooms",
      QUORATE_PURPOSE: "Members' votes",
      QUORATE_OPERATOR_NAME: "The co-op",
      QUORATE_OPERATOR_CONTACT: "board@example.org",
      QUORATE_REVOCATIONS: JSON.stringify(REVOCATIONS),
    },
  });
  doc = await discover(host);
});
after(() => host.stop().finally(issuer.stop).finally(receiver.stop));

async function embedOf(organiser) {
  const page = await send(organiser.url);
  assert.equal(page.status, 200);
  const [, json] = page.text.match(/<script type="application\/grp\+json">(.*?)<\/script>/s);
  return { page: page.text, state: JSON.parse(json) };
}

test("§1 the well-known endpoint serves JSON that describes this host", async () => {
  const { headers } = await send(`${host.url}/.well-known/grp.json`);
  assert.equal(headers.get("content-type"), "application/json");
  assert.deepEqual(
    [doc.issuer_id, doc.name, doc.purpose],
    [host.url, "Co-op rooms", "Members' votes"],
  );
});

test("§2.1 the protocol version is one string", () => {
  assert.equal(doc.protocol_version, "0.1");
});

test("§2.2 rooms live under transports.rest, and transports.mcp serves each advertised revision", async () => {
  const { slug, creator_token: token } = await ok(send(doc.transports.rest, { body: LUNCH }));
  assert.equal((await ok(send(`${doc.transports.rest}/${slug}`, { token }))).slug, slug);
  assert.equal(doc.transports.mcp_protocol_versions.length, 2);
  for (const revision of doc.transports.mcp_protocol_versions) {
    const mcp = await connectMcp(doc.transports.mcp, revision);
    assert.equal((await mcp.call("read_room", { slug, token })).slug, slug);
    await mcp.close();
  }
});

test("§2.3 a default room takes both advertised credentials, and each mandate action has a route", async () => {
  const { oauth_resource_metadata: _, ...auth } = doc.auth;
  assert.deepEqual(auth, {
    auth_modes: ["token", "mandate"],
    mandate_required: false,
    mandate_alg: ["EdDSA"],
  });
  const config = { conclusion_authority: { kind: "any_participant" } };
  const organiser = await createRoom(host, { config });
  const acts = {
    ask: ["ask", { question: "Lunch?", proposal_window: 600 }],
    propose: ["propose", { option: "Soup" }],
    discuss: ["discuss", { body: "Soup, then." }],
    start_choosing: ["start_choosing"],
    choose: ["choose", { choice: "Soup" }],
    close: ["cancel_decision", { reason: "Not hungry." }],
    member_leave: ["leave_room"],
  };
  assert.deepEqual(doc.mandate_actions.toSorted(), Object.keys(acts).sort());
  for (const [action, call] of Object.entries(acts)) {
    const mandate = await issuer.issue({ grp: { actions: [action] } });
    await (await admit(organiser, { mandate })).call(...call);
  }
});

test("§2.4 each advertised mechanism runs as itself, and the reserved ones are refused", async () => {
  const ballots = {
    approval: ["Salad"],
    ranked: ["Salad"],
    score: { Salad: 1 },
    quadratic: { Salad: 1 },
  };
  assert.equal(doc.mechanisms_supported.length, 8);
  for (const mechanism of doc.mechanisms_supported) {
    const organiser = await createRoom(host, {
      ...LUNCH,
      config: { mechanism, early_close: true },
    });
    await organiser.choose(ballots[mechanism.split("_")[0]] ?? "Salad");
    const [{ receipt_jws: jws }] = (await organiser.outcome()).decisions;
    const { grp } = JSON.parse(
      Buffer.from((await compactVerify(jws, createLocalJWKSet(doc))).payload),
    );
    assert.deepEqual([grp.mechanism.kind, grp.outcome.winning_option], [mechanism, "Salad"]);
  }
  for (const mechanism of ["conviction_vote", "budget_allocation", "bilateral_negotiation"]) {
    const creation = send(doc.transports.rest, { body: { config: { mechanism } } });
    await refused(creation, 400, "input.invalid", /not yet supported.*simple_majority/);
  }
});

test("§2.5 keys holds the public Ed25519 key that a receipt's kid names, and nothing private", async () => {
  const { receipt } = await sealDecision(host.url);
  const { protectedHeader } = await compactVerify(receipt, createLocalJWKSet(doc));
  const [{ x, ...key }] = doc.keys;
  assert.deepEqual(key, { kid: protectedHeader.kid, kty: "OKP", crv: "Ed25519", alg: "EdDSA" });
  assert.equal(Buffer.from(x, "base64url").length, 32);
});

test("§2.6 and §5.2 revocations are the administrator's own", () => {
  assert.deepEqual(doc.revocations, REVOCATIONS);
});

test("§2.7 the long-poll, the event stream and webhooks all work as advertised", async () => {
  const flags = [doc.supports_long_poll, doc.supports_sse_upgrade, doc.long_running_pattern];
  assert.deepEqual([...flags, doc.long_poll_max_wait_seconds], [true, true, "webhook", 50]);
  const organiser = await createRoom(host);
  await organiser.registerWebhook(`${receiver.url}/flags`);
  const stream = await openStream(organiser);
  const poll = organiser.nextAction({ wait: 999999 });
  await organiser.call("ask", LUNCH);
  assert.equal((await poll).decision.question, "Lunch?");
  await stream.until("decision.opened");
  stream.close();
  assert.match((await eventually(() => receiver.at("/flags")[0])).body, /decision\.opened/);
});

test("§2.7 the advertised defaults, modes and limits are the ones in force", async () => {
  const created = await ok(send(doc.transports.rest, { body: LUNCH }));
  const organiser = reopen(created, { token: created.creator_token });
  assert.deepEqual(created.config, doc.room_config_defaults);
  assert.equal(created.config.voting_window, doc.default_voting_window_seconds);
  await organiser.discuss("😀".repeat(doc.max_discussion_chars));
  const tooLong = settled(organiser.discuss("x".repeat(doc.max_discussion_chars + 1)));
  await refused(tooLong, 400, "input.invalid", /4000/);
  for (const mode of doc.deliberation_modes_supported) {
    await organiser.updateRoomSettings({ deliberation_mode: mode });
    const { status } = await settled(organiser.discuss("Hello"));
    assert.equal(status, mode === "disabled" ? 403 : 200);
  }
});

test("§2.9 conformance is self-attested until the administrator records a validation", async () => {
  const unvalidated = {
    self_attested: true,
    validated: false,
    validated_at: null,
    validated_against: null,
  };
  assert.deepEqual(doc.conformance, unvalidated);
  const validation = { validated_at: "2030-01-01T00:00:00.000Z", validated_against: "grp/0.1" };
  const other = await startHost({ env: { QUORATE_CONFORMANCE: JSON.stringify(validation) } });
  const { conformance } = await discover(other).finally(() => other.stop());
  assert.deepEqual(conformance, { self_attested: false, validated: true, ...validation });
});

test("§2.10 receipt history is per room, and discovery has no pointer to it", async () => {
  assert.deepEqual(
    Object.keys(doc).filter((key) => /receipt|history/.test(key)),
    [],
  );
  const { slug, token } = await sealDecision(host.url);
  const room = reopen({ url: `${host.url}/r/${slug}` }, { token });
  const [[listed], [signed]] = [
    (await room.listDecisions()).decisions,
    (await room.outcome()).decisions,
  ];
  assert.match(listed.receipt_hash, /^sha256:[0-9a-f]{64}$/);
  assert.deepEqual([listed.receipt_hash, listed.prev_hash], [signed.receipt_hash, null]);
});

test("§2.12 naming an administrator gives them no vote", async () => {
  assert.deepEqual(doc.operator, { name: "The co-op", contact: "board@example.org" });
  const organiser = await createRoom(host, { ...LUNCH, config: { creator_votes: false } });
  await refused(organiser.choose("Soup"), 403, "choice.not_eligible");
});

test("§3.1 and §3.2 resource metadata has one scope per mandate action", async () => {
  const metadata = await ok(send(doc.auth.oauth_resource_metadata));
  assert.deepEqual([metadata.resource, metadata.authorization_servers], [host.url, [host.url]]);
  assert.deepEqual(
    metadata.scopes_supported,
    doc.mandate_actions.map((action) => `grp:${action}`),
  );
});

test("§4 a public room embeds the schema's fields, and members' text cannot escape them", async () => {
  const hostile = "</script><script>alert(1)</script><!--";
  const config = {
    visibility: "public",
    type: "persistent",
    option_proposal_authority: { kind: "none" },
  };
  const organiser = await createRoom(host, { question: hostile, options: ["a", "b"], config });
  await organiser.choose("a");
  const { page, state } = await embedOf(organiser);
  const fields = `schema agent slug question options voting_ends_at status config participant_count
    eligible_voters vote_count resolved_outcome resolved_winner join_url state_url wait_url choose_url
    discuss_url propose_url ask_url start_choosing_url close_url events_url event_stream_url
    participants instructions ${doc.transports.a2a ? "a2a_url a2a_extension" : ""}`;
  assert.deepEqual(Object.keys(state).sort(), fields.trim().split(/\s+/).sort());
  assert.deepEqual([state.question, state.status, state.vote_count], [hostile, "voting", 1]);
  assert.deepEqual([state.propose_url, state.start_choosing_url], [null, null]);
  assert.equal(state.ask_url, `${apiOf(organiser)}/ask`);
  const [{ id, display_name, joined_at, voted_at, ...rest }] = state.participants;
  assert.deepEqual(
    [id, display_name, voted_at >= joined_at],
    [organiser.participant_id, "creator", true],
  );
  assert.deepEqual(rest, { last_seen_at: null, deliberated_at: null });
  assert.ok(!page.includes("<script>alert"));
});

test("§4.1 reading creates no participant and authorizes nothing", async () => {
  const organiser = await createRoom(host, { ...LUNCH, config: { visibility: "public" } });
  const { state } = await embedOf(organiser);
  const before = await eventsOf(organiser);
  await Promise.all([ok(send(state.state_url)), ok(send(state.events_url))]);
  const stream = await openStream(reopen(organiser));
  await stream.until("decision.opened");
  stream.close();
  await refused(send(state.choose_url, { body: { choice: "Soup" } }), 401, "auth.required");
  assert.deepEqual(await eventsOf(organiser), before);
  assert.equal((await embedOf(organiser)).state.participant_count, 1);
});

test("§4.2 a restricted room embeds only how to join, and its password reads but does not act", async () => {
  const fields =
    "event_stream_url events_url instructions join_required join_url schema slug state_url status visibility";
  for (const body of [{}, { config: { visibility: "private" } }, { password: PASSWORD }]) {
    const organiser = await createRoom(host, { ...LUNCH, ...body, display_name: "Chair" });
    const { page, state } = await embedOf(organiser);
    assert.deepEqual(Object.keys(state).sort(), fields.split(" "));
    assert.doesNotMatch(page, /Lunch|Soup|Chair/);
    assert.match(state.instructions.summary, body.password ? /password works/ : /no password/);
    await refused(send(state.state_url), 403, "room.join_required");
    if (!body.password) continue;
    const reader = reopen(organiser, { password: PASSWORD });
    assert.equal((await reader.readRoom()).decision.question, "Lunch?");
    await refused(reader.choose("Soup"), 401, "auth.required");
  }
});

test("§4.3 the page holds no credential, even for a reader who sends one", async () => {
  const organiser = await createRoom(host, { ...LUNCH, config: { visibility: "public" } });
  const { invite_token: invite } = await organiser.inviteToRoom("Guest");
  const { text } = await send(organiser.url, { token: organiser.token });
  assert.match(text, /Lunch/);
  for (const secret of [organiser.token, invite]) assert.ok(!text.includes(secret));
});

test("§4.4 an agent with only the link joins, chooses and waits by following it", async () => {
  const config = { early_close: true, quorum: 2 };
  const organiser = await createRoom(host, { ...LUNCH, config });
  const { flow } = (await embedOf(organiser)).state.instructions;
  let token;
  const follow = (name, fill = {}, more = "") => {
    const step = flow.find((line) => line.startsWith(`${name}:`));
    const [, method, url, template] = step.match(/: (\w+) (\S+)(?: with (\{.*?\}))?/);
    const body = template?.replace(/<(.*?)>/g, (_, blank) => fill[blank]);
    return ok(send(url + more, { method, body, token }));
  };
  token = (await follow("join", { "your name": "Newcomer" })).participant_token;
  const { options } = (await follow("wait")).decision;
  assert.match((await follow("read")).rules.how_to_choose, /single option/);
  await follow("choose", { ballot: JSON.stringify(options[1]) });
  const result = follow("wait", {}, "&for=completion");
  await organiser.choose("Salad");
  assert.equal((await result).decision.resolved_winner, "Salad");
});
