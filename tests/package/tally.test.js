import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { tally } from "quorate";
import { election } from "../support/elections.js";

const VECTORS = new URL("../../core/tests/vectors/mechanisms.json", import.meta.url);

function of(mechanism, choices, more = {}) {
  return {
    mechanism,
    options: ["a", "b", "c"],
    votes: choices.map((choice, index) => ({ voter_id: `v${index}`, choice })),
    eligible_voters: choices.length,
    deterministic_seed: "seed",
    ...more,
  };
}

test("all 340 vectors match the reference engine exactly", () => {
  const cases = JSON.parse(readFileSync(VECTORS, "utf8"));
  assert.equal(cases.length, 340);
  for (const { input, expected } of cases) {
    const { trace: _, ...result } = tally(input);
    const winners = expected.winner === null ? [] : [expected.winner];
    assert.deepEqual(result, {
      ...expected,
      eligible_voters: input.eligible_voters,
      winners,
      invalid_ballots: [],
    });
  }
});

test("a ballot that a room would refuse is left out and counted", () => {
  const never = [null, 2, true, [], {}, "A", [null], [["a"]]];
  const cases = [
    ["plurality", "b", [["a"], { a: 1 }, "1"]],
    ["approval", ["b", "b"], ["a", ["a", "z"], Array(70_000).fill("z")]],
    ["ranked_choice", ["b"], ["a", ["a", "a"], ["a", "z"]]],
    ["score_vote", { b: 1 }, [{ a: 6 }, { a: -1 }, { a: 0 }, { a: "5" }, { a: Number.NaN }]],
    ["quadratic_vote", { b: 1 }, [{ a: 1.5 }, { a: 5, b: 5 }, { a: 1, z: 1 }, { a: Infinity }]],
  ];
  for (const [mechanism, valid, invalid] of cases) {
    const result = tally(of(mechanism, [...never, ...invalid, valid]));
    assert.deepEqual(result.per_option_score, { a: 0, b: 1, c: 0 }, mechanism);
    assert.equal(result.trace.invalid_votes, never.length + invalid.length, mechanism);
  }
});

test("a voter's last vote replaces the others, even when it does not count", () => {
  const cast = ["guest a", "planner a", "guest c", "guest b", "planner neither"].map((vote) =>
    vote.split(" "),
  );
  const votes = cast.map(([voter_id, choice]) => ({ voter_id, choice }));
  const { per_option_score, trace } = tally(of("plurality", [], { votes, eligible_voters: 2 }));
  assert.deepEqual(per_option_score, { a: 0, b: 1, c: 0 });
  assert.deepEqual(
    [trace.duplicate_voter_ids, trace.invalid_votes],
    [["guest", "guest", "planner"], 1],
  );
});

test("repeated voters are found among ids that end alike", () => {
  const ids = Array.from({ length: 300 }, (_, index) => `${index % 100}@club.example`);
  const votes = ids.map((voter_id, index) => ({ voter_id, choice: index < 200 ? "a" : "b" }));
  const { per_option_score, trace } = tally(of("plurality", [], { votes, eligible_voters: 100 }));
  assert.deepEqual(per_option_score, { a: 0, b: 100, c: 0 });
  assert.deepEqual(trace.duplicate_voter_ids, ids.slice(100));
});

test("one repeated voter is found, whatever the ids look like", () => {
  const styles = [
    (n) => `voter-${n}`,
    (n) => `voter${n}@club.example`,
    (n) => `chair@branch${n}.example`,
    (n) => `did:web:${n}.club.example`,
    (n) => `same-start-${n}-same-end`.replace(/^/, n % 250 === 1 ? "odd" : ""),
    (n) => (n % 2 ? "x".repeat(n) : `${n}@`),
  ];
  for (const idOf of styles) {
    const votes = Array.from({ length: 2000 }, (_, n) => ({ voter_id: idOf(n), choice: "a" }));
    const repeated = (votes) =>
      tally(of("plurality", [], { votes, eligible_voters: 2000 })).trace.duplicate_voter_ids;
    assert.deepEqual(repeated(votes), []);
    for (const n of [0, 777, 1999]) assert.deepEqual(repeated([...votes, votes[n]]), [idOf(n)]);
  }
});

test("options may be named like the properties of every object", () => {
  const options = ["__proto__", "constructor"];
  const result = tally(of("score_vote", [JSON.parse('{"__proto__": 2}')], { options }));
  assert.deepEqual(Object.entries(result.per_option_score).flat(), [
    "__proto__",
    2,
    "constructor",
    0,
  ]);
});

test("the trace explains rounds, duels and draws", () => {
  const rankings = [["a"], ["a"], ["b"], ["b"], ["c", "b"]];
  assert.deepEqual(tally(of("ranked_choice", rankings)).trace.rounds, [
    { votes: [2, 2, 1], exhausted: 0, eliminated: 2 },
    { votes: [2, 3, null], exhausted: 0, eliminated: null },
  ]);
  const { pairwise } = tally(of("ranked_pairwise", rankings)).trace;
  assert.deepEqual(pairwise.map(String), ["0,2,2", "3,0,2", "1,1,0"]);
  const { winner, trace } = tally(of("plurality", ["a", "c"]));
  assert.deepEqual(trace.tie_breaks, [
    { tied: [0, 2], round: null, picked: "abc".indexOf(winner) },
  ]);
});

