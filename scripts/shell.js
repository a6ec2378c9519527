// Running other programs, and telling the developer what is going on.

import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { accessSync, constants } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { errorCode, UserError } from "../worker/launcher/errors.js";
import { acquireLock } from "../worker/launcher/lock.js";

export const root = fileURLToPath(new URL("..", import.meta.url));

const FORWARDED_SIGNALS = /** @type {const} */ (["SIGINT", "SIGTERM", "SIGHUP"]);

/** A program ran to its end and reported failure. */
export class CommandFailed extends UserError {
  /**
   * @param {string} command
   * @param {number | null} status
   * @param {string | null} signal
   */
  constructor(command, status, signal) {
    super(`\`${command}\` ${signal ? `was ended by ${signal}` : `failed with status ${status}`}`);
    this.status = status ?? 1;
  }
}

/**
 * Progress goes to stderr, which leaves stdout to the command that was asked for.
 * @param {string} message
 */
export function progress(message) {
  console.error(`==> ${message}`);
}

/**
 * Runs a program to its end, by default in the repository's root with its output on stderr.
 * @param {string} program
 * @param {string[]} args
 * @param {{cwd?: string, env?: NodeJS.ProcessEnv, stdout?: "inherit" | "pipe"}} [options]
 * @returns {Promise<string>} Its output, if `stdout` is "pipe".
 */
export async function run(program, args, { cwd = root, env, stdout } = {}) {
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["inherit", stdout ?? process.stderr, "inherit"],
  });
  let output = "";
  child.stdout?.setEncoding("utf8").on("data", (text) => {
    output += text;
  });
  let interrupted = false;
  const forward = (/** @type {NodeJS.Signals} */ signal) => {
    interrupted = true;
    child.kill(signal);
  };
  for (const signal of FORWARDED_SIGNALS) process.on(signal, forward);
  try {
    const [status, signal] = await once(child, "close");
    if (interrupted) throw new UserError("interrupted");
    if (status !== 0) throw new CommandFailed([program, ...args].join(" "), status, signal);
    return output;
  } catch (error) {
    throw errorCode(error) === "ENOENT" ? new UserError(`${program} is not on the PATH`) : error;
  } finally {
    for (const signal of FORWARDED_SIGNALS) process.off(signal, forward);
  }
}

/**
 * A program's answer to a question, or undefined if it is missing or fails.
 * @param {string} program
 * @param {string[]} args
 */
export function ask(program, args) {
  const { status, stdout } = spawnSync(program, args, { cwd: root, encoding: "utf8" });
  return status === 0 ? stdout.trim() : undefined;
}

/** @param {string} file */
export function isExecutable(file) {
  try {
    accessSync(file, constants.X_OK);
    return true;
  } catch {
    return false;
  }
}

/**
 * The full path of the first of these programs that is on the PATH.
 * @param {string[]} programs
 */
export function which(...programs) {
  const folders = (process.env.PATH ?? "").split(delimiter);
  return programs.flatMap((name) => folders.map((folder) => join(folder, name))).find(isExecutable);
}

/** @param {string} folder */
export function prependToPath(folder) {
  process.env.PATH = `${folder}${delimiter}${process.env.PATH ?? ""}`;
}

/**
 * Runs `action` while no other process does so for the same lock folder.
 * @template T
 * @param {string} lockFolder
 * @param {() => Promise<T>} action
 */
export async function exclusively(lockFolder, action) {
  let announced = false;
  const lock = await acquireLock(lockFolder, (pid) => {
    if (!announced) progress(`Waiting for process ${pid}, which is doing the same step`);
    announced = true;
  });
  try {
    return await action();
  } finally {
    lock.release();
  }
}
