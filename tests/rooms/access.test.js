// Every operation, by every kind of caller, in every visibility, on each transport.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, before, test } from "node:test";
import { createKey, publicKey, signKeyWithdrawal } from "quorate";
import { inParallel } from "../support/async.js";
import { startHost } from "../support/host.js";
import { ok, send } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { connectMcp, REVISIONS } from "../support/mcp.js";
import { overRest, restOperations } from "../support/operations.js";
import { admit, createRoom, eventsOf } from "../support/seats.js";
import { watch } from "../support/socket.js";

const PASSWORD = "correct horse battery";
const KEY = createKey();
const CLAIM = "a".repeat(64);
const CALLERS = [
  "stranger",
  "password",
  "observer",
  "participant",
  "organiser",
  "superseded",
  "foreign",
];

let host;
let receiver;
let openapi;
let foreign;
before(async () => {
  receiver = await startServer();
  host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: receiver.url } });
  openapi = await ok(send(`${host.url}/v1/openapi.json`));
  foreign = await createRoom(host);
});
after(() => host.stop().finally(receiver.stop));

/**
 * Per operation, in the order played: the least standing that it needs under default authorities,
 * and its arguments. Those that end a seat, a decision or the room come last.
 */
const operations = ({ slug, code, webhook_id, linked, participant_id, withdrawal }) => [
  ["read_room", "reader"],
  ["outcome", "reader"],
  ["list_decisions", "reader"],
  ["read_decision", "reader", { decision: "current" }],
  ["read_receipt", "reader", { decision: "1" }],
  ["read_receipt_page", "pages", { decision: "1", page: 0 }],
  ["read_receipt_proof", "pages", { decision: "1", voter: "anyone" }],
  ["list_events", "reader"],
  ["stream_events", "reader"],
  ["watch", "reader"],
  ["read_overview", "reader"],
  ["list_members", "reader"],
  ["list_messages", "reader"],
  ["list_responses", "reader", { decision: "2" }],
  ["read_seat", "member"],
  ["leave_parcel", "member", { claim: CLAIM, sealed: "00" }],
  ["collect_parcel", "claim", { participant_id, claim: CLAIM.replace("a", "b") }],
  ["read_invitation", "invitation"],
  ["next_action", "member", { wait: 0 }],
  ["wait", "member", { wait: 0 }],
  ["wait_outcome", "member", { wait: 0 }],
  ["list_webhooks", "member"],
  ["register_webhook", "member", { url: receiver.url, event_types: ["room.concluded"] }],
  ["unregister_webhook", "member", { webhook_id }],
  ["discuss", "participant", { body: "Hello" }],
  ["propose", "participant", { option: "Pie" }],
  ["choose", "participant", { choice: "Soup", decision: 2 }],
  ["abstain", "participant", { reason: "Not hungry.", decision: 2 }],
  ["start_choosing", "participant"],
  ["set_key", "participant", { key: publicKey(KEY) }],
  ["withdraw_key", "participant", { signature: withdrawal }],
  ["set_proxy", "rules", { to: null }],
  ["invite_to_room", "organiser", { label: "Another" }],
  ["invite_many", "organiser", { members: [{ name: "Listed" }] }],
  ["renew_link", "organiser", { code: linked }],
  ["list_invites", "organiser"],
  ["list_mail", "organiser"],
  ["request_link", "mail", { email: "ana@example.org" }],
  ["end_recovery", "invitee"],
  ["revoke_invite", "organiser", { code }],
  ["update_member_role", "organiser", { participant: "Observer", role: "observer" }],
  ["update_room_settings", "organiser", { settings: { read_receipts: true } }],
  ["export_room", "organiser"],
  ["join_room", "newcomer"],
  ["ask", "participant", { question: "Dinner?" }],
  ["cancel_decision", "organiser", { reason: "Later." }],
  ["cancel_decision", "organiser", { reason: "Later." }],
  ["leave_room", "leaver"],
  ["close_room", "organiser"],
  ["delete_room", "organiser", { confirm: slug }],
];

/** Written from the specification, not from the host's own table. */
function expected(needs, caller, visibility) {
  const isAdmitted = caller === "password" || visibility !== "private";
  // These rooms' receipts have no pages, which only a reader gets far enough to be told.
  if (needs === "pages") {
    return expected("reader", caller, visibility).replace(/^ok$/, "vendor:quorate:not_found");
  }
  if (needs === "newcomer") return isAdmitted ? "ok" : "room.invite_required";
  // Only the secret of an invitation, or of a parcel, opens it.
  if (needs === "invitation") return "invite.invalid";
  if (caller === "superseded") return "participant.token_superseded";
  if (caller === "foreign" || caller === "gone") return "auth.invalid_token";
  if (needs === "claim") return "vendor:quorate:not_found";
  // Anyone may ask, and be told that this host has no mail server.
  if (needs === "mail") return "input.invalid";
  if (caller === "stranger" || caller === "password") {
    if (needs !== "reader") return "auth.required";
    return visibility === "public" || (visibility === "private" && caller === "password")
      ? "ok"
      : "room.join_required";
  }
  if (needs === "invitee") return caller === "organiser" ? "invite.invalid" : "ok";
  // These rooms have no rules, which only a participant gets far enough to be told.
  if (needs === "rules") return caller === "observer" ? "authority.denied" : "input.invalid";
  if (needs === "leaver") return caller === "organiser" ? "authority.denied" : "ok";
  const rank = { reader: 0, member: 0, observer: 0, participant: 1, organiser: 2 };
  return rank[caller] >= rank[needs] ? "ok" : "authority.denied";
}