test("a malformed argument throws an error that names the field, and the module goes on", () => {
  const faults = [
    [{ mechanism: "borda" }, /^mechanism: .*ranked_choice/],
    [{ options: "a" }, /^options: /],
    [{ options: [] }, /^options: /],
    [{ options: ["a", 1] }, /^options\[1\]: /],
    [{ options: ["a", "\ud800"] }, /^options\[1\]: /],
    [{ options: ["a", "a"] }, /^options: .*twice/],
    [{ options: Array.from({ length: 501 }, (_, index) => `${index}`) }, /^options: .*500/],
    [{ votes: undefined }, /^votes: /],
    [{ votes: [null] }, /^votes\[0\]\.voter_id: /],
    [{ votes: [{ voter_id: "v", ranking: ["a"] }] }, /^votes\[0\]\.choice: /],
    ...[0, 1.5, "2", 1e9 + 1].map((weight) => [
      { votes: [{ voter_id: "v", choice: "a", weight }] },
      /^votes\[0\]\.weight: .*whole number/,
    ]),
    [{ seats: 0 }, /^seats: /],
    [{ seats: 4 }, /^seats: 4 seats cannot be filled from 3/],
    [{ motion: { at_least: "3/4" } }, /^motion: a share needs "of"/],
    [{ motion: { at_least: 1 } }, /^motion: .*two options/],
    [{ eligible_voters: -1 }, /^eligible_voters: /],
    [{ eligible_voters: 0 }, /^eligible_voters: /],
    [{ eligible_voters: undefined }, /eligible_voters/],
    [{ participating_voters: Number.NaN }, /^participating_voters: /],
    [{ participating_voters: 2 }, /^participating_voters: /],
    [{ quorum: 3 }, /^quorum: /],
    [{ qourum: 0.5 }, /qourum/],
    [{ deterministic_seed: 7 }, /^deterministic_seed: /],
  ];
  for (const [fault, message] of faults) {
    assert.throws(() => tally(of("plurality", ["a"], fault)), { message });
  }
  assert.throws(() => tally(), { message: /^election: / });
  assert.equal(tally(of("plurality", ["a"])).winner, "a");
});

test("a large election leaves nothing behind for the next", () => {
  const large = election({ mechanism: "score_vote", voters: 2000, options: 40 });
  const sum = (option) => large.votes.reduce((total, { choice }) => total + choice[option], 0);
  const sums = Object.fromEntries(large.options.map((option) => [option, sum(option)]));
  assert.deepEqual(tally(large).per_option_score, sums);
  assert.deepEqual(tally(of("score_vote", [{ c: 1 }])).per_option_score, { a: 0, b: 0, c: 1 });
});

test("each ballot that does not count is listed with its position and reason", () => {
  const rankings = [["a", "Bea"], ["b"], ["a", "a"], ["a", ["b", "c"]], [], ["\ud800"]];
  const { invalid_ballots } = tally(of("ranked_choice", rankings));
  const reasons = [/^"Bea" is not an option/, /"a" appears more/, /strict/, /no option/, /not an/];
  assert.deepEqual(
    invalid_ballots.map((it) => it.position),
    [0, 2, 3, 4, 5],
  );
  for (const [index, reason] of reasons.entries())
    assert.match(invalid_ballots[index].reason, reason);
  const scores = tally(of("score_vote", [{ a: 5, z: 5 }, { b: 2 }]));
  assert.deepEqual(scores.per_option_score, { a: 0, b: 2, c: 0 });
});

test("equal totals tie, whatever rounding says", () => {
  const { per_option_score, trace } = tally(of("score_vote", [{ a: 0.1, b: 0.3 }, { a: 0.2 }]));
  assert.deepEqual([per_option_score, trace.leaders], [{ a: 0.3, b: 0.3, c: 0 }, [0, 1]]);
});

const weighted = (...votes) => ({
  votes: votes.map(([choice, weight], index) => ({ voter_id: `v${index}`, choice, weight })),
  eligible_voters: votes.length,
});

test("STV fills several seats from weighted rankings", () => {
  const votes = weighted([["a", "c"], 7], [["b"], 3], [["c"], 2]);
  const { winner, winners, trace } = tally(of("stv", [], { ...votes, seats: 2 }));
  assert.deepEqual([winner, winners, trace.quota], ["a", ["a", "c"], 5]);
  assert.deepEqual(trace.stages[1].votes, ["5.00000", "3.00000", "3.99997"]);
});

test("a motion is measured against weight, and never against a guess of it", () => {
  const vote = (motion, more) =>
    tally(
      of("simple_majority", [], {
        ...weighted(["a", 3], ["b"]),
        options: ["a", "b"],
        motion,
        ...more,
      }),
    );
  assert.equal(vote({ at_least: "3/4", of: "ballots" }).carried, true);
  const lost = vote({ more_than: "3/4", of: "ballots" });
  assert.deepEqual([lost.carried, lost.winner, lost.winners], [false, null, []]);
  const half = { at_least: "1/2", of: "roll" };
  assert.throws(() => vote(half, { eligible_voters: 3 }), { message: /^eligible_weight: / });
  assert.equal(vote(half, { eligible_voters: 3, eligible_weight: 6 }).carried, true);
  assert.equal(vote(half, { eligible_voters: 3, eligible_weight: 7 }).carried, false);
  const turnout = (eligible_weight) =>
    vote(half, { eligible_voters: 3, eligible_weight, quorum: 0.1 });
  assert.deepEqual([turnout(40).quorum_met, turnout(41).quorum_met], [true, false]);
});
