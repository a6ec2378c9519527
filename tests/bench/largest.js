// The largest decisions, against the limits that Cloudflare enforces and local workerd does not.

import assert from "node:assert/strict";
import { election, MECHANISMS } from "../support/elections.js";
import { apiOf } from "../support/http.js";
import { startMeteredHost } from "../support/metered/start.js";
import { createRoom } from "../support/seats.js";
import { watchHeap } from "./heap.js";
import { prepare, sendAll, timed } from "./load.js";

const MB = 1e6;
const VOTERS = Number(process.env.BENCH_VOTERS ?? 100_000);

export async function* rows({ wanted }) {
  if (wanted("mechanisms")) {
    // Wasm memory never shrinks, so the counts that need least come first.
    const ranked = MECHANISMS.filter((it) => it !== "score_vote");
    yield* inOneRoom(VOTERS, [
      ...ranked.map((mechanism) => ({ rules: { mechanism }, options: 20 })),
      { rules: { mechanism: "stv", seats: 5, choice_visibility: "anonymous" }, options: 20 },
      { rules: { mechanism: "score_vote" }, options: 20 },
    ]);
  }
  if (wanted("worst")) {
    const abstention = ["/abstain", { reason: "😀".repeat(500) }];
    yield* inOneRoom(119_999, [{ rules: { mechanism: "plurality" }, options: 2, abstention }]);
    yield* inOneRoom(12_165, [{ rules: { mechanism: "ranked_pairwise" }, options: 500 }]);
    yield* inOneRoom(4_595, [{ rules: { mechanism: "score_vote" }, options: 500 }]);
  }
  if (wanted("limits")) {
    const decision = { rules: { mechanism: "score_vote" }, options: 16, inThirds: true };
    yield* inOneRoom(119_999, [decision], invited);
  }
}

const bearing = (token) => ({ authorization: `Bearer ${token}` });
const tokensIn = (replies, name) => replies.map((reply) => JSON.parse(reply)[name]);

/** Everyone joins by the room's link. */
async function unbidden(host, organiser, voters) {
  const join = (_, n) =>
    prepare(`${apiOf(organiser)}/join`, { body: { display_name: `Voter ${n}` } });
  const joined = await sendAll(host.port, Array.from({ length: voters }, join));
  return { tokens: tokensIn(joined, "participant_token") };
}

/** Everyone has an invite and the longest name. As many as may then leave, or recover their seats. */
async function invited(host, organiser, voters) {
  const post = (path, token, body) =>
    prepare(apiOf(organiser) + path, { body, headers: token ? bearing(token) : {} });
  const invite = (_, n) => post("/invites", organiser.token, { label: n + "😀".repeat(94) });
  const invites = await sendAll(host.port, Array.from({ length: voters }, invite));
  const joins = tokensIn(invites, "invite_token").map((it) => post("/join", null, { invite: it }));
  const tokens = tokensIn(await sendAll(host.port, joins), "participant_token");
  const leaves = tokens.slice(-10_000).map((token) => post("/leave", token, {}));
  return { tokens, afterVoting: [...joins.slice(0, 30_000), ...leaves] };
}

async function* inOneRoom(voters, decisions, admit = unbidden) {
  const host = await startMeteredHost({ inspectorPort: 0 });
  const heap = await watchHeap(host);
  const config = { rules: {}, max_options: 500, creator_votes: false, visibility: "public" };
  const organiser = await createRoom(host, { about: "An election", config });
  const members = await admit(host, organiser, voters);
  for (const decision of decisions) {
    const [name, sealing, checking, pages] = await decide(host, organiser, members, decision);
    const { wasmBytes, largestRow } = await host.read();
    assert.ok(largestRow < 2 * MB, "a row is too large for the platform");
    const [room, wasm] = [`${name}, ${voters.toLocaleString("en")} voters`, wasmBytes / MB];
    yield limited(`Seal: ${room}, ${pages} pages`, sealing / 1000, "s", 30);
    yield limited(
      `Memory: ${room} (${Math.round(wasm)} MB of wasm)`,
      wasm + heap.peak() / MB,
      "MB",
      128,
    );
    yield { work: `Fetch and recount: ${room}`, ours: checking / 1000, unit: "s" };
  }
  await heap.stop();
  await host.stop();
}

/** Everyone responds, the deadline passes, and the decision is verified. */
async function decide(host, organiser, { tokens, afterVoting = [] }, decision) {
  const { rules, options: count, abstention, inThirds } = decision;
  const mechanism = rules.mechanism === "stv" ? "ranked_choice" : rules.mechanism;
  const { votes } = election({
    mechanism,
    voters: Math.min(tokens.length, 400_000 / count),
    options: count,
  });
  // A score with many decimal places takes the most memory.
  const scaled = (_, value) => (inThirds && typeof value === "number" ? value / 3 : value);
  const ballots = votes.map(({ choice }) =>
    JSON.parse(JSON.stringify(choice).replaceAll("Option ", "#"), scaled),
  );
  const options = Array.from({ length: count }, (_, n) => `Candidate ${n}`.padEnd(20, "."));
  await organiser.ask("Who?", { options, rules, voting_window: 3600 });
  const responses = tokens.map((token, n) => {
    const [path, body] = abstention ?? ["/choose", { choice: ballots[n % ballots.length] }];
    return prepare(apiOf(organiser) + path, { body, headers: bearing(token) });
  });
  await sendAll(host.port, responses);
  await sendAll(host.port, afterVoting);
  await fetch(`${host.url}/next-day`);
  const sealing = await timed(() => organiser.readRoom());
  const { seq, receipt_pages } = (await organiser.outcome()).decisions.at(-1);
  const checking = await timed(async () => {
    const report = await organiser.verify({ decision: seq });
    assert.deepEqual([report.ok, report.replay], [true, "verified"]);
  });
  const name = `${abstention ? "all abstaining at length" : rules.mechanism}, ${count} options`;
  return [name, sealing, checking, receipt_pages ?? 0];
}

function limited(work, ours, unit, most) {
  return { work, ours, unit, target: `under ${most} ${unit}`, met: ours < most };
}
