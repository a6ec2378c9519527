// Times what an organiser and a member wait for in Chromium, in a small room and in a large one:
//
//   npm run bench -- taking-part

import { launch, PHONE } from "../browser/browser.js";
import { Member, Organiser } from "../browser/people.js";
import { startHost } from "../support/host.js";

const ROUNDS = 5;

export async function rows() {
  const [host, browser] = await Promise.all([startHost(), launch()]);
  const all = [];
  try {
    for (const size of [10, 9000]) {
      const runs = [];
      for (let round = 0; round < ROUNDS; round++) runs.push(await run(browser, host, size));
      for (const step of Object.keys(runs[0])) {
        const times = runs.map((it) => it[step]).sort((a, b) => a - b);
        all.push({ work: `${step}, ${size} members`, ours: times[ROUNDS >> 1], unit: "ms" });
      }
    }
  } finally {
    await Promise.all([browser.close(), host.stop()]);
  }
  return all;
}

/** One round, in new browsers so that nothing is cached. Each time includes the driver's own. */
async function run(browser, host, size) {
  const open = () => browser.newPage({ viewport: PHONE });
  const [organiser, member] = [new Organiser(await open()), new Member(await open())];
  const times = {};
  const time = async (step, act, { page }, selector) => {
    const started = performance.now();
    await act();
    await page.waitForFunction((it) => document.querySelector(it), selector);
    times[step] = performance.now() - started;
  };

  await organiser.page.goto(`${host.url}/new`);
  await organiser.fill({ "A motion": true, Motion: "Adopt the budget" });
  const lines = Array.from(
    { length: size },
    (_, n) => `Flat ${n},f${n}@example.org,${1 + (n % 90)}`,
  );
  const buffer = Buffer.from(["Name,Email,Shares", ...lines].join("\r\n"));
  const file = { name: "members.csv", mimeType: "text/csv", buffer };
  const choose = () => organiser.field("Choose a CSV or Excel file").setInputFiles(file);
  await time("A list, to its preview", choose, organiser, ".preview");
  await time(
    "Making the room, to its links",
    () => organiser.press("Make the room"),
    organiser,
    ".links",
  );

  const link = await organiser.page.locator(".links code").first().textContent();
  await time("A link, to its button", () => member.page.goto(link), member, ".welcome button");
  await time("Joining, to the ballot", () => member.press("Join"), member, ".pick");
  await member.mark("For");
  await member.press("Review ballot");
  await member.button("Send ballot").click({ trial: true });
  await time(
    "A signed ballot, to its confirmation",
    () => member.press("Send ballot"),
    member,
    ".standing-response",
  );
  await Promise.all([organiser.page.close(), member.page.close()]);
  return times;
}
