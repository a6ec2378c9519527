// Times the npm package beside `jose` and, given a folder in which they are installed, beside GRP's
// own engine and SDK:
//
//   node tests/bench/package.js [FOLDER]

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { compactVerify, importJWK } from "jose";
import { tally, verifyReceipt } from "quorate";
import { claimsFor, election, MECHANISMS, signer } from "../support/elections.js";

const SIZES = [
  { voters: 500, options: 5 },
  { voters: 1000, options: 20 },
  { voters: 10_000, options: 10 },
];
const ROUNDS = 15;
const TURN_MS = 10;
const LONGEST_MS = 4000;

/**
 * `ratio` is how many times faster the package is. A row with a null `target` is for information.
 * @param {{grpPath?: string}} [options] A folder with GRP's engine and SDK in its node_modules.
 */
export async function rows({ grpPath } = {}) {
  const [engine, sdk] = grpPath ? await Promise.all(["engine", "sdk"].map(load(grpPath))) : [];
  return [...(engine ? await tallyRows(engine) : []), ...(await receiptRows(engine, sdk))];
}

function load(folder) {
  return (name) => {
    const home = join(resolve(folder), "node_modules", "@grp-protocol", name);
    const { exports } = JSON.parse(readFileSync(join(home, "package.json"), "utf8"));
    return import(pathToFileURL(join(home, exports["."].import)).href);
  };
}

async function tallyRows(engine) {
  const against = "GRP's reference engine";
  const compare = (settings) => {
    const input = election(settings);
    const theirs = reference(engine, input);
    assert.equal(tally(input).winner, theirs().winner);
    return sideBySide(() => tally(input), theirs);
  };
  const all = [];
  const each = [];
  for (const mechanism of MECHANISMS) {
    const times = [];
    for (const size of SIZES) times.push(await compare({ mechanism, ...size }));
    all.push(...times);
    each.push(row(`tally, ${mechanism}, 500–10,000 ballots`, against, geometricMeans(times)));
  }
  const wide = await compare({ mechanism: "ranked_pairwise", voters: 1000, options: 100 });
  return [
    row("tally, 500–10,000 ballots, all mechanisms", against, geometricMeans(all), 3),
    ...each,
    row("ranked_pairwise, 1,000 ballots × 100 options", against, wide, 50),
  ];
}

async function receiptRows(engine, sdk) {
  const { jwks, sign } = await signer();
  const key = await importJWK(jwks.keys[0]);
  const receipt = (settings) =>
    sign(claimsFor(election(settings), { room: "https://host.example/r/bench" }));
  const few = await receipt({ mechanism: "plurality", voters: 5, options: 3 });
  const many = await receipt({ mechanism: "ranked_choice", voters: 1000, options: 20 });
  const decode = async (jws) =>
    JSON.parse(new TextDecoder().decode((await compactVerify(jws, key)).payload));
  const found = [];
  const add = async (jws, against, theirs, target) => {
    assert.equal(verifyReceipt(jws, jwks).replay, "verified");
    const work = `verifyReceipt with recount, ${jws === few ? "5 ballots" : "1,000 rankings"}`;
    found.push(
      row(work, against, await sideBySide(() => verifyReceipt(jws, jwks), theirs), target),
    );
  };

  await add(few, "jose, signature only", () => decode(few));
  await add(many, "jose, signature only", () => decode(many));
  if (!sdk) return found;
  const publicKey = sdk.publicKeyFromJwks(jwks, sdk.receiptKid(few));
  const signatureOnly = () => sdk.verifyCompactReceipt({ jws: few, publicKey });
  await add(few, "the GRP SDK, signature only", signatureOnly, 8);
  const recount = async () => {
    const { grp } = await decode(many);
    return engine.runRankedChoice({
      parameters: grp.mechanism.parameters,
      eligible_voters: grp.outcome.diagnostics.eligible_voters,
      deterministic_seed: grp.decision_id,
      votes: grp.votes.map((it) => ({ voter_id: it.agent_id, ranking: JSON.parse(it.choice) })),
    });
  };
  await add(many, "jose plus the reference engine", recount, 2);
  return found;
}

/** The same count by the reference engine, with its input made ready beforehand. */
export function reference(engine, { votes, mechanism, options, quorum, ...rest }) {
  const [run, field] = {
    ranked_choice: [engine.runRankedChoice, "ranking"],
    ranked_pairwise: [engine.runRankedPairwise, "ranking"],
    score_vote: [engine.runScoreVote, "scores"],
    quadratic_vote: [engine.runQuadraticVote, "allocation"],
  }[mechanism] ?? [engine.runGenericVote, "choice"];
  const empty = { mechanism, options, quorum, votes: [], eligible_voters: 0 };
  const input = {
    ...rest,
    parameters: tally({ ...empty, deterministic_seed: "" }).trace.parameters,
    votes: votes.map(({ voter_id, choice }) => ({ voter_id, [field]: choice })),
  };
  return () => run(input);
}

/** Median microseconds a call. The sides take turns, so that both meet the same noise. */
async function sideBySide(...sides) {
  const warmUp = 3;
  const rounds = sides.map(() => []);
  const start = performance.now();
  for (let round = -warmUp; round < ROUNDS; round++) {
    if (round >= 3 && performance.now() - start > LONGEST_MS) break;
    for (const [side, work] of sides.entries()) rounds[side].push(await timesOfCalls(work));
  }
  const [ours, theirs] = rounds.map((times) => median(times.slice(warmUp).flat()));
  return { ours, theirs };
}

async function timesOfCalls(work) {
  const times = [];
  const end = performance.now() + TURN_MS;
  for (
    let start = performance.now();
    start < end || times.length === 0;
    start = performance.now()
  ) {
    await work();
    times.push((performance.now() - start) * 1000);
  }
  return times;
}

function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

function geometricMeans(times) {
  const mean = (side) => times.reduce((all, time) => all * time[side] ** (1 / times.length), 1);
  return { ours: mean("ours"), theirs: mean("theirs") };
}

function row(work, against, { ours, theirs }, target = null) {
  const ratio = theirs / ours;
  const met = target === null ? null : ratio >= target;
  return { work, against, ours, theirs, unit: "µs", ratio, target, met };
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  const rounded = ({ ours, theirs, ratio, ...rest }) => ({
    ...rest,
    ours: Math.round(ours),
    theirs: Math.round(theirs),
    ratio: Number(ratio.toFixed(2)),
  });
  console.table((await rows({ grpPath: process.argv[2] })).map(rounded));
}
