import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { wasmBindgen } from "../setup/build-tools.js";
import { progress, root, run } from "../shell.js";
import { compileWasm, rustcFlags, unlessFresh } from "./steps.js";

/** Builds worker/launcher/dist, the launcher's key handling. */
export async function buildLauncher() {
  progress("Building the launcher's keys");
  // As for the Worker, so that the two share their compiled dependencies.
  const env = { WASM_BINDGEN_USE_JS_SYS: "1", ...rustcFlags() };
  const compiled = await compileWasm("quorate-keys", "release", env);
  const bindgen = await wasmBindgen();
  const dist = join(root, "worker", "launcher", "dist");
  const step = {
    name: "launcher",
    inputs: [compiled, fileURLToPath(import.meta.url)],
    outputs: ["keys_bg.wasm", "keys.js", "keys.d.ts"].map((name) => join(dist, name)),
    settings: { bindgen },
  };
  const flags = ["--target", "web", "--remove-name-section", "--out-name", "keys"];
  await unlessFresh(step, () => run(bindgen, [compiled, ...flags, "--out-dir", dist]));
}
