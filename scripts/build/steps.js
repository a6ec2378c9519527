// Cargo knows every source and embedded file, so it alone decides what to recompile. The slow
// steps after it are skipped while the wasm that it made stays the same.

import { createHash } from "node:crypto";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { UserError } from "../../worker/launcher/errors.js";
import { WASM_TARGET } from "../setup/toolchain.js";
import { root, run } from "../shell.js";

/**
 * The environment that turns on SIMD, and keeps the builder's own paths out of panic locations. The
 * encoded form allows spaces in a path.
 */
export function rustcFlags() {
  const { CARGO_HOME, CARGO_ENCODED_RUSTFLAGS, RUSTFLAGS } = process.env;
  const cargoHome = resolve(CARGO_HOME || join(homedir(), ".cargo"));
  // Cargo already names the workspace's own files by relative paths.
  const remap = `--remap-path-prefix=${cargoHome}=cargo`;
  const inherited = CARGO_ENCODED_RUSTFLAGS?.split("\x1f") ?? RUSTFLAGS?.split(/\s+/) ?? [];
  // Hashing and the pairwise count are much faster with SIMD.
  const all = ["-Ctarget-feature=+simd128", remap, ...inherited.filter(Boolean)];
  return { CARGO_ENCODED_RUSTFLAGS: all.join("\x1f") };
}

/**
 * Compiles a crate for wasm32 and returns the path of the module.
 * @param {string} crate
 * @param {string} profile
 * @param {NodeJS.ProcessEnv} [env]
 * @param {string[]} [flags] For cargo.
 */
export async function compileWasm(crate, profile, env, flags = []) {
  const what = ["--lib", "--package", crate, "--profile", profile, "--target", WASM_TARGET];
  const format = "--message-format=json-render-diagnostics";
  const report = await run("cargo", ["build", ...what, ...flags, format], { env, stdout: "pipe" });
  const module = report
    .split("\n")
    .filter((line) => line.startsWith("{"))
    .flatMap((line) => /** @type {string[]} */ (JSON.parse(line).filenames ?? []))
    .findLast((file) => file.endsWith(".wasm"));
  if (!module) throw new UserError(`${crate} made no wasm module; is its crate-type "cdylib"?`);
  return module;
}

/**
 * Runs `action` unless its files and settings are all as they were when it last succeeded.
 * @param {{name: string, inputs: string[], outputs: string[], settings: unknown}} step
 * @param {() => Promise<unknown>} action
 */
export async function unlessFresh({ name, inputs, outputs, settings }, action) {
  const stamp = join(root, "target", "stamps", name);
  const source = JSON.stringify(settings) + digest(inputs);
  if (existsSync(stamp) && readFileSync(stamp, "utf8") === source + digest(outputs)) return;
  await action();
  mkdirSync(dirname(stamp), { recursive: true });
  writeFileSync(stamp, source + digest(outputs));
}

/** @param {string[]} files */
function digest(files) {
  const hash = createHash("sha256");
  for (const file of files) hash.update(existsSync(file) ? readFileSync(file) : "missing");
  return hash.digest("hex");
}

/**
 * Cargo goes by a file's time, so a needless write would rebuild the Worker.
 * @param {string} file
 * @param {Uint8Array | string} contents
 */
export function writeIfChanged(file, contents) {
  if (existsSync(file) && readFileSync(file).equals(Buffer.from(contents))) return;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, contents);
}
