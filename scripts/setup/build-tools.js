// The programs that turn cargo's wasm into something a runtime loads. worker-build would download
// them without checksums; these come from the registries, at locked versions.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { UserError } from "../../worker/launcher/errors.js";
import { CommandFailed, progress, root, run } from "../shell.js";
import { cached } from "./cache.js";

const WORKER_BUILD_VERSION = "0.8.7";
const CARGO_FUZZ_VERSION = "0.13.2";

export function workerBuild() {
  return cargoTool("worker-build", WORKER_BUILD_VERSION, "worker-build");
}

export function cargoFuzz() {
  return cargoTool("cargo-fuzz", CARGO_FUZZ_VERSION, "cargo-fuzz");
}

/** The program must have exactly the version of the library. */
export function wasmBindgen() {
  const lockfile = readFileSync(join(root, "Cargo.lock"), "utf8");
  const version = lockfile.match(/^name = "wasm-bindgen"\r?\nversion = "(.+)"/m)?.[1];
  if (!version) throw new UserError("Cargo.lock does not list wasm-bindgen");
  return cargoTool("wasm-bindgen-cli", version, "wasm-bindgen");
}

/** Undefined when NO_WASM_OPT asks for a quicker, larger build. */
export function wasmOpt() {
  if (process.env.NO_WASM_OPT) return undefined;
  return process.env.WASM_OPT_BIN || join(root, "node_modules", ".bin", "wasm-opt");
}

export function esbuild() {
  return join(root, "node_modules", ".bin", "esbuild");
}

/**
 * @param {string} crate
 * @param {string} version
 * @param {string} program
 */
async function cargoTool(crate, version, program) {
  const bin = await cached(`${crate}-${version}`, async (prefix) => {
    progress(`Compiling ${crate} ${version} into ${prefix} (once; about a minute)`);
    // Unoptimised, it compiles in a quarter of the time.
    const profile = ["--debug", "--config", "profile.dev.debug=false"];
    const what = [`${crate}@${version}`, "--locked", "--bin", program];
    try {
      await run("cargo", ["install", ...what, ...profile, "--root", prefix], {
        // Spares the developer cargo's advice to add this folder to the PATH.
        env: { PATH: `${process.env.PATH}:${join(prefix, "bin")}` },
      });
    } catch (error) {
      if (!(error instanceof CommandFailed)) throw error;
      throw new UserError(
        `${crate} did not compile. It needs a C compiler and, on Linux, pkg-config and OpenSSL's ` +
          "headers (Debian and Ubuntu: apt-get install build-essential pkg-config libssl-dev).",
      );
    }
  });
  return join(bin, program);
}
