// Receipts that list their voters in pages, through the package and the command line.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import {
  checkGate,
  checkProof,
  fetchKeys,
  fetchOutcome,
  findBallot,
  readReceipt,
  verifyOutcome,
  verifyReceipt,
  verifyRoom,
} from "quorate";
import { exits, home, quorate, startAgent } from "../support/agents.js";
import { eventually } from "../support/async.js";
import { startHost } from "../support/host.js";
import { askLargeRoom, OPTIONS, QUESTION } from "../support/large.js";
import { claimsOf } from "../support/seats.js";

const [FIRST, SECOND, THIRD] = OPTIONS;
const host = await startHost();
after(() => host.stop());
const keys = await fetchKeys(host.url);
const save = (name, value) => writeFileSync(join(home, name), JSON.stringify(value));
save("grp.json", keys);

const rules = { mechanism: "stv", signed: true, quorum: 16 };
const room = await askLargeRoom(host, { rules, hasKeys: true });
await room.members[0].choose([3, 2, 1], { decision: 1 });
await eventually(async () => (await room.organiser.outcome()).decisions.length > 0);
const { token } = room.organiser;
const { outcome } = await fetchOutcome(room.url, { token });
const [{ receipt_jws: jws, pages }] = outcome.decisions;

test("a room is recounted as its pages arrive, and a saved record offline", async () => {
  const heard = [];
  const live = await verifyRoom(room.url, { token, onProgress: (it) => heard.push(it) });
  assert.deepEqual([live.ok, live.replay, live.voters], [true, "verified", "verified"]);
  assert.deepEqual(heard, [{ done: 1, total: 1, decision: 1 }]);
  assert.equal(live.record.decisions[0].pages, undefined);
  assert.deepEqual({ ...verifyOutcome(outcome, keys), record: live.record }, live);
  assert.deepEqual(verifyReceipt(jws, keys, { pages }), live.receipts[0]);
  assert.ok(verifyOutcome(await room.organiser.exportRoom(), keys).ok);

  const one = await room.members[2].verify({ decision: 1, keepPages: true });
  assert.deepEqual([one.ok, one.replay, one.record.pages], [true, "verified", pages]);
  await assert.rejects(verifyRoom(room.url), { status: 403 });
});

test("the signed root is RFC 6962's, over pages and then over entries", () => {
  const sha = (...parts) => createHash("sha256").update(Buffer.concat(parts)).digest();
  const root = (leaves) => {
    if (leaves.length === 1) return sha(Buffer.of(0), leaves[0]);
    const split = 2 ** Math.ceil(Math.log2(leaves.length) - 1);
    return sha(Buffer.of(1), root(leaves.slice(0, split)), root(leaves.slice(split)));
  };
  const entries = (page) => Buffer.from(page, "base64url").toString().split("\n");
  const roots = pages.map((page) => root(entries(page).map((it) => sha(Buffer.from(it)))));
  const signed = {
    ballots: null,
    count: 1,
    root: root(roots).toString("hex"),
    voters: 16,
    votes: 15,
  };
  assert.deepEqual(claimsOf(jws).grp.pages, signed);
});

test("without exactly its pages, a record is not ok", async () => {
  const withPages = (pages) => ({ ...outcome, decisions: [{ ...outcome.decisions[0], pages }] });
  const text = Buffer.from(pages[0], "base64url").toString();
  const altered = Buffer.from(text.replace("[0,2,1]", "[1,0,2]")).toString("base64url");
  for (const [given, replay] of [
    [undefined, "unavailable"],
    [[], "unavailable"],
    ["pages", "unavailable"],
    [[altered], "failed"],
    [[pages[0], pages[0]], "failed"],
    [[7], "failed"],
    [["é"], "failed"],
  ]) {
    const report = verifyOutcome(withPages(given), keys);
    assert.deepEqual([report.ok, report.signature, report.replay], [false, "verified", replay]);
    const gate = checkGate(withPages(given), keys, { question: QUESTION, winner: SECOND });
    assert.deepEqual(gate.failure?.part, "record");
  }
});

test("with its pages, a receipt reads as a small one does", async () => {
  const { votes, abstentions, electorate, roll, signatures } = readReceipt(jws, pages);
  const { agent_id } = await room.members[0].readSeat();
  const { cast_at, ...vote } = votes[0];
  const choice = [THIRD, SECOND, FIRST];
  assert.deepEqual(vote, { agent_id, choice, weight: 1, mandate_ref: null, principal: null });
  assert.ok(Date.parse(cast_at) > 0);
  assert.deepEqual(roll[0], { agent_id, responded: true, weight: 1 });
  assert.equal(abstentions[0].reason, "Too long to read");
  assert.deepEqual(
    [votes, electorate, signatures].map((it) => it.length),
    [15, 16, 16],
  );
  assert.throws(() => findBallot(jws, "tracker"), /are in pages/);
});

