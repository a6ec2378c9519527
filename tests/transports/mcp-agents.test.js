// What keeps a room cheap for an agent over MCP: small catalogs, brief results and useful waits.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { rows } from "../bench/agents.js";
import { inParallel } from "../support/async.js";
import { startHost, verifiedKeyId } from "../support/host.js";
import { send } from "../support/http.js";
import { connectMcp } from "../support/mcp.js";
import { admit, createRoom } from "../support/seats.js";

const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };
const EARLY = { early_close: true, type: "persistent" };

let host;
let mcp;
before(async () => {
  host = await startHost();
  mcp = await connectMcp(`${host.url}/mcp/host`);
});
after(() => mcp.close().finally(host.stop));

const seat = ({ slug, token }) => ({ slug, token });
const tool = (name, member, args) => mcp.call(name, { ...seat(member), ...args });
const typesOf = (reply) => reply.new.map((entry) => entry.type);
const listTools = (path) =>
  send(host.url + path, {
    body: { jsonrpc: "2.0", id: 1, method: "tools/list" },
    headers: { "content-type": "application/json" },
  });

/** Asserts the size of the text as it was sent, and resolves to the result. */
async function briefResult(member, decision) {
  const args = { ...seat(member), decision };
  const [{ text }] = (await mcp.client.callTool({ name: "outcome", arguments: args })).content;
  assert.ok(Buffer.byteLength(text) < 600, text);
  return JSON.parse(text);
}

test("the catalogs take at most 16,000 and 8,000 bytes, and an address can ask for fewer tools", async () => {
  for (const [path, limit] of [
    ["/mcp/host", 16_000],
    ["/mcp", 8_000],
  ]) {
    const bytes = Buffer.byteLength((await listTools(path)).text);
    assert.ok(bytes <= limit, `${path} takes ${bytes} bytes`);
  }
  const few = await connectMcp(`${host.url}/mcp?tools=wait,choose`);
  assert.deepEqual(
    (await few.client.listTools()).tools.map(({ name }) => name),
    ["choose", "wait"],
  );
  await few.close();
  const { body } = await listTools("/mcp?tools=wait,create_room");
  assert.match(body.error.message, /no tool "create_room"/);
});

test("a typical decision takes at most half of the bytes that it took in 0.1.0", async () => {
  // As `npm run bench -- --released FOLDER agents` counts them, rounded down.
  const released = [39_500, 17_700, 17_700];
  const costs = (await rows()).filter(({ unit }) => unit === "bytes");
  for (const [n, theirs] of released.entries()) {
    assert.ok(costs[n].ours <= theirs / 2, JSON.stringify(costs[n]));
  }
});

test("a join shows the decision that awaits the newcomer, unless it is long", async () => {
  const join = async (body, more) => {
    const chair = await createRoom(host, body);
    await chair.discuss("Hello");
    return {
      chair,
      joined: await mcp.call("join_room", { slug: chair.slug, ...(await more?.(chair)) }),
    };
  };
  const { chair, joined } = await join({ ...LUNCH, context: "At noon" });
  const { seconds_left, ...decision } = joined.decision;
  assert.deepEqual(decision, { seq: 1, ...LUNCH, context: "At noon" });
  assert.deepEqual(
    [seconds_left > 3000, joined.discussion_earlier, joined.current_through],
    [true, 1, (await chair.readRoom()).current_through],
  );
  const ranked = await join({ ...LUNCH, config: { mechanism: "ranked_choice" } });
  assert.equal(
    ranked.joined.decision.how_to_choose,
    (await ranked.chair.readRoom()).rules.how_to_choose,
  );
  const observing = async (it) => ({
    invite: (await it.inviteToRoom("Clerk", { role: "observer" })).invite_token,
  });
  for (const args of [[{}], [{ ...LUNCH, options: ["a".repeat(5000), "b"] }], [LUNCH, observing]]) {
    assert.equal((await join(...args)).joined.decision, undefined);
  }
});

test("the host's catalog names every argument of a body, and every setting and rule", async () => {
  const { body: openapi } = await send(`${host.url}/v1/openapi.json`);
  const { tools } = await mcp.client.listTools();
  const resolve = (schema) =>
    schema.$ref ? openapi.components.schemas[schema.$ref.split("/").at(-1)] : schema;
  const missing = [];
  const compare = (path, full, lean) => {
    const object = [full, ...(full.anyOf ?? [])].map(resolve).find((it) => it.properties);
    // Its note points to the rules of ask.
    if (path === "create_room.config.rules") return;
    for (const [name, inner] of Object.entries(object?.properties ?? {})) {
      if (lean.properties?.[name]) compare(`${path}.${name}`, inner, lean.properties[name]);
      else missing.push(`${path}.${name}`);
    }
  };
  for (const { operationId, requestBody } of Object.values(openapi.paths).flatMap(Object.values)) {
    const full = requestBody?.content["application/json"].schema;
    const lean = tools.find(({ name }) => name === operationId)?.inputSchema;
    // Its description points to create_room's config.
    if (full && lean && operationId !== "update_room_settings") compare(operationId, full, lean);
  }
  assert.deepEqual(missing, ["choose.weight"]);
});

