// The official MCP clients of both revisions, behind one way of calling a tool.

import assert from "node:assert/strict";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { Client as PreviousClient } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport as PreviousTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";

export const REVISIONS = ["2026-07-28", "2025-11-25"];

export async function connectMcp(url, revision = REVISIONS[0], headers = {}) {
  const info = { name: "quorate-tests", version: "0" };
  const options = { requestInit: { headers } };
  const isCurrent = revision === REVISIONS[0];
  const client = isCurrent
    ? new Client(info, { versionNegotiation: { mode: { pin: revision } } })
    : new PreviousClient(info);
  const Transport = isCurrent ? StreamableHTTPClientTransport : PreviousTransport;
  await client.connect(new Transport(new URL(url), options));

  /** Resolves to `{isError, body}`. */
  const attempt = async (name, args, _meta) => {
    const result = await client.callTool({ name, arguments: args, ...(_meta && { _meta }) });
    return { isError: result.isError === true, body: JSON.parse(result.content[0].text) };
  };
  const call = async (...args) => {
    const { isError, body } = await attempt(...args);
    assert.ok(!isError && body.ok === true, JSON.stringify(body));
    return body;
  };
  return { client, attempt, call, close: () => client.close() };
}
