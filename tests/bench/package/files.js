// STV from a BLT file, beside Droop's count by the same Scottish rules.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { countFile, initSync } from "../../../wasm-pkg/dist/files.js";
import { temporaryFolder } from "../../support/host.js";
import { blt, namedElection } from "./inputs.js";
import { median, row, sideBySide } from "./timing.js";

const inPackage = (path) => fileURLToPath(new URL(`../../../wasm-pkg/${path}`, import.meta.url));
initSync({ module: readFileSync(inPackage("dist/files_bg.wasm")) });

/** Reads and counts the file four times in one process, and prints the winners and the seconds. */
const TIME_DROOP = `
import json, sys, time
from droop.election import Election
from droop.profile import ElectionProfile
seconds = []
for _ in range(4):
    start = time.perf_counter()
    election = Election(ElectionProfile(path=sys.argv[1]), {"rule": "scotland"})
    election.count()
    seconds.append(time.perf_counter() - start)
print(json.dumps({"elected": sorted(it.cid for it in election.elected), "seconds": seconds}))`;

/** What `quorate tally` does with a file's bytes. */
export function count(bytes, mechanism) {
  return JSON.parse(countFile(bytes, JSON.stringify({ mechanism })));
}

export async function* fileRows({ droopPath, bltPaths }) {
  if (!droopPath) return;
  const folder = temporaryFolder();
  const save = (name, text) => {
    writeFileSync(join(folder, name), text);
    return join(folder, name);
  };
  const start = await sideBySide(() => execFileSync(process.execPath, [save("empty.mjs", "")]));
  yield { work: "Starting Node on an empty module", ours: start.ours, unit: "µs" };
  const generated = () =>
    blt(namedElection({ mechanism: "ranked_choice", voters: 50_000, options: 10 }), 3);
  const named = bltPaths?.map((path) => [basename(path), readFileSync(path, "utf8")]);
  for (const [name, text] of named ?? [["a generated file", generated()]]) {
    const spread = lineForEachBallot(text);
    if (spread !== text) yield* compare(name, save("grouped.blt", text), droopPath);
    yield* compare(`${name} with a line for each`, save("spread.blt", spread), droopPath);
  }
}

function lineForEachBallot(text) {
  const repeat = (_, ballots, ranking) => `1 ${ranking}\n`.repeat(ballots);
  return text.replace(/^(\d+) ([\d ]* 0) *\r?\n/gm, repeat);
}

async function* compare(name, path, droopPath) {
  const ours = () => count(readFileSync(path), "stv");
  const { result, options } = ours();
  const work = `STV of ${result.cast_votes.toLocaleString("en")} ballots, ${name}`;
  const run = (program, ...args) =>
    execFileSync(program, args, { cwd: droopPath, encoding: "utf8" });
  // A version manager's `python3` can be a script that takes longer than the count.
  const interpreter = run("python3", "-c", "import sys; print(sys.executable)").trim();
  const python = (...args) => run(interpreter, ...args);
  const { elected, seconds } = JSON.parse(python("-c", TIME_DROOP, path).trim().split("\n").at(-1));
  const winners = result.winners.map((winner) => options.indexOf(winner) + 1);
  assert.deepEqual(new Set(winners), new Set(elected));
  const times = { ...(await sideBySide(ours)), theirs: median(seconds.slice(1)) * 1e6 };
  yield row(`${work}: reading and counting`, "Droop", times, 10);

  const command = [inPackage("bin/quorate.js"), "tally", path, "--mechanism", "stv"];
  const whole = await sideBySide(
    () => execFileSync(process.execPath, command),
    () => python("Droop.py", "scotland", path),
  );
  yield row(`${work}: the whole command`, "Droop's command", whole, 10);
}
