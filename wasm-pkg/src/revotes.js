// Finding the votes that replace an earlier one by the same voter.

/** @typedef {{voter_id: string}} Cast */

const SAMPLES = 8;
const GOLDEN = 0x9e3779b1 | 0;

// Kept between calls, because fresh memory costs as much as filling it.
let scratch = { crowds: new Uint8Array(0), slots: new Int32Array(0) };

/**
 * Each vote that is not its voter's first, with the position of the one before.
 * @param {readonly Cast[]} votes
 */
export function findRevotes(votes) {
  const doubtful = idsThatMayRepeat(votes);
  if (new Set(doubtful).size === doubtful.length) return [];
  const latest = new Map();
  return votes.flatMap(({ voter_id }, position) => {
    const previous = latest.get(voter_id);
    latest.set(voter_id, position);
    return previous === undefined ? [] : [{ voter_id, previous }];
  });
}

/**
 * A sieve that is worth more than 15% of a plurality count in the benchmark, because a Set of 10,000
 * ids takes longer than counting their ballots. It gives each id a slot, by both ends of the part in
 * which ids differ, and keeps only those that share one.
 * @param {readonly Cast[]} votes
 */
function idsThatMayRepeat(votes) {
  if (votes.length === 0) return [];
  // At least sixteen slots for each vote, up to 16 MiB.
  const bits = Math.min(24, 36 - Math.clz32(votes.length));
  if (scratch.slots.length < votes.length) {
    scratch = { crowds: new Uint8Array(1 << bits), slots: new Int32Array(votes.length) };
  }
  const [crowds, slots] = [scratch.crowds.fill(0, 0, 1 << bits), scratch.slots];
  const { before, after, hasAddresses } = sharedParts(votes);
  for (let position = 0; position < votes.length; position++) {
    const id = votes[position].voter_id;
    const at = hasAddresses ? id.indexOf("@") : -1;
    const first = threeCharacters(id, Math.min(before, id.length - 3));
    const last = threeCharacters(id, (at < 0 ? id.length - after : at) - 3);
    const slot =
      Math.imul(Math.imul(first ^ (id.length << 24), GOLDEN) ^ last, GOLDEN) >>> (32 - bits);
    slots[position] = slot;
    // A slot is 1 once it has an id, and 3 once it has several.
    crowds[slot] = ((crowds[slot] << 1) | 1) & 3;
  }
  const doubtful = [];
  for (let position = 0; position < votes.length; position++) {
    if (crowds[slots[position]] > 1) doubtful.push(votes[position].voter_id);
  }
  return doubtful;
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
 * How many characters a sample of ids share at each end, and whether any is an e-mail address, in
 * which the name tells more than the domain.
 * @param {readonly Cast[]} votes
 */
function sharedParts(votes) {
  const first = votes[0].voter_id;
  let [before, after, hasAddresses] = [first.length, first.length, first.includes("@")];
  for (let sample = 1; sample <= SAMPLES; sample++) {
    const id = votes[Math.ceil((sample * (votes.length - 1)) / SAMPLES)].voter_id;
    const shortest = Math.min(id.length, first.length);
    const [mostBefore, mostAfter] = [Math.min(before, shortest), Math.min(after, shortest)];
    before = after = 0;
    while (before < mostBefore && id[before] === first[before]) before++;
    while (after < mostAfter && id.at(-1 - after) === first.at(-1 - after)) after++;
    hasAddresses ||= id.includes("@");
  }
  return { before, after, hasAddresses };
}
