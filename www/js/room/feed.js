// Following a room. An event only says that something changed: the page then reads the room again,
// so it keeps no state of its own that could drift.

import { accessHeaders } from "../../../wasm-pkg/src/access.js";
import { needsAccess, statusOf } from "../ui/access.js";
import { get, getJson } from "../ui/http.js";

/** @import { Access } from "../ui/access.js" */
/** @import { AgentView, DecisionSummary, FullState, OpenDecision, OpenRow } from "quorate/operations" */

/**
 * An open decision in the agent view, which tells more of the oldest than of the others.
 * @typedef {(OpenDecision | OpenRow) & Partial<Pick<OpenDecision, "eligible_voters" | "settling">>} Progress
 */

/**
 * @typedef {object} Snapshot
 * @property {AgentView} view
 * @property {FullState} full
 * @property {{agenda: DecisionSummary, progress: Progress}[]} open
 * @property {number} readAt By the reader's clock, which may differ from the host's.
 */

const RETRY_MS = { first: 1000, longest: 15_000 };
// The host sends a heartbeat well within this.
const SILENCE_MS = 60_000;
const SHORTEST_PAUSE_MS = 250;
// A read lists every member, so a large room is read less often.
const PAUSE_MS_PER_MEMBER = 0.5;

/**
 * Shows the room at every change. Resolves when the room has closed, and rejects when the host
 * refuses the reader or no longer has the room. Any other failure is retried.
 * @param {string} slug
 * @param {Access} access
 * @param {{show(room: Snapshot): Promise<void>, connected(isLive: boolean): void}} page
 */
export async function follow(slug, access, page) {
  const path = `/api/rooms/${slug}`;
  const headers = accessHeaders(access);
  let shownThrough = 0;
  let wasAdmitted = false;
  let delay = RETRY_MS.first;

  /** Resolves to whether the room has closed. */
  async function refresh() {
    const room = await readRoom(path, headers);
    wasAdmitted = true;
    await page.show(room);
    shownThrough = room.view.current_through;
    if (room.view.status === "concluded") return true;
    await sleep(Math.max(SHORTEST_PAUSE_MS, room.full.participants.length * PAUSE_MS_PER_MEMBER));
    return false;
  }

  for (;;) {
    try {
      if (await refresh()) return;
      const resume = { ...headers, "last-event-id": `evt_${shownThrough}` };
      for await (const newest of newestEvents(`${path}/events/stream`, resume)) {
        page.connected(true);
        delay = RETRY_MS.first;
        if (newest > shownThrough && (await refresh())) return;
      }
    } catch (error) {
      // Trying a throttled password again would only be more guessing.
      const isThrottled = statusOf(error) === 429 && access.password && !wasAdmitted;
      if (isThrottled || needsAccess(error) || statusOf(error) === 404) throw error;
      page.connected(false);
      await sleep(delay);
      delay = Math.min(2 * delay, RETRY_MS.longest);
    }
  }
}

/**
 * @param {string} path
 * @param {Record<string, string>} headers
 * @returns {Promise<Snapshot>}
 */
async function readRoom(path, headers) {
  const read = (rest = "") =>
    getJson(path + rest, { headers, signal: AbortSignal.timeout(SILENCE_MS) });
  /** @type {Snapshot["view"]} */
  const view = await read();
  const readAt = Date.now();
  /** @type {Snapshot["full"]} */
  const full = await read("?include=full");
  const open = [];
  for (const progress of view.decision
    ? [view.decision, ...(view.decisions_open ?? []).slice(1)]
    : []) {
    // The full read holds only as many of the newest decisions as fit.
    const agenda =
      full.decisions.find((it) => it.seq === progress.seq) ??
      (await read(`/decisions?limit=1&after=${progress.seq - 1}`)).decisions[0];
    open.push({ agenda, progress });
  }
  return { view, full, open, readAt };
}

/**
 * Yields the newest event's number whenever the stream speaks. `EventSource` cannot send the
 * credential's header.
 * @param {string} path
 * @param {Record<string, string>} headers
 */
async function* newestEvents(path, headers) {
  const stop = new AbortController();
  const { body } = await get(path, { headers, signal: stop.signal });
  const reader = /** @type {ReadableStream} */ (body)
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let unfinished = "";
  try {
    for (;;) {
      const watchdog = setTimeout(() => stop.abort(), SILENCE_MS);
      const { done, value } = await reader.read().finally(() => clearTimeout(watchdog));
      if (done) return;
      const lines = (unfinished + value).split("\n");
      unfinished = lines.pop() ?? "";
      yield Number(lines.findLast((line) => line.startsWith("id:"))?.match(/\d+/) ?? 0);
    }
  } finally {
    stop.abort();
  }
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
