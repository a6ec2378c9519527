import { rmSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { esbuild, wasmBindgen, workerBuild } from "../setup/build-tools.js";
import { progress, root, run } from "../shell.js";
import { compileWasm, rustcFlags, unlessFresh } from "./steps.js";

/** Builds worker/build, which wrangler deploys and the launcher serves. */
export async function buildWorker() {
  progress("Building the Worker");
  // As worker-build sets it, so that its own cargo run finds nothing left to do.
  const macroSettings = { WASM_BINDGEN_USE_JS_SYS: "1" };
  const compiled = await compileWasm("quorate-worker", "release", {
    ...macroSettings,
    ...rustcFlags(),
  });
  const builder = await workerBuild();
  const env = {
    ...rustcFlags(),
    WASM_BINDGEN_BIN: await wasmBindgen(),
    ESBUILD_BIN: esbuild(),
  };
  const crate = join(root, "worker");
  const step = {
    name: "worker",
    inputs: [compiled, join(crate, "Cargo.toml"), fileURLToPath(import.meta.url)],
    outputs: [join(crate, "build", "index.js"), join(crate, "build", "index_bg.wasm")],
    settings: { builder, env },
  };
  // V8 compiles a function when it is first called. wasm-opt inlines rare paths into common ones,
  // which makes a fresh isolate's first requests a fifth slower, and saves only 2% of the size.
  const flags = ["--release", "--no-opt"];
  await unlessFresh(step, async () => {
    await run(builder, flags, { cwd: crate, env });
    // npm would obey this file and leave the Worker out of the tarball.
    rmSync(join(crate, "build", ".gitignore"), { force: true });
  });
}
