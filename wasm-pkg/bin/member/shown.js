// What a member has been shown of a room. A ballot is signed only for a decision that still reads
// exactly so, whatever the host says in the meantime.

import { isDeepStrictEqual } from "node:util";
import { isObject } from "../../src/boundary.js";

/**
 * @typedef {object} Wording
 * @property {string} question
 * @property {string | null} [context]
 * @property {string[]} options
 * @property {string} [mechanism]
 */

/**
 * @typedef {object} Shown
 * @property {number} [through] The seq of the last event shown.
 * @property {number} [current] The open decision that was last put forward.
 * @property {Record<number, Wording>} decisions
 */

/** @returns {Shown} */
export function nothingShown() {
  return { decisions: {} };
}

/**
 * Every object in a reply, the outer ones first.
 * @param {unknown} value
 * @returns {Generator<Record<string, any>>}
 */
export function* objectsIn(value) {
  if (isObject(value)) yield value;
  if (typeof value !== "object" || value === null) return;
  for (const inner of Object.values(value)) yield* objectsIn(inner);
}

/**
 * Notes what a reply, or the details of a refusal, show.
 * @param {Shown} shown
 * @param {Record<string, any>} reply
 */
export function note(shown, reply) {
  if (Number.isInteger(reply.current_through)) shown.through = reply.current_through;
  for (const it of objectsIn(reply)) {
    const options = it.type === "option_proposed" && shown.decisions[it.decision_seq]?.options;
    if (options && options.length === it.option_number - 1) options.push(it.option);
  }
  // Only the decision that a reply puts forward counts, and not one that it mentions in passing.
  const {
    seq,
    status,
    question,
    context,
    options,
    mechanism = reply.mechanism,
  } = reply.decision ?? {};
  if (!Number.isInteger(seq)) return;
  if (status === "resolved") delete shown.decisions[seq];
  else if (Array.isArray(options)) {
    shown.decisions[seq] = { question, context, options: [...options], mechanism };
    shown.current = seq;
  }
}

/**
 * @param {Shown} shown
 * @param {Wording & {seq: number}} decision As the host describes it now.
 * @param {unknown} choice
 */
export function wasShown(shown, decision, choice) {
  const earlier = shown.decisions[decision.seq];
  if (!earlier) return false;
  const text = (/** @type {Wording} */ it) => [it.question, it.context || null, it.options];
  // A list may rank or approve, and a map may score or spend credits, so it matters which.
  const isReadAsMeant = typeof choice !== "object" || earlier.mechanism === decision.mechanism;
  return isReadAsMeant && isDeepStrictEqual(text(earlier), text(decision));
}

/**
 * A wait shows a decision but moves no cursor, so the host counts its opening as missed.
 * @param {Shown} shown
 * @param {Record<string, any>[]} missed
 */
export function isNothingNew(shown, missed) {
  return missed.every((it) => it.type === "decision_opened" && it.decision_seq in shown.decisions);
}
