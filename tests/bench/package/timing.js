// Timing two pieces of work side by side.

const WARM_UP = 3;
const ROUNDS = 9;
const TURN_MS = 8;
const LONGEST_MS = 1500;

/**
 * Median microseconds a call. The sides take turns, so that both meet the same noise. A side is a
 * function, or `{prepare, work}` if each call needs an input that is made before its clock starts.
 */
export async function sideBySide(...sides) {
  const rounds = sides.map(() => []);
  const start = performance.now();
  for (let round = 0; round < WARM_UP + ROUNDS; round++) {
    if (round >= 4 && performance.now() - start > LONGEST_MS) break;
    for (const [side, work] of sides.entries()) rounds[side].push(await timesOfCalls(work));
  }
  // Slow work has few rounds, and is warm after one.
  const warm = (times) => times.slice(times.length > 2 * WARM_UP ? WARM_UP : 1);
  const [ours, theirs] = rounds.map((times) => median(warm(times).flat()));
  return { ours, theirs };
}

async function timesOfCalls(side) {
  const { prepare = () => {}, work = side } = side;
  const times = [];
  const end = performance.now() + TURN_MS;
  while (times.length === 0 || performance.now() < end) {
    const input = prepare();
    const start = performance.now();
    const result = work(input);
    if (result instanceof Promise) await result;
    times.push((performance.now() - start) * 1000);
  }
  return times;
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

export function geometricMeans(times) {
  const mean = (side) => times.reduce((all, time) => all * time[side] ** (1 / times.length), 1);
  return { ours: mean("ours"), theirs: mean("theirs") };
}

/** `ratio` is how many times faster the package is. A row with no `target` is for information. */
export function row(work, against, { ours, theirs }, target = null) {
  const ratio = theirs / ours;
  const met = target === null ? null : ratio >= target;
  return { work, against, ours, theirs, unit: "µs", ratio, target, met };
}
