// Both install the last commit, not the working tree, and compile it from nothing.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { sealDecision, startHost, temporaryFolder, verifiedKeyId } from "../support/host.js";

const exec = promisify(execFile);
const repository = new URL("../..", import.meta.url);
const commit = (await exec("git", ["rev-parse", "HEAD"], { cwd: repository })).stdout.trim();

test("quorate-host installs from a git URL and serves", async (t) => {
  const project = temporaryFolder();
  writeFileSync(join(project, "package.json"), "{}");
  const source = `git+${repository.href.replace(/\/$/, "")}#${commit}`;
  await exec("npm", ["install", "--prefer-offline", "--no-audit", source], { cwd: project });

  const host = await startHost({ cli: join(project, "node_modules/.bin/quorate-host") });
  t.after(() => host.stop());
  assert.ok(await verifiedKeyId(host.url, (await sealDecision(host.url)).receipt));
});

test("quorate-core works as a cargo git dependency", async () => {
  const project = temporaryFolder();
  mkdirSync(join(project, "src"));
  writeFileSync(
    join(project, "Cargo.toml"),
    `[package]
name = "consumer"
edition = "2024"

[dependencies]
quorate-core = { git = "${repository.href}", rev = "${commit}" }
`,
  );
  const main = 'fn main() { print!("{}", quorate_core::digest::Digest::of("abc").prefixed()) }';
  writeFileSync(join(project, "src/main.rs"), main);
  const { stdout } = await exec("cargo", ["run", "--quiet"], { cwd: project });
  assert.equal(stdout, `sha256:${createHash("sha256").update("abc").digest("hex")}`);
});
