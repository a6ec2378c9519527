// Decisions under a group's own rules, on the verifier page.

import assert from "node:assert/strict";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { createKey, createRoom, joinRoom } from "quorate";
import { exits, home, quorate } from "../support/agents.js";
import { startHost } from "../support/host.js";
import { assertAccessible, chooseFile, download, launch, texts, verify, visit } from "./browser.js";

const [host, browser] = await Promise.all([startHost(), launch()]);
after(() => Promise.all([browser.close(), host.stop()]));

async function ruledRoom(size, rules, config = {}, seat = () => ({})) {
  const room = await createRoom(host.url, {
    config: { visibility: "public", creator_votes: false, rules, ...config },
  });
  const seats = [];
  for (let n = 1; n <= size; n++)
    seats.push(await joinRoom(room.url, { display_name: `Flat ${n}`, ...seat() }));
  return { room, seats };
}

async function verified(t, room) {
  const page = await visit(t, browser, `${host.url}/receipt`);
  return { page, report: await verify(page, { source: room.url }) };
}

async function recounted(file, content, ...flags) {
  writeFileSync(join(home, file), content);
  return JSON.parse((await exits(0, quorate(["tally", file, "--json", ...flags]))).stdout);
}

test("a motion is shown against its line, by weight, and its minutes verify only unedited", async (t) => {
  const rules = { motion: { at_least: "3/4", of: "ballots" }, quorum: "1/1" };
  const { room, seats } = await ruledRoom(3, rules, { early_close: true }, () => ({
    key: createKey(),
  }));
  await room.updateMemberRole("Flat 1", { weight: 5 });
  await room.updateMemberRole("Flat 2", { weight: 3 });
  await room.ask("Allow subletting?", { options: ["For", "Against"] });
  for (const [n, choice] of ["For", "Against", "For"].entries())
    await seats[n].choose(choice, { decision: 1 });

  const { page, report } = await verified(t, room);
  assert.match(report.voters, /Each response is signed/);
  assert.deepEqual(await texts(page, ".headline"), ["Not carried"]);
  assert.match(
    (await texts(page, ".outcome"))[0],
    /For needed 7 votes, and got 6\. The motion is carried if/,
  );
  assert.match((await texts(page, ".turnout p"))[0], /They held 9 of 9 votes\./);
  const csv = await download(page, "Ballots as CSV");
  const { per_option_score } = await recounted("motion.csv", csv, "--mechanism", "plurality");
  assert.deepEqual(per_option_score, { For: 6, Against: 3 });
  await assertAccessible(page);

  const minutes = await download(page, "Minutes as HTML");
  assert.equal((await chooseFile(page, minutes)).headline, "Verified up to decision 1");
  const edited = await chooseFile(page, minutes.replace("is not carried", "is carried"));
  assert.equal(edited.headline, "Does not verify");
  assert.match(edited.chain, /minutes were edited/);
});

test("a room's page gives an open decision's own rules, and counts its whole roll", async (t) => {
  const { room, seats } = await ruledRoom(1, {});
  await room.inviteToRoom("Flat 2");
  await room.ask("Who joins the board?", {
    options: ["A", "B", "C"],
    rules: { mechanism: "stv", seats: 2 },
  });
  await seats[0].choose(["B", "A"]);
  const page = await visit(t, browser, room.url);
  await page.getByText("Responses so far").click();
  await page.locator(".standing li").waitFor();
  const [card] = await texts(page, "article.card");
  assert.match(
    card,
    /Single transferable vote.*1 of 2 eligible voters.*2 options win.*1\. B · 2\. A/,
  );
});

test("an anonymous STV election is shown stage by stage, and a tracker finds its ballot", async (t) => {
  const { room, seats } = await ruledRoom(5, {
    mechanism: "stv",
    seats: 2,
    choice_visibility: "anonymous",
  });
  await room.ask("Who joins the board?", { options: ["A", "B", "C"], voting_window: 4 });
  const rankings = [["A", "B"], ["A", "B"], ["A", "B"], ["B"], ["C", "A"]];
  const replies = await Promise.all(seats.map((seat, n) => seat.choose(rankings[n])));
  await room.nextAction({ for: "completion" });

  const { page, report } = await verified(t, room);
  assert.match(report.voters, /rests on the host’s word/);
  assert.deepEqual(await texts(page, ".headline"), ["1. A 2. B"]);
  assert.deepEqual(await texts(page, "thead th"), [
    "Option",
    "Stage 1 First choices",
    "Stage 2 Surplus of A",
    "Stage 3 Votes of C",
  ]);
  assert.match((await texts(page, "tbody tr"))[1], /^B 1\.00000 1\.99999/);
  await page.getByLabel("Your ballot’s tracker").fill(` ${replies[4].tracker} `);
  assert.deepEqual(await texts(page, ".finder li"), ["1. C · 2. A"]);
  const { winners } = await recounted(
    "board.blt",
    await download(page, "Ballots as BLT"),
    "--mechanism",
    "stv",
  );
  assert.deepEqual(winners, ["A", "B"]);
  await assertAccessible(page);
});
