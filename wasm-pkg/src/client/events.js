// Reading one connection's server-sent events. `EventSource` cannot send a credential's header.

import { createParser } from "../../dist/libraries/sse.js";
import { open } from "./http.js";

/** @import { Event } from "../../dist/operations.js" */

/** The host sends a heartbeat well within this. */
const SILENCE_MS = 60_000;

/**
 * Connects, and resolves to the events. Iterate them at once: only that closes the connection.
 * @param {string} url
 * @param {Record<string, string>} headers
 * @param {AbortSignal} [signal]
 */
export async function openStream(url, headers, signal) {
  const stop = new AbortController();
  /**
   * @template T
   * @param {Promise<T>} pending
   */
  const unlessSilent = (pending) => {
    const watchdog = setTimeout(() => stop.abort(new Error("the host fell silent")), SILENCE_MS);
    return pending.finally(() => clearTimeout(watchdog));
  };
  const either = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
  const { body } = await unlessSilent(open(url, { headers, signal: either }));

  async function* events() {
    /** @type {Event[]} */
    const parsed = [];
    const parser = createParser({ onEvent: ({ data }) => parsed.push(JSON.parse(data)) });
    const bytes = /** @type {ReadableStream} */ (body);
    const reader = bytes.pipeThrough(new TextDecoderStream()).getReader();
    try {
      for (;;) {
        const { done, value } = await unlessSilent(reader.read());
        if (done) return;
        parser.feed(value);
        yield* parsed.splice(0);
      }
    } finally {
      stop.abort();
    }
  }
  return events();
}
