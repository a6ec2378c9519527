// Finding the votes that replace an earlier one by the same voter.

/** @typedef {{voter_id: string}} Cast */

const ENDING = 6;

// Kept between calls, because fresh memory costs as much as filling it.
let slots = new Int32Array(0);

/**
 * Each vote that is not its voter's first, with the position of the one before.
 * @param {readonly Cast[]} votes
 */
export function findRevotes(votes) {
  if (areSurelyDistinct(votes)) return [];
  const voters = new Set();
  for (let position = 0; position < votes.length; position++) voters.add(votes[position].voter_id);
  if (voters.size === votes.length) return [];
  const latest = new Map();
  return votes.flatMap(({ voter_id }, position) => {
    const previous = latest.get(voter_id);
    latest.set(voter_id, position);
    return previous === undefined ? [] : [{ voter_id, previous }];
  });
}

/**
 * A shortcut that is worth more than 15% of a plurality count in the benchmark, because a Set of
 * 10,000 ids takes longer than counting their ballots. It files each id in a plain table, under the
 * part in which ids tend to differ: an e-mail address's name, or else the last few characters. It
 * gives up as soon as an id repeats, or those parts prove too alike.
 * @param {readonly Cast[]} votes
 */
function areSurelyDistinct(votes) {
  const bits = 33 - Math.clz32(votes.length);
  const size = 2 ** bits;
  if (slots.length < 2 * size) slots = new Int32Array(2 * size);
  // Each slot is a hash, which is never zero, and the position of the vote that has it.
  const table = slots.fill(0, 0, 2 * size);
  const areAddresses = votes[0]?.voter_id.includes("@");
  let detours = 0;
  for (let position = 0; position < votes.length; position++) {
    const id = votes[position].voter_id;
    const at = areAddresses ? id.indexOf("@") : -1;
    const end = at < 0 ? id.length : at;
    let hash = 0;
    for (let i = at < 0 ? Math.max(0, end - ENDING) : 0; i < end; i++) {
      hash = Math.imul(hash ^ id.charCodeAt(i), 0x9e3779b1);
    }
    hash |= 1;
    let slot = hash >>> (32 - bits);
    for (; table[2 * slot] !== 0; slot = (slot + 1) & (size - 1)) {
      if (++detours > 2 * position + 32) return false;
      if (table[2 * slot] === hash && votes[table[2 * slot + 1]].voter_id === id) return false;
    }
    table[2 * slot] = hash;
    table[2 * slot + 1] = position;
  }
  return true;
}