test("one decision's result is brief, and its receipt comes on request", async () => {
  const chair = await createRoom(host, { ...LUNCH, config: EARLY });
  const open = await tool("outcome", chair, { decision: 1, receipt: true });
  assert.deepEqual(open, { ok: true, decision: 1, question: "Lunch?", status: "voting" });
  await chair.choose("Salad");
  await chair.call("ask", LUNCH);
  await chair.choose("Soup");
  const [row] = (await chair.outcome()).decisions;
  assert.deepEqual(await briefResult(chair, 1), {
    ...open,
    status: "resolved",
    resolved_outcome: "pass",
    resolved_winner: "Salad",
    winner_number: 2,
    leaders: [
      ["Salad", 1],
      ["Soup", 0],
    ],
    cast_votes: 1,
    eligible_voters: 1,
    receipt_hash: row.receipt_hash,
  });
  const { receipt_jws } = await tool("outcome", chair, { decision: 1, receipt: true, limit: null });
  assert.equal(receipt_jws, row.receipt_jws);
  assert.ok(await verifiedKeyId(host.url, receipt_jws));
  assert.equal((await tool("outcome", chair, { receipt: false })).decision, 2);
  assert.equal((await tool("outcome", chair, { limit: 1, receipt: false })).next_after, 1);
  for (const [args, why] of [
    [{ decision: 3 }, /no decision 3/],
    [{ decision: 1, limit: 1 }, /either/],
  ]) {
    assert.match(
      (await mcp.attempt("outcome", { ...seat(chair), ...args })).body.error.message,
      why,
    );
  }
});

test("a ruled result has its rules and winners, and stays under 600 bytes at its longest", async () => {
  const chair = await createRoom(host, { config: { ...EARLY, max_options: 500, rules: {} } });
  await tool("ask", chair, { ...LUNCH, rules: { motion: { at_least: "2/3", of: "roll" } } });
  await tool("choose", chair, { choice: "Soup" });
  const { rules, winners, carried } = await briefResult(chair, 1);
  assert.deepEqual([winners, carried], [["Soup"], true]);
  assert.equal(rules, (await chair.readDecision(1)).decision.rules);

  let decision = 1;
  for (const filler of ['"', "😀", "\u0001", "a"]) {
    const question = `Q${filler.repeat(498)}?`;
    const options = Array.from({ length: 500 }, (_, n) => `a${filler.repeat(100)}${n}`);
    const rules = { mechanism: "approval", seats: 499, max_choices: 499, quorum: "1/999999" };
    const { invite_token: invite } = await chair.inviteToRoom(`Guest ${decision}`);
    await admit(chair, { invite });
    await tool("ask", chair, { question, options, rules });
    const recovered = await admit(chair, { invite });
    const ballot = options.slice(1).map((_, n) => n + 2);
    for (const member of [chair, recovered]) await member.choose(ballot);
    await recovered.leaveRoom();
    const result = await briefResult(chair, ++decision);
    assert.deepEqual(
      [result.winners.length + result.winners_more, result.recovered_seats],
      [499, 1],
    );
    assert.ok(options[result.winner_number - 1].startsWith(result.resolved_winner.slice(0, -1)));
    assert.match(result.question, /^Q.*…$/su);

    const { invite: spare } = await chair.inviteToRoom(`Spare ${decision}`);
    await tool("ask", chair, { question, options, rules });
    await tool("revoke_invite", chair, { code: spare.code });
    await chair.cancelDecision('"'.repeat(500));
    const canceled = await briefResult(chair, ++decision);
    assert.deepEqual([canceled.resolved_outcome, canceled.removed_voters], ["canceled", 1]);
  }
});

test("a wait returns what others did and the next cursor, even while a choice is owed", async () => {
  const chair = await createRoom(host, {
    ...LUNCH,
    config: { ...EARLY, choice_visibility: "never" },
  });
  const planner = await admit(chair, "Planner");
  const owed = await tool("wait", planner);
  assert.deepEqual([owed.status, owed.new], ["actionable", []]);
  const listen = (since, wait) => tool("wait", planner, { since, wait, for: "discussion" });
  const since = owed.current_through;
  await planner.discuss("Any views?");
  const quiet = await listen(since, 0.1);
  assert.deepEqual([quiet.status, quiet.current_through], ["timeout", since]);

  const pending = listen(since);
  await chair.choose("Soup");
  await chair.discuss("Soup is warm.");
  const heard = await pending;
  const delta = await planner.readRoom({ since });
  const untimed = delta.new.slice(1).map(({ at: _, ...entry }) => entry);
  assert.deepEqual([heard.new, heard.current_through], [untimed, delta.current_through]);
  assert.deepEqual(
    [typesOf(heard), heard.new[0].option],
    [["choice_submitted", "discussion"], undefined],
  );
  assert.equal((await listen(heard.current_through, 0.1)).status, "timeout");

  await planner.choose("Soup");
  const sealed = await tool("wait", planner, { since: heard.current_through });
  assert.deepEqual([typesOf(sealed), sealed.new[0].winner], [["decision_resolved"], "Soup"]);
});

