// The steps of docs/deploy.md, as far as they go without a Cloudflare account.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { parse } from "smol-toml";
import { runLauncher, sealDecision, temporaryFolder, verifiedKeyId } from "../support/host.js";
import { env, wrangler, wranglerDev } from "../support/wrangler.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const exec = promisify(execFile);

async function assertDeployable(cwd) {
  const bundle = temporaryFolder();
  const args = [wrangler, "deploy", "--dry-run", "--outdir", bundle];
  const { stdout, stderr } = await exec(process.execPath, args, { cwd, env });
  assert.doesNotMatch(stdout + stderr, /\[WARNING\]/);
  assert.match(stdout, /env\.ROOMS \(RoomObject\)/);
  assert.equal(readdirSync(bundle).filter((name) => name.endsWith(".wasm")).length, 1);
}

async function assertSealsUnderWrangler(t, cwd) {
  const key = (await runLauncher(["keygen"])).stdout.trim();
  const url = await wranglerDev(t, cwd, `QUORATE_SIGNING_KEY='${key}'\n`);
  assert.ok(await verifiedKeyId(url, (await sealDecision(url)).receipt));
}

test("wrangler deploy --dry-run accepts the checkout", () => assertDeployable(root));

test("wrangler dev seals a decision", (t) => assertSealsUnderWrangler(t, root));

test("deployed with no key, the host refuses to work and says why", async (t) => {
  const url = await wranglerDev(t, root, "");
  for (const path of ["/readyz", "/.well-known/grp.json"]) {
    const response = await fetch(url + path);
    assert.equal(response.status, 503);
    assert.match((await response.json()).error.message, /QUORATE_SIGNING_KEY/);
  }
});

test("the manual's own wrangler project is the same deployment, and works", async (t) => {
  const manual = readFileSync(join(root, "docs/deploy.md"), "utf8");
  const example = (language) => manual.match(new RegExp(`\`\`\`${language}\n([^\`]+)\`\`\``))[1];
  const essentials = (toml) => {
    const { name, main, build, vars, ...rest } = parse(toml);
    return rest;
  };
  const ours = readFileSync(join(root, "wrangler.toml"), "utf8");
  assert.deepEqual(essentials(example("toml")), essentials(ours));

  const project = temporaryFolder();
  const installed = join(project, "node_modules/quorate-host");
  mkdirSync(installed, { recursive: true });
  const pack = ["pack", "--ignore-scripts", "--json", "--pack-destination", project];
  const [{ filename }] = JSON.parse((await exec("npm", pack, { cwd: root })).stdout);
  await exec("tar", ["-xzf", join(project, filename), "--strip-components=1", "-C", installed]);
  writeFileSync(join(project, "wrangler.toml"), example("toml"));
  writeFileSync(join(project, "index.js"), example("js"));

  await assertDeployable(project);
  await assertSealsUnderWrangler(t, project);
});
