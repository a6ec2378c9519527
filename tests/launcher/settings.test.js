// What the launcher hands to a Worker, seen from a small one that reports it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { cpSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { runLauncher, startHost, startPlainWorker, temporaryFolder } from "../support/host.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

const REPORTER = `
export class Counter {
  constructor(state) { this.sql = state.storage.sql; }
  fetch() {
    this.sql.exec("CREATE TABLE IF NOT EXISTS visits (id INTEGER PRIMARY KEY)");
    return Response.json(this.sql.exec("INSERT INTO visits DEFAULT VALUES RETURNING id").one().id);
  }
}
export default {
  fetch(request, { COUNTERS, OBJECT_FILES, ...settings }) {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === "/count") return COUNTERS.getByName("only").fetch(request);
    if (pathname !== "/fetch") return Response.json(settings);
    return fetch(searchParams.get("url")).catch(() => new Response("refused"));
  },
};`;

const WRANGLER_TOML = `
main = "reporter.js"
compatibility_date = "2026-09-01"
durable_objects.bindings = [{ name = "COUNTERS", class_name = "Counter" }]
migrations = [{ tag = "v1", new_sqlite_classes = ["Counter"] }]
`;

/** A copy of the launcher beside a wrangler.toml of the test's own. */
function deploy(toml = WRANGLER_TOML) {
  const folder = temporaryFolder();
  cpSync(join(root, "worker/launcher"), join(folder, "worker/launcher"), { recursive: true });
  cpSync(join(root, "package.json"), join(folder, "package.json"));
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"));
  writeFileSync(join(folder, "reporter.js"), REPORTER);
  writeFileSync(join(folder, "wrangler.toml"), toml);
  return { cli: join(folder, "worker/launcher/cli.js"), toml: join(folder, "wrangler.toml") };
}

const read = async (url) => (await fetch(url)).json();

test("settings come from wrangler.toml, then the environment, then the command line", async (t) => {
  const { cli } = deploy(`${WRANGLER_TOML}
[vars]
QUORATE_NAME = "from the file"
QUORATE_PURPOSE = "from the file"
QUORATE_PUBLIC_URL = "https://file.example"`);
  const host = await startHost({
    cli,
    env: {
      QUORATE_PURPOSE: 'from the "environment" é\n',
      QUORATE_PUBLIC_URL: "https://environment.example",
      QUORATE_RUNTIME: "cloudflare",
      UNRELATED_SECRET: "not for the Worker",
    },
    args: ["--public-url", "https://flag.example"],
    descriptors: 1024,
  });
  t.after(() => host.stop());

  const { QUORATE_SIGNING_KEY, QUORATE_DESCRIPTORS, ...settings } = await read(host.url);
  assert.deepEqual(JSON.parse(QUORATE_DESCRIPTORS), { for_requests: 576, alarms_per_second: 5 });
  assert.deepEqual(Object.keys(JSON.parse(QUORATE_SIGNING_KEY)), ["kty", "crv", "x", "d"]);
  assert.deepEqual(settings, {
    QUORATE_NAME: "from the file",
    QUORATE_PURPOSE: 'from the "environment" é\n',
    QUORATE_PUBLIC_URL: "https://flag.example",
    QUORATE_RETIRED_KEYS: "[]",
    QUORATE_RUNTIME: "workerd",
  });
});

test("no setting's value is written to the data folder or the log", async (t) => {
  const host = await startHost({ cli: deploy().cli, env: { QUORATE_SECRET: "hunter2-hunter2" } });
  t.after(() => host.stop());
  const { d } = JSON.parse((await read(host.url)).QUORATE_SIGNING_KEY);

  const filesWith = (text) =>
    readdirSync(host.data, { recursive: true, withFileTypes: true })
      .filter((entry) => entry.isFile())
      .filter((entry) => readFileSync(join(entry.parentPath, entry.name)).includes(text))
      .map((entry) => entry.name);
  assert.deepEqual(filesWith("hunter2"), []);
  assert.deepEqual(filesWith(d), ["keys.json"]);
  assert.ok(!host.log().includes(d) && !host.log().includes("hunter2"));
});

test("the Worker reaches loopback only when QUORATE_LOOPBACK_ORIGINS is set", async (t) => {
  const mock = createServer((_, response) => response.end("reached")).listen(0, "127.0.0.1");
  await once(mock, "listening");
  t.after(() => mock.close());
  const origin = `http://127.0.0.1:${mock.address().port}`;
  const host = await startHost({ cli: deploy().cli });
  t.after(() => host.stop());
  const attempt = async () => (await fetch(`${host.url}/fetch?url=${origin}`)).text();

  assert.equal(await attempt(), "refused");
  await host.restart({ env: { QUORATE_LOOPBACK_ORIGINS: "" } });
  assert.equal(await attempt(), "refused");
  await host.restart({ env: { QUORATE_LOOPBACK_ORIGINS: origin } });
  assert.equal(await attempt(), "reached");
});

test("a plain Worker runs on the same workerd, with SQLite and an inspector", async (t) => {
  const worker = await startPlainWorker(deploy().toml, { inspectorPort: 0 });
  t.after(() => worker.stop());
  assert.equal(await read(`${worker.url}/count`), 1);
  assert.equal(await read(`${worker.url}/count`), 2);
  const [target] = await read(`http://127.0.0.1:${worker.inspectorPort}/json`);
  assert.match(target.webSocketDebuggerUrl, /^ws:/);
});

for (const [problem, toml, message] of [
  ["a binding that workerd lacks", `${WRANGLER_TOML}kv_namespaces = []`, /provide "kv_namespaces"/],
  ["a setting that is not text", `${WRANGLER_TOML}vars.LIMIT = 5`, /LIMIT must be a string/],
  ["a class without SQLite", WRANGLER_TOML.replace("new_sqlite_", "new_"), /lists Counter in/],
  ["an unbuilt Worker", WRANGLER_TOML.replace("reporter", "absent"), /absent.js does not exist/],
  ["no date", WRANGLER_TOML.replace(/compat.*/, ""), /compatibility_date must/],
  ["bad syntax", "main = ", /wrangler.toml: Invalid TOML/],
  ["an unknown flag", `${WRANGLER_TOML}compatibility_flags = ["no_such"]`, /flag: no_such/],
]) {
  test(`a wrangler.toml with ${problem} is refused`, async () => {
    const args = ["serve", "--port", "0", "--data", temporaryFolder()];
    const { status, output } = await runLauncher(args, { cli: deploy(toml).cli });
    assert.equal(status, 1);
    assert.match(output, message);
  });
}
