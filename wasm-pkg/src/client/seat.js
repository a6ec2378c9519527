// A place in a room, which adds signing and verifying to the room's operations.

import { named, text } from "../boundary.js";
import { fetchKeys } from "../fetch.js";
import { roomAt, webUrl } from "../link.js";
import { findResponse } from "../proof.js";
import { verifyRecord } from "../record.js";
import { publicKey, signKeyChange, signResponse } from "../sign.js";
import { verifyHosted, verifyRoom } from "../verify-room.js";
import { callOperation } from "./calls.js";
import { Room } from "./room.js";

/** @import { OperationName, ReplyOf, RequestOf } from "../../dist/operations.js" */
/** @import { OutcomeReport, PrivateJwk } from "../../dist/quorate.js" */
/** @import { ListedResponse, Sought } from "../proof.js" */
/** @import { OnProgress } from "../recounting.js" */
/** @import { Keys } from "../verify.js" */
/** @import { Arguments } from "./calls.js" */
/** @import { RoomOptions } from "./room.js" */

/** @typedef {RoomOptions & {key?: PrivateJwk}} SeatOptions */
/**
 * Beside the request: the private key, of which only the public half is sent, and how to call.
 * @typedef {object} Entering
 * @property {PrivateJwk} [key]
 * @property {string} [mandate]
 * @property {number} [patience]
 * @property {AbortSignal} [signal]
 * @property {string} [idempotency_key]
 */

/** A room as a member reaches it. With a key, it signs each `choose` and `abstain`. */
export class Seat extends Room {
  #access;
  #key;
  #counter = 0;
  /** The decision that a reply last showed to the caller. @type {number | undefined} */
  #lastShown;

  /**
   * @param {string} url
   * @param {SeatOptions} [options]
   * @param {{participant_id?: string, display_name?: string, note?: string | null}} [admission]
   */
  constructor(url, { key, ...options } = {}, { participant_id, display_name, note } = {}) {
    super(url, options);
    const { patience: _, ...access } = options;
    this.#access = access;
    this.#key = key;
    this.participant_id = participant_id;
    this.display_name = display_name;
    /** What the host said on joining, such as that the name was taken. */
    this.note = note ?? undefined;
  }

