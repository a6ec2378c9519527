// Waiting for something, and doing many things at once.

import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";

/** Resolves to the first truthy result. The limit only keeps a failing test from hanging. */
export async function eventually(check, limitMs = 60_000) {
  const end = Date.now() + limitMs;
  for (;;) {
    const result = await check();
    if (result) return result;
    assert.ok(Date.now() < end, `This never came true: ${check}`);
    await sleep(50);
  }
}

/** Runs `work(0)` to `work(count - 1)`, `width` at a time, and resolves to the results in order. */
export async function inParallel(count, width, work) {
  const results = new Array(count);
  let next = 0;
  const lane = async () => {
    while (next < count) {
      const index = next++;
      results[index] = await work(index);
    }
  };
  await Promise.all(Array.from({ length: width }, lane));
  return results;
}
