// Members who take part through the package's command line: `quorate mcp`, or a shell.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { temporaryFolder } from "./host.js";

const CLI = fileURLToPath(new URL("../../wasm-pkg/bin/quorate.js", import.meta.url));

/** Where this process's profiles live, and its commands run. */
export const home = temporaryFolder();

/** Resolves to `{status, stdout, output}`. */
export function quorate(args, env = {}) {
  const options = { cwd: home, env: { QUORATE_HOME: home, ...env }, maxBuffer: 1 << 26 };
  return new Promise((resolve) => {
    execFile(process.execPath, [CLI, ...args], options, (error, stdout, stderr) =>
      resolve({ status: error?.code ?? 0, stdout, output: stdout + stderr }),
    );
  });
}

export async function exits(status, pending, ...patterns) {
  const result = await pending;
  assert.equal(result.status, status, result.output);
  for (const pattern of patterns) assert.match(result.output, pattern);
  return result;
}

/** Starts `quorate mcp` under the official client. `context` gathers all that a model would see. */
export async function startAgent(profile, flags = [], clientOptions = {}) {
  const client = new Client({ name: "quorate-tests", version: "0" }, clientOptions);
  const args = [CLI, "mcp", "--profile", profile, ...flags];
  const env = { QUORATE_HOME: home };
  await client.connect(new StdioClientTransport({ command: process.execPath, args, env }));
  const { tools } = await client.listTools();
  const attempt = async (name, args) => {
    const { isError, content } = await client.callTool({ name, arguments: args });
    agent.context += content[0].text;
    return { isError, body: JSON.parse(content[0].text) };
  };
  const agent = {
    profile,
    tools,
    context: JSON.stringify(tools),
    async call(name, args) {
      const { isError, body } = await attempt(name, args);
      assert.ok(!isError, JSON.stringify(body));
      return body;
    },
    async refused(name, args, code) {
      const { isError, body } = await attempt(name, args);
      assert.deepEqual([isError, body.error?.code], [true, code], JSON.stringify(body));
      return body.error;
    },
    close: () => client.close(),
  };
  return agent;
}