  /**
   * @template {OperationName} Name
   * @param {Name} name
   * @param {Arguments} [args]
   * @returns {Promise<ReplyOf<Name>>}
   */
  async call(name, args = {}) {
    const { choice, reason, key } = args;
    // A proxy's response is never signed: the appointment is only the host's word.
    const isOwnResponse = (name === "choose" || name === "abstain") && !args.for;
    const signs = this.#key && isOwnResponse && !args.signature;
    const signed = signs && this.sign(await this.#decisionMeant(args), { choice, reason });
    const reply = await super.call(name, { ...args, ...signed, key: key && publicKey(key) });
    this.#lastShown = /** @type {any} */ (reply).decision?.seq ?? this.#lastShown;
    return reply;
  }

  /**
   * The arguments that respond to exactly this decision, for a caller that has examined it.
   * @param {ReplyOf<"read_decision">} read
   * @param {{choice?: RequestOf<"choose">["choice"], reason?: string}} response
   */
  sign(read, { choice, reason }) {
    const key = this.#key;
    if (!key) throw new TypeError("this seat has no key");
    const { mechanism, salt } = read;
    const room_url = this.#ownRoom(read.room_url);
    const decision = { ...read.decision, room_url, mechanism, salt: text("salt", salt) };
    this.#counter = Math.max(Date.now(), this.#counter + 1);
    const signing = { key, decision, counter: this.#counter };
    const signed =
      choice === undefined
        ? signResponse({ ...signing, abstain: text("reason", reason) })
        : signResponse({ ...signing, choice });
    return { ...signed, decision: decision.seq };
  }

  /**
   * Gives the seat a key, or replaces its key. From then on only the new one responds for it.
   * @param {PrivateJwk} newKey
   */
  async changeKey(newKey) {
    const change = this.#key
      ? signKeyChange({ key: this.#key, room_url: await this.#signedUrl(), new_key: newKey })
      : { key: publicKey(newKey) };
    await super.call("set_key", change);
    this.#key = newKey;
  }

  /**
   * Verifies the room's whole record, or one decision's receipt. `record` is what was checked.
   * @param {object} [options]
   * @param {number} [options.decision]
   * @param {Keys} [options.keys] The host's keys; by default, those that it publishes now.
   * @param {OnProgress} [options.onProgress] Called after each page of a large receipt.
   * @param {boolean} [options.keepPages] Leaves those pages in `record`, which can then be saved.
   * @returns {Promise<OutcomeReport & {record: Record<string, any>}>}
   */
  async verify(options = {}) {
    const { decision, ...rest } = named(options, ["decision", "keys", "onProgress", "keepPages"]);
    const [url, access] = [this.url, this.#access];
    if (decision === undefined) return verifyRoom(url, { ...access, ...rest });
    const { keys = await fetchKeys(url), ...streaming } = rest;
    const { lone, record } = await this.#receipt(decision);
    const report = await verifyHosted(lone, keys, { url, access, room: url, ...streaming });
    const { pages } = lone.shown;
    return { ...report, record: pages ? { ...record, pages } : record };
  }

  /**
   * What a decision's signed receipt shows of one response: by default the seat's own, or else a
   * `voter`'s, or the anonymous ballot with a `tracker`. A large receipt costs only a short proof.
   * @param {number} decision
   * @param {{voter?: string, tracker?: string, keys?: Keys}} [options]
   * @returns {Promise<ListedResponse | undefined>}
   */
  async findResponse(decision, options = {}) {
    const { keys = await fetchKeys(this.url), ...sought } = named(options, [
      "voter",
      "tracker",
      "keys",
    ]);
    const { lone } = await this.#receipt(decision);
    const { chain, reasons, receipts } = verifyRecord(lone, keys, { room: this.url });
    const [{ content, signature }] = receipts;
    if (!content || chain === "failed") {
      const why = signature === "verified" ? reasons.chain : reasons.signature;
      throw new Error(`the receipt of decision ${decision} does not verify: ${why}`);
    }
    if (sought.tracker === undefined) sought.voter ??= (await this.readSeat()).agent_id;
    return findResponse(this, lone.jws, content, /** @type {Sought} */ (sought));
  }

  /** @param {number} decision */
  async #receipt(decision) {
    const record = await this.readReceipt(decision);
    const { receipt_jws: jws, verification: _, ...row } = record;
    // With the number that was asked for, another decision's receipt fails.
    const shown = { ...row, seq: decision };
    const lone = { kind: /** @type {const} */ ("receipt"), jws, shown, carriesKeys: false };
    return { lone, record };
  }

  /**
   * Without this check, one host could collect a signature that counts in a room of another.
   * @param {string} url The room's URL as its host spells it.
   */
  #ownRoom(url) {
    if (canonical(url) === canonical(this.url)) return url;
    throw new Error(`not signing for ${url}, since this seat is at ${this.url}`);
  }

  /** Only a decision says how the host spells the room's URL. */
  async #signedUrl() {
    const read = await super.call("read_decision", { decision: "current" }).catch((error) => {
      if (error.code !== "decision.not_found") throw error;
    });
    return this.#ownRoom(read?.room_url ?? this.url);
  }

  /** @param {Arguments} args */
  async #decisionMeant({ decision = this.#lastShown, signal }) {
    const read = await super.call("read_decision", { decision: decision ?? "current", signal });
    // A caller who names none and has read none can only mean a room's first question.
    const { seq, question } = read.decision;
    if (seq === Number(decision ?? 1)) return read;
    throw new Error(`to sign a response to ${JSON.stringify(question)}, pass decision: ${seq}`);
  }
}

/**
 * A local host answers to every name for loopback.
 * @param {string} room
 */
export function canonical(room) {
  return roomAt(room).page.replace(
    /^(?<scheme>https?:\/\/)(localhost|\[::1\])(?=[:/])/,
    "$<scheme>127.0.0.1",
  );
}

/**
 * @param {string} hostUrl
 * @param {Omit<RequestOf<"create_room">, "key"> & Entering & {creation_key?: string}} [body]
 */
export async function createRoom(hostUrl, body = {}) {
  const { key, mandate, patience, creation_key, ...request } = body;
  const { origin, pathname } = webUrl(hostUrl);
  const host = origin + pathname.replace(/\/+$/, "");
  const caller = { host, access: { token: creation_key, mandate }, patience };
  const args = { ...request, key: key && publicKey(key) };
  /** @type {ReplyOf<"create_room">} */
  const created = await callOperation(caller, "create_room", args);
  // Not `created.url`, by which a host could steer the seat's signatures into a room of another.
  const url = `${host}/r/${encodeURIComponent(created.slug)}`;
  const token = created.creator_token ?? undefined;
  return new Seat(url, { token, mandate, key, patience }, created);
}

/**
 * @param {string} url
 * @param {Omit<RequestOf<"join_room">, "key"> & Entering} [body]
 */
export async function joinRoom(url, body = {}) {
  const { key, mandate, patience, ...request } = body;
  const room = new Room(url, { mandate, patience });
  const joined = await room.call("join_room", { ...request, key: key && publicKey(key) });
  const token = joined.participant_token ?? undefined;
  return new Seat(url, { token, mandate, key, patience }, joined);
}
