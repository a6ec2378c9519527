// `tally` beside GRP's reference engine.

import assert from "node:assert/strict";
import { tally } from "quorate";
import { MECHANISMS } from "../../support/elections.js";
import { IDS, namedElection } from "./inputs.js";
import { geometricMeans, row, sideBySide } from "./timing.js";

const SIZES = [
  { voters: 500, options: 5 },
  { voters: 1000, options: 20 },
  { voters: 10_000, options: 10 },
];
const AGAINST = "GRP's reference engine";

export async function* tallyRows({ engine }) {
  if (!engine) return;
  const byIds = new Map();
  for (const mechanism of MECHANISMS) {
    const times = [];
    for (const [ids, idOf] of Object.entries(IDS)) {
      for (const size of SIZES) times.push(await compare(engine, { mechanism, idOf, ...size }));
      if (mechanism === "plurality") byIds.set(ids, geometricMeans(times.slice(-SIZES.length)));
    }
    yield row(`tally, ${mechanism}, 500–10,000 ballots`, AGAINST, geometricMeans(times), 2);
  }
  for (const [ids, times] of byIds) yield row(`tally, plurality, only ${ids}`, AGAINST, times);

  const first = [];
  for (const idOf of Object.values(IDS)) {
    for (const size of SIZES) {
      first.push(await compare(engine, { mechanism: "plurality", idOf, ...size }, justParsed));
    }
  }
  yield row("tally, plurality, of votes just parsed", AGAINST, geometricMeans(first));
  const wide = await compare(engine, { mechanism: "ranked_pairwise", voters: 1000, options: 100 });
  yield row("ranked_pairwise, 1,000 ballots × 100 options", AGAINST, wide, 50);
}

/** V8 remembers the hash of a string, so counting the same objects again is quicker for both sides. */
function sameEachTime(work, json) {
  const input = JSON.parse(json);
  return () => work(input);
}

function justParsed(work, json) {
  return { prepare: () => JSON.parse(json), work };
}

/** Each side has its own copy of the votes, in its own form, before its clock starts. */
function compare(engine, settings, side = sameEachTime) {
  const input = namedElection(settings);
  const { votes, mechanism, options, quorum, ...rest } = input;
  const [run, field] = {
    ranked_choice: [engine.runRankedChoice, "ranking"],
    ranked_pairwise: [engine.runRankedPairwise, "ranking"],
    score_vote: [engine.runScoreVote, "scores"],
    quadratic_vote: [engine.runQuadraticVote, "allocation"],
  }[mechanism] ?? [engine.runGenericVote, "choice"];
  const { winner, trace } = tally(input);
  const theirs = JSON.stringify({
    ...rest,
    parameters: trace.parameters,
    votes: votes.map(({ voter_id, choice }) => ({ voter_id, [field]: choice })),
  });
  assert.equal(run(JSON.parse(theirs)).winner, winner);
  return sideBySide(side(tally, JSON.stringify(input)), side(run, theirs));
}
