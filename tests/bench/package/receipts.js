// `verifyReceipt` beside `jose`, which hashes and verifies natively, and GRP's SDK and engine.

import assert from "node:assert/strict";
import { compactVerify, importJWK } from "jose";
import { verifyReceipt } from "quorate";
import { claimsFor, signer } from "../../support/elections.js";
import { namedElection, paged, signedBallots } from "./inputs.js";
import { row, sideBySide } from "./timing.js";

const HEADING = { room: "https://host.example/r/bench" };

export async function* receiptRows({ engine, sdk }) {
  const { jwks, sign } = await signer();
  const key = await importJWK(jwks.keys[0]);
  const receipt = (settings) => sign(claimsFor(namedElection(settings), HEADING));
  const few = await receipt({ mechanism: "plurality", voters: 5, options: 3 });
  const many = await receipt({ mechanism: "ranked_choice", voters: 1000, options: 20 });
  const decode = async (jws) =>
    JSON.parse(new TextDecoder().decode((await compactVerify(jws, key)).payload));
  const compare = async (jws, against, theirs, target) => {
    assert.equal(verifyReceipt(jws, jwks).replay, "verified");
    const work = `verifyReceipt with recount, ${jws === few ? "5 ballots" : "1,000 rankings"}`;
    return row(work, against, await sideBySide(() => verifyReceipt(jws, jwks), theirs), target);
  };

  yield compare(few, "jose, signature only", () => decode(few));
  yield compare(many, "jose, signature only", () => decode(many));
  if (!sdk) return;
  const publicKey = sdk.publicKeyFromJwks(jwks, sdk.receiptKid(few));
  const signatureOnly = () => sdk.verifyCompactReceipt({ jws: few, publicKey });
  yield compare(few, "the GRP SDK, signature only", signatureOnly, 8);
  const recount = async () => {
    const { grp } = await decode(many);
    const { winner } = engine.runRankedChoice({
      parameters: grp.mechanism.parameters,
      eligible_voters: grp.outcome.diagnostics.eligible_voters,
      deterministic_seed: grp.decision_id,
      votes: grp.votes.map((it) => ({ voter_id: it.agent_id, ranking: JSON.parse(it.choice) })),
    });
    assert.equal(winner, grp.outcome.winning_option);
  };
  yield compare(many, "jose plus the reference engine", recount, 2);
}

/** The package checks and recounts the whole receipt. `jose` is handed each ballot's JWS ready made. */
export async function* signedRows() {
  const { jwks, sign } = await signer();
  const check = async ({ jwk, jws }) => compactVerify(jws, await importJWK(jwk, "EdDSA"));
  for (const voters of [100, 1000, 10_000]) {
    const input = namedElection({ mechanism: "plurality", voters, options: 5 });
    const isLargest = voters === 10_000;
    const { ballots, ...inline } = signedBallots(input, HEADING);
    const { claims, pages } = isLargest ? paged(inline.claims) : inline;
    const jws = await sign(claims);
    const ours = () => {
      const { replay, voters, reasons } = verifyReceipt(jws, jwks, { pages });
      assert.deepEqual([replay, voters], ["verified", "verified"], JSON.stringify(reasons));
    };
    const oneByOne = async () => {
      for (const ballot of ballots) await check(ballot);
    };
    const work = `verifyReceipt, ${voters.toLocaleString("en")} signed ballots`;
    yield row(work, "jose, one by one", await sideBySide(ours, oneByOne), isLargest ? 2 : null);
    if (!isLargest) continue;
    const atOnce = () => Promise.all(ballots.map(check));
    yield row(work, "jose, all at once on every core", await sideBySide(ours, atOnce));
  }
}