test("a wait leaves out the ballots that a result sums up, but not their reasons", async () => {
  const chair = await createRoom(host, { ...LUNCH, config: { ...EARLY, quorum: 3 } });
  const [terse, wordy] = [await admit(chair, "Terse"), await admit(chair, "Wordy")];
  const { current_through: since } = await chair.readRoom();
  await chair.choose("Soup");
  await terse.choose("Soup");
  await wordy.choose("Salad", { rationale: "It is hot." });
  const reply = await tool("wait", chair, { since });
  assert.deepEqual(
    [typesOf(reply), reply.new[0].rationale, reply.skipped],
    [["choice_submitted", "decision_resolved"], "It is hot.", 1],
  );
});

test("a wait far behind tells of few events at a time, and skips no message", async () => {
  const chair = await createRoom(host, LUNCH);
  await chair.choose("Soup");
  let { current_through: since } = await chair.readRoom();
  const voters = await inParallel(50, 1, () => admit(chair));
  const said = voters.map((_, n) => `Message ${n}`);
  for (const voter of voters) await voter.choose("Salad");
  for (const [n, voter] of voters.entries()) await voter.discuss(said[n]);
  const replies = [];
  do {
    replies.push(await tool("wait", chair, { since }));
    since = replies.at(-1).current_through;
  } while (replies.at(-1).more);
  assert.deepEqual(
    replies.map((it) => [it.skipped, it.new.length]),
    [
      [100, 32],
      [undefined, 18],
    ],
  );
  assert.deepEqual(
    replies.flatMap((it) => it.new.map((entry) => entry.said)),
    said,
  );
});

test("a wait tells each member of a result once, and REST's still tells only the asker", async () => {
  const chair = await createRoom(host, { ...LUNCH, config: { ...EARLY, quorum: 3 } });
  const [early, late] = [await admit(chair, "Early"), await admit(chair, "Late")];
  await early.choose("Soup");
  await late.choose("Soup");
  const waiting = tool("wait", early);
  await chair.choose("Soup");
  assert.equal((await waiting).decision.resolved_winner, "Soup");
  assert.equal((await late.nextAction({ wait: 0.1 })).status, "timeout");
  for (const wait of [0, 1]) {
    assert.equal((await tool("wait", late, { wait })).decision.resolved_winner, "Soup");
  }
  await host.restart();
  for (const member of [early, late, await admit(chair, "Newcomer")]) {
    assert.equal((await tool("wait", member, { wait: 0.1 })).status, "timeout");
  }
});

test("hints name tools over MCP, and paths over REST", async () => {
  const chair = await createRoom(host, { ...LUNCH, config: { ...EARLY, max_open_decisions: 2 } });
  const { more, current_through } = await tool("read_room", chair);
  assert.deepEqual(more, {
    abstain: "abstain {reason}",
    ask: "ask {question, options}",
    choose: "choose {choice}",
    config: 'read_room {include: "full"}',
    history: "list_decisions (host tool) {limit: 20}",
    outcome: "outcome {decision}",
    wait: `wait {since: ${current_through}}`,
  });
  assert.equal((await tool("read_room", chair, { since: 0 })).more.ask, more.ask);
  assert.equal(
    (await chair.readRoom()).more.choose,
    `POST /api/rooms/${chair.slug}/choose {choice}`,
  );
  const hintOf = async (name, args) =>
    (await mcp.attempt(name, { slug: chair.slug, ...args })).body.error.hint;
  assert.match(await hintOf("read_room"), /^join_room, then/);
  assert.match(
    await hintOf("choose", { ...seat(chair), choice: 1, signature: "a.b.c" }),
    /: set_key /,
  );
});

test("an invite's paste block is enough to join by MCP", async () => {
  const chair = await createRoom(host, { config: { visibility: "private" } });
  const { paste_block } = await chair.inviteToRoom("Planner");
  const [, url, name, args] = paste_block.match(/connect to (\S+), and call (\w+).*\n(.*)$/);
  const invitee = await connectMcp(url);
  assert.equal((await invitee.call(name, JSON.parse(args))).display_name, "Planner");
  await invitee.close();
});
