import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { wasmBindgen, wasmOpt } from "../setup/build-tools.js";
import { progress, run } from "../shell.js";
import { compileWasm, rustcFlags, unlessFresh } from "./steps.js";

// What rustc emits for wasm32 by default, and SIMD; wasm-opt must add nothing newer.
const FEATURES = [
  "mutable-globals",
  "sign-ext",
  "nontrapping-float-to-int",
  "bulk-memory",
  "multivalue",
  "reference-types",
  "simd",
].map((feature) => `--enable-${feature}`);

// Smallest once gzipped: similar functions stand together, and are not inlined into their callers.
// Further rounds would take four times as long, to save one part in a hundred.
const SMALLEST = [
  "--strip-producers",
  "--strip-target-features",
  // The lowest addresses are the far end of Rust's stack.
  "--low-memory-unused",
  "-Oz",
  "--one-caller-inline-max-function-size=20",
  "--reorder-functions-by-name",
];

/**
 * Builds a crate's WebAssembly module, with its bindings and their declarations.
 * @param {string} crate
 * @param {string} dist The folder to write to.
 * @param {string} name Of its files there.
 * @param {string[]} [cargoFlags]
 */
export async function buildModule(crate, dist, name, cargoFlags) {
  const compiled = await compileWasm(crate, "browser", rustcFlags(), cargoFlags);
  const bindgen = await wasmBindgen();
  const optimizer = wasmOpt();
  const module = join(dist, `${name}_bg.wasm`);
  const step = {
    name: crate,
    inputs: [compiled, fileURLToPath(import.meta.url)],
    outputs: [module, join(dist, `${name}.js`), join(dist, `${name}.d.ts`)],
    settings: { bindgen, optimizer },
  };
  await unlessFresh(step, async () => {
    await run(bindgen, [compiled, "--target", "web", "--out-dir", dist, "--out-name", name]);
    if (!optimizer) return;
    progress(`Optimising ${crate} with wasm-opt`);
    await run(optimizer, [module, ...SMALLEST, ...FEATURES, "--output", module]);
  });
}
