// Runs the manual's example requests as they are written, and looks for the output that it shows.

import assert from "node:assert/strict";
import { execFile, spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { startHost } from "../support/host.js";
import { startIssuer } from "../support/loopback.js";

const PAGES = [
  "api",
  "mcp",
  "a2a",
  "events",
  "rooms",
  "rules",
  "mechanisms",
  "mandates",
  "sign-in",
  "audit-log",
  "registry",
  "administration",
];
const ADMIN_KEY = "a-key-for-the-administrator";

const root = fileURLToPath(new URL("../..", import.meta.url));
const run = promisify(execFile);
const skip =
  ["curl", "jq"].some((it) => spawnSync(it, ["--version"]).error) && "it needs curl and jq";

let host;
let other;
let issuer;
before(async () => {
  [issuer, other] = await Promise.all([startIssuer(), startHost()]);
  const env = {
    QUORATE_ADMIN_KEYS: ADMIN_KEY,
    QUORATE_LOOPBACK_ORIGINS: `${issuer.url},${other.url}`,
    QUORATE_OIDC_ISSUER: issuer.url,
    QUORATE_OIDC_CLIENT_ID: "rooms",
    QUORATE_OIDC_CLIENT_SECRET: "the client's secret",
    QUORATE_REGISTRY: "true",
  };
  host = await startHost({ env });
});
after(() => Promise.all([host.stop(), other.stop(), issuer.stop()]));

/** A file's code in one language, with every address that it names moved to this machine. */
function blocks(file, language) {
  const text = readFileSync(root + file, "utf8")
    .replaceAll("127.0.0.1:3001", `127.0.0.1:${host.port}`)
    .replaceAll(/https:\/\/(votes|hooks)\.example\.org/g, other.url);
  const all = [...text.matchAll(/^```(\w*)\n(.*?)^```/gms)];
  return all.flatMap(([, it, code]) => (it === language ? [code] : []));
}

for (const page of PAGES) {
  test(`the example requests of ${page}.md`, { skip }, async () => {
    const [setUp] = blocks("docs/api.md", "sh");
    const examples = blocks(`docs/${page}.md`, "sh").filter((it) => it.includes("curl -s"));
    assert.ok(examples.length > 0);
    const { stdout } = await run("bash", ["-ec", [setUp, ...examples].join("")], {
      env: { PATH: process.env.PATH, QUORATE_ADMIN_KEY: ADMIN_KEY, MANDATE: await issuer.issue() },
    });
    assert.doesNotMatch(stdout, /"error":|null\n/);
    for (const shown of blocks(`docs/${page}.md`, "text"))
      assert.ok(stdout.includes(shown), stdout);
  });
}

test("the README's requests seal a decision that verifies", { skip }, async () => {
  const [create, choose] = blocks("README.md", "sh")
    .find((it) => it.startsWith("curl"))
    .split(/^(?=curl)/m);
  const { slug, creator_token } = JSON.parse((await run("bash", ["-ec", create])).stdout);
  const verify = blocks("README.md", "sh").find((it) => it.includes("quorate verify"));
  const script = (choose + verify).replaceAll("SLUG", slug).replace("CREATOR_TOKEN", creator_token);
  // Offline, so that npx runs this checkout's command or none.
  const env = { ...process.env, npm_config_offline: "true" };
  assert.match(
    (await run("bash", ["-ec", script], { cwd: root, env })).stdout,
    /"resolved_winner":"Soup"/,
  );
});

test("the README's program prints what it says", async () => {
  const args = ["--input-type=module", "--eval", blocks("README.md", "js")[0]];
  assert.equal((await run(process.execPath, args, { cwd: root })).stdout, "Salad true\n");
});
