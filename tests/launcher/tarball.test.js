import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { sealDecision, startHost, temporaryFolder, verifiedKeyId } from "../support/host.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const exec = promisify(execFile);

test("the tarball installs outside the checkout and serves, with no Rust", async (t) => {
  const project = temporaryFolder();
  const pack = ["pack", "--json", "--pack-destination", project];
  const [{ filename, files }] = JSON.parse((await exec("npm", pack, { cwd: root })).stdout);
  const shipped =
    /^(worker\/(launcher|build|deploy)\/|docs\/|wrangler.toml$|package.json$|README|LICENSE)/;
  assert.deepEqual(
    files.filter(({ path }) => !shipped.test(path)),
    [],
  );

  // A PATH with nothing on it but node, and the shell that npm runs scripts with.
  const PATH = temporaryFolder();
  symlinkSync(process.execPath, join(PATH, "node"));
  symlinkSync("/bin/sh", join(PATH, "sh"));
  const npm = (await exec("sh", ["-c", "command -v npm"])).stdout.trim();
  const options = { cwd: project, env: { ...process.env, PATH } };
  writeFileSync(join(project, "package.json"), "{}");
  await exec(npm, ["install", "--prefer-offline", "--no-audit", `./${filename}`], options);

  const cli = join(project, "node_modules/.bin/quorate-host");
  assert.equal(JSON.parse((await exec(cli, ["keygen"], options)).stdout).crv, "Ed25519");
  const host = await startHost({ cli, env: { PATH } });
  t.after(() => host.stop());
  assert.ok(await verifiedKeyId(host.url, (await sealDecision(host.url)).receipt));
});

test("the lockfile names no registry, and one workerd serves the launcher and wrangler", () => {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  const paths = Object.keys(packages);
  assert.deepEqual(
    paths.filter((path) => packages[path].resolved?.includes("://")),
    [],
  );
  assert.deepEqual(
    paths.filter((path) => path.endsWith("node_modules/workerd")),
    ["node_modules/workerd"],
  );
});
