// Times the verifier's page in Chromium, from choosing a file to the painted explanation:
//
//   npm run bench -- pages

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";

import { launch, reportOf, supplyKeys } from "../browser/browser.js";
import { election, signer } from "../support/elections.js";
import { startHost, temporaryFolder } from "../support/host.js";

const ROUNDS = 5;
const CASES = [
  { mechanism: "plurality", voters: 5, options: 3 },
  { mechanism: "plurality", voters: 10_000, options: 10 },
  { mechanism: "ranked_choice", voters: 10_000, options: 20 },
  { mechanism: "ranked_pairwise", voters: 10_000, options: 20 },
  { mechanism: "ranked_pairwise", voters: 500, options: 500 },
  { mechanism: "score_vote", voters: 10_000, options: 20 },
];

/** For each case: the median time to verify and draw, and the longest task in any round. */
export async function rows() {
  const [host, browser, { jwks, record }] = await Promise.all([startHost(), launch(), signer()]);
  const file = join(temporaryFolder(), "record.json");
  const all = [];
  try {
    for (const settings of CASES) {
      const text = JSON.stringify(await record(`${host.url}/r/bench`, [election(settings)]));
      writeFileSync(file, text);
      const runs = [];
      for (let round = 0; round < ROUNDS; round++) runs.push(await run(browser, host, jwks, file));
      const times = runs.map((it) => it.ms).sort((a, b) => a - b);
      const { mechanism, voters, options } = settings;
      const what = `${mechanism}, ${voters.toLocaleString("en")} × ${options}`;
      const longest = Math.max(...runs.map((it) => it.longestTaskMs));
      all.push(
        { work: `Verify and draw in the page: ${what}`, ours: times[ROUNDS >> 1], unit: "ms" },
        { work: `Longest main-thread task: ${what}`, ours: longest, unit: "ms" },
      );
    }
  } finally {
    await Promise.all([browser.close(), host.stop()]);
  }
  return all;
}

/** One round, in a new page so that nothing is warm. */
async function run(browser, host, jwks, file) {
  const page = await browser.newPage();
  await page.goto(`${host.url}/receipt`);
  await page.locator("#verify:enabled").waitFor();
  await supplyKeys(page, jwks);
  await page.evaluate(startStopwatch);
  await page.locator("#file").setInputFiles(file);
  const measured = await page.evaluate("stopwatch");
  assert.equal((await reportOf(page)).headline, "Verified up to decision 1");
  await page.close();
  return measured;
}

/**
 * Runs in the page. The Long Tasks API reports nothing under 50 ms, so the longest task is taken as
 * the longest gap between the ticks of a timer. That errs high, by the timer's 4 ms and by any time
 * that the thread waited for a core.
 */
function startStopwatch() {
  globalThis.stopwatch = new Promise((resolve) => {
    const start = () => {
      const started = performance.now();
      let [last, longestTaskMs, isPainted] = [started, 0, false];
      const ticking = setInterval(() => {
        const now = performance.now();
        [last, longestTaskMs] = [now, Math.max(longestTaskMs, now - last)];
        if (isPainted) {
          clearInterval(ticking);
          resolve({ ms: now - started, longestTaskMs });
        } else if (document.querySelector(".finder, #problem:not(:empty)")) {
          requestAnimationFrame(() => {
            isPainted = true;
          });
        }
      });
    };
    addEventListener("change", ({ target }) => target.id === "file" && start(), { capture: true });
  });
}
