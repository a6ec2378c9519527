// Every npm script starts here, on whatever Node the machine has and before any package is
// installed. So set-up may import nothing from node_modules.

import { join, resolve } from "node:path";
import { reportFailure, UserError } from "../worker/launcher/errors.js";
import { buildLauncher } from "./build/launcher.js";
import { buildSchemas } from "./build/schemas.js";
import { buildWasmPackage } from "./build/wasm-pkg.js";
import { buildWorker } from "./build/worker.js";
import { buildWww } from "./build/www.js";
import { format, lint, test } from "./checks.js";
import { ensureChromium, exposeChromium } from "./setup/browsers.js";
import { debianProgram } from "./setup/debian-programs.js";
import { ensureNpmPackages } from "./setup/npm-packages.js";
import { ensureNode, ensureRust } from "./setup/toolchain.js";
import { CommandFailed, exclusively, root, run } from "./shell.js";

const BUILD_STEPS = {
  schemas: buildSchemas,
  "wasm-pkg": buildWasmPackage,
  launcher: buildLauncher,
  www: buildWww,
  worker: buildWorker,
};

/** @type {Record<string, (args: string[]) => Promise<unknown>>} */
const TASKS = {
  async build([last = "worker", ...rest]) {
    if (!Object.hasOwn(BUILD_STEPS, last) || rest.length > 0) {
      throw new UserError("usage: npm run build [-- schemas | wasm-pkg | launcher | www]");
    }
    await build(last);
  },
  async start(args) {
    await build();
    // In this process, so that signals reach the launcher itself.
    const { main } = await import("../worker/launcher/commands.js");
    await main(["serve", ...args]);
  },
  async deploy(args) {
    await build();
    const { main } = await import("../worker/launcher/commands.js");
    await main(["deploy", ...args]);
  },
  async test(args) {
    await ensureChromium();
    for (const program of /** @type {const} */ (["caddy", "promtool"]))
      await debianProgram(program);
    await build();
    await test(args);
  },
  async lint(args) {
    // The Worker embeds wasm-pkg's output, and tsc reads its declarations.
    await build("www");
    await lint(args);
  },
  async format() {
    await setUp();
    await format();
  },
  bench: (args) => buildAndRun("tests/bench/run.js", args),
  demo: (args) => buildAndRun("scripts/demo.js", args),
  "test:long": (args) => buildAndRun("tests/long/run.js", args),
  async exec(args) {
    const [program, ...rest] = args[0] === "--" ? args.slice(1) : args;
    if (!program) throw new UserError("usage: node scripts/run.js exec -- PROGRAM [ARGUMENT...]");
    await setUp();
    await run(program, rest, { cwd: process.cwd(), stdout: "inherit" });
  },
  // npm runs this for `npm pack` and for an install from a git URL, which need the Worker built,
  // and also for a plain `npm install` in a checkout, which does not.
  async prepare() {
    const { npm_command: command = "", INIT_CWD: calledFrom = root } = process.env;
    const inCheckout = `${resolve(calledFrom)}/`.startsWith(root);
    if (!inCheckout || ["pack", "publish"].includes(command)) await build();
  },
};

async function setUp() {
  if (process.platform === "win32") throw new UserError("On Windows, run this inside WSL.");
  await ensureNode();
  await ensureRust();
  await ensureNpmPackages();
  exposeChromium();
}

/** Builds in order, because the Worker embeds the rest, up to and including the step `last`. */
async function build(last = "worker") {
  await setUp();
  await exclusively(join(root, "target", "locks", "build"), async () => {
    for (const [name, step] of Object.entries(BUILD_STEPS)) {
      await step();
      if (name === last) return;
    }
  });
}

/**
 * @param {string} script
 * @param {string[]} args
 */
async function buildAndRun(script, args) {
  await build();
  await run("node", [script, ...args], { stdout: "inherit" });
}

try {
  const [task, ...args] = process.argv.slice(2);
  if (!Object.hasOwn(TASKS, task)) {
    throw new UserError(`usage: node scripts/run.js ${Object.keys(TASKS).join("|")}`);
  }
  await TASKS[task](args);
} catch (error) {
  reportFailure("quorate", error);
  if (error instanceof CommandFailed) process.exitCode = error.status;
}
