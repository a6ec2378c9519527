// Seeded elections, and receipts for them that an independent JOSE library signs.

import { createHash } from "node:crypto";
import { CompactSign, exportJWK, generateKeyPair } from "jose";
import { tally } from "quorate";

export const MECHANISMS = [
  "simple_majority",
  "supermajority",
  "plurality",
  "approval",
  "ranked_choice",
  "ranked_pairwise",
  "score_vote",
  "quadratic_vote",
];

/** An argument for `tally`. The same settings always give the same votes. */
export function election({ mechanism, voters, options: count, seed = 1 }) {
  let state = seed;
  const below = (limit) => {
    state = (Math.imul(state, 1_664_525) + 1_013_904_223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
  const options = Array.from({ length: count }, (_, index) => `Option ${index + 1}`);
  const shuffled = () => {
    const pool = [...options];
    return options.map(() => pool.splice(below(pool.length), 1)[0]);
  };
  const choices = {
    approval: () => shuffled().slice(0, 1 + below(Math.ceil(count / 2))),
    ranked_choice: shuffled,
    ranked_pairwise: shuffled,
    score_vote: () => Object.fromEntries(options.map((option) => [option, 0.5 + below(10) / 2])),
    quadratic_vote: () => {
      const backed = shuffled().slice(0, 3);
      return Object.fromEntries(backed.map((option) => [option, 1 + below(3)]));
    },
  };
  const choose = choices[mechanism] ?? (() => options[below(count)]);
  const votes = Array.from({ length: voters }, (_, index) => ({
    voter_id: `participant:${sha256(`${seed} ${index}`).slice(0, 16)}`,
    choice: choose(),
  }));
  const input = { mechanism, options, votes, eligible_voters: voters, quorum: 0.5 };
  // As if it had arrived over the network, so that no two strings share their storage.
  return JSON.parse(JSON.stringify({ ...input, deterministic_seed: `decision-${seed}` }));
}

/** The claims of a receipt for an election. */
export function claimsFor(input, { room, sequence = 1, prev_hash = null, question = "Which?" }) {
  const { outcome, winner, per_option_score, cast_votes, quorum_met, trace } = tally(input);
  const { parameters, invalid_votes: _, duplicate_voter_ids: __, ...signedTrace } = trace;
  const at = "2030-01-31T09:00:00.000Z";
  const failure = trace.leaders.length > 1 ? "tied" : "rejected";
  return {
    iss: room,
    aud: room,
    iat: Date.parse(at) / 1000,
    jti: `urn:receipt:${sequence}`,
    grp: {
      decision_id: input.deterministic_seed,
      decision_kind: "standing",
      room_id: room,
      sequence,
      prev_hash,
      mechanism: { kind: input.mechanism, parameters: { ...parameters, question } },
      windows: {
        deliberation_started_at: at,
        voting_started_at: at,
        voting_ended_at: at,
        cooldown_ended_at: at,
      },
      electorate: input.votes.map((vote) => vote.voter_id),
      votes: input.votes.map(({ voter_id, choice }) => ({
        agent_id: voter_id,
        choice: typeof choice === "string" ? choice : JSON.stringify(choice),
        weight: 1,
        cast_at: at,
        mandate_ref: null,
        signature: null,
      })),
      outcome: {
        status: winner === null ? failure : "completed",
        winning_option: winner,
        mechanism_outcome: outcome,
        quorum_met,
        tallies: per_option_score,
        trace: signedTrace,
        diagnostics: {
          cast_votes,
          eligible_voters: input.eligible_voters,
          participating_voters: cast_votes,
        },
      },
    },
  };
}

/** A host's key: `{jwks, sign(claims), record(room, elections)}`. */
export async function signer(kid = "key-1") {
  const { privateKey, publicKey } = await generateKeyPair("EdDSA");
  const sign = (claims) =>
    new CompactSign(Buffer.from(JSON.stringify(claims)))
      .setProtectedHeader({ alg: "EdDSA", typ: "grp-receipt+jwt", kid })
      .sign(privateKey);

  /** The body of `/outcome` for a room that has sealed these elections. */
  async function record(room, elections, question = "Which?") {
    const decisions = [];
    for (const input of elections) {
      const seq = decisions.length + 1;
      const prev_hash = decisions.at(-1)?.receipt_hash ?? null;
      const claims = claimsFor(input, { room, sequence: seq, prev_hash, question });
      const { status, winning_option: resolved_winner } = claims.grp.outcome;
      const receipt_jws = await sign(claims);
      const receipt = { prev_hash, receipt_hash: `sha256:${sha256(receipt_jws)}`, receipt_jws };
      decisions.push({ seq, question, status, resolved_winner, ...receipt });
    }
    const slug = room.split("/").at(-1);
    const { resolved_winner } = decisions.at(-1);
    return { slug, status: "resolved", question, resolved_winner, decisions, conclusion: null };
  }

  return { jwks: { keys: [{ ...(await exportJWK(publicKey)), kid, alg: "EdDSA" }] }, sign, record };
}

function sha256(text) {
  return createHash("sha256").update(text).digest("hex");
}