async function roomFor(caller, visibility) {
  const password = visibility === "private" ? PASSWORD : undefined;
  const config = { visibility, max_open_decisions: 2 };
  const organiser = await createRoom(host, {
    question: "Lunch?",
    options: ["Soup", "Salad"],
    config,
    password,
  });
  const invited = (label, role) => organiser.inviteToRoom(label, { role });
  const [watching, voting] = [
    await invited("Observer", "observer"),
    await invited("Voter", "participant"),
  ];
  const superseded = await admit(organiser, { invite: voting.invite_token });
  const participant = await admit(organiser, { invite: voting.invite_token });
  const observer = await admit(organiser, { invite: watching.invite_token });
  const seats = { organiser, observer, participant };
  const hook = await (seats[caller] ?? organiser).registerWebhook(receiver.url, {
    event_types: ["room.concluded"],
  });
  await organiser.cancelDecision("So that there is a receipt to read.");
  await organiser.ask("Lunch?", { options: ["Soup", "Salad"] });
  const { token } = { ...seats, superseded, foreign }[caller] ?? {};
  return {
    organiser,
    token,
    slug: organiser.slug,
    code: voting.invite.code,
    webhook_id: hook.webhook_id,
    linked: (await organiser.inviteMany([{ name: "Linked" }])).members[0].invite,
    participant_id: participant.participant_id,
    withdrawal: signKeyWithdrawal({ key: KEY, room_url: organiser.url }),
  };
}

async function checkTable(attempt, offered) {
  const cells = ["public", "unlisted", "private"].flatMap((visibility) =>
    CALLERS.map((caller) => ({ caller, visibility })),
  );
  const played = new Set(["create_room", "list_rooms"].filter((name) => offered.includes(name)));
  await inParallel(cells.length, 4, async (n) => {
    let { caller, visibility } = cells[n];
    const room = await roomFor(caller, visibility);
    for (const [name, needs, args] of operations(room).filter(([name]) => offered.includes(name))) {
      const password =
        caller === "password" && ["reader", "pages", "newcomer"].includes(needs)
          ? { password: PASSWORD }
          : {};
      const wanted = expected(needs, caller, visibility);
      const before = await eventsOf(room.organiser);
      const { isError, body } = await attempt(name, {
        slug: room.slug,
        token: room.token,
        ...password,
        ...args,
      });
      assert.equal(
        isError ? body.error.code : "ok",
        wanted,
        `${name} by ${caller} in a ${visibility} room`,
      );
      if (isError) {
        assert.doesNotMatch(JSON.stringify(body), /Lunch|Soup|Voter/);
        assert.deepEqual(await eventsOf(room.organiser), before);
      }
      if (name === "leave_room" && !isError) caller = "gone";
      played.add(name);
    }
  });
  assert.deepEqual([...played].sort(), offered.toSorted());
}

test("REST", async () => {
  const inRooms = [...restOperations(openapi)].filter(([, { path }]) =>
    path.startsWith("/api/rooms"),
  );
  const attempt = async (name, args) => {
    if (name === "watch") {
      const { socket, body } = await watch(host.url, args);
      socket?.close();
      return { isError: !socket, body };
    }
    if (name !== "stream_events") return overRest(openapi)(name, args);
    const headers = {
      authorization: args.token ? `Bearer ${args.token}` : "",
      "x-room-password": args.password ?? "",
    };
    const response = await fetch(`${host.url}/api/rooms/${args.slug}/events/stream`, { headers });
    return {
      isError: !response.ok,
      body: await (response.ok ? response.body.cancel() : response.json()),
    };
  };
  await checkTable(
    attempt,
    inRooms.map(([name]) => name),
  );
});

for (const revision of REVISIONS) {
  test(`MCP ${revision}`, async () => {
    const mcp = await connectMcp(`${host.url}/mcp/host`, revision);
    await checkTable(
      mcp.attempt,
      (await mcp.client.listTools()).tools.map((tool) => tool.name),
    );
    await mcp.close();
  });
}

test("A2A", async () => {
  const card = await ok(send(`${host.url}/.well-known/agent-card.json`));
  const attempt = async (operation, { slug, token, password, ...args }) => {
    const metadata = password && { "grp:password": password };
    const parts = [{ data: { operation, ...args } }];
    const message = {
      messageId: randomUUID(),
      role: "ROLE_USER",
      contextId: slug,
      parts,
      metadata,
    };
    const params = { message, configuration: { returnImmediately: true } };
    const body = { jsonrpc: "2.0", id: 1, method: "SendMessage", params };
    const { error } = (
      await send(`${host.url}/a2a`, { body, token, headers: { "a2a-version": "1.0" } })
    ).body;
    return {
      isError: Boolean(error),
      body: { error: { ...error, code: error?.data[0].metadata["grp:code"] } },
    };
  };
  await checkTable(attempt, card.capabilities.extensions[0].params.operations);
});
