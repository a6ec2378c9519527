// A2A 1.0 through the official client, and as plain JSON-RPC.

import assert from "node:assert/strict";
import { randomUUID } from "node:crypto";
import { after, before } from "node:test";
import { SendMessageRequest, TaskState } from "@a2a-js/sdk";
import { ClientFactory } from "@a2a-js/sdk/client";
import { startHost } from "./host.js";
import { send } from "./http.js";
import { startIssuer } from "./loopback.js";
import { reopen } from "./seats.js";

export const EXTENSION = "https://groupresolutionprotocol.org/ext/grp/v1";
export const VOTE = "application/vnd.grp.vote+json";
export const RECEIPT = "application/grp-receipt+jwt";
export const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };
export const EARLY = { ...LUNCH, config: { early_close: true, quorum: 2 } };
export const {
  TASK_STATE_WORKING: WORKING,
  TASK_STATE_INPUT_REQUIRED: INPUT_REQUIRED,
  TASK_STATE_COMPLETED: COMPLETED,
  TASK_STATE_CANCELED: CANCELED,
} = TaskState;

export let host;
export let issuer;
export let client;

/** Starts a host and its client for the tests of the calling file. */
export function useA2a() {
  before(async () => {
    issuer = await startIssuer();
    host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: issuer.url } });
    client = await new ClientFactory().createFromUrl(host.url);
  });
  after(() => host.stop().finally(issuer.stop));
}

export const seatAt = (slug, access) => reopen({ url: `${host.url}/r/${slug}` }, access);
export const act = (operation, more) => ({ data: { operation, ...more } });
export const as = (token) => ({
  serviceParameters: token ? { authorization: `Bearer ${token}` } : {},
});
export const receiptOf = (task) => task.artifacts[0].parts[0].content.value;
export const repliesOf = ({ parts }) => parts.slice(1).map((part) => part.content.value);

export function request(parts, { wait = false, ...message } = {}) {
  return SendMessageRequest.fromJSON({
    message: { messageId: randomUUID(), role: "ROLE_USER", parts, ...message },
    configuration: { returnImmediately: !wait },
  });
}

export const say = (token, parts, message) =>
  client.sendMessage(request(parts, message), as(token));

export function rpc(method, params, headers = { "a2a-version": "1.0" }) {
  return send(`${host.url}/a2a`, { body: { jsonrpc: "2.0", id: 7, method, params }, headers });
}

/** Resolves to the error's metadata. */
export async function fails(pending, status, code, message = /./) {
  const response = await pending;
  assert.deepEqual([response.status, response.body.error?.code], [status, code], response.text);
  assert.match(response.body.error.message, message);
  return response.body.error.data[0].metadata;
}

/** The next event of a stream that satisfies `wanted`. */
export async function next(stream, wanted) {
  for (;;) {
    const { value, done } = await stream.next();
    assert.ok(!done, `The stream ended before ${wanted}`);
    if (wanted(value.payload.value)) return value.payload.value;
  }
}
