// A place in a room, which adds verifying to the room's operations.

import { named } from "../boundary.js";
import { fetchKeys, fetchOutcome } from "../fetch.js";
import { webUrl } from "../link.js";
import { verifyRecord } from "../record.js";
import { verifyOutcome } from "../verify.js";
import { callOperation } from "./calls.js";
import { Room } from "./room.js";

/** @import { ReplyOf, RequestOf } from "../../dist/operations.js" */
/** @import { OutcomeReport } from "../../dist/quorate.js" */
/** @import { Keys } from "../verify.js" */
/** @import { RoomOptions } from "./room.js" */

/** @typedef {RoomOptions} SeatOptions */
/**
 * Beside the request: how to call.
 * @typedef {object} Entering
 * @property {string} [mandate]
 * @property {number} [patience]
 * @property {AbortSignal} [signal]
 * @property {string} [idempotency_key]
 */

/** A room as a member reaches it. */
export class Seat extends Room {
  #access;

  /**
   * @param {string} url
   * @param {SeatOptions} [options]
   * @param {{participant_id?: string, display_name?: string, note?: string | null}} [admission]
   */
  constructor(url, options = {}, { participant_id, display_name, note } = {}) {
    super(url, options);
    const { patience: _, ...access } = options;
    this.#access = access;
    this.participant_id = participant_id;
    this.display_name = display_name;
    /** What the host said on joining, such as that the name was taken. */
    this.note = note ?? undefined;
  }

  /**
   * Verifies the room's whole record, or one decision's receipt. `record` is what was checked.
   * @param {object} [options]
   * @param {number} [options.decision]
   * @param {Keys} [options.keys] The host's keys; by default, those that it publishes now.
   * @returns {Promise<OutcomeReport & {record: Record<string, any>}>}
   */
  async verify(options = {}) {
    const { decision } = named(options, ["decision", "keys"]);
    const keys = options.keys ?? (await fetchKeys(this.url));
    const expected = { room: this.url };
    if (decision === undefined) {
      const { outcome: record } = await fetchOutcome(this.url, this.#access);
      return { ...verifyOutcome(record, keys, expected), record };
    }
    const record = await this.readReceipt(decision);
    const { receipt_jws: jws, verification: _, ...row } = record;
    // With the number that was asked for, another decision's receipt fails.
    const shown = { ...row, seq: decision };
    const lone = { kind: /** @type {const} */ ("receipt"), jws, shown, carriesKeys: false };
    return { ...verifyRecord(lone, keys, expected), record };
  }
}

/**
 * @param {string} hostUrl
 * @param {Omit<RequestOf<"create_room">, "key"> & Entering & {creation_key?: string}} [body]
 */
export async function createRoom(hostUrl, body = {}) {
  const { mandate, patience, creation_key, ...request } = body;
  const { origin, pathname } = webUrl(hostUrl);
  const host = origin + pathname.replace(/\/+$/, "");
  const caller = { host, access: { token: creation_key, mandate }, patience };
  /** @type {ReplyOf<"create_room">} */
  const created = await callOperation(caller, "create_room", request);
  // Not `created.url`, by which a host could steer the seat's signatures into a room of another.
  const url = `${host}/r/${encodeURIComponent(created.slug)}`;
  return new Seat(url, { token: created.creator_token, mandate, patience }, created);
}

/**
 * @param {string} url
 * @param {Omit<RequestOf<"join_room">, "key"> & Entering} [body]
 */
export async function joinRoom(url, body = {}) {
  const { mandate, patience, ...request } = body;
  const room = new Room(url, { mandate, patience });
  const joined = await room.call("join_room", request);
  const token = joined.participant_token ?? undefined;
  return new Seat(url, { token, mandate, patience }, joined);
}
