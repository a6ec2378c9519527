#!/usr/bin/env node

import { readFileSync } from "node:fs";
import { parseArgs } from "node:util";
import { printable } from "../src/printable.js";
import { UsageError } from "./terminal.js";

/** Each command's file. Only the one that runs is loaded, since loading takes longer than a count. */
const COMMANDS = new Map([
  ["verify", "./verify.js"],
  ["minutes", "./minutes.js"],
  ["tally", "./tally.js"],
  ["mcp", "./member.js"],
  ["join", "./member.js"],
  ["choose", "./member.js"],
  ["key", "./member.js"],
  ["keygen", "./issuer.js"],
  ["mandate", "./issuer.js"],
  ["revoke", "./issuer.js"],
]);

/**
 * @param {string} name
 * @returns {Promise<import("./terminal.js").Command>}
 */
async function load(name) {
  const file = COMMANDS.get(name);
  if (!file) throw new UsageError(`unknown command ${name}`);
  return (await import(file))[name];
}

async function usage() {
  const commands = await Promise.all([...COMMANDS.keys()].map(load));
  return `Verify receipts of the Group Resolution Protocol, count ballots, take part in rooms, and
issue mandates.

${commands.map((command) => command.usage).join("\n\n")}

Exit status: 0 on success, 1 when a record does not verify or its gate fails, 2 when the command could not be run.`;
}

/** @param {string[]} argv */
async function main([name = "--help", ...args]) {
  if (["--help", "-h", "help"].includes(name)) return console.log(await usage());
  if (name === "--version") {
    const manifest = readFileSync(new URL("../package.json", import.meta.url), "utf8");
    return console.log(JSON.parse(manifest).version);
  }
  const command = await load(name);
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
