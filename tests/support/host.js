// Starts the real launcher, and so the real Worker on workerd, for a test.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { compactVerify, createLocalJWKSet } from "jose";
import { openDataFolder } from "../../worker/launcher/data-folder.js";
import { readDeployment } from "../../worker/launcher/deployment.js";
import { startRuntime } from "../../worker/launcher/runtime.js";

const CLI = fileURLToPath(new URL("../../worker/launcher/cli.js", import.meta.url));
const WAIT_LIMIT_MS = 120_000;
const CRASH = /crashed unexpectedly/;
const PANIC = /panicked at|Rust panic|RuntimeError|Reinitializing Wasm/;

const running = new Set();
const temporaryFolders = [];
process.on("exit", () => {
  for (const child of running) child.kill("SIGKILL");
  for (const path of temporaryFolders)
    rmSync(path, { recursive: true, force: true, maxRetries: 5 });
});

/** A new folder that is removed when this process ends. */
export function temporaryFolder() {
  const path = mkdtempSync(join(tmpdir(), "quorate-"));
  temporaryFolders.push(path);
  return path;
}

/**
 * Runs `quorate-host` to its end and resolves to `{status, stdout, output}`.
 * `output` has stderr too. `signal` kills it.
 */
export async function runLauncher(args, { env, cli, cwd, signal, limitMs = WAIT_LIMIT_MS } = {}) {
  const launcher = spawnLauncher(args, { env, cli, cwd });
  signal?.addEventListener("abort", () => launcher.child.kill("SIGKILL"));
  const timer = setTimeout(() => launcher.child.kill("SIGKILL"), limitMs);
  const status = await launcher.closed;
  clearTimeout(timer);
  return { status, stdout: launcher.stdout, output: launcher.output };
}

/**
 * Starts a host and resolves once it is ready, or rejects with its output.
 *
 * @param {object} [options]
 * @param {Record<string, string>} [options.env] Settings. None are inherited from the shell.
 * @param {string} [options.data] By default a temporary folder, kept until this process ends.
 * @param {number} [options.port] By default a free one.
 * @param {number} [options.inspectorPort] Opens V8's inspector; 0 picks a free port.
 * @param {string[]} [options.args] More arguments for `serve`.
 * @param {string} [options.cli] Another copy of the launcher.
 * @param {number} [options.descriptors] A hard limit on open files.
 */
export async function startHost(options = {}) {
  const { data = temporaryFolder(), args = [], cli, descriptors } = options;
  let { env = {}, port = 0, inspectorPort } = options;
  let launcher;
  let earlierOutput = "";

  async function start() {
    const inspector = inspectorPort === undefined ? [] : ["--inspector-port", `${inspectorPort}`];
    const flags = ["--port", `${port}`, "--data", data, ...inspector, ...args];
    earlierOutput += launcher?.output ?? "";
    launcher = spawnLauncher(["serve", ...flags], { env, cli, descriptors });
    const [, url, boundPort] = await launcher.waitFor(/is ready at (http:\S+:(\d+))\n/);
    port = Number(boundPort);
    inspectorPort = lastNumber(launcher.output, /Inspector is on \S+:(\d+)/g);
    Object.assign(host, { url, port, inspectorPort });
  }

  const host = {
    url: "",
    port,
    inspectorPort,
    data,

    /** The workerd process. */
    get pid() {
      return lastNumber(launcher.output, /workerd is running as process (\d+)/g);
    },

    get launcherPid() {
      return launcher.child.pid;
    },

    /** Everything printed so far, across restarts. */
    log: () => earlierOutput + launcher.output,

    /** Resolves to the match once the output since the last start matches `pattern`. */
    waitForLog: (pattern) => launcher.waitFor(pattern),

    /** Stops cleanly. Fails on a panic, and on a crash unless `expectCrash`. Safe to repeat. */
    async stop({ expectCrash = false, signal = "SIGTERM" } = {}) {
      if (launcher.isRunning()) {
        launcher.child.kill(signal);
        assert.equal(await launcher.closed, 0, `The host did not stop cleanly:\n${host.log()}`);
      }
      assert.ok(expectCrash || !CRASH.test(host.log()), `The runtime crashed:\n${host.log()}`);
      assert.ok(!PANIC.test(host.log()), `The Worker panicked:\n${host.log()}`);
    },

    /** SIGKILL for the launcher and the runtime. The data stays. */
    async kill() {
      if (!launcher.isRunning()) return;
      // The launcher first, or it would report a crash.
      launcher.child.kill("SIGKILL");
      try {
        process.kill(host.pid, "SIGKILL");
      } catch (error) {
        if (error.code !== "ESRCH") throw error;
      }
      await launcher.closed;
    },

    /** Starts again on the same data and port, stopping first if need be. `env` replaces the old. */
    async restart(changes = {}) {
      await host.stop(changes);
      env = changes.env ?? env;
      await start();
      return host;
    },
  };
  await start();
  return host;
}

