// Plain HTTP, for what the package's client hides or cannot send, and assertions on either's answers.

import assert from "node:assert/strict";

/** Sends one request. Resolves to `{status, headers, text, body}`, whatever the status. */
export async function send(url, { method, body, headers = {}, token, signal } = {}) {
  const isRaw = typeof body === "string" || body instanceof Uint8Array;
  const response = await fetch(url, {
    method: method ?? (body === undefined ? "GET" : "POST"),
    headers: { ...(token && { authorization: `Bearer ${token}` }), ...headers },
    body: isRaw || body === undefined ? body : JSON.stringify(body),
    signal,
  });
  const text = await response.text();
  const isJson = text !== "" && response.headers.get("content-type")?.includes("json");
  const parsed = isJson ? JSON.parse(text) : undefined;
  return { status: response.status, headers: response.headers, text, body: parsed };
}

/** A seat's room in the REST API. */
export const apiOf = (seat) => seat.url.replace("/r/", "/api/rooms/");

/** Like `send`, below a seat's room and with its token. */
export function sendAs(seat, method, path = "", options = {}) {
  return send(apiOf(seat) + path, { method, token: seat.token, ...options });
}

export function discover(host) {
  return ok(send(`${host.url}/.well-known/grp.json`));
}

/** The body of a response that must have succeeded. */
export async function ok(pending) {
  const response = await pending;
  assert.equal(response.status, 200, response.text);
  return response.body;
}

/** Resolves to the `{status, body}` of a seat's call, whether or not it was refused. */
export function settled(call) {
  return call.then((body) => ({ status: 200, body }), asResponse);
}

/** The error of a seat's call, or of a response, that must have this status and code. */
export async function refused(pending, status, code, message = /./) {
  const response = await Promise.resolve(pending).catch(asResponse);
  const found = [response.status, response.body?.error?.code];
  assert.deepEqual(found, [status, code], JSON.stringify(response));
  assert.match(response.body.error.message, message);
  return response.body.error;
}

function asResponse(error) {
  if (error.name !== "RefusalError") throw error;
  return { status: error.status, body: { error: { ...error, message: error.message } } };
}
