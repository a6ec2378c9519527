// Crossing into WebAssembly costs more than counting does, so votes cross as option indices in
// typed arrays, laid out as bindings/packed.rs reads them. Whether a ballot counts is decided there.

import * as wasm from "../dist/quorate.js";
import { isObject, json } from "./boundary.js";

/** @import { TallyResult, TallySettings } from "../dist/quorate.js" */

/**
 * @typedef {object} Vote
 * @property {string} voter_id
 * @property {string | readonly string[] | Readonly<Record<string, number>>} choice
 *   An option, an array of options, or a map of options to numbers, as the mechanism takes.
 */

/** @typedef {TallySettings & {votes: readonly Vote[]}} Election */

const [UNREADABLE, ONE, LIST, AMOUNTS] = [0, 1, 2, 3];
const LONGEST = 0xffff;
const NOT_AN_OPTION = 0xffff;

// Kept between calls, because fresh memory costs as much as filling it.
const scratch = {
  slots: new Int32Array(0),
  words: new Uint16Array(0),
  amounts: new Float64Array(0),
};

/**
 * Counts an election. A ballot that does not count is left out, and a voter's last vote replaces
 * the others.
 * @param {Election} election
 * @returns {TallyResult}
 */
export function tally(election) {
  if (!isObject(election)) throw new TypeError("election: expected an object");
  const { votes, ...settings } = election;
  if (!Array.isArray(settings.options)) throw new TypeError("options: expected an array");
  if (!Array.isArray(votes)) throw new TypeError("votes: expected an array");
  const revotes = JSON.stringify(findRevotes(votes));
  const { words, amounts } = pack(votes, settings.options);
  return JSON.parse(wasm.tally(json("election", settings), words, amounts, revotes));
}

/**
 * A Map of every voter would take longer than the count. So each voter claims a slot in a plain
 * table, and only those who find theirs taken by someone else go into a Map.
 * @param {readonly Vote[]} votes
 */
function findRevotes(votes) {
  const bits = 34 - Math.clz32(votes.length);
  const slots = withRoom(scratch.slots, 2 ** bits).fill(-1, 0, 2 ** bits);
  scratch.slots = slots;
  const displaced = new Map();
  const revotes = [];
  for (let position = 0; position < votes.length; position++) {
    const voter_id = voterOf(votes[position], position);
    const slot = hashOfEnding(voter_id) >>> (32 - bits);
    let previous = slots[slot];
    if (previous < 0 || votes[previous].voter_id === voter_id) {
      slots[slot] = position;
    } else {
      previous = displaced.get(voter_id) ?? -1;
      displaced.set(voter_id, position);
    }
    if (previous >= 0) revotes.push({ voter_id, previous });
  }
  return revotes;
}

/**
 * Ids tend to differ at their end. Those that do not are only slower.
 * @param {string} id
 */
function hashOfEnding(id) {
  let hash = 0;
  for (let i = Math.max(0, id.length - 5); i < id.length; i++) {
    hash = Math.imul(hash ^ id.charCodeAt(i), 0x9e3779b1);
  }
  return hash;
}

/**
 * @param {Vote & {weight?: unknown}} vote
 * @param {number} position
 */
function voterOf(vote, position) {
  if (typeof vote?.voter_id !== "string") {
    throw new TypeError(`votes[${position}].voter_id: expected a string`);
  }
  if (vote.choice === undefined) throw new TypeError(`votes[${position}].choice: missing`);
  if ((vote.weight ?? 1) !== 1) {
    throw new RangeError(`votes[${position}].weight: every ballot weighs 1`);
  }
  return vote.voter_id;
}

/**
 * @param {readonly Vote[]} votes
 * @param {readonly string[]} options
 */
function pack(votes, options) {
  const indices = new Map(options.map((option, index) => [option, index]));
  let { words, amounts } = scratch;
  let wordsUsed = 0;
  let amountsUsed = 0;
  for (let position = 0; position < votes.length; position++) {
    const { choice } = votes[position];
    if (words.length < wordsUsed + 2 + LONGEST) words = withRoom(words, wordsUsed + 2 + LONGEST);
    const head = wordsUsed;
    wordsUsed += 2;
    if (typeof choice === "string") {
      words[head] = ONE;
      words[wordsUsed++] = indices.get(choice) ?? NOT_AN_OPTION;
    } else if (Array.isArray(choice) && choice.length <= LONGEST) {
      words[head] = LIST;
      for (let i = 0; i < choice.length; i++) {
        words[wordsUsed++] = indices.get(choice[i]) ?? NOT_AN_OPTION;
      }
    } else if (isObject(choice)) {
      words[head] = AMOUNTS;
      const names = Object.keys(choice);
      const values = Object.values(choice);
      // A map that is cut short here has more names than any slate, and so still does not count.
      const length = Math.min(names.length, LONGEST);
      if (amounts.length < amountsUsed + length) amounts = withRoom(amounts, amountsUsed + length);
      for (let i = 0; i < length; i++) {
        words[wordsUsed++] = indices.get(names[i]) ?? NOT_AN_OPTION;
        amounts[amountsUsed++] = typeof values[i] === "number" ? values[i] : Number.NaN;
      }
    } else {
      words[head] = UNREADABLE;
    }
    words[head + 1] = wordsUsed - head - 2;
  }
  Object.assign(scratch, { words, amounts });
  return { words: words.subarray(0, wordsUsed), amounts: amounts.subarray(0, amountsUsed) };
}

/**
 * @template {Int32Array | Uint16Array | Float64Array} Numbers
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