/**
 * Runs any other Worker on the same workerd, configured in the same way, as a baseline for the
 * benchmarks. Resolves to `{url, port, pid, inspectorPort, stop()}`.
 *
 * @param {string} wranglerToml Its `main` is a single module; its objects are SQLite classes.
 * @param {{inspectorPort?: number}} [options]
 */
export async function startPlainWorker(wranglerToml, { inspectorPort } = {}) {
  const deployment = readDeployment(wranglerToml);
  const folder = await openDataFolder(temporaryFolder(), { create: true });
  const address = { host: "127.0.0.1", port: 0, inspectorPort };
  const settings = deployment.vars;
  const allowLoopback = "QUORATE_LOOPBACK_ORIGINS" in settings;
  const runtime = await startRuntime({ deployment, folder, settings, allowLoopback, ...address });
  return {
    ...runtime,
    url: `http://127.0.0.1:${runtime.port}`,
    stop: () => runtime.stop().finally(folder.lock.release),
  };
}

/**
 * Shows that a host works: plays the shortest decision, and resolves to `{slug, token, receipt}`.
 * @param {string} url
 */
export async function sealDecision(url) {
  const room = await call(`${url}/api/rooms`, undefined, {
    question: "Lunch?",
    options: ["Soup", "Salad"],
    config: { early_close: true, settle_window: 0 },
  });
  const seat = { slug: room.slug, token: room.creator_token };
  await call(`${url}/api/rooms/${seat.slug}/choose`, seat.token, { choice: "Soup" });
  return { ...seat, receipt: await storedReceipt(url, seat) };
}

/** The receipt that a host serves for a room from `sealDecision`. */
export async function storedReceipt(url, { slug, token }) {
  return (await call(`${url}/api/rooms/${slug}/outcome`, token)).decisions[0].receipt_jws;
}

/** Verifies a receipt with jose against the keys that a host publishes, and resolves to its kid. */
export async function verifiedKeyId(url, receipt) {
  const { keys } = await call(`${url}/.well-known/grp.json`);
  return (await compactVerify(receipt, createLocalJWKSet({ keys }))).protectedHeader.kid;
}

async function call(url, token, body) {
  const response = await fetch(url, {
    method: body ? "POST" : "GET",
    headers: token ? { authorization: `Bearer ${token}` } : {},
    body: body && JSON.stringify(body),
  });
  const text = await response.text();
  assert.ok(response.ok, `${url} answered ${response.status}: ${text}`);
  return JSON.parse(text);
}

function spawnLauncher(args, { env = {}, cli = CLI, descriptors, cwd }) {
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("QUORATE_"));
  const limited = descriptors
    ? ["/bin/sh", "-c", `ulimit -n ${descriptors} && exec "$0" "$@"`]
    : [];
  const [program, ...rest] = [...limited, process.execPath, cli, ...args];
  const child = spawn(program, rest, {
    cwd,
    env: { ...Object.fromEntries(inherited), ...env },
    stdio: ["ignore", "pipe", "pipe"],
  });
  running.add(child);
  const watchers = new Set();
  const launcher = {
    child,
    stdout: "",
    output: "",
    isRunning: () => running.has(child),
    // workerd shares the pipes, so they close only when it has gone too.
    closed: once(child, "close").then(([status, signal]) => {
      running.delete(child);
      return status ?? signal;
    }),
    waitFor(pattern) {
      let check;
      let timer;
      return new Promise((resolve, reject) => {
        const fail = (why) => reject(new Error(`${why} ${pattern}:\n${launcher.output}`));
        check = () => {
          const match = launcher.output.match(pattern);
          if (match) resolve(match);
        };
        watchers.add(check);
        check();
        timer = setTimeout(() => fail("The host never printed"), WAIT_LIMIT_MS);
        launcher.closed.then((status) => fail(`The host ended (${status}) before printing`));
      }).finally(() => {
        watchers.delete(check);
        clearTimeout(timer);
      });
    },
  };
  for (const stream of [child.stdout, child.stderr]) {
    stream.setEncoding("utf8").on("data", (text) => {
      if (stream === child.stdout) launcher.stdout += text;
      launcher.output += text;
      for (const check of watchers) check();
    });
  }
  return launcher;
}

function lastNumber(text, pattern) {
  const match = [...text.matchAll(pattern)].at(-1);
  return match && Number(match[1]);
}
