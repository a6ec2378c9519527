// A lock is a listening Unix socket. The kernel closes it when its last holder dies, so SIGKILL
// leaves no stale lock, and unlike a process id it means the same in every container.

import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { mkdirSync, readdirSync, rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { errorCode } from "./errors.js";

const LOCK_NAME = /^\d+-[\da-f]{8}\.lock$/;

/**
 * @typedef {object} Lock
 * @property {number} descriptor A child that inherits it holds the lock too.
 * @property {() => void} release
 */

/**
 * Takes the lock kept in `folder`, waiting while another process holds it.
 * @param {string} folder
 * @param {(holderPid: string) => void} onBusy Called before each retry; throws to give up.
 * @returns {Promise<Lock>}
 */
export async function acquireLock(folder, onBusy) {
  mkdirSync(folder, { recursive: true });
  for (;;) {
    // Announce first, then look for rivals: of two contenders, at least one sees the other.
    const name = `${process.pid}-${randomBytes(4).toString("hex")}.lock`;
    const socket = createServer((probe) => probe.destroy()).unref();
    await once(
      inFolder(folder, () => socket.listen(name)),
      "listening",
    );
    const release = () => {
      socket.close();
      rmSync(join(folder, name), { force: true });
    };
    const rival = await findRival(folder, name);
    // Node has no public accessor for a server's descriptor.
    if (!rival) return { descriptor: /** @type {any} */ (socket)._handle.fd, release };
    release();
    onBusy(rival.split("-")[0]);
    await sleep(50 + Math.random() * 200);
  }
}

/**
 * The name of another live lock, if any. Dead ones are cleared away.
 * @param {string} folder
 * @param {string} own
 */
async function findRival(folder, own) {
  for (const name of readdirSync(folder)) {
    if (name === own || !LOCK_NAME.test(name)) continue;
    const probe = inFolder(folder, () => connect(name));
    try {
      await once(probe, "connect");
      return name;
    } catch (error) {
      if (!["ECONNREFUSED", "ENOENT", "ENOTSOCK"].includes(errorCode(error) ?? "")) return name;
      rmSync(join(folder, name), { force: true });
    } finally {
      probe.destroy();
    }
  }
  return undefined;
}

/**
 * A socket's path may not exceed about 100 bytes, so sockets are named from inside their folder.
 * @template T
 * @param {string} folder
 * @param {() => T} action
 */
function inFolder(folder, action) {
  const previous = process.cwd();
  process.chdir(folder);
  try {
    return action();
  } finally {
    process.chdir(previous);
  }
}
