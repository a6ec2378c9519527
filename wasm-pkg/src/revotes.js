// Finding the votes that replace an earlier one by the same voter.

/** @typedef {{voter_id: string}} Cast */

/** How many characters of an id are hashed, from each end of the part in which ids differ. */
const EDGE = 4;
const SAMPLES = 8;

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
 * 10,000 ids takes longer than counting their ballots. It files each id in a plain table, under both
 * ends of the part in which ids differ. It gives up as soon as an id repeats, or those prove too alike.
 * @param {readonly Cast[]} votes
 */
function areSurelyDistinct(votes) {
  if (votes.length < 2) return true;
  const bits = 33 - Math.clz32(votes.length);
  const size = 2 ** bits;
  if (slots.length < 2 * size) slots = new Int32Array(2 * size);
  // Each slot is a hash, which is never zero, and the position of the vote that has it.
  const table = slots.fill(0, 0, 2 * size);
  const { before, after, areAddresses } = sharedParts(votes);
  let detours = 0;
  for (let position = 0; position < votes.length; position++) {
    const id = votes[position].voter_id;
    const at = areAddresses ? id.indexOf("@") : -1;
    const end = at < 0 ? id.length - after : at;
    const edge = Math.min(EDGE, (end - before + 1) >> 1);
    let hash = id.length;
    for (let i = 0; i < edge; i++) {
      const pair = id.charCodeAt(before + i) ^ (id.charCodeAt(end - 1 - i) << 11);
      hash = Math.imul(hash ^ (hash >>> 15) ^ pair, 0x9e3779b1);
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

/**
 * How many characters a sample of ids share at each end, and whether all are e-mail addresses, in
 * which the name tells more than the domain.
 * @param {readonly Cast[]} votes
 */
function sharedParts(votes) {
  const first = votes[0].voter_id;
  let [before, after, areAddresses] = [first.length, first.length, first.includes("@")];
  for (let sample = 1; sample <= SAMPLES; sample++) {
    const id = votes[Math.ceil((sample * (votes.length - 1)) / SAMPLES)].voter_id;
    const shortest = Math.min(id.length, first.length);
    const [mostBefore, mostAfter] = [Math.min(before, shortest), Math.min(after, shortest)];
    before = after = 0;
    while (before < mostBefore && id[before] === first[before]) before++;
    while (after < mostAfter && id.at(-1 - after) === first.at(-1 - after)) after++;
    areAddresses &&= id.includes("@");
  }
  return { before, after, areAddresses };
}
