// Puts a sufficient Node and Rust on the PATH: the machine's own if possible, else conda-forge's.

import { existsSync } from "node:fs";
import { UserError } from "../../worker/launcher/errors.js";
import { ask, CommandFailed, prependToPath, progress, run, which } from "../shell.js";
import { cached, findCached } from "./cache.js";

export const WASM_TARGET = "wasm32-unknown-unknown";

// The oldest that wrangler and worker-build accept.
const MIN_NODE = "22.19.0";
const MIN_RUST = "1.91.0";

const CONDA_NODE = "24";
const CONDA_RUST = "1.96.0";

export async function ensureNode() {
  if (isAtLeast(ask("node", ["--version"]), MIN_NODE)) return;
  await useConda(
    `node-${CONDA_NODE}`,
    [`nodejs=${CONDA_NODE}`],
    `Node ${MIN_NODE} or later is needed, and this is ${process.version}. ` +
      "Install it from https://nodejs.org",
  );
}

export async function ensureRust() {
  const entry = `rust-${CONDA_RUST}`;
  const recent = isAtLeast(ask("rustc", ["--version"]), MIN_RUST);
  if (recent && hasWasmTarget()) return;
  // A cached toolchain means that rustup failed before; asking again would slow every start.
  if (recent && !findCached(entry) && (await addWasmTarget())) return;
  const commands = `${recent ? "" : "rustup update stable && "}rustup target add ${WASM_TARGET}`;
  await useConda(
    entry,
    [`rust=${CONDA_RUST}`, `rust-std-${WASM_TARGET}=${CONDA_RUST}`],
    `Rust ${MIN_RUST} or later with the ${WASM_TARGET} target is needed. ` +
      `${which("rustup") ? "Run" : "Install rustup from https://rustup.rs and run"} \`${commands}\``,
  );
}

function hasWasmTarget() {
  const libraries = ask("rustc", ["--target", WASM_TARGET, "--print", "target-libdir"]);
  return libraries !== undefined && existsSync(libraries);
}

async function addWasmTarget() {
  if (!which("rustup")) return false;
  progress(`Adding the ${WASM_TARGET} target with rustup`);
  try {
    await run("rustup", ["target", "add", WASM_TARGET]);
  } catch (error) {
    if (!(error instanceof CommandFailed)) throw error;
    progress("rustup could not add it; looking for conda-forge instead");
  }
  return hasWasmTarget();
}

/**
 * @param {string} entry
 * @param {string[]} packages
 * @param {string} advice What to install by hand where there is no conda.
 */
async function useConda(entry, packages, advice) {
  const bin = await cached(entry, (prefix) => {
    const conda = which("micromamba", "mamba", "conda");
    if (!conda) throw new UserError(`${advice}, or put micromamba or conda on the PATH.`);
    progress(`Installing ${packages.join(" and ")} from conda-forge into ${prefix}`);
    const channel = ["--override-channels", "--channel", "conda-forge"];
    return run(conda, ["create", "--yes", "--quiet", "--prefix", prefix, ...channel, ...packages]);
  });
  prependToPath(bin);
}

/**
 * @param {string | undefined} versionOutput
 * @param {string} minimum
 */
function isAtLeast(versionOutput, minimum) {
  const version = versionOutput?.match(/\d+\.\d+\.\d+/)?.[0];
  return version !== undefined && version.localeCompare(minimum, "en", { numeric: true }) >= 0;
}
