// The part of the client that needs no WebAssembly, so that a page's main thread can import it.

import { operations } from "../../dist/operations.js";
import { accessHeaders } from "../access.js";
import { isObject, named } from "../boundary.js";
import { callOperation, locate, placeOf } from "./calls.js";
import { openStream } from "./events.js";
import { retrying, sleep } from "./http.js";

/** @import { Event, Methods, OperationName, ReplyOf } from "../../dist/operations.js" */
/** @import { Access } from "../access.js" */
/** @import { Arguments, Caller } from "./calls.js" */

/**
 * `patience` is for how many milliseconds a call may be repeated: a minute by default, 0 for never.
 * @typedef {Access & {patience?: number}} RoomOptions
 */

const RECONNECT_MS = 250;

/** Each method takes the operation's target and required fields in order, then an object of the rest. */
const WithMethods = /** @type {new () => Methods} */ (/** @type {unknown} */ (class {}));
for (const { name, method, positional } of Object.values(operations)) {
  if (method === null) continue;
  /** @this {Room} */
  WithMethods.prototype[method] = async function (/** @type {any[]} */ ...args) {
    const more = args[positional.length] ?? {};
    if (!isObject(more) || args.length > positional.length + 1) {
      throw new TypeError(`${method} takes ${[...positional, "an optional object"].join(", ")}`);
    }
    const leading = Object.fromEntries(positional.map((field, at) => [field, args[at]]));
    return this.call(name, { ...more, ...leading });
  };
}

/**
 * One room, as one caller reaches it. It has a method for each operation, which resolves to the
 * host's reply or rejects with a `RefusalError`. A change takes effect once, however often it has to
 * be sent.
 */
export class Room extends WithMethods {
  /** @type {Caller} */
  #caller;

  /**
   * @param {string} url The room's page or API URL.
   * @param {RoomOptions} [options]
   */
  constructor(url, options = {}) {
    super();
    const { patience, ...access } = named(options, ["token", "password", "mandate", "patience"]);
    const { host, slug } = placeOf(url);
    this.#caller = { host, slug, access, patience };
    /** The link to share. */
    this.url = `${host}/r/${slug}`;
    this.slug = slug;
  }

  /** The seat's credential. It is not an own property, so logging a seat does not reveal it. */
  get token() {
    return this.#caller.access.token;
  }

  /**
   * Calls an operation by its name in the table, with all of its arguments in one object.
   * @template {OperationName} Name
   * @param {Name} name
   * @param {Arguments} [args]
   * @returns {Promise<ReplyOf<Name>>}
   */
  call(name, args = {}) {
    return callOperation(this.#caller, name, args);
  }

  /**
   * Yields each event once and in order, across reconnections, until the room closes.
   * @param {object} [options]
   * @param {number} [options.since_seq] Start after this event; by default, from the beginning.
   * @param {AbortSignal} [options.signal]
   * @param {() => void} [options.onconnect]
   * @returns {AsyncGenerator<Event, void>}
   */
  async *streamEvents(options = {}) {
    const { signal, onconnect } = named(options, ["since_seq", "signal", "onconnect"]);
    const { access, patience } = this.#caller;
    let { since_seq = 0 } = options;
    for (;;) {
      const { url } = locate(this.#caller, "stream_events", { since_seq });
      const connect = () => openStream(url, accessHeaders(access), signal);
      const events = await retrying(connect, { patience, signal }, Number.POSITIVE_INFINITY);
      onconnect?.();
      const before = since_seq;
      try {
        for await (const event of events) {
          since_seq = event.seq;
          yield event;
          if (event.event_type === "room.concluded") return;
        }
      } catch (error) {
        signal?.throwIfAborted();
        if (patience === 0) throw error;
        await sleep(RECONNECT_MS, signal);
        continue;
      }
      // The room may have closed before the event that the caller started from.
      const isQuiet = since_seq === before;
      if (isQuiet && (await this.readRoom({ since: since_seq, signal })).status === "concluded") {
        return;
      }
      await sleep(RECONNECT_MS, signal);
    }
  }
}
