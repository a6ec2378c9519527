// One workerd process. It knows nothing of Quorate, so it can also run a plain JavaScript Worker.

import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { authority } from "./address.js";
import { UserError } from "./errors.js";
import { OBJECT_FILES, SOCKET, STORAGE, workerdConfig } from "./workerd-config.js";

/**
 * Long-polls and streams would hold a drain open for minutes. Cutting them loses nothing, since
 * workerd answers only after a write is on disk.
 */
const DRAIN_MS = 2000;

/**
 * @typedef {object} RuntimeOptions
 * @property {import("./deployment.js").Deployment} deployment
 * @property {Pick<import("./data-folder.js").DataFolder, "objects" | "scratch" | "lock">} folder
 * @property {string} host An IP address.
 * @property {number} port 0 picks a free one.
 * @property {number} [inspectorPort] 0 picks a free one.
 * @property {Record<string, string>} [settings] The Worker's text bindings.
 * @property {boolean} [allowLoopback] Lets the Worker fetch from this machine too.
 * @property {import("./workerd-config.js").Network} [network]
 */

/**
 * @typedef {object} Runtime
 * @property {number} pid
 * @property {number} port
 * @property {number} [inspectorPort]
 * @property {Promise<string>} ended Says how the process ended.
 * @property {() => Promise<void>} stop
 */

/**
 * Starts workerd and resolves once it listens. It shares this process's stdout and stderr.
 * @param {RuntimeOptions} options
 * @returns {Promise<Runtime>}
 */
export async function startRuntime(options) {
  const {
    deployment,
    folder,
    settings = {},
    allowLoopback = false,
    network,
    inspectorPort,
  } = options;
  const config = join(folder.scratch, "workerd.capnp");
  const settingNames = Object.keys(settings);
  writeFileSync(config, workerdConfig(deployment, { settingNames, allowLoopback, network }));

  const args = [
    ...["serve", config, "--import-path", deployment.folder, "--control-fd", "3"],
    ...["--socket-addr", `${SOCKET}=${authority(options.host, options.port)}`],
    ...["--directory-path", `${STORAGE}=${folder.objects}`],
    ...["--directory-path", `${OBJECT_FILES}=${folder.objects}`],
    ...(inspectorPort === undefined ? [] : ["--inspector-addr", `127.0.0.1:${inspectorPort}`]),
  ];
  const child = spawn(createRequire(import.meta.url)("workerd").default, args, {
    env: { ...process.env, ...settings },
    // workerd inherits the lock, so the folder stays locked for as long as anything can write to it.
    stdio: ["ignore", "inherit", "inherit", "pipe", folder.lock.descriptor],
  });
  /** @type {Promise<string>} */
  const ended = new Promise((resolve) => {
    child.on("error", (error) => resolve(error.message));
    child.on("exit", (status, signal) => resolve(signal ?? `exit status ${status}`));
  });
  const { pid } = child;
  if (pid === undefined) throw new UserError(`workerd could not be run: ${await ended}`);
  killWhenOrphaned(pid, ended);

  const control = /** @type {import("node:stream").Readable} */ (child.stdio[3]);
  const ports = await readPorts(control, inspectorPort !== undefined);
  if (!ports) throw new UserError(`workerd ended before it could listen (${await ended}).`);

  async function stop() {
    child.kill("SIGTERM");
    const timer = setTimeout(() => child.kill("SIGKILL"), DRAIN_MS);
    await ended;
    clearTimeout(timer);
  }
  return { pid, ...ports, ended, stop };
}

/**
 * @param {import("node:stream").Readable} control workerd reports each listening socket here.
 * @param {boolean} withInspector
 */
async function readPorts(control, withInspector) {
  /** @type {Record<string, number>} */
  const ports = {};
  for await (const line of createInterface({ input: control })) {
    const { event, port } = JSON.parse(line);
    ports[event] = port;
    if (ports.listen && (!withInspector || ports["listen-inspector"])) {
      return { port: ports.listen, inspectorPort: ports["listen-inspector"] };
    }
  }
  return undefined;
}

/**
 * This process cannot clean up after its own SIGKILL. A shell can: its input closes when we die.
 * @param {number} pid
 * @param {Promise<unknown>} ended
 */
function killWhenOrphaned(pid, ended) {
  const watchdog = spawn("/bin/sh", ["-c", `read -r _; kill -KILL ${pid}`], {
    stdio: ["pipe", "ignore", "ignore"],
    detached: true,
  });
  watchdog.on("error", (error) => console.error(`workerd has no watchdog: ${error.message}`));
  ended.then(() => watchdog.kill("SIGKILL"));
}
