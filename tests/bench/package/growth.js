// What has no rival, at its usual size and at ten times that. A ratio of 10 is in proportion.

import assert from "node:assert/strict";
import { checkGate, createKey, signResponse, tally, writeMinutes } from "quorate";
import { signer } from "../../support/elections.js";
import { count } from "./files.js";
import { blt, namedElection, signedBallots } from "./inputs.js";
import { sideBySide } from "./timing.js";

const room = "https://host.example/r/bench";
const of = (mechanism, voters, options = 10) => namedElection({ mechanism, voters, options });

function counting(input, rules) {
  const votes = input.votes.map((vote, n) => ({ ...vote, weight: 1 + ((n * 7919) % 5000) }));
  const weighted = { ...input, ...rules, votes };
  return () => assert.equal(tally(weighted).cast_votes, votes.length);
}

function reading(text, mechanism, voters, encoding = "utf8") {
  const bytes = Buffer.from(text, encoding);
  return () => assert.equal(count(bytes, mechanism).result.cast_votes, voters);
}

/** As a form's service exports it: a time, the voter and a comment, and then the ballot. */
function sheet({ votes }, headings, cells) {
  const row = (it) => ["2030-01-31 09:00", it.voter_id, "Merci à tous", ...cells(it.choice)];
  const rows = [["Timestamp", "Voter", "Comments", ...headings], ...votes.map(row)];
  return rows.map((cells) => cells.join(",")).join("\r\n");
}

function columnForEachRank(voters, encoding) {
  const input = of("ranked_choice", voters);
  const headings = input.options.map((_, n) => `Rank ${n + 1}`);
  return reading(
    sheet(input, headings, (ranking) => ranking),
    "stv",
    voters,
    encoding,
  );
}

function columnForEachOption(input, cell) {
  const cells = (choice) => input.options.map((option) => cell(choice, option));
  return reading(sheet(input, input.options, cells), input.mechanism, input.votes.length);
}

/** Each takes a size, and returns the work. */
const FEATURES = [
  [
    "tally with weights, a motion",
    1000,
    "ballots",
    (n) => counting(of("simple_majority", n, 2), { motion: { at_least: "2/3", of: "roll" } }),
  ],
  [
    "tally with weights, 3 seats by approval",
    1000,
    "ballots",
    (n) => counting(of("approval", n), { seats: 3 }),
  ],
  [
    "tally with weights, 3 seats by score",
    1000,
    "ballots",
    (n) => counting(of("score_vote", n), { seats: 3 }),
  ],
  [
    "tally with weights, 3 seats by STV",
    1000,
    "ballots",
    (n) => counting(of("ranked_choice", n), { mechanism: "stv", seats: 3 }),
  ],
  ["A BLT file", 5000, "rows", (n) => reading(blt(of("ranked_choice", n), 3), "stv", n)],
  ["CSV with a column for each rank", 5000, "rows", columnForEachRank],
  ["The same in Windows-1252", 5000, "rows", (n) => columnForEachRank(n, "latin1")],
  [
    "CSV with ranks like “2nd choice”",
    5000,
    "rows",
    (n) =>
      columnForEachOption(of("ranked_choice", n), (ranking, option) => {
        const rank = ranking.indexOf(option) + 1;
        return `${rank}${["st", "nd", "rd"][rank - 1] ?? "th"} choice`;
      }),
  ],
  [
    "CSV with ticks",
    5000,
    "rows",
    (n) =>
      columnForEachOption(of("approval", n), (approved, it) =>
        approved.includes(it) ? "Yes" : "No",
      ),
  ],
  [
    "CSV with scores",
    5000,
    "rows",
    (n) => columnForEachOption(of("score_vote", n), (scores, option) => scores[option]),
  ],
  [
    "Minutes of ten decisions",
    100,
    "voters",
    async (n) => {
      const { jwks, record } = await signer();
      const outcome = await record(room, Array(10).fill(of("ranked_choice", n)));
      return () => writeMinutes(outcome, jwks);
    },
  ],
  [
    "The gate",
    100,
    "signers",
    async (n) => {
      const { jwks, sign } = await signer();
      const { claims, ballots } = signedBallots(of("plurality", n, 2), { room });
      const [jws, keys] = [await sign(claims), ballots.map((it) => it.jwk)];
      const winner = claims.grp.outcome.winning_option;
      const terms = { question: "Which?", winner, at_least: n / 2, signers: { keys } };
      return () => assert.ok(checkGate(jws, jwks, terms).passed);
    },
  ],
  [
    "Signing a ranking",
    10,
    "options",
    (n) => {
      const { options, votes, mechanism } = of("ranked_choice", 1, n);
      const [key, salt] = [createKey(), "5a".repeat(32)];
      const decision = {
        room_url: room,
        id: "id",
        seq: 1,
        question: "Who?",
        salt,
        options,
        mechanism,
      };
      return () => signResponse({ key, decision, choice: votes[0].choice });
    },
  ],
];

export async function* growthRows() {
  for (const [name, usual, things, prepare] of FEATURES) {
    const { ours, theirs } = await sideBySide(await prepare(10 * usual), await prepare(usual));
    const sized = (size) => `${size.toLocaleString("en")} ${things}`;
    const [work, against] = [`${name}, ${sized(10 * usual)}`, sized(usual)];
    yield { work, against, ours, theirs, unit: "µs", ratio: ours / theirs };
  }
}
