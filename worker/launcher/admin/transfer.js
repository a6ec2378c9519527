// Reading one object's segments from a host, loading them into another, and doing so for many.

import { createHash } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "./client.js";

/** @import { AdminClient } from "./client.js" */

/** @typedef {{class: string, name: string}} ObjectName */
/** @typedef {{digest: string, rows?: unknown[]}} Segment */

export const ROOM = "RoomObject";
export const AUDIT_LOG = "AuditLogObject";

/** More than this would not fit in a request. The rest are simply sent again. */
const MOST_KNOWN = 50_000;
/** Cloudflare's objects are far away, and work side by side. */
const LANES_ON_CLOUDFLARE = 8;

/** @param {string | Buffer} data */
export function sha256(data) {
  return createHash("sha256").update(data).digest("hex");
}

/** @param {ObjectName} object */
export function pathOf(object) {
  return `/objects/${encodeURIComponent(object.class)}/${encodeURIComponent(object.name)}`;
}

/**
 * The object's segments in order. It throws unless the host got to the end.
 * @param {AdminClient} client
 * @param {ObjectName} object
 * @param {string[]} known Segments with these digests come without their rows.
 * @returns {AsyncGenerator<Segment>}
 */
export async function* readObject(client, object, known = []) {
  const body = { known: known.slice(0, MOST_KNOWN) };
  const response = await client.send("POST", `${pathOf(object)}/copy`, body);
  const held = new Set(known);
  let rest = "";
  try {
    for await (const text of response.body?.pipeThrough(new TextDecoderStream()) ?? []) {
      const lines = text.split("\n");
      lines[0] = rest + lines[0];
      rest = lines.pop() ?? "";
      for (const { digest, rows, error, end } of lines.map((line) => JSON.parse(line))) {
        if (end) return;
        if (error) throw new Refusal(error.code.endsWith("unavailable") ? 503 : 500, error);
        if (rows ? sha256(JSON.stringify(rows)) !== digest : !held.has(digest)) {
          throw new Error("a segment does not match its checksum");
        }
        yield { digest, rows };
      }
    }
    throw new Error("its reply was cut short");
  } catch (error) {
    throw error instanceof Refusal ? error : client.unreachable(error);
  }
}

/**
 * Loads segments into an object, unless it holds data of its own. Resolves to whether it did.
 * @param {AdminClient} client
 * @param {ObjectName} object
 * @param {AsyncIterable<Segment> | Iterable<Segment>} segments
 * @param {{copy: string, copied_at?: string, revives: boolean}} terms
 */
export async function loadObject(client, object, segments, terms) {
  let position = 0;
  const send = async (/** @type {Segment | undefined} */ segment, is_last = false) => {
    const step = { ...terms, position: position++, segment, is_last };
    return (await client.call("POST", `${pathOf(object)}/load`, step)).loaded;
  };
  let previous;
  for await (const segment of segments) {
    if (previous && (await send(previous)) === "kept") return false;
    previous = segment;
  }
  return (await send(previous, true)) === "whole";
}

/**
 * Does `work` for each item, at a pace that leaves the host to its members. On workerd all rooms
 * share one thread, so there the items go one at a time.
 * @template T
 * @param {{runtime: string}} host
 * @param {AsyncIterable<T> | Iterable<T>} items
 * @param {(item: T) => Promise<unknown>} work
 */
export async function forEach({ runtime }, items, work) {
  const queue = (async function* () {
    yield* items;
  })();
  const lane = async () => {
    for await (const item of queue) {
      const start = performance.now();
      await work(item);
      if (runtime === "workerd") await sleep(Math.min(performance.now() - start, 100));
    }
  };
  const lanes = Array.from({ length: runtime === "workerd" ? 1 : LANES_ON_CLOUDFLARE }, lane);
  // Every lane has stopped before a failure is reported.
  await Promise.allSettled(lanes);
  await Promise.all(lanes);
}
