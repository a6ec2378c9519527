// Following a room. An event only says that something changed: the page then reads the room again,
// so it keeps no state of its own that could drift.

import { Room } from "../../../wasm-pkg/src/client/room.js";
import { needsAccess, statusOf } from "../ui/access.js";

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
  // With no patience every failure comes here, so that the page can say that it is reconnecting.
  const client = new Room(`${location.origin}/r/${slug}`, { ...access, patience: 0 });
  let shownThrough = 0;
  let wasAdmitted = false;
  let delay = RETRY_MS.first;

  /** Resolves to whether the room has closed. */
  async function refresh() {
    const room = await readRoom(client);
    wasAdmitted = true;
    await page.show(room);
    shownThrough = room.view.current_through;
    if (room.view.status === "concluded") return true;
    await sleep(Math.max(SHORTEST_PAUSE_MS, room.full.participants.length * PAUSE_MS_PER_MEMBER));
    return false;
  }

  function onconnect() {
    page.connected(true);
    delay = RETRY_MS.first;
  }

  for (;;) {
    try {
      if (await refresh()) return;
      for await (const { seq } of client.streamEvents({ since_seq: shownThrough, onconnect })) {
        if (seq > shownThrough && (await refresh())) return;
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
 * @param {Room} client
 * @returns {Promise<Snapshot>}
 */
async function readRoom(client) {
  const view = /** @type {AgentView} */ (await client.readRoom());
  const readAt = Date.now();
  const full = /** @type {FullState} */ (await client.readRoom({ include: "full" }));
  const open = [];
  for (const progress of view.decision
    ? [view.decision, ...(view.decisions_open ?? []).slice(1)]
    : []) {
    // The full read holds only as many of the newest decisions as fit.
    const agenda =
      full.decisions.find((it) => it.seq === progress.seq) ??
      (await client.readDecision(progress.seq)).decision;
    open.push({ agenda, progress });
  }
  return { view, full, open, readAt };
}

/** @param {number} milliseconds */
function sleep(milliseconds) {
  return new Promise((resolve) => setTimeout(resolve, milliseconds));
}
