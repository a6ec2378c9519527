#!/usr/bin/env node

import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { printable } from "../src/printable.js";
import { keygen, mandate, revoke } from "./issuer.js";
import { choose, join, key, mcp } from "./member.js";
import { minutes } from "./minutes.js";
import { tally } from "./tally.js";
import { UsageError } from "./terminal.js";
import { verify } from "./verify.js";

const COMMANDS = { verify, minutes, tally, mcp, join, choose, key, keygen, mandate, revoke };

const USAGE = `Verify receipts of the Group Resolution Protocol, count ballots, take part in rooms, and
issue mandates.

${Object.values(COMMANDS)
  .map((command) => command.usage)
  .join("\n\n")}

Exit status: 0 on success, 1 when a record does not verify or its gate fails, 2 when the command could not be run.`;

/** @param {string[]} argv */
async function main([name = "--help", ...args]) {
  if (["--help", "-h", "help"].includes(name)) return console.log(USAGE);
  if (name === "--version") {
    const manifest = readFileSync(new URL("../package.json", import.meta.url), "utf8");
    return console.log(JSON.parse(manifest).version);
  }
  const command = Object.entries(COMMANDS).find(([known]) => known === name)?.[1];
  if (!command) throw new UsageError(`unknown command ${name}`);
  if (args.includes("--help") || args.includes("-h")) return console.log(command.usage);
  const { values, positionals } = parseArgs({
    args,
    options: command.options,
    allowPositionals: true,
  });
  if (positionals.length !== (command.operand ? 1 : 0)) {
    throw new UsageError(`${name} takes ${command.operand ?? "only options"}`);
  }
  await command.run(values, positionals[0]);
}

try {
  await main(process.argv.slice(2));
} catch (error) {
  console.error(`quorate: ${printable(error instanceof Error ? error.message : error)}`);
  if (error instanceof UsageError) console.error("Try: quorate --help");
  process.exitCode = 2;
}
