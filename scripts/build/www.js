import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { progress, root } from "../shell.js";
import { buildModule } from "./module.js";
import { writeIfChanged } from "./steps.js";

const bindings = join(root, "target", "page");
const pkg = join(root, "www", "pkg");

/** Each script that a page or a thread starts from, by the name of its bundle. */
const SCRIPTS = {
  home: "./home.js",
  room: "./room/main.js",
  thread: "./checker/thread.js",
  verifier: "./verifier.js",
};

/**
 * Builds www/pkg: the pages' scripts, bundled, and the module that verifies. That completes www/,
 * which the Worker embeds and any static server can serve.
 */
export async function buildWww() {
  progress("Building the pages");
  const smallest = ["--config", join(root, "wasm-pkg", "page", "profile.toml")];
  await buildModule("quorate-wasm-page", bindings, "quorate", smallest);
  const files = new Map((await bundle()).map(({ path, contents }) => [basename(path), contents]));
  files.set("quorate_bg.wasm", readFileSync(join(bindings, "quorate_bg.wasm")));
  for (const name of existsSync(pkg) ? readdirSync(pkg) : []) {
    if (!files.has(name)) rmSync(join(pkg, name), { recursive: true });
  }
  for (const [name, contents] of files) writeIfChanged(join(pkg, name), contents);
}

async function bundle() {
  // Imported late, because this file is loaded before any package is installed.
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    absWorkingDir: join(root, "www", "js"),
    entryPoints: SCRIPTS,
    outdir: pkg,
    bundle: true,
    format: "esm",
    minify: true,
    write: false,
    // A call to a binding that the pages' module lacks must fail here, and not in a browser.
    logOverride: { "import-is-undefined": "error" },
    plugins: [
      {
        name: "the pages' module in place of the package's",
        setup({ onResolve }) {
          const path = join(bindings, "quorate.js");
          onResolve({ filter: /\/dist\/quorate\.js$/ }, () => ({ path }));
        },
      },
    ],
  });
  return outputFiles;
}
