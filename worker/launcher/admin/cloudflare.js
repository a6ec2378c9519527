// Taking a wrangler project to a host that is ready, by way of wrangler itself.

import { spawn } from "node:child_process";
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { parse } from "smol-toml";
import { UserError } from "../errors.js";
import { readJson, writeJson } from "../files.js";
import { generateKey } from "../keys.js";
import { originOf } from "./client.js";

const PUBLIC_URL = "QUORATE_PUBLIC_URL";

/** @type {Record<string, () => string>} */
const KEYS = {
  QUORATE_SIGNING_KEY: () => JSON.stringify(generateKey()),
  QUORATE_ADMIN_KEYS: () => `ak_${randomBytes(32).toString("base64url")}`,
};

/**
 * Deploys the project in the present folder. A key that the Worker already has is never replaced,
 * so this can be run again after a failure, and to upgrade.
 * @param {{domain?: string, publicUrl?: string, secretsFile: string, waitSeconds: number}} options
 */
export async function deploy({ domain, publicUrl, secretsFile, waitSeconds }) {
  const chosen = publicUrl ?? (domain && `https://${domain}`);
  const given = chosen && originOf(chosen);
  const vars = variables();
  if (given && vars[PUBLIC_URL] && vars[PUBLIC_URL] !== given) {
    throw new UserError(`wrangler.toml sets ${PUBLIC_URL} to another address. Change it there.`);
  }
  const deployedAt = await upload(domain);
  const listing = JSON.parse(await wrangler(["secret", "list", "--format", "json"], { input: "" }));
  const held = new Set(listing.map((/** @type {{name: string}} */ secret) => secret.name));
  const url = vars[PUBLIC_URL] ?? given ?? deployedAt;
  if (!url) throw new UserError("The Worker has no workers.dev address. Give --domain.");

  const secrets = keysFor((name) => !held.has(name) && !vars[name], resolve(secretsFile));
  const setsUrl = !vars[PUBLIC_URL] && (given || !held.has(PUBLIC_URL));
  if (setsUrl) secrets[PUBLIC_URL] = url;
  if (Object.keys(secrets).length > 0) {
    await wrangler(["secret", "bulk"], { input: JSON.stringify(secrets) });
  }
  if (setsUrl && held.has(PUBLIC_URL)) {
    console.log(`If ${url} is a new address, run \`quorate-host move-host --url ${url}\`.`);
  }
  if (waitSeconds > 0) await waitUntilReady(url, waitSeconds);
  console.log(`Quorate is ${waitSeconds > 0 ? "ready" : "deployed"} at ${url}`);
}

/** @returns {Record<string, string | undefined>} */
function variables() {
  if (!existsSync("wrangler.toml")) throw new UserError("Run deploy where wrangler.toml is.");
  return /** @type {any} */ (parse(readFileSync("wrangler.toml", "utf8")).vars) ?? {};
}

/**
 * Resolves to the Worker's workers.dev address, if it has one.
 * @param {string | undefined} domain
 * @returns {Promise<string | undefined>}
 */
async function upload(domain) {
  const folder = mkdtempSync(join(tmpdir(), "quorate-deploy-"));
  try {
    const file = join(folder, "output");
    const env = { WRANGLER_OUTPUT_FILE_PATH: file };
    await wrangler(["deploy", ...(domain ? [`--domain=${domain}`] : [])], { env });
    const lines = readFileSync(file, "utf8").trim().split("\n");
    const targets = lines.flatMap((line) => JSON.parse(line).targets ?? []);
    return targets.find((target) => /^https:\/\/[\w.-]+\.workers\.dev$/.test(target));
  } finally {
    rmSync(folder, { recursive: true });
  }
}

/**
 * Cloudflare never shows a secret again, so each key is on disk before it is sent.
 * @param {(name: string) => boolean} isMissing
 * @param {string} file Keys that it already holds are used again.
 * @returns {Record<string, string>}
 */
function keysFor(isMissing, file) {
  const [names, saved] = [Object.keys(KEYS).filter(isMissing), readJson(file) ?? {}];
  if (names.length === 0) return {};
  for (const name of names) saved[name] ??= KEYS[name]();
  writeJson(file, saved);
  console.log(`Saved ${names.join(" and ")} in ${file}. Keep that file safe, and private.`);
  return Object.fromEntries(names.map((name) => [name, saved[name]]));
}

/**
 * With `input`, resolves to what wrangler printed. Otherwise it has the terminal, and can ask its
 * user to log in.
 * @param {string[]} args
 * @param {{input?: string, env?: Record<string, string>}} options
 */
async function wrangler(args, { input, env }) {
  const child = spawn(process.execPath, [wranglerScript(), ...args], {
    env: { ...process.env, ...env },
    stdio: input === undefined ? "inherit" : ["pipe", "pipe", "inherit"],
  });
  // If wrangler ends without reading, its status says why.
  child.stdin?.on("error", () => {}).end(input);
  let output = "";
  child.stdout?.setEncoding("utf8").on("data", (text) => {
    output += text;
  });
  const [status] = await once(child, "close");
  if (status === 0) return output;
  throw new UserError(`\`wrangler ${args.join(" ")}\` failed. Mend that, and run deploy again.`);
}

function wranglerScript() {
  try {
    const manifest = createRequire(resolve("wrangler.toml")).resolve("wrangler/package.json");
    return join(dirname(manifest), "bin", "wrangler.js");
  } catch {
    throw new UserError("deploy needs wrangler in this project: npm install --save-dev wrangler");
  }
}

/**
 * A new name can take minutes to get its DNS record and its certificate.
 * @param {string} url
 * @param {number} seconds
 */
async function waitUntilReady(url, seconds) {
  const deadline = Date.now() + seconds * 1000;
  for (;;) {
    const signal = AbortSignal.timeout(10_000);
    const response = await fetch(`${url}/readyz`, { signal }).catch(() => undefined);
    const body = await response?.json().catch(() => undefined);
    if (body?.status === "ready") return;
    if (Date.now() > deadline) {
      const why = body?.error?.message ? `: ${body.error.message}` : "";
      throw new UserError(
        `Deployed, but not ready${why}. Try \`quorate-host doctor --url ${url}\`.`,
      );
    }
    await sleep(1000);
  }
}
