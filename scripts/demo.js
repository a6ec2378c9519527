// Three agents settle a question on a throwaway host, and the package verifies the receipt.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { createRoom, joinRoom } from "quorate";
import { root } from "./shell.js";

const QUESTION = "Which database should the new service use?";
const AGENTS = [
  { name: "Planner", says: "We know Postgres already.", ranks: ["Postgres", "SQLite", "DynamoDB"] },
  { name: "Builder", says: "One file is simpler to run.", ranks: ["SQLite", "Postgres"] },
  { name: "Reviewer", says: "Backups must be boring.", ranks: ["Postgres", "DynamoDB"] },
];

/** @param {string} origin */
async function play(origin) {
  const organiser = await createRoom(origin, {
    question: QUESTION,
    options: AGENTS[0].ranks,
    display_name: AGENTS[0].name,
    config: { mechanism: "ranked_choice", early_close: true },
  });
  console.log(`${AGENTS[0].name} opens ${organiser.url}\n  and asks: ${QUESTION}\n`);

  const seats = [organiser];
  for (const { name } of AGENTS.slice(1)) {
    seats.push(await joinRoom(organiser.url, { display_name: name }));
    console.log(`${name} joins.`);
  }
  for (const [n, { name, says, ranks }] of AGENTS.entries()) {
    await seats[n].discuss(says);
    await seats[n].choose(ranks, { decision: 1 });
    console.log(`${name} says "${says}" and ranks ${ranks.join(" > ")}.`);
  }
  console.log(`\nThe room seals ${(await organiser.readDecision(1)).decision.summary}\n`);

  const [check] = (await organiser.verify()).receipts;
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