test("a voter checks their own response with a short proof", async () => {
  const [voter, abstainer] = room.members;
  assert.deepEqual(await voter.findResponse(1), readReceipt(jws, pages).votes[0]);
  assert.equal((await abstainer.findResponse(1)).reason, "Too long to read");
  assert.equal(await voter.findResponse(1, { voter: "nobody" }), undefined);

  const [own, other] = readReceipt(jws, pages).electorate;
  const { proof } = await voter.readReceiptProof(1, { voter: own });
  assert.equal(proof.in_page.hashes.length + proof.in_receipt.hashes.length, 4);
  assert.equal(checkProof(jws, proof, { voter: own }).choice[0], THIRD);
  assert.throws(() => checkProof(jws, proof, { voter: other }), /does not lead/);
  const entry = Buffer.from(JSON.stringify({ agent_id: own, choice: [0] })).toString("base64url");
  assert.throws(() => checkProof(jws, { ...proof, entry }, { voter: own }), /does not lead/);
});

test("many pages arrive in order, and a proof comes from any of them", async () => {
  const config = { mechanism: "approval", quorum: 666, visibility: "public" };
  const { members, url } = await askLargeRoom(host, { config, crowd: 650 });
  await members[0].choose([3]);
  const heard = [];
  const onProgress = ({ done, total }) => heard.push(`${done}/${total}`);
  const { ok, replay, record } = await verifyRoom(url, { onProgress, keepPages: true });
  assert.deepEqual([ok, replay, heard.join(" ")], [true, "verified", "1/6 2/6 3/6 4/6 5/6 6/6"]);
  const [row] = record.decisions;
  assert.deepEqual((await fetchOutcome(url)).outcome.decisions[0].pages, row.pages);
  const { abstentions } = readReceipt(row.receipt_jws, row.pages);
  for (const abstention of [abstentions[300], abstentions.at(-1)]) {
    assert.deepEqual(await members[0].findResponse(1, { voter: abstention.agent_id }), abstention);
  }
  row.pages.reverse();
  assert.equal(verifyOutcome(record, keys).replay, "failed");
});

test("an anonymous ballot is found by its tracker, and not by its voter", async () => {
  const trackerOf = (n) => `the secret of voter ${n}`;
  const { organiser, members } = await askLargeRoom(host, {
    rules: { mechanism: "score_vote", choice_visibility: "anonymous" },
    config: { early_close: false },
    closesIn: 8_000,
    ballot: (n) => ({ choice: { "#3": 0.5, "#2": 5, "#1": n / 8 }, tracker: trackerOf(n) }),
  });
  await organiser.nextAction({ for: "completion", since_seq: 0 });
  const { ok, replay, record } = await organiser.verify({ decision: 1, keepPages: true });
  assert.deepEqual([ok, replay], [true, "verified"]);
  const found = await members[4].findResponse(1, { tracker: trackerOf(4) });
  assert.deepEqual(found.choice, { [FIRST]: 0.5, [SECOND]: 5, [THIRD]: 0.5 });
  assert.deepEqual(findBallot(readReceipt(record.receipt_jws, record.pages), trackerOf(4)), found);
  assert.equal(await members[4].findResponse(1), undefined);
});

test("the command saves a whole record, gates on its signers, and writes its minutes", async () => {
  const env = { QUORATE_TOKEN: token };
  const offline = (file, ...flags) => quorate(["verify", file, "--keys", "grp.json", ...flags]);
  await exits(
    0,
    quorate(["verify", room.url, "--save", "saved.json"], env),
    /recounting 15 ballots/,
  );
  await exits(0, offline("saved.json"), /^OK up to decision 1$/m);
  save("bare.json", await room.organiser.outcome());
  await exits(1, offline("bare.json"), /1 page, of which the record has 0/, /NOT VERIFIED/);
  save("row.json", outcome.decisions[0]);
  await exits(0, offline("row.json"), /recounting 15 ballots/);

  // Of the first five voters, the third and the fifth rank the winner first.
  const signers = readReceipt(jws, pages).signatures.slice(0, 5);
  save("signers.json", { keys: signers.map(({ key: x }) => ({ kty: "OKP", crv: "Ed25519", x })) });
  const gate = ["--question", QUESTION, "--winner", SECOND, "--at-least"];
  await exits(0, quorate(["verify", room.url, ...gate, "9"], env), /with 9 for it/);
  await exits(0, offline("row.json", ...gate, "2", "--signers", "signers.json"), /GATE PASSED/);
  await exits(
    1,
    offline("saved.json", ...gate, "3", "--signers", "signers.json"),
    /shows 2 ballots/,
  );

  const { stdout } = await exits(0, quorate(["minutes", room.url], env), /16 of 16 responded/);
  writeFileSync(join(home, "minutes.html"), stdout);
  await exits(0, offline("minutes.html"), /recounting 15 ballots/);
  assert.ok(readFileSync(join(home, "saved.json"), "utf8").includes(pages[0]));
});

test("`quorate mcp` recounts the pages before it calls a result verified", async (t) => {
  const agent = await startAgent("reader");
  t.after(() => agent.close());
  await agent.call("join_room", { slug: room.url, display_name: "Reader" });
  const result = await agent.call("outcome", { slug: room.organiser.slug, decision: 1 });
  assert.deepEqual([result.winner_number, result.verified], [2, true]);
});
