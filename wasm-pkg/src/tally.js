// Crossing into WebAssembly costs more than counting does, so votes cross as option indices in
// typed arrays, laid out as bindings/tally.rs reads them. Whether a ballot counts is decided there.

import * as wasm from "../dist/quorate.js";
import { isObject, json } from "./boundary.js";
import { findRevotes } from "./revotes.js";

/** @import { TallyResult, TallySettings } from "../dist/quorate.js" */

/**
 * @typedef {object} Vote
 * @property {string} voter_id
 * @property {string | readonly string[] | Readonly<Record<string, number>>} choice
 *   An option, an array of options, or a map of options to numbers, as the mechanism takes.
 * @property {number} [weight] A whole number from 1 (the default) to 1,000,000,000.
 */

/** @typedef {TallySettings & {votes: readonly Vote[]}} Election */

const UNREADABLE = 0xff00;
const LIST = 0xff01;
const AMOUNTS = 0xff02;
const UNKNOWN_NAME = 0xff03;
const NESTED_LIST = 0xff04;
const LONGEST = 0xffff;
const LONE_SURROGATES = /\p{Surrogate}/gu;

// Kept between calls, because fresh memory costs as much as filling it.
const scratch = {
  words: new Uint16Array(0),
  amounts: new Float64Array(0),
};

/**
 * Counts an election. A ballot that does not count is left out and listed, and a voter's last vote
 * replaces the others.
 * @param {Election} election
 * @returns {TallyResult}
 */
export function tally(election) {
  if (!isObject(election)) throw new TypeError("election: expected an object");
  const { votes, ...settings } = election;
  if (!Array.isArray(settings.options)) throw new TypeError("options: expected an array");
  if (!Array.isArray(votes)) throw new TypeError("votes: expected an array");
  const { words, amounts, weights, unknown_names } = pack(votes, settings.options);
  const revotes = findRevotes(votes);
  const isUsual = revotes.length + unknown_names.length === 0;
  const exceptions = isUsual ? undefined : JSON.stringify({ revotes, unknown_names });
  const written = json("election", settings);
  return JSON.parse(wasm.tally(written, votes.length, words, amounts, weights, exceptions));
}

/**
 * @param {Vote} vote
 * @param {number} position
 */
function checked(vote, position) {
  if (typeof vote?.voter_id !== "string") {
    throw new TypeError(`votes[${position}].voter_id: expected a string`);
  }
  if (vote.choice === undefined) throw new TypeError(`votes[${position}].choice: missing`);
  return vote;
}

/** @param {unknown} value */
function numberOrNaN(value) {
  return typeof value === "number" ? value : Number.NaN;
}

/**
 * @param {readonly Vote[]} votes
 * @param {readonly string[]} options
 */
function pack(votes, options) {
  /** @type {Record<string, number | undefined>} Quicker than a Map, for the names of a map ballot above all. */
  const indices = Object.create(null);
  options.forEach((option, index) => {
    if (typeof option === "string") indices[option] = index;
  });
  let { words, amounts } = scratch;
  // One for each vote, or none if no vote has one.
  let weights = new Float64Array(0);
  let wordsUsed = 0;
  let amountsUsed = 0;
  /** @type {unknown[]} The names on the present ballot that are not options. */
  const strays = [];
  /** @type {string[]} */
  const unknown_names = [];
  for (let position = 0; position < votes.length; position++) {
    const { choice, weight } = checked(votes[position], position);
    if (weight !== undefined) {
      if (weights.length === 0) weights = new Float64Array(votes.length).fill(1);
      weights[position] = numberOrNaN(weight ?? 1);
    }
    if (words.length < wordsUsed + 2 + LONGEST) words = withRoom(words, wordsUsed + 2 + LONGEST);
    const only = typeof choice === "string" ? indices[choice] : undefined;
    if (only !== undefined) {
      words[wordsUsed++] = only;
      continue;
    }
    const head = wordsUsed;
    const firstAmount = amountsUsed;
    wordsUsed += 2;
    if (typeof choice === "string") {
      strays.push(choice);
    } else if (Array.isArray(choice) && choice.length <= LONGEST) {
      words[head] = LIST;
      for (let i = 0; i < choice.length; i++) {
        const name = choice[i];
        words[wordsUsed++] = (typeof name === "string" ? indices[name] : null) ?? strays.push(name);
      }
    } else if (isObject(choice)) {
      words[head] = AMOUNTS;
      const names = Object.keys(choice);
      const values = Object.values(choice);
      // A map that is cut short here has more names than any slate, and so still does not count.
      const length = Math.min(names.length, LONGEST);
      if (amounts.length < amountsUsed + length) amounts = withRoom(amounts, amountsUsed + length);
      for (let i = 0; i < length; i++) {
        words[wordsUsed++] = indices[names[i]] ?? strays.push(names[i]);
        amounts[amountsUsed++] = numberOrNaN(values[i]);
      }
    } else {
      words[head] = UNREADABLE;
    }
    if (strays.length > 0) {
      // Only the reason crosses, in place of what was packed.
      const [stray] = strays.splice(0);
      words[head] = Array.isArray(stray) ? NESTED_LIST : UNREADABLE;
      if (typeof stray === "string") {
        words[head] = UNKNOWN_NAME;
        unknown_names.push(stray.slice(0, 200).replace(LONE_SURROGATES, "\ufffd"));
      }
      [wordsUsed, amountsUsed] = [head + 2, firstAmount];
    }
    words[head + 1] = wordsUsed - head - 2;
  }
  Object.assign(scratch, { words, amounts });
  return {
    words: words.subarray(0, wordsUsed),
    amounts: amounts.subarray(0, amountsUsed),
    weights,
    unknown_names,
  };
}

/**
 * @template {Uint16Array | Float64Array} Numbers
 * @param {Numbers} numbers
 * @param {number} length
 * @returns {Numbers}
 */
function withRoom(numbers, length) {
  if (length <= numbers.length) return numbers;
  const larger = Reflect.construct(numbers.constructor, [2 * length]);
  larger.set(numbers);
  return larger;
}
