import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { wasmBindgen, wasmOpt } from "../setup/build-tools.js";
import { progress, root, run } from "../shell.js";
import { compileWasm, unlessFresh } from "./steps.js";

// What rustc emits for wasm32 by default; wasm-opt must add nothing newer.
const FEATURES = [
  "mutable-globals",
  "sign-ext",
  "nontrapping-float-to-int",
  "bulk-memory",
  "multivalue",
  "reference-types",
].map((feature) => `--enable-${feature}`);

/** Builds wasm-pkg/dist, the generated half of the npm package `quorate`. */
export async function buildWasmPackage() {
  progress("Building wasm-pkg");
  const compiled = await compileWasm("quorate-wasm", "browser");
  const bindgen = await wasmBindgen();
  const optimizer = wasmOpt();
  const dist = join(root, "wasm-pkg", "dist");
  const module = join(dist, "quorate_bg.wasm");
  const step = {
    name: "wasm-pkg",
    inputs: [compiled, fileURLToPath(import.meta.url)],
    outputs: [module, join(dist, "quorate.js"), join(dist, "quorate.d.ts")],
    settings: { bindgen, optimizer },
  };
  await unlessFresh(step, async () => {
    await run(bindgen, [compiled, "--target", "web", "--out-dir", dist, "--out-name", "quorate"]);
    if (!optimizer) return;
    progress("Optimising wasm-pkg with wasm-opt");
    await run(optimizer, [module, "-Oz", ...FEATURES, "--output", module]);
  });
}
