// A 3-of-5 deploy gate, end to end: five `quorate mcp` processes, the real host, and `quorate verify`.

import assert from "node:assert/strict";
import { copyFileSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { createRoom } from "quorate";
import { exits, home, quorate, startAgent } from "../support/agents.js";
import { signer } from "../support/elections.js";
import { startHost } from "../support/host.js";
import { claimsOf } from "../support/seats.js";

const NAMES = ["security", "operations", "quality", "data", "product"];
const QUESTION = "Deploy 4f2a9c1?";
const options = ["approve", "reject"];

const host = await startHost();
const agents = await Promise.all(NAMES.map((name) => startAgent(name, ["--participant"])));
after(() => Promise.all([host.stop(), ...agents.map((agent) => agent.close())]));
for (const name of NAMES) {
  await exits(0, quorate(["key", "--profile", name, "--document", "signers.json"]));
}

/** With no motion, a plurality wins: then only the gate stands between too few and a deploy. */
async function roomOf(members, rules = { signed: true, mechanism: "plurality" }) {
  const config = {
    visibility: "public",
    type: "persistent",
    creator_votes: false,
    early_close: true,
    rules,
  };
  const room = await createRoom(host.url, { config });
  for (const agent of members) {
    await agent.call("join_room", { slug: room.url, display_name: agent.profile });
  }
  return room;
}

/** Each member in turn waits and responds, until the decision seals. Null abstains. */
async function decide(room, members, choices, question = QUESTION) {
  const { seq } = (await room.ask(question, { options })).decision;
  for (const [n, choice] of choices.entries()) {
    const { slug } = room;
    assert.equal((await members[n].call("wait", { slug })).decision.question, question);
    const reply = await (choice === null
      ? members[n].call("abstain", { slug, reason: "Not my area" })
      : members[n].call("choose", { slug, choice }));
    if (reply.status !== "resolved") continue;
    assert.equal(reply.verified, true);
    return room.readReceipt(seq);
  }
  assert.fail("The decision did not seal.");
}

function gate(source, ...more) {
  const terms = ["--question", QUESTION, "--winner", "approve", "--at-least", "3"];
  return quorate(["verify", source, ...terms, "--signers", "signers.json", "--json", ...more]);
}

/** The gate must exit 1, and say that this part failed. */
async function refuses(pending, part) {
  const { stdout } = await exits(1, pending);
  assert.equal(JSON.parse(stdout).failure.part, part, stdout);
}

const THREE = ["approve", "reject", "approve", null, "approve"];
const TWO = ["approve", "reject", "approve", null, null];

test("three of five open the gate, and two do not", async () => {
  const room = await roomOf(agents, { signed: true, motion: { at_least: 3 } });
  const waiting = gate(room.url, "--wait");
  await decide(room, agents, THREE);
  await exits(0, waiting);
  await decide(room, agents, TWO);
  await refuses(gate(room.url), "winner");
});

test("two approvals are too few even when they win", async () => {
  const room = await roomOf(agents);
  assert.equal((await decide(room, agents, TWO)).resolved_winner, "approve");
  await refuses(gate(room.url), "ballots");
});

test("approvals of another commit do not count", async () => {
  const room = await roomOf(agents);
  await decide(room, agents, THREE, "Deploy 4f2a9c2?");
  await refuses(gate(room.url), "question");
});

test("a member cannot ask the same question of themselves alone", async () => {
  const room = await roomOf(agents);
  const [{ call, profile }, { slug }] = [agents[0], room];
  await call("ask", { slug, question: QUESTION, options, eligible: [profile] });
  assert.equal((await call("choose", { slug, choice: "approve" })).resolved_winner, "approve");
  await refuses(gate(room.url), "ballots");
});

test("one key in two seats counts once", async (t) => {
  mkdirSync(join(home, "double"));
  copyFileSync(join(home, "security/key.json"), join(home, "double/key.json"));
  const double = await startAgent("double");
  t.after(double.close);
  const members = [double, ...agents.slice(0, 4)];
  const room = await roomOf(members);
  const { tallies } = await decide(room, members, [
    "approve",
    "approve",
    "reject",
    null,
    "approve",
  ]);
  assert.equal(tallies.approve, 3);
  await refuses(gate(room.url), "ballots");
});

test("a host cannot invent, alter or replay a ballot, though it signs the receipt", async () => {
  const dishonest = await signer();
  writeFileSync(join(home, "host.json"), JSON.stringify(dishonest.jwks));
  const [room, otherRoom] = [await roomOf(agents), await roomOf(agents)];
  const grpOf = ({ receipt_jws }) => claimsOf(receipt_jws).grp;
  const ALL = ["approve", "approve", "approve"];
  const earlier = grpOf(await decide(room, agents, ALL));
  await decide(otherRoom, agents, ALL);
  const elsewhere = grpOf(await decide(otherRoom, agents, ALL));
  const { receipt_jws: honest } = await decide(room, agents, TWO);

  const resigned = async (claims, ...more) => {
    writeFileSync(join(home, "receipt.jws"), await dishonest.sign(claims));
    return gate("receipt.jws", "--keys", "host.json", ...more);
  };
  // The dishonest key is not itself what the gate objects to.
  await exits(0, resigned(claimsOf(honest), "--at-least", "2"));

  // Each forgery turns the second voter's "reject" into a third approval, and counts it correctly.
  const signatureOf = (grp) =>
    grp.signatures.find(({ agent_id }) => agent_id === grp.votes[1].agent_id);
  const forged = (replace) => {
    const claims = claimsOf(honest);
    const { grp } = claims;
    const own = signatureOf(grp);
    grp.votes[1].choice = "approve";
    grp.outcome.tallies = { approve: 3, reject: 0 };
    grp.signatures = grp.signatures.flatMap((it) => (it === own ? replace(own, claims) : it));
    return claims;
  };
  const replayed = (grp) => (own) => ({ ...signatureOf(grp), agent_id: own.agent_id });
  for (const [what, replace] of Object.entries({
    altered: (own) => own,
    "stripped of its signature": () => [],
    "from another decision": replayed(earlier),
    "from another room": replayed(elsewhere),
  })) {
    const report = JSON.parse((await exits(1, resigned(forged(replace)))).stdout);
    assert.deepEqual(
      [report.signature, report.replay, report.voters],
      ["verified", "verified", "failed"],
      what,
    );
  }

  // A host can also seat a voter of its own, whose signature is sound but whose key is not listed.
  const invented = await startAgent("invented");
  after(invented.close);
  await invented.call("join_room", { slug: room.url });
  const { tallies } = await decide(
    room,
    [invented, ...agents],
    ["approve", null, null, "approve", "reject", "approve"],
  );
  assert.equal(tallies.approve, 3);
  await refuses(gate(room.url), "ballots");
});
