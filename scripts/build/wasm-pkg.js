import { copyFileSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { progress, root, run } from "../shell.js";
import { buildLibraries } from "./client.js";
import { buildModule } from "./module.js";
import { unlessFresh } from "./steps.js";

const folder = join(root, "wasm-pkg");
const dist = join(folder, "dist");

/** Builds wasm-pkg/dist and wasm-pkg/types, the generated half of the npm package `quorate`. */
export async function buildWasmPackage() {
  progress("Building wasm-pkg");
  await buildModule("quorate-wasm", dist, "quorate");
  await buildModule("quorate-wasm-files", dist, "files");
  copyFileSync(join(root, "LICENSE"), join(dist, "LICENSE"));
  await buildLibraries();
  await buildDeclarations();
}

function buildDeclarations() {
  const project = join(folder, "tsconfig.json");
  const sources = readdirSync(join(folder, "src"), { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".js"))
    .map((file) => join(folder, "src", file));
  const step = {
    name: "wasm-pkg-types",
    inputs: [...sources, project, join(dist, "operations.d.ts"), join(dist, "quorate.d.ts")],
    outputs: [join(folder, "types", "api.d.ts")],
    settings: {},
  };
  return unlessFresh(step, () => run("tsc", ["--project", project]));
}
