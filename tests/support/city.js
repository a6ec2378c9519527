// A large ranked election through REST, one request for each join and each ballot.

import assert from "node:assert/strict";
import { statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { fetchKeys } from "quorate";
import { prepare, sendAll, timed } from "../bench/load.js";
import { launch, reportOf, texts, verify, visit } from "../browser/browser.js";
import { home, quorate } from "./agents.js";
import { startHost } from "./host.js";
import { apiOf } from "./http.js";
import { createRoom, reopen } from "./seats.js";

/** Checks the result in every way that a user can, and returns what its receipt says. */
export async function holdElection(t, options, ballots) {
  const [host, browser] = await Promise.all([startHost(), launch()]);
  t.after(() => host.stop({ expectCrash: true }));
  const step = async (name, work) => {
    let result;
    const milliseconds = await timed(async () => {
      result = await work();
    });
    t.diagnostic(`${name}: ${Math.round(milliseconds)} ms`);
    return result;
  };
  const config = {
    mechanism: "ranked_choice",
    visibility: "public",
    early_close: true,
    creator_votes: false,
  };
  const organiser = await createRoom(host, { question: "Who?", options, config });
  // Holds the early close back until everyone has chosen.
  const { invite } = await organiser.inviteToRoom("Latecomer");
  const api = apiOf(organiser);
  const joins = ballots.map((_, n) =>
    prepare(`${api}/join`, { body: { display_name: `Voter ${n}` } }),
  );
  const seats = (await step("joining", () => sendAll(host.port, joins))).map((it) =>
    JSON.parse(it),
  );
  const choices = ballots.map((choice, n) => {
    const headers = { authorization: `Bearer ${seats[n].participant_token}` };
    return prepare(`${api}/choose`, { body: { choice }, headers });
  });
  await step("choosing", () => sendAll(host.port, choices));

  const interrupted = reopen(organiser, { token: organiser.token, patience: 0 }).revokeInvite(
    invite.code,
  );
  await Promise.all([assert.rejects(interrupted), sleep(200).then(() => host.kill())]);
  await host.restart({ expectCrash: true });
  await step("sealing", () => organiser.revokeInvite(invite.code));

  const last = reopen(organiser, { token: seats.at(-1).participant_token });
  const voter = `participant:${seats.at(-1).participant_id}`;
  const own = await step("one voter's proof", () => last.findResponse(1, { voter }));
  assert.deepEqual(own.choice, ballots.at(-1));

  const [record, keys] = ["record.json", "grp.json"].map((name) => join(home, name));
  const check = async (...args) => {
    const { status, stdout, output } = await quorate(["verify", ...args, "--json"]);
    assert.equal(status, 0, output);
    const report = JSON.parse(stdout);
    assert.equal(report.replay, "verified");
    return report.receipts[0].content;
  };
  const content = await step("quorate verify", () => check(organiser.url));
  await check(organiser.url, "--save", record);
  writeFileSync(keys, JSON.stringify(await fetchKeys(host.url)));
  t.diagnostic(`the saved record: ${statSync(record).size} bytes`);

  const page = await visit(t, browser, `${host.url}/receipt`);
  t.after(() => browser.close());
  const shown = await step("the verifier page", () => verify(page, { source: organiser.url }));
  assert.deepEqual(shown.verdicts, ["verified", "verified", "verified"]);
  assert.deepEqual(await texts(page, ".headline"), [content.winner]);
  await page.reload();
  await page.getByLabel("Choose a file").setInputFiles(record);
  assert.deepEqual(
    (await step("the page, from a file", () => reportOf(page))).verdicts,
    shown.verdicts,
  );

  await host.stop({ expectCrash: true });
  assert.deepEqual(
    await step("quorate verify, offline", () => check(record, "--keys", keys)),
    content,
  );
  return content;
}
