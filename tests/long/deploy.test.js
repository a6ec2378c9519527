// `quorate-host deploy`, through the real wrangler, against a mock of Cloudflare's API on loopback.
// The mock starts a real host with whatever secrets it is given. No Cloudflare account is reached.

import assert from "node:assert/strict";
import { readFileSync, statSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { parse, stringify } from "smol-toml";
import { fails, succeeds } from "../support/admin.js";
import {
  runLauncher,
  sealDecision,
  startHost,
  temporaryFolder,
  verifiedKeyId,
} from "../support/host.js";
import { startServer } from "../support/loopback.js";
import { env as quiet } from "../support/wrangler.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

/** The checkout's own deployment, already built, in a folder of its own. */
function project() {
  const folder = temporaryFolder();
  const { build: _, ...config } = parse(readFileSync(join(root, "wrangler.toml"), "utf8"));
  writeFileSync(
    join(folder, "wrangler.toml"),
    stringify({ ...config, main: join(root, config.main) }),
  );
  symlinkSync(join(root, "node_modules"), join(folder, "node_modules"));
  return folder;
}

async function startCloudflare(t) {
  const account = { secrets: {}, uploads: 0, failsToList: false, onSecrets: async () => {} };
  const results = async ({ method, path, body }) => {
    const route = `${method} ${path.replace(/\?.*/, "").replace(/^.*\/workers/, "")}`;
    if (route === "GET /subdomain") return { subdomain: "example" };
    if (route === "GET /scripts") return [];
    if (route === "PUT /scripts/quorate")
      return { id: "quorate", startup_time_ms: ++account.uploads };
    if (route === "GET /scripts/quorate/secrets") {
      return Object.keys(account.secrets).map((name) => ({ name, type: "secret_text" }));
    }
    if (route === "PATCH /scripts/quorate/secrets-bulk") {
      for (const { name, text } of Object.values(JSON.parse(body).secrets))
        account.secrets[name] = text;
      await account.onSecrets();
      return {};
    }
    if (route.endsWith("/quorate/subdomain")) return { enabled: true, previews_enabled: false };
  };
  const api = await startServer(async (request, response) => {
    const isDown = account.failsToList && request.path.endsWith("/secrets") && account.uploads > 0;
    const result = isDown ? undefined : await results(request);
    const errors = result ? [] : [{ code: isDown ? 10000 : 10007, message: "refused by the mock" }];
    response.writeHead(result ? 200 : isDown ? 403 : 404, { "content-type": "application/json" });
    response.end(JSON.stringify({ success: Boolean(result), errors, messages: [], result }));
  });
  t.after(api.stop);
  const cwd = project();
  const env = {
    ...quiet,
    CLOUDFLARE_API_BASE_URL: `${api.url}/client/v4`,
    CLOUDFLARE_API_TOKEN: "a-token-for-the-mock",
    CLOUDFLARE_ACCOUNT_ID: "0".repeat(32),
  };
  const deploy = (...args) => runLauncher(["deploy", ...args], { cwd, env });
  return Object.assign(account, { deploy, secretsFile: join(cwd, "quorate-secrets.json") });
}

test("one command gives a Worker its keys and URL, and never replaces a key", async (t) => {
  const cloudflare = await startCloudflare(t);
  const { deploy, secrets, secretsFile } = cloudflare;
  const printed = await succeeds(deploy("--wait", "0"));
  const { QUORATE_PUBLIC_URL, ...keys } = secrets;
  assert.equal(QUORATE_PUBLIC_URL, "https://quorate.example.workers.dev");
  assert.deepEqual(JSON.parse(readFileSync(secretsFile)), keys);
  assert.equal(statSync(secretsFile).mode & 0o777, 0o600);
  assert.ok(!printed.includes(keys.QUORATE_ADMIN_KEYS));

  // The new address answers only once the secret that names it is in.
  const host = await startHost();
  await host.stop();
  t.after(() => host.stop());
  writeFileSync(secretsFile, "{}");
  cloudflare.onSecrets = () => host.restart({ env: secrets });
  assert.match(await succeeds(deploy("--public-url", host.url)), /move-host.*is ready at http:/s);
  assert.deepEqual(secrets, { ...keys, QUORATE_PUBLIC_URL: host.url });
  assert.ok(await verifiedKeyId(host.url, (await sealDecision(host.url)).receipt));
  const env = { QUORATE_ADMIN_KEY: keys.QUORATE_ADMIN_KEYS };
  await succeeds(runLauncher(["rooms", "--url", host.url], { env }));
});

test("if the Worker's secrets cannot be listed, none is set", async (t) => {
  const cloudflare = Object.assign(await startCloudflare(t), { failsToList: true });
  await fails(cloudflare.deploy("--wait", "0"), /wrangler secret list.* failed/);
  assert.deepEqual(cloudflare.secrets, {});
});
