// One HTTP exchange with a host, repeated while that is safe and may help.

/** @import { ErrorBody } from "../../dist/operations.js" */

const DEFAULT_PATIENCE_MS = 60_000;
/** Above the longest wait that a host holds open. */
const ATTEMPT_MS = 90_000;
const BACKOFF_MS = { first: 250, longest: 8000 };
/** How often to repeat after a failure that names no time, so that a mistyped host fails soon. */
const BLIND_RETRIES = 3;
const PASSING_FAULTS = [408, 500, 502, 503, 504];

/** A host's refusal. */
export class RefusalError extends Error {
  /**
   * @param {Partial<ErrorBody>} body
   * @param {Response} response
   */
  constructor({ code, message, hint, details, request_id }, { url, status, headers }) {
    super(message ?? `${url} answered ${status}`);
    this.name = "RefusalError";
    /** GRP's error code, unless something in front of the host answered. */
    this.code = code;
    this.hint = hint;
    this.details = details;
    this.request_id = request_id;
    this.status = status;
    /** How long the host asked to be left alone, in seconds. */
    this.retry_after = secondsIn(headers.get("retry-after"));
  }
}

/**
 * Repeats `attempt`, which must be safe to repeat, until it succeeds or the patience runs out.
 * @template T
 * @param {() => Promise<T>} attempt
 * @param {{patience?: number, signal?: AbortSignal}} limits
 * @param {number} [blindRetries]
 * @returns {Promise<T>}
 */
export async function retrying(attempt, limits, blindRetries = BLIND_RETRIES) {
  const { patience = DEFAULT_PATIENCE_MS, signal } = limits;
  const deadline = Date.now() + patience;
  for (let failures = 0; ; failures++) {
    try {
      return await attempt();
    } catch (error) {
      signal?.throwIfAborted();
      const asked = error instanceof RefusalError ? error.retry_after : undefined;
      const isPassing = !(error instanceof RefusalError) || PASSING_FAULTS.includes(error.status);
      if (asked === undefined && !(isPassing && failures < blindRetries)) throw error;
      // The random part keeps clients that failed together from returning together.
      const backoff = Math.min(BACKOFF_MS.first * 2 ** failures, BACKOFF_MS.longest);
      const pause = (asked ?? 0) * 1000 + backoff * (1 - Math.random() / 2);
      if (Date.now() + pause > deadline) throw error;
      await sleep(pause, signal);
    }
  }
}

/**
 * A redirect is a refusal too: following it would hand credentials to another host.
 * @param {string} url
 * @param {RequestInit} init
 */
export async function open(url, init) {
  const response = await fetch(url, { ...init, redirect: "manual" }).catch((cause) => {
    throw new Error(`could not reach ${url}: ${cause.cause?.message || cause.message}`, { cause });
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => undefined);
  throw new RefusalError(body?.error ?? {}, response);
}

/**
 * @param {string} url
 * @param {RequestInit} init
 * @returns {Promise<{body: any, response: Response}>}
 */
export async function exchange(url, init) {
  const timeout = AbortSignal.timeout(ATTEMPT_MS);
  const signal = init.signal ? AbortSignal.any([init.signal, timeout]) : timeout;
  const response = await open(url, { ...init, signal });
  const text = await response.text();
  try {
    return { body: JSON.parse(text), response };
  } catch {
    throw new RefusalError({ message: `${url} did not answer with JSON` }, response);
  }
}

/**
 * @param {number} milliseconds
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export function sleep(milliseconds, signal) {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const abort = () => {
      clearTimeout(timer);
      reject(signal?.reason);
    };
    const timer = setTimeout(() => {
      signal?.removeEventListener("abort", abort);
      resolve();
    }, milliseconds);
    signal?.addEventListener("abort", abort, { once: true });
  });
}

/** @param {string | null} retryAfter Seconds, or a date. */
function secondsIn(retryAfter) {
  if (!retryAfter) return undefined;
  if (/^\d+$/.test(retryAfter)) return Number(retryAfter);
  const date = Date.parse(retryAfter);
  return Number.isNaN(date) ? undefined : Math.max(0, (date - Date.now()) / 1000);
}
