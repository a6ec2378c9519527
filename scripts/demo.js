// Three agents settle a question on a throwaway host, and the package verifies the receipt.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { verifyReceipt } from "quorate";
import { root } from "./shell.js";

const QUESTION = "Which database should the new service use?";
const AGENTS = [
  { name: "Planner", says: "We know Postgres already.", ranks: ["Postgres", "SQLite", "DynamoDB"] },
  { name: "Builder", says: "One file is simpler to run.", ranks: ["SQLite", "Postgres"] },
  { name: "Reviewer", says: "Backups must be boring.", ranks: ["Postgres", "DynamoDB"] },
];

/** @param {string} origin */
async function play(origin) {
  /** @type {(path: string, token?: string, body?: object) => Promise<any>} */
  const call = async (path, token, body) => {
    const headers = token ? { authorization: `Bearer ${token}` } : undefined;
    const method = body ? "POST" : "GET";
    const response = await fetch(origin + path, { method, headers, body: JSON.stringify(body) });
    if (!response.ok) throw new Error(`${path}: ${await response.text()}`);
    return response.json();
  };

  const { slug, url, creator_token } = await call("/api/rooms", undefined, {
    question: QUESTION,
    options: AGENTS[0].ranks,
    display_name: AGENTS[0].name,
    config: { mechanism: "ranked_choice", early_close: true },
  });
  const room = `/api/rooms/${slug}`;
  console.log(`${AGENTS[0].name} opens ${url}\n  and asks: ${QUESTION}\n`);

  const tokens = [creator_token];
  for (const { name } of AGENTS.slice(1)) {
    tokens.push((await call(`${room}/join`, undefined, { display_name: name })).participant_token);
    console.log(`${name} joins.`);
  }
  const result = call(`${room}/next-action?for=completion`, creator_token);
  for (const [n, { name, says, ranks }] of AGENTS.entries()) {
    await call(`${room}/discuss`, tokens[n], { body: says });
    await call(`${room}/choose`, tokens[n], { choice: ranks });
    console.log(`${name} says "${says}" and ranks ${ranks.join(" > ")}.`);
  }
  console.log(`\nThe room seals ${(await result).decision.summary}\n`);

  const [{ receipt_jws }] = (await call(`${room}/outcome`, creator_token)).decisions;
  const check = verifyReceipt(receipt_jws, await call("/.well-known/grp.json"));
  console.log(`Receipt    ${check.receipt_hash}`);
  console.log(`Signature  ${check.signature}\nRecount    ${check.replay}`);
  if (!check.ok) process.exitCode = 1;
}

const data = mkdtempSync(join(tmpdir(), "quorate-demo-"));
const serve = [join(root, "worker/launcher/cli.js"), "serve", "--port", "0", "--data", data];
// The shell's settings are for the real host.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith("QUORATE_")),
);
const host = spawn(process.execPath, serve, { env, stdio: ["ignore", "pipe", "inherit"] });
const ended = once(host, "close");
try {
  let origin;
  for await (const line of createInterface(host.stdout)) {
    origin = line.match(/is ready at (\S+)/)?.[1];
    if (origin) break;
  }
  if (!origin) throw new Error("The host did not start.");
  host.stdout.resume();
  await play(origin);
} finally {
  host.kill();
  await ended;
  rmSync(data, { recursive: true, force: true });
}
