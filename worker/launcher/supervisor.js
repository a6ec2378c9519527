import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { errorMessage, logFailure } from "./errors.js";

const FIRST_DELAY_MS = 100;
const LONGEST_DELAY_MS = 30_000;

/** A runtime that lasted this long was healthy, so the back-off starts again. */
const HEALTHY_MS = 60_000;

/** @typedef {import("./runtime.js").Runtime} Runtime */

/**
 * Keeps a runtime going until `stopping` fires, then stops it.
 * @param {Runtime} first
 * @param {() => Promise<Runtime>} restart
 * @param {AbortSignal} stopping
 */
export async function supervise(first, restart, stopping) {
  const stopped = stopping.aborted ? Promise.resolve() : once(stopping, "abort");
  /** @type {Runtime | undefined} */
  let runtime = first;
  let delay = FIRST_DELAY_MS;

  while (!stopping.aborted) {
    if (runtime) {
      const started = performance.now();
      const how = await Promise.race([runtime.ended, stopped]);
      if (stopping.aborted) break;
      if (performance.now() - started > HEALTHY_MS) delay = FIRST_DELAY_MS;
      logFailure("runtime_crashed", `workerd crashed unexpectedly (${how})`, {
        restart_in_ms: delay,
      });
    }
    // Rejects only to say that we are stopping.
    await sleep(delay, undefined, { signal: stopping }).catch(() => {});
    if (stopping.aborted) break;
    delay = Math.min(delay * 2, LONGEST_DELAY_MS);
    runtime = await restart().catch((error) => {
      logFailure("restart_failed", errorMessage(error), { restart_in_ms: delay });
      return undefined;
    });
  }
  await runtime?.stop();
}
