// What set-up tells someone whose machine lacks a tool and has no conda to get it from.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { temporaryFolder } from "../support/host.js";

const script = fileURLToPath(new URL("../../scripts/run.js", import.meta.url));

/** Runs `npm run build` with an empty cache, and only these shell scripts on the PATH. */
function buildWith(programs) {
  const PATH = temporaryFolder();
  for (const [name, body] of Object.entries(programs)) {
    writeFileSync(join(PATH, name), `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  }
  const env = { PATH, XDG_CACHE_HOME: temporaryFolder() };
  return spawnSync(process.execPath, [script, "build"], { env, encoding: "utf8" });
}

const node = "echo v22.19.0";

for (const [machine, programs, advice] of [
  ["an old Node", { node: "echo v22.9.0" }, /Node 22.19.0 or later is needed.*nodejs.org/],
  ["no Rust", { node }, /Install rustup from https:\/\/rustup.rs/],
  [
    "an old Rust",
    { node, rustc: "echo rustc 1.85.0", rustup: "exit 1" },
    /Run `rustup update stable && rustup target add wasm32-unknown-unknown`/,
  ],
  [
    "a rustup that cannot add the target",
    { node, rustc: "echo rustc 1.100.0", rustup: "exit 1" },
    /Run `rustup target add wasm32-unknown-unknown`, or put micromamba or conda on the PATH/,
  ],
]) {
  test(`with ${machine}, set-up says what to install`, () => {
    const { status, stderr } = buildWith(programs);
    assert.equal(status, 1);
    assert.match(stderr, advice);
  });
}
