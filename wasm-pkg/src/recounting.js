// Passing the pages of large receipts through the verifier, one at a time.

import * as wasm from "../dist/quorate.js";
import { receiptBytes } from "./boundary.js";

/** @import { OutcomeReport } from "../dist/quorate.js" */

/**
 * How many of all the receipts' pages have been checked, and whose the latest was.
 * @typedef {{done: number, total: number, decision: number}} Progress
 */
/** @typedef {(progress: Progress) => void} OnProgress */
/** @typedef {{receipt_jws: string, pages?: unknown}} Row */
/** @typedef {{row: Row, decision: number, count: number}} Paged */

/**
 * A verification that can be made again once pages have been read.
 * @template Result
 * @typedef {object} Check
 * @property {(recounts: wasm.Recounts) => Result} run
 * @property {(result: Result) => Pick<OutcomeReport, "receipts" | "listed_at">} report
 * @property {() => Row[]} rows Those into which the report's `listed_at` points.
 * @property {string} [question] A gate's.
 */

/**
 * Makes a check with whatever pages its rows hold.
 * @template Result
 * @param {Check<Result>} check
 * @param {OnProgress} [onProgress]
 */
export function withSavedPages(check, onProgress) {
  const recounts = new wasm.Recounts(check.question);
  try {
    const first = check.run(recounts);
    const paged = pagedIn(check, first).filter(({ row }) => Array.isArray(row.pages));
    const add = adder(recounts, paged, onProgress);
    for (const { row, decision } of paged) {
      recounts.begin(row.receipt_jws);
      for (const page of /** @type {unknown[]} */ (row.pages)) if (!add(page, decision)) break;
      recounts.end();
    }
    return paged.length > 0 ? check.run(recounts) : first;
  } finally {
    recounts.free();
  }
}

/**
 * Makes a check with pages that are still to come, and keeps none of them.
 * @template Result
 * @param {Check<Result>} check
 * @param {(paged: Paged) => AsyncIterable<string>} pagesOf
 * @param {OnProgress} [onProgress]
 */
export async function withArrivingPages(check, pagesOf, onProgress) {
  const recounts = new wasm.Recounts(check.question);
  try {
    const first = check.run(recounts);
    const paged = pagedIn(check, first);
    const add = adder(recounts, paged, onProgress);
    for (const one of paged) {
      recounts.begin(one.row.receipt_jws);
      for await (const page of pagesOf(one)) if (!add(page, one.decision)) break;
      recounts.end();
    }
    return paged.length > 0 ? check.run(recounts) : first;
  } finally {
    recounts.free();
  }
}

/**
 * A row as it goes to the module whole, which is told only that it has pages.
 * @param {any} row
 */
export function withoutPages(row) {
  return Array.isArray(row?.pages) ? { ...row, pages: [] } : row;
}

/**
 * Only a receipt whose signature holds has content, so no other causes a page to be read.
 * @template Result
 * @param {Check<Result>} check
 * @param {Result} result
 * @returns {Paged[]}
 */
function pagedIn(check, result) {
  const { receipts, listed_at } = check.report(result);
  /** @type {Row[] | undefined} */
  let rows;
  return receipts.flatMap(({ content }, place) => {
    if (!content?.pages) return [];
    rows ??= check.rows();
    return { row: rows[listed_at[place]], decision: content.sequence, count: content.pages.count };
  });
}

/**
 * @param {wasm.Recounts} recounts
 * @param {Paged[]} paged
 * @param {OnProgress} [onProgress]
 */
function adder(recounts, paged, onProgress) {
  const total = paged.reduce((sum, { count }) => sum + count, 0);
  let done = 0;
  return (/** @type {unknown} */ page, /** @type {number} */ decision) => {
    const isSound = recounts.add(receiptBytes(typeof page === "string" ? page : ""));
    if (isSound) onProgress?.({ done: ++done, total, decision });
    return isSound;
  };
}
