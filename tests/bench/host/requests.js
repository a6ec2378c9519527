// Requests for the load generator, in each transport.

import { apiOf } from "../../support/http.js";
import { prepare } from "../load.js";

export const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };

const headersOf = ({ token, headers }) => (token ? { authorization: `Bearer ${token}` } : headers);
/** `caller` is a seat, or a room's `url` with the `headers` that open it. */
export const rest = (caller, path, body) =>
  prepare(apiOf(caller) + path, { body, headers: headersOf(caller) });

export function mcp({ url, slug, token }, name, args) {
  const _meta = {
    "io.modelcontextprotocol/protocolVersion": "2026-07-28",
    "io.modelcontextprotocol/clientCapabilities": {},
  };
  const params = { name, arguments: { slug, token, ...args }, _meta };
  const headers = {
    "mcp-protocol-version": "2026-07-28",
    "mcp-method": "tools/call",
    "mcp-name": name,
  };
  return prepare(new URL("/mcp", url), {
    body: { jsonrpc: "2.0", id: 1, method: "tools/call", params },
    headers,
  });
}

export function a2a({ url, slug, token }, method, params) {
  const headers = { "a2a-version": "1.0", authorization: `Bearer ${token}` };
  return prepare(new URL("/a2a", url), {
    body: { jsonrpc: "2.0", id: slug, method, params },
    headers,
  });
}

/** The same request as a room would get, for the floor's object of this name. */
export const toFloor = (floor, caller, body, name = "room") =>
  prepare(`${floor.url}/${name}`, { body, headers: headersOf(caller) });
