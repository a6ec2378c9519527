// The tests and the linters.

import { copyFileSync, existsSync, readdirSync } from "node:fs";
import { availableParallelism } from "node:os";
import { join } from "node:path";
import { UserError } from "../worker/launcher/errors.js";
import { WASM_TARGET } from "./setup/toolchain.js";
import { CommandFailed, progress, root, run } from "./shell.js";

/** @typedef {[title: string, program: string, ...args: string[]]} Check */

/**
 * Runs every quick test, or only the JavaScript files named.
 * @param {string[]} args Test files, and flags for `node --test`.
 */
export function test(args) {
  const named = args.filter((arg) => arg.endsWith(".js"));
  const flags = args.filter((arg) => !named.includes(arg));
  // Each file keeps a host busy beside itself, so more files than cores only adds waiting.
  const concurrency = `--test-concurrency=${Math.min(availableParallelism(), 8)}`;
  // A test that hangs, or fails and leaves its host running, must not hold up the whole run.
  const limits = [concurrency, "--test-timeout=600000", "--test-force-exit"];
  const files = named.length > 0 ? named : quickTestFiles();
  /** @type {Check} */
  const javascript = ["JavaScript tests", "node", "--test", ...limits, ...flags, ...files];
  if (named.length > 0) return runAll([javascript]);
  return runAll([["Rust tests", "cargo", "test", "--workspace"], javascript]);
}

/** @param {string[]} args Passed to clippy. */
export function lint(args) {
  const clippy = ["clippy", "--workspace", ...args];
  const deny = ["--", "-D", "warnings"];
  const fuzzers = ["--manifest-path", prepareFuzzers()];
  const unlinked = ["--no-default-features", "--target-dir", "target"];
  return runAll([
    ["rustfmt", "cargo", "fmt", "--all", "--check"],
    ["clippy, native", "cargo", ...clippy, "--all-targets", ...deny],
    ["clippy, wasm32", "cargo", ...clippy, "--target", WASM_TARGET, ...deny],
    ["rustfmt, fuzzers", "cargo", "fmt", ...fuzzers, "--check"],
    ["clippy, fuzzers", "cargo", "clippy", ...fuzzers, ...unlinked, ...args, ...deny],
    ["Biome", "biome", "check", "--error-on-warnings"],
    ["tsc", "tsc", "--project", "tsconfig.json"],
  ]);
}

export function format() {
  return runAll([
    ["rustfmt", "cargo", "fmt", "--all"],
    ["rustfmt, fuzzers", "cargo", "fmt", "--manifest-path", prepareFuzzers()],
    ["Biome", "biome", "check", "--write"],
  ]);
}

/** Gives the fuzzers' workspace the host's versions of every crate, and returns its manifest. */
export function prepareFuzzers() {
  const folder = join(root, "core", "fuzz");
  copyFileSync(join(root, "Cargo.lock"), join(folder, "Cargo.lock"));
  return join(folder, "Cargo.toml");
}

function quickTestFiles() {
  return ["tests", "wasm-pkg"]
    .filter((folder) => existsSync(join(root, folder)))
    .flatMap((folder) =>
      readdirSync(join(root, folder), { recursive: true }).map((file) => `${folder}/${file}`),
    )
    .filter((file) => file.endsWith(".test.js"))
    .filter((file) => !file.startsWith("tests/long/") && !file.includes("/node_modules/"))
    .sort();
}

/**
 * Carries on after a failure, so that one run shows everything that is wrong.
 * @param {Check[]} checks
 */
async function runAll(checks) {
  const failed = [];
  for (const [title, program, ...args] of checks) {
    progress(title);
    try {
      await run(program, args, { stdout: "inherit" });
    } catch (error) {
      if (!(error instanceof CommandFailed)) throw error;
      failed.push(title);
    }
  }
  if (failed.length > 0) throw new UserError(`failed: ${failed.join("; ")}`);
}
