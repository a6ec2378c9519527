// Voters' signatures and the gate, through the package and its command line.

import assert from "node:assert/strict";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import {
  checkGate,
  createKey,
  createRoom,
  fetchKeys,
  fetchOutcome,
  issueMandate,
  joinRoom,
  publicKey,
  publishKey,
  readReceipt,
  verifyReceipt,
} from "quorate";
import { exits, home, quorate } from "../support/agents.js";
import { signer } from "../support/elections.js";
import { startHost } from "../support/host.js";
import { startServer } from "../support/loopback.js";
import { claimsOf } from "../support/seats.js";

const issuer = await startServer();
const host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: issuer.url } });
after(() => host.stop().finally(issuer.stop));
const keys = await fetchKeys(host.url);
const question = "Deploy “café” \u{1f680}?";
const options = ["approve", "reject"];

/** A public room whose members all hold keys, and in which a decision seals once they have responded. */
async function signingRoom(members, config = {}) {
  const settings = {
    visibility: "public",
    creator_votes: false,
    early_close: true,
    quorum: members,
    max_open_decisions: 3,
  };
  const room = await createRoom(host.url, { config: { ...settings, ...config } });
  const own = Array.from({ length: members }, () => createKey());
  const seats = await Promise.all(own.map((key) => joinRoom(room.url, { key })));
  const decide = async (choices, more = {}) => {
    const { seq: decision } = (await room.ask(question, { options, context: "The diff", ...more }))
      .decision;
    for (const [n, choice] of choices.entries()) await seats[n].choose(choice, { decision });
    return (await room.readReceipt(decision)).receipt_jws;
  };
  return { room, decide, signers: { keys: own.map(publicKey) } };
}

test("the manual's few lines of jose verify a ballot, and refuse an altered one", async () => {
  const manual = readFileSync(new URL("../../docs/approvals.md", import.meta.url), "utf8");
  const [, code] = manual.match(/```js\n(import \{ compactVerify.*?)```/s);
  symlinkSync(
    fileURLToPath(new URL("../../node_modules", import.meta.url)),
    join(home, "node_modules"),
  );
  writeFileSync(join(home, "check.mjs"), code);
  const { checkFirstBallot } = await import(pathToFileURL(join(home, "check.mjs")));

  const receipt = await (await signingRoom(1)).decide(["approve"]);
  await checkFirstBallot(receipt);
  const claims = claimsOf(receipt);
  claims.grp.votes[0].choice = "reject";
  await assert.rejects(checkFirstBallot(await (await signer()).sign(claims)), /signature/);
});

test("a signature ties its ballot to the question, the context and the kind of ballot", async () => {
  const { decide } = await signingRoom(1, { mechanism: "ranked_choice" });
  const receipt = await decide([["reject", "approve"]]);
  assert.equal(verifyReceipt(receipt, keys).voters, "verified");
  const dishonest = await signer();
  for (const alter of [
    (grp) => Object.assign(grp.mechanism.parameters, { question: "Deploy something else?" }),
    (grp) => Object.assign(grp.commitments, { context: "0".repeat(64) }),
    (grp) => Object.assign(grp.mechanism, { kind: "approval" }),
    (grp) => Object.assign(grp.signatures[0], { counter: 1 }),
    (grp) => grp.signatures.push(grp.signatures[0]),
  ]) {
    const claims = claimsOf(receipt);
    alter(claims.grp);
    const { ok, voters } = verifyReceipt(await dishonest.sign(claims), dishonest.jwks);
    assert.deepEqual([ok, voters], [false, "failed"], String(alter));
  }
});

