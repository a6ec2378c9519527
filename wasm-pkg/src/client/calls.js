// From an operation's name and arguments to a request, as the operation table says.

import { operations } from "../../dist/operations.js";
import { accessHeaders } from "../access.js";
import { json } from "../boundary.js";
import { roomAt } from "../link.js";
import { exchange, RefusalError, retrying } from "./http.js";

/** @import { CallOptions, OperationName } from "../../dist/operations.js" */
/** @import { Access } from "../access.js" */

/**
 * Who is calling, and where.
 * @typedef {object} Caller
 * @property {string} host The host's URL, with no final slash.
 * @property {string} [slug]
 * @property {Access} access
 * @property {number} [patience] For how many milliseconds a call may be repeated.
 */
/** @typedef {CallOptions & Record<string, any>} Arguments */

/**
 * The host and the slug in a room's link.
 * @param {string} link
 */
export function placeOf(link) {
  const { page } = roomAt(link);
  const at = page.lastIndexOf("/r/");
  return { host: page.slice(0, at), slug: page.slice(at + "/r/".length) };
}

/**
 * Calls an operation over REST or, if it has no route, over MCP.
 * @param {Caller} caller
 * @param {OperationName} name
 * @param {Arguments} args
 */
export async function callOperation(caller, name, args) {
  if (!Object.hasOwn(operations, name)) throw new TypeError(`there is no operation ${name}`);
  const { verb, path } = operations[name];
  if (path === null) return callTool(caller, name, args);
  const { signal, idempotency_key, ...request } = args;
  const { url, fields } = locate(caller, name, request);
  const headers = new Headers({
    ...headersFor(caller, verb !== "GET", idempotency_key),
    ...(name === "delete_room" && { "x-confirm-delete": caller.slug }),
  });
  const body = verb === "GET" ? undefined : json("arguments", fields);
  const attempt = async () => (await exchange(url, { method: verb, headers, body, signal })).body;
  return retrying(attempt, { patience: caller.patience, signal });
}

/**
 * Calls one of the host's MCP tools. The host keeps no session, so this is one request.
 * @param {Caller} caller
 * @param {string} name
 * @param {Arguments} args
 */
export async function callTool(caller, name, { signal, idempotency_key, ...args }) {
  const params = { name, arguments: { ...args, slug: caller.slug } };
  const body = json("arguments", { jsonrpc: "2.0", id: 1, method: "tools/call", params });
  const headers = new Headers({
    ...headersFor(caller, true, idempotency_key),
    accept: "application/json, text/event-stream",
  });
  const attempt = async () => {
    const init = { method: "POST", headers, body, signal };
    const { body: answer, response } = await exchange(`${caller.host}/mcp/host`, init);
    if (!answer?.result) throw new RefusalError({ message: answer?.error?.message }, response);
    const reply = JSON.parse(answer.result.content[0].text);
    if (answer.result.isError) throw new RefusalError(reply.error, response);
    return reply;
  };
  return retrying(attempt, { patience: caller.patience, signal });
}

/**
 * A routed operation's URL, and the arguments that are left for its body.
 * @param {Caller} caller
 * @param {OperationName} name
 * @param {Record<string, unknown>} request
 */
export function locate({ host, slug = "" }, name, request) {
  const { verb, path, target } = operations[name];
  const fields = { ...request };
  let url = host + String(path).replace("{slug}", () => slug);
  if (target !== null) {
    const value = String(fields[target] ?? "");
    // A URL cannot spell a segment of dots: the call would go to the path above.
    if (/^\.{0,2}$/.test(value)) throw new TypeError(`${target}: expected a name, number or id`);
    url = url.replace(`{${target}}`, encodeURIComponent(value));
    delete fields[target];
  }
  const given = Object.entries(fields).filter(([, it]) => it !== undefined && it !== null);
  if (verb !== "GET" || given.length === 0) return { url, fields };
  // The host would refuse it too, but only after a misplaced credential had travelled in a URL.
  const known = /** @type {readonly string[]} */ (operations[name].fields);
  const unknown = given.find(([field]) => !known.includes(field));
  if (unknown) throw new TypeError(`${name} takes no ${unknown[0]}`);
  const query = new URLSearchParams(given.map(([field, it]) => [field, String(it)]));
  return { url: `${url}?${query}`, fields: {} };
}

/**
 * @param {Caller} caller
 * @param {boolean} hasBody
 * @param {string} [key] Every attempt sends the same, so the host acts once.
 */
function headersFor({ access }, hasBody, key = randomKey()) {
  return {
    ...accessHeaders(access),
    ...(hasBody && { "content-type": "application/json", "idempotency-key": key }),
  };
}

/** A page served over plain HTTP has no `crypto.randomUUID`. */
function randomKey() {
  return crypto.getRandomValues(new Uint32Array(5)).join("-").padEnd(16, "-");
}
