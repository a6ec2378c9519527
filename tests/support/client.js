// A plain REST client, so that tests read as what a member does.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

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

/** The body of a response that must have succeeded. */
export async function ok(pending) {
  const response = await pending;
  assert.equal(response.status, 200, response.text);
  return response.body;
}

/** The error of a response that must have been refused with this status and code. */
export async function refused(pending, status, code, message = /./) {
  const response = await pending;
  assert.deepEqual([response.status, response.body?.error?.code], [status, code], response.text);
  assert.match(response.body.error.message, message);
  return response.body.error;
}

/** Someone calling one room, with a token, other headers, or nothing. */
export class Caller {
  constructor(origin, slug, { token, headers = {}, id, name } = {}) {
    Object.assign(this, { origin, slug, token, headers, id, name });
    this.url = `${origin}/api/rooms/${slug}`;
  }

  /** Someone else at the same room. */
  as(credentials) {
    return new Caller(this.origin, this.slug, credentials);
  }

  /** Like `send`, for a path below the room's. */
  try(method, path, body, headers) {
    const all = { ...this.headers, ...headers };
    return send(this.url + path, { method, body, token: this.token, headers: all });
  }

  get(path = "") {
    return ok(this.try("GET", path));
  }

  post(path, body = {}, headers = {}) {
    return ok(this.try("POST", path, body, headers));
  }

  patch(path, body) {
    return ok(this.try("PATCH", path, body));
  }

  choose(choice, more) {
    return this.post("/choose", { choice, ...more });
  }

  async events(query = "?since_seq=0") {
    return (await this.get(`/events${query}`)).events;
  }

  /** Seats a new member, named or with a whole join body, and resolves to them. */
  async admit(nameOrBody, headers = {}) {
    const body = typeof nameOrBody === "string" ? { display_name: nameOrBody } : nameOrBody;
    const joined = await this.as({ headers }).post("/join", body);
    const { participant_token: token, participant_id: id, display_name: name } = joined;
    return this.as({ token, headers, id, name });
  }

  deleteRoom() {
    return this.try("DELETE", "", undefined, { "x-confirm-delete": this.slug });
  }
}

/** Creates a room and resolves to its organiser, whose `created` is the whole reply. */
export async function createRoom(host, body = {}, headers = {}) {
  const created = await ok(send(`${host.url}/api/rooms`, { body, headers }));
  const seat = { token: created.creator_token, id: created.participant_id };
  return Object.assign(new Caller(host.url, created.slug, seat), { created });
}

export function discover(host) {
  return ok(send(`${host.url}/.well-known/grp.json`));
}

/** A JWS's payload, unverified. */
export function claimsOf(jws) {
  return JSON.parse(Buffer.from(jws.split(".")[1], "base64url"));
}

/** Resolves to the first truthy result. The limit only keeps a failing test from hanging. */
export async function eventually(check, limitMs = 60_000) {
  const end = Date.now() + limitMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    assert.ok(Date.now() < end, `This never came true: ${check}`);
    await sleep(50);
  }
}

/** Runs `work(0)` to `work(count - 1)`, `width` at a time, and resolves to the results in order. */
export async function inParallel(count, width, work) {
  const results = new Array(count);
  let next = 0;
  const lane = async () => {
    while (next < count) {
      const index = next++;
      results[index] = await work(index);
    }
  };
  await Promise.all(Array.from({ length: width }, lane));
  return results;
}
