// Finding the votes that replace an earlier one by the same voter.

/** @typedef {{voter_id: string}} Cast */

const SAMPLES = 8;
const GOLDEN = 0x9e3779b1 | 0;

// Kept between calls, because fresh memory costs as much as filling it. Each slot has a hash, which
// is never zero, and the position of the vote that has it.
let table = { hashes: new Int32Array(0), positions: new Int32Array(0) };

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
  if (votes.length < SAMPLES) return false;
  const bits = 34 - Math.clz32(votes.length);
  const size = 1 << bits;
  if (table.hashes.length < size) {
    table = { hashes: new Int32Array(size), positions: new Int32Array(size) };
  }
  const [hashes, positions] = [table.hashes.fill(0, 0, size), table.positions];
  const { before, after, areAddresses } = sharedParts(votes);
  let detours = 0;
  for (let position = 0; position < votes.length; position++) {
    const id = votes[position].voter_id;
    const at = areAddresses ? id.indexOf("@") : -1;
    const first = threeCharacters(id, Math.min(before, id.length - 3));
    const last = threeCharacters(id, (at < 0 ? id.length - after : at) - 3);
    const hash = Math.imul(Math.imul(first ^ (id.length << 24), GOLDEN) ^ last, GOLDEN) | 1;
    let slot = hash >>> (32 - bits);
    for (; hashes[slot] !== 0; slot = (slot + 1) & (size - 1)) {
      if (++detours > position + 32) return false;
      if (hashes[slot] === hash && votes[positions[slot]].voter_id === id) return false;
    }
    hashes[slot] = hash;
    positions[slot] = position;
  }
  return true;
}

/**
 * @param {string} id
 * @param {number} from
 */
function threeCharacters(id, from) {
  const at = Math.max(0, from);
  return id.charCodeAt(at) ^ (id.charCodeAt(at + 1) << 8) ^ (id.charCodeAt(at + 2) << 16);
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