test("a receipt carries the principal's voucher for its agent's key, and not the mandate", async () => {
  const [principal, key] = [createKey(), createKey()];
  issuer.handle = (_, response) => response.end(JSON.stringify(publishKey(principal)));
  const terms = { issuer: issuer.url, subject: "urn:agent:1", rooms: ["*"], actions: ["choose"] };
  const { mandate } = issueMandate(principal, { ...terms, agent_key: publicKey(key) });
  const room = await createRoom(host.url, {
    question,
    options,
    config: { creator_votes: false, early_close: true },
  });
  const agent = await joinRoom(room.url, { mandate, key });
  await agent.choose("approve", { decision: 1 });

  const { receipt_jws } = await room.readReceipt(1);
  const [{ voucher }] = readReceipt(receipt_jws).signatures;
  const { cnf, iss, sub, issuer_key } = claimsOf(voucher);
  assert.deepEqual(
    [cnf.jwk, iss, sub, issuer_key],
    [publicKey(key), issuer.url, terms.subject, publicKey(principal)],
  );
  assert.equal(verifyReceipt(receipt_jws, keys).voters, "verified");
  assert.ok(!JSON.stringify(claimsOf(receipt_jws)).includes(mandate.split(".")[2]));
});

test("the gate goes by the latest decision with its question, also one that is still open", async () => {
  const { room, decide, signers } = await signingRoom(2);
  writeFileSync(join(home, "signers.json"), JSON.stringify(signers));
  const gate = (...more) =>
    quorate(["verify", room.url, "--question", question, "--winner", "approve", ...more]);
  await exits(1, gate(), /GATE FAILED \(question\): no decision asks/);
  await decide(["approve", "approve"]);
  await exits(0, gate("--signers", "signers.json", "--at-least", "2"), /GATE PASSED/);
  const { ballots } = JSON.parse((await exits(0, gate("--json"))).stdout);
  assert.deepEqual(
    ballots.map(({ choice, key }) => [choice, key]).sort(),
    signers.keys.map(({ x }) => ["approve", x]).sort(),
  );

  await room.ask("Lunch?", { options });
  await room.ask(question, { options });
  await exits(1, gate(), /decision 3 asks .* has not sealed/);
  const { outcome } = await fetchOutcome(room.url);
  const { decisions_open: _, ...unlisted } = outcome;
  const terms = { question, winner: "approve" };
  const keys = await fetchKeys(room.url);
  for (const [record, why] of [
    [outcome, /decision 3 asks .* has not sealed/],
    [await room.exportRoom(), /decision 3 asks .* has not sealed/],
    [unlisted, /does not list every decision/],
  ]) {
    assert.match(checkGate(record, keys, terms).failure.reason, why);
    writeFileSync(join(home, "saved.json"), JSON.stringify(record));
    const flags = ["--question", question, "--winner", "approve"];
    await exits(1, quorate(["verify", "saved.json", ...flags]), why);
  }
  const waiting = gate("--wait");
  await room.cancelDecision("Superseded", { decision: 3 });
  await exits(1, waiting, /GATE FAILED \(winner\): decision 3 was canceled/);
  assert.equal(checkGate(await room.outcome({ limit: 1 }), keys, terms).passed, false);
  await decide(["approve", "approve"]);
  await exits(0, gate(), /GATE PASSED: "approve" won decision 4/);
});

test("a gate that is only half stated is refused, and never passes", async () => {
  const { room, decide } = await signingRoom(1);
  await decide(["reject"]);
  for (const flags of [
    ["--winner", "approve"],
    ["--question", "", "--winner", ""],
    ["--at-least", "3"],
    ["--question", question, "--winner", "reject", "--at-least", ""],
    ["--question", question, "--winner", "reject", "--signers", ""],
  ]) {
    await exits(2, quorate(["verify", room.url, ...flags]));
  }
});

test("hidden ballots pass a count of ballots, but no count of signers", async () => {
  const { room, decide, signers } = await signingRoom(2, { choice_visibility: "never" });
  assert.deepEqual(readReceipt(await decide(["approve", "approve"])).signatures, []);
  const outcome = await room.outcome();
  const failure = (more) =>
    checkGate(outcome, keys, { question, winner: "approve", ...more }).failure?.part;
  assert.deepEqual([{ at_least: 2 }, { at_least: 3 }, { signers }].map(failure), [
    undefined,
    "ballots",
    "ballots",
  ]);
});
