// The long run: a million simulated acts, the fuzzers, and the test files in this folder.
//
//   npm run test:long [-- simulation|fuzzers|files ...]
//
// SIMULATION_ACTS and FUZZ_SECONDS (for each target) change the counts.

import { mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { prepareFuzzers } from "../../scripts/checks.js";
import { cargoFuzz } from "../../scripts/setup/build-tools.js";
import { CommandFailed, progress, root, run } from "../../scripts/shell.js";
import { reportFailure, UserError } from "../../worker/launcher/errors.js";

const { SIMULATION_ACTS = "1000000", FUZZ_SECONDS = "60" } = process.env;
const FUZZ = join(root, "core", "fuzz");

/** @type {Record<string, () => Promise<unknown>>} */
const PARTS = {
  simulation: () =>
    run("cargo", ["test", "--workspace", "--test", "simulation", "--", "--nocapture"], {
      env: { SIMULATION_ACTS },
      stdout: "inherit",
    }),
  async fuzzers() {
    const program = await cargoFuzz();
    prepareFuzzers();
    for (const target of readdirSync(join(FUZZ, "seeds"))) await fuzz(program, target);
  },
  files() {
    const files = readdirSync(join(root, "tests", "long"))
      .filter((file) => file.endsWith(".test.js"))
      .map((file) => `tests/long/${file}`);
    const flags = ["--test", "--test-concurrency=1", "--test-force-exit"];
    return run("node", [...flags, ...files], { stdout: "inherit" });
  },
};

/**
 * @param {string} program
 * @param {string} target
 */
function fuzz(program, target) {
  progress(`Fuzzing ${target} for ${FUZZ_SECONDS} seconds`);
  // libFuzzer adds what it finds to the first folder, which git ignores.
  const folders = ["corpus", "seeds"].map((folder) => join(FUZZ, folder, target));
  mkdirSync(folders[0], { recursive: true });
  // The core has no unsafe code, and without a sanitizer stable Rust will do.
  const build = ["--fuzz-dir", FUZZ, "--sanitizer", "none"];
  const limits = [`-max_total_time=${FUZZ_SECONDS}`, "-timeout=30"];
  const output = ["-verbosity=0", "-print_final_stats=1"];
  return run(program, ["run", ...build, target, ...folders, "--", ...limits, ...output]);
}

try {
  const names = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(PARTS);
  if (!names.every((name) => Object.hasOwn(PARTS, name))) {
    throw new UserError(`usage: npm run test:long [-- ${Object.keys(PARTS).join("|")} ...]`);
  }
  const failed = [];
  for (const name of names) {
    progress(`Long run: ${name}`);
    await PARTS[name]().catch((error) => {
      if (!(error instanceof CommandFailed)) throw error;
      failed.push(name);
    });
  }
  if (failed.length > 0) throw new UserError(`failed: ${failed.join("; ")}`);
} catch (error) {
  reportFailure("quorate", error);
}
