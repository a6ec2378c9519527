import { cpSync, readdirSync, rmSync } from "node:fs";
import { join } from "node:path";
import { root } from "../shell.js";
import { unlessFresh } from "./steps.js";

const OTHER_LOADERS = ["node.js", "workerd.js"];
// The declarations are for tsc, which follows the pages' imports.
const GENERATED = ["quorate.js", "quorate.d.ts", "quorate_bg.wasm"];

/**
 * Copies the package's browser files to www/pkg. That completes www/, which the Worker embeds and
 * any static server can serve.
 */
export async function buildWww() {
  const [from, to] = [join(root, "wasm-pkg"), join(root, "www", "pkg")];
  const sources = readdirSync(join(from, "src")).filter(
    (name) => name.endsWith(".js") && !OTHER_LOADERS.includes(name),
  );
  const files = [...sources.map((name) => `src/${name}`), ...GENERATED.map((it) => `dist/${it}`)];
  const step = {
    name: "www",
    inputs: files.map((file) => join(from, file)),
    outputs: files.map((file) => join(to, file)),
    settings: files,
  };
  // Cargo goes by the files' times, so a needless copy would rebuild the Worker.
  await unlessFresh(step, async () => {
    rmSync(to, { recursive: true, force: true });
    for (const file of files) cpSync(join(from, file), join(to, file));
  });
}
