// A decision whose receipt has pages, on the verifier and on a member's page.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { startHost } from "../support/host.js";
import { askLargeRoom } from "../support/large.js";
import { assertAccessible, chooseFile, download, launch, verify, visit } from "./browser.js";
import { Member } from "./people.js";
import { pageOf } from "./rooms.js";

const [host, browser] = await Promise.all([startHost(), launch()]);
after(() => Promise.all([browser.close(), host.stop()]));
const config = { visibility: "public", mechanism: "approval" };
const asked = (page, part) => page.requests.filter((it) => it.url().includes(`/receipt/${part}`));

test("the verifier recounts the pages, shows its progress, and reads back what it saved", async (t) => {
  const { members, url } = await askLargeRoom(host, {
    config: { ...config, mechanism: "ranked_choice", quorum: 16 },
  });
  await members[0].choose([3, 2, 1]);
  const page = await visit(t, browser, `${host.url}/receipt`);
  await page.evaluate(() => {
    window.progress = [];
    new MutationObserver(() => {
      const bar = document.querySelector("progress");
      if (bar) window.progress.push(bar.parentElement.textContent.trim());
    }).observe(document.body, { subtree: true, childList: true });
  });
  assert.equal((await verify(page, { source: url })).headline, "Verified up to decision 1");
  assert.equal((await page.evaluate(() => window.progress)).at(-1), "Recounting: page 1 of 1");
  await page.getByText("Too long to read").waitFor();
  assert.match(await download(page, "Ballots as BLT"), /^3 1\n1 3 2 1 0\n1 2 1 3 0\n/);

  const saved = JSON.parse(await download(page, "Record as JSON"));
  await page.context().setOffline(true);
  assert.equal(
    (await chooseFile(page, JSON.stringify(saved))).headline,
    "Verified up to decision 1",
  );
  saved.decisions[0].pages[0] = `A${saved.decisions[0].pages[0].slice(1)}`;
  assert.equal((await chooseFile(page, JSON.stringify(saved))).headline, "Does not verify");
  delete saved.decisions[0].pages;
  const bare = await chooseFile(page, JSON.stringify(saved));
  assert.deepEqual([bare.headline, bare.verdicts[2]], ["Not verified", "unavailable"]);
});

test("a member's ballot is confirmed by a proof, and the rest is recounted on request", async (t) => {
  const { organiser, members } = await askLargeRoom(host, { config: { ...config, quorum: 17 } });
  const member = await Member.joining(t, browser, pageOf(organiser), "Ana");
  await member.page.locator(".pick").nth(1).click();
  await member.send();
  await members[0].choose([2]);
  await member.sees("Your response was counted as cast");
  await member.sees("This browser has not recounted the result");
  assert.deepEqual(
    [asked(member.page, "proof").length, asked(member.page, "pages").length],
    [1, 0],
  );
  await assertAccessible(member.page);

  await member.press("Recount it here");
  await member.page.locator(".badge", { hasText: "Recounted" }).waitFor();
  await member.sees("Too long to read");
  await member.press("Check the whole record");
  await member.sees("Verified up to decision 1");
});
