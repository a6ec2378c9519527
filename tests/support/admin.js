// A host with an administrator, and their calls and commands.

import assert from "node:assert/strict";
import { once } from "node:events";
import { join } from "node:path";
import { fetchKeys, fetchOutcome, verifyOutcome } from "quorate";
import { objectId } from "../../worker/launcher/databases.js";
import { runLauncher, startHost } from "./host.js";
import { apiOf, ok, send } from "./http.js";
import { reopen } from "./seats.js";

export const ADMIN_KEY = "an-administrators-key-for-tests";
export const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };

/** Like `startHost`, for the length of a test. */
export async function startAdministered(t, { env, ...options } = {}) {
  const host = await startHost({ ...options, env: { QUORATE_ADMIN_KEYS: ADMIN_KEY, ...env } });
  t?.after(() => host.stop());
  return host;
}

/** Like `send`, below /admin and with the key. */
export function administer(host, method, path, body) {
  return send(`${host.url}/admin${path}`, { method, body, token: ADMIN_KEY });
}

export async function listRooms(host, query = "") {
  return (await ok(administer(host, "GET", `/rooms${query}`))).rooms;
}

/** Runs a `quorate-host` command on a running host, like `runLauncher`. */
export function command(host, args, { env, ...options } = {}) {
  const keys = { QUORATE_ADMIN_KEY: ADMIN_KEY, QUORATE_TARGET_ADMIN_KEY: ADMIN_KEY };
  return runLauncher([...args, "--url", host.url], { ...options, env: { ...keys, ...env } });
}

/** What a command printed, which must have succeeded. */
export async function succeeds(pending) {
  const { status, stdout, output } = await pending;
  assert.equal(status, 0, output);
  return stdout;
}

export async function fails(pending, message) {
  const { status, output } = await pending;
  assert.equal(status, 1, output);
  assert.match(output, message);
}

/** The same seat, on another host. */
export function seatAt(host, seat) {
  return reopen({ url: `${host.url}/r/${seat.slug}` }, { token: seat.token });
}

/** Verifies a room as `quorate verify URL` does, and resolves to the report. */
export async function verifies({ url, token }) {
  const { room, outcome } = await fetchOutcome(url, { token });
  const report = verifyOutcome(outcome, await fetchKeys(url), { room });
  assert.ok(report.ok, JSON.stringify(report.reasons));
  return report;
}

export function fileOf(host, className, name) {
  return join(host.data, "objects", className, `${objectId(className, name)}.sqlite`);
}

/** Watches a room. `closed` resolves once the host has closed the socket. */
export async function openSocket(seat) {
  const headers = { authorization: `Bearer ${seat.token}` };
  const socket = new WebSocket(`${apiOf(seat)}/socket`, { protocols: ["quorate.v1"], headers });
  await once(socket, "open");
  return Object.assign(socket, { closed: once(socket, "close") });
}
