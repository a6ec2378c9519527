// `quorate tally`, on files as people save them.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { tally } from "quorate";
import { toBlt, toCsv } from "../../www/src/checker/ballot-files.ts";
import { election, MECHANISMS } from "../support/elections.js";
import { temporaryFolder } from "../support/host.js";

const CLI = fileURLToPath(new URL("../../wasm-pkg/bin/quorate.js", import.meta.url));
const BLT = '3 2\n7 1 3 0\n3 2 0\n2 3 0\n4 2 2 0\n0\n"Ann"\n"Bo"\n"Cy"\n"Board"\n';

function run(input, args, file = "-") {
  return spawnSync(process.execPath, [CLI, "tally", file, ...args], { input, encoding: "utf8" });
}

function output(input, mechanism, ...flags) {
  const { status, stdout, stderr } = run(input, ["--mechanism", mechanism, ...flags]);
  assert.equal(status, 0, stderr);
  return stdout;
}

test("STV is explained stage by stage, with the rows that do not count", () => {
  const expected = `2 options win, by the single transferable vote (Scottish rules).
Ballots: 12 counted, 4 not counted.

Elected, in order:
  1. Ann
  2. Cy

The quota is 5.

Stage 1: first preferences
  Ann  7.00000  elected
  Bo   3.00000
  Cy   2.00000

Stage 2: the surplus of Ann is transferred
  Ann                 5.00000
  Bo                  3.00000
  Cy                  3.99997
  (not transferable)  0.00003

Stage 3: Bo has the fewest votes, and is excluded
  Ann                 5.00000
  Bo                  3.00000
  Cy                  3.99997  elected, with no rival left
  (not transferable)  0.00003

Not counted:
  Row 5 (4 ballots): option "Bo" appears more than once on the ballot
`;
  assert.equal(output(BLT, "stv"), expected);
  const result = JSON.parse(output(BLT, "stv", "--json", "--seats", "1"));
  assert.deepEqual(
    [result.options, result.winners, result.trace.quota],
    [["Ann", "Bo", "Cy"], ["Ann"], 7],
  );
  assert.deepEqual(
    result.invalid_ballots.map(({ position, row }) => [position, row]),
    [[3, 5]],
  );
});

test("a motion is shown against its line, and a draw is named", () => {
  const flags = [
    "--motion",
    '{"at_least":"3/4","of":"ballots"}',
    "--option",
    "Yes",
    "--option",
    "No",
  ];
  const motion = output("vote,shares\nno,3\nYes,7\n", "simple_majority", ...flags);
  assert.match(motion, /not carried.*To carry, Yes needed 8, and got 1 fewer/s);
  assert.match(
    output("vote\nA\nB\n", "plurality"),
    /Winner: (.)\n.*A and B were level, and the lot fell on \1/s,
  );
});

test("a receipt's downloads count as its ballots do", () => {
  for (const mechanism of MECHANISMS) {
    const plain = JSON.stringify(election({ mechanism, voters: 41, options: 4 }));
    const names = ["=1+1", "weight", 'a, "b";-c', "WEIGHT"];
    const input = JSON.parse(
      plain.replace(/"Option (\d)"/g, (_, n) => JSON.stringify(names[n - 1])),
    );
    const receipt = {
      mechanism,
      parameters: { options: input.options, question: "Which?" },
      votes: input.votes.map(({ voter_id, choice }) => ({ agent_id: voter_id, choice, weight: 1 })),
      abstentions: [{ agent_id: "away", reason: "on\nleave" }],
    };
    const { per_option_score, winner } = tally(input);
    const seed = ["--json", "--seed", input.deterministic_seed];
    const counted = JSON.parse(
      output(toCsv(receipt, new Map([["away", "Al"]])), mechanism, ...seed),
    );
    assert.deepEqual(
      [counted.per_option_score, counted.cast_votes],
      [per_option_score, 41],
      mechanism,
    );
    if (mechanism !== "ranked_choice") continue;
    const fromBlt = JSON.parse(output(toBlt(receipt), mechanism, ...seed));
    assert.equal(fromBlt.options.indexOf(fromBlt.winner), input.options.indexOf(winner));
  }
});

test("a name cannot control the terminal", () => {
  assert.ok(!output('1 1\n1 1 0\n0\n"A\u001b[2J"\n"T"\n', "stv").includes("\u001b"));
});

test("what cannot be counted is refused with the cause", () => {
  const huge = join(temporaryFolder(), "huge.csv");
  writeFileSync(huge, "");
  truncateSync(huge, 2 ** 33);
  const cases = [
    [[], /needs --mechanism/],
    [["--mechanism", "borda"], /mechanism: "borda" is not one of .*stv/],
    [["--mechanism", "stv", "--seats", "two"], /seats: expected a whole number/],
    [["--mechanism", "ranked_choice"], /ranked_choice has one winner/],
    [["--mechanism", "stv"], /limit of 32 MiB/, huge],
    [["--mechanism", "stv"], /no such file/, "missing.blt"],
  ];
  for (const [args, message, file] of cases) {
    const { status, stderr } = run(BLT, args, file);
    assert.equal(status, 2);
    assert.match(stderr, message);
  }
});
