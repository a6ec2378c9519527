import { copyFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { wasmBindgen, wasmOpt } from "../setup/build-tools.js";
import { progress, root, run } from "../shell.js";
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

const SHRINKING_ROUND = ["--gufa", "-Oz", "--flatten", "--rereloop", "-Oz", "-Oz"];

// Smallest once gzipped: similar functions stand together, and are not inlined into their callers.
const SMALLEST = [
  "--strip-producers",
  "--strip-target-features",
  // The lowest addresses are the far end of Rust's stack.
  "--low-memory-unused",
  "-Oz",
  ...SHRINKING_ROUND,
  ...SHRINKING_ROUND,
  "--one-caller-inline-max-function-size=20",
  "--reorder-functions-by-name",
];

// Hashing and the pairwise count are much faster with SIMD.
const SIMD = "-Ctarget-feature=+simd128";

const folder = join(root, "wasm-pkg");
const dist = join(folder, "dist");

/** Builds wasm-pkg/dist and wasm-pkg/types, the generated half of the npm package `quorate`. */
export async function buildWasmPackage() {
  progress("Building wasm-pkg");
  await buildModule("quorate-wasm", "quorate");
  await buildModule("quorate-wasm-files", "files");
  await buildDeclarations();
}

function buildDeclarations() {
  const project = join(folder, "tsconfig.json");
  const sources = readdirSync(join(folder, "src")).map((file) => join(folder, "src", file));
  const step = {
    name: "wasm-pkg-types",
    inputs: [...sources, project, join(dist, "quorate.d.ts")],
    outputs: [join(folder, "types", "api.d.ts")],
    settings: {},
  };
  return unlessFresh(step, () => run("tsc", ["--project", project]));
}

/**
 * @param {string} crate
 * @param {string} name Of its files in dist.
 */
async function buildModule(crate, name) {
  const compiled = await compileWasm(crate, "browser", rustcFlags(SIMD));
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
    copyFileSync(join(root, "LICENSE"), join(dist, "LICENSE"));
    if (!optimizer) return;
    progress(`Optimising ${crate} with wasm-opt`);
    await run(optimizer, [module, ...SMALLEST, ...FEATURES, "--output", module]);
  });
}
