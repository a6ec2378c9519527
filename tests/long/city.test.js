// An election of 100,000, from the first join to its recount in a terminal and in a browser.

import assert from "node:assert/strict";
import { test } from "node:test";
import { tally } from "quorate";
import { holdElection } from "../support/city.js";
import { election } from "../support/elections.js";

test("100,000 voters rank twenty options, and the host is killed as it seals", async (t) => {
  const input = election({ mechanism: "ranked_choice", voters: 100_000, options: 20 });
  const ballots = input.votes.map(({ choice }) => choice);
  const content = await holdElection(t, input.options, ballots);
  const expected = tally({ ...input, deterministic_seed: content.decision_id });
  assert.deepEqual([content.winner, content.turnout.cast_votes], [expected.winner, 100_000]);
  assert.deepEqual(content.trace.rounds, expected.trace.rounds);
});
