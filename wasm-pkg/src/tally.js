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
const scratch = { words: new Uint16Array(0), amounts: new Float64Array(0) };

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

/** @param {readonly Vote[]} votes */
function findRevotes(votes) {
  const voters = new Set();
  for (let i = 0; i < votes.length; i++) voters.add(voterOf(votes[i], i));
  if (voters.size === votes.length) return [];

  const latest = new Map();
  const revotes = [];
  for (const [position, { voter_id }] of votes.entries()) {
    const previous = latest.get(voter_id);
    if (previous !== undefined) revotes.push({ voter_id, previous });
    latest.set(voter_id, position);
  }
  return revotes;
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
  for (const { choice } of votes) {
    if (typeof choice === "string") {
      words = withRoom(words, wordsUsed + 3);
      words[wordsUsed++] = ONE;
      words[wordsUsed++] = 1;
      words[wordsUsed++] = indices.get(choice) ?? NOT_AN_OPTION;
      continue;
    }
    const isMap = isObject(choice);
    const named = isMap ? Object.keys(choice) : choice;
    const isReadable = Array.isArray(named) && named.length <= LONGEST;
    const length = isReadable ? named.length : 0;
    words = withRoom(words, wordsUsed + 2 + length);
    words[wordsUsed++] = isReadable ? (isMap ? AMOUNTS : LIST) : UNREADABLE;
    words[wordsUsed++] = length;
    for (let i = 0; i < length; i++) words[wordsUsed++] = indices.get(named[i]) ?? NOT_AN_OPTION;
    if (!isMap) continue;
    amounts = withRoom(amounts, amountsUsed + length);
    const values = Object.values(choice);
    for (let i = 0; i < length; i++) {
      amounts[amountsUsed++] = typeof values[i] === "number" ? values[i] : Number.NaN;
    }
  }
  Object.assign(scratch, { words, amounts });
  return { words: words.subarray(0, wordsUsed), amounts: amounts.subarray(0, amountsUsed) };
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
