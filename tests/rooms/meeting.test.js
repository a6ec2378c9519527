// A co-op's annual meeting, at full size and as the manual walks through it.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { mkdtemp, readFile, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { createRoom, findBallot, joinRoom } from "quorate";
import { startHost } from "../support/host.js";

const root = fileURLToPath(new URL("../..", import.meta.url));

let host;
let folder;
before(async () => {
  host = await startHost();
  folder = await mkdtemp(join(tmpdir(), "quorate-meeting-"));
  await symlink(join(root, "node_modules"), join(folder, "node_modules"));
});
after(() => host.stop().finally(() => rm(folder, { recursive: true })));

async function shell(commands) {
  const options = { cwd: folder, env: { ...process.env, HOST: host.url } };
  return (await promisify(execFile)("sh", ["-ec", commands], options)).stdout;
}

const soon = () => new Date(Date.now() + 8000);
const sealed = (seat, seq) => seat.nextAction({ for: "completion", since_seq: seq - 1 });

test("60 members with unequal shares pass a budget, reject a by-law, and get minutes that verify", async () => {
  const config = { creator_votes: false, max_open_decisions: 2, rules: { quorum: "1/2" } };
  const secretary = await createRoom(host.url, { config });
  const shares = Array.from({ length: 60 }, (_, n) => 50 + (n % 7) * 10);
  const total = (from, to) => shares.slice(from, to).reduce((sum, weight) => sum + weight);
  const members = [];
  for (const [n, weight] of shares.entries()) {
    const { invite_token: invite } = await secretary.inviteToRoom(`Flat ${n + 1}`, { weight });
    if (n < 36) members.push(await joinRoom(secretary.url, { invite }));
  }
  await members[34].setProxy({ to: "Flat 1" });
  await members[35].setProxy({ to: "Flat 2" });

  const [options, closes_at] = [["For", "Against"], soon()];
  const ask = (question, motion) =>
    secretary.ask(question, { options, rules: { motion, closes_at } });
  await ask("Adopt the budget?", { more_than: "1/2", of: "ballots" });
  await ask("Amend by-law 7?", { at_least: "3/4", of: "ballots" });
  const votes = [1, 2].flatMap((decision) => [
    ...members.slice(0, 34).map((it, n) => it.choose(n < 26 ? "For" : "Against", { decision })),
    members[0].choose("Against", { decision, for: "Flat 35" }),
    members[1].choose("Against", { decision, for: "Flat 36" }),
  ]);
  await Promise.all(votes);
  await sealed(secretary, 2);
  await secretary.closeRoom();

  const record = await secretary.exportRoom();
  const results = record.decisions.map(({ status, carried, winners }) => [
    status,
    carried,
    winners,
  ]);
  assert.deepEqual(results, [
    ["completed", true, ["For"]],
    ["rejected", false, []],
  ]);
  for (const { tallies, roll } of record.decisions) {
    assert.deepEqual(tallies, { For: total(0, 26), Against: total(26, 36) });
    assert.deepEqual(roll, { voters: 60, weight: total(0, 60) });
  }
  assert.match(record.agenda[0].summary, /36\/60 responded/);

  await writeFile(join(folder, "large.json"), JSON.stringify(record));
  const report = await shell(
    "npx quorate minutes large.json > large.html; npx quorate verify large.html",
  );
  assert.match(report, /^OK/m);
  const minutes = await readFile(join(folder, "large.html"), "utf8");
  for (const shown of ["Flat 60", "Amend by-law 7?", record.decisions[1].rules]) {
    assert.ok(minutes.includes(shown), shown);
  }
});

test("three of seven are elected by anonymous STV, and each voter finds their ballot", async () => {
  const rules = { mechanism: "stv", seats: 3, choice_visibility: "anonymous" };
  const secretary = await createRoom(host.url, { config: { creator_votes: false, rules } });
  const rankings = [
    ...Array(8).fill(["A", "D", "B"]),
    ...Array(5).fill(["B", "A"]),
    ...Array(3).fill(["C", "E"]),
    ["D", "G"],
    ["D"],
    ["F", "D"],
  ];
  const voters = await Promise.all(rankings.map(() => joinRoom(secretary.url)));
  await secretary.ask("Who joins the board?", {
    options: [..."ABCDEFG"],
    rules: { closes_at: soon() },
  });
  const trackers = await Promise.all(
    voters.map(async (voter, n) => {
      const own = n % 2 === 0 ? { tracker: crypto.randomUUID() } : {};
      return (await voter.choose(rankings[n], own)).tracker;
    }),
  );
  await sealed(secretary, 1);

  const { ok, receipts, record } = await voters[0].verify();
  assert.deepEqual([ok, receipts[0].replay], [true, "verified"]);
  assert.deepEqual(record.decisions[0].winners, ["A", "B", "D"]);
  const found = trackers.map(
    (tracker) => findBallot(record.decisions[0].receipt_jws, tracker)?.choice,
  );
  assert.deepEqual(found, rankings);
  assert.equal(findBallot(record.decisions[0].receipt_jws, "nobody's tracker"), undefined);
});

test("the manual's walkthrough runs, and prints what it says", async () => {
  const manual = await readFile(join(root, "docs/annual-meeting.md"), "utf8");
  const blocks = (language) =>
    [...manual.matchAll(/^```(\w+)\n(.*?)^```/gms)]
      .filter((it) => it[1] === language)
      .map((it) => it[2])
      .join("");
  await writeFile(join(folder, "meeting.mjs"), blocks("js"));
  const printed = await shell(blocks("sh"));
  assert.ok(printed.startsWith(blocks("text")), printed);
  assert.match(printed, /^OK/m);
});
