import { existsSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { basename, join } from "node:path";
import { progress, root } from "../shell.js";
import { buildModule } from "./module.js";
import { writeIfChanged } from "./steps.js";

/** @import { BuildOptions, Plugin } from "esbuild" */

const bindings = join(root, "target", "page");
const dist = join(root, "wasm-pkg", "dist");
const pkg = join(root, "www", "pkg");

/** The script that each page starts from, by the name of its bundle. They share chunks. */
const PAGES = {
  admin: "./admin/main.tsx",
  home: "./home/main.tsx",
  mail: "./mail/main.tsx",
  member: "./member/main.tsx",
  monitor: "./monitor/main.tsx",
  new: "./new/main.tsx",
  verifier: "./verifier/main.tsx",
};

/** The WebAssembly modules that threads load, by their names in `www/pkg`. */
const MODULES = {
  "quorate_bg.wasm": join(bindings, "quorate_bg.wasm"),
  "package_bg.wasm": join(dist, "quorate_bg.wasm"),
  "files_bg.wasm": join(dist, "files_bg.wasm"),
};

/** @type {Plugin} */
const verifyingOnly = {
  name: "the verifier's module in place of the package's",
  setup({ onResolve }) {
    onResolve({ filter: /\/dist\/quorate\.js$/ }, () => ({ path: join(bindings, "quorate.js") }));
  },
};

/**
 * Builds www/pkg: the pages' scripts, bundled, and the modules that they load. That completes www/,
 * which the Worker embeds and any static server can serve.
 */
export async function buildWww() {
  progress("Building the pages");
  const smallest = ["--config", join(root, "wasm-pkg", "page", "profile.toml")];
  await buildModule("quorate-wasm-page", bindings, "quorate", smallest);
  const bundles = await Promise.all([
    bundle({ entryPoints: PAGES, splitting: true }),
    bundle({ entryPoints: ["./checker/verifier-thread.ts"], plugins: [verifyingOnly] }),
    bundle({
      entryPoints: [
        "./checker/room-thread.ts",
        "./checker/paged-verifier-thread.ts",
        "./organiser/list/file-thread.ts",
      ],
    }),
  ]);
  const files = new Map(bundles.flat().map(({ path, contents }) => [basename(path), contents]));
  for (const [name, path] of Object.entries(MODULES)) files.set(name, readFileSync(path));
  for (const name of existsSync(pkg) ? readdirSync(pkg) : []) {
    if (!files.has(name)) rmSync(join(pkg, name), { recursive: true });
  }
  for (const [name, contents] of files) writeIfChanged(join(pkg, name), contents);
}

/** @param {BuildOptions} options */
async function bundle(options) {
  // Imported late, because this file is loaded before any package is installed.
  const { build } = await import("esbuild");
  const { outputFiles } = await build({
    ...options,
    absWorkingDir: join(root, "www", "src"),
    outdir: pkg,
    entryNames: "[name]",
    bundle: true,
    format: "esm",
    minify: true,
    write: false,
    // A call to a binding that a module lacks must fail here, and not in a browser.
    logOverride: { "import-is-undefined": "error" },
  });
  return outputFiles;
}
