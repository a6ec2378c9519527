// The main job, end to end: a decision seals and its receipt verifies.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { compactVerify, createLocalJWKSet } from "jose";
import { verifyOutcome, verifyReceipt } from "quorate";
import { eventually, inParallel } from "../support/async.js";
import { startHost } from "../support/host.js";
import { discover } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { admit, claimsOf, createRoom } from "../support/seats.js";

let host;
let receiver;
before(async () => {
  receiver = await startServer();
  host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: receiver.url } });
});
after(() => host.stop().finally(receiver.stop));

/** A decision with one ballot whose seal is reported to the receiver, so that nothing need ask. */
async function decisionReportedAt(path, seconds) {
  const organiser = await createRoom(host);
  await organiser.registerWebhook(receiver.url + path, { event_types: ["decision.completed"] });
  const ask = { question: "Lunch?", options: ["Soup", "Salad"], voting_window: seconds };
  const { decision } = await organiser.call("ask", ask);
  await organiser.choose("Soup");
  return { organiser, deadline: decision.voting_ends_at };
}

async function assertSealedUnasked(path, { organiser, deadline }) {
  const { body } = await eventually(() => receiver.at(path)[0]);
  const [row] = (await organiser.outcome()).decisions;
  assert.equal(JSON.parse(body).data.receipt_hash, row.receipt_hash);

  const keys = createLocalJWKSet(await discover(host));
  const { protectedHeader } = await compactVerify(row.receipt_jws, keys);
  assert.equal(protectedHeader.typ, "grp-receipt+jwt");
  const { grp, iss, iat } = claimsOf(row.receipt_jws);
  assert.deepEqual([iss, grp.outcome.winning_option], [organiser.url, "Soup"]);
  assert.equal(grp.windows.voting_ended_at, deadline);
  return iat;
}

test("the alarm alone seals a decision, and jose verifies its receipt", async () => {
  await assertSealedUnasked("/alarm", await decisionReportedAt("/alarm", 2));
});

test("a deadline that passes while the host is stopped seals on restart, as of its own time", async () => {
  const pending = await decisionReportedAt("/restart", 5);
  await host.stop();
  assert.deepEqual(receiver.at("/restart"), []);
  await sleep(Date.parse(pending.deadline) + 1100 - Date.now());
  await host.restart();
  const signedAt = await assertSealedUnasked("/restart", pending);
  assert.ok(signedAt * 1000 > Date.parse(pending.deadline), "iat is the real time of signing");
});

const BALLOTS = {
  simple_majority: ["b", "b", "a"],
  supermajority: ["b", "#2", "a"],
  plurality: [2, "2", "c"],
  approval: [["a", "b"], ["b"], ["c", "2"]],
  ranked_choice: [["b", "a"], ["a"], ["b", "c"]],
  ranked_pairwise: [["a", "b", "c"], ["c", "b", "a"], ["b"]],
  score_vote: [{ a: 5, b: 4.5 }, { b: 0.1, c: 0.2 }, { 2: 3 }],
  quadratic_vote: [{ a: 9 }, { b: 4, c: 5 }, { b: 2 }],
};

for (const [mechanism, ballots] of Object.entries(BALLOTS)) {
  test(`${mechanism} seals, and the package recounts it`, async () => {
    const config = { mechanism, early_close: true, quorum: 4 };
    const organiser = await createRoom(host, {
      question: "Which?",
      options: ["a", "b", "c"],
      config,
    });
    for (const ballot of ballots) await (await admit(organiser)).choose(ballot);
    await organiser.discuss("No view either way.");
    const last = await organiser.abstain("I am the chair.");
    assert.deepEqual([last.status, last.resolved_winner], ["resolved", "b"]);
    await organiser.closeRoom({ statement: "Done." });

    const [outcome, keys] = [await organiser.outcome(), await discover(host)];
    assert.equal(verifyOutcome(outcome, keys).ok, true);
    assert.equal(verifyReceipt(outcome.decisions[0].receipt_jws, keys).replay, "verified");
  });
}

test("a receipt larger than a row is stored, streamed and replayed, also after a restart", async () => {
  const options = ["a", "b", "c"].map((letter) => letter.repeat(20_000));
  const config = {
    mechanism: "ranked_choice",
    early_close: true,
    creator_votes: false,
    quorum: 60,
  };
  const organiser = await createRoom(host, { question: "Which draft?", options, config });
  const voters = await inParallel(60, 8, () => admit(organiser));
  await inParallel(60, 8, (n) => voters[n].choose(n % 3 ? [2, 1, 3] : [3, 1, 2]));
  await host.restart();
  const [row] = (await organiser.outcome()).decisions;
  assert.ok(row.receipt_jws.length > 4 * 2 ** 20, "larger than even workerd's rows");
  assert.equal(row.resolved_winner, options[1]);
  assert.equal(verifyReceipt(row.receipt_jws, await discover(host)).replay, "verified");
});
