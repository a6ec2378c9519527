// What a typical decision costs one agent over MCP: the bytes of every request and response, with
// the handshake and the catalog, and the number of tool calls.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { startHost } from "../support/host.js";
import { admit, createRoom } from "../support/seats.js";

const DECISION = {
  question: "Which database should the billing service use?",
  context: "We expect 200 writes a second, and need point-in-time recovery.",
  options: ["Postgres", "SQLite", "DynamoDB"],
  config: { early_close: true, quorum: 3 },
};
const REMARKS = [
  "We already run Postgres for accounts, so backups and on-call are solved.",
  "SQLite would do at this rate, but it has no managed point-in-time recovery.",
];
const VOTING_TOOLS = "join_room,read_room,discuss,choose,abstain,wait,outcome";

const AGENTS = [
  { work: "an organiser on /mcp/host", path: "/mcp/host", organises: true },
  { work: "a voter on /mcp", path: "/mcp" },
  { work: "a voter on /mcp?tools=…", path: `/mcp?tools=${VOTING_TOOLS}` },
];

/** @param {{releasedPath?: string}} [options] A folder with quorate-host 0.1.0 in its node_modules. */
export async function rows({ releasedPath } = {}) {
  const ours = await costs();
  const theirs = releasedPath && (await costs(launcherIn(releasedPath)));
  return AGENTS.flatMap(({ work }, n) =>
    ["bytes", "calls"].map((unit) => {
      const row = { work: `One decision, ${work}`, ours: ours[n][unit], unit };
      if (!theirs) return row;
      const ratio = ours[n][unit] / theirs[n][unit];
      const goal = unit === "bytes" && { target: "0.5× or less", met: ratio <= 0.5 };
      return { ...row, against: "0.1.0", theirs: theirs[n][unit], ratio, ...goal };
    }),
  );
}

function launcherIn(folder) {
  const home = join(resolve(folder), "node_modules", "quorate-host");
  const { bin } = JSON.parse(readFileSync(join(home, "package.json"), "utf8"));
  return join(home, bin["quorate-host"]);
}

async function costs(cli) {
  const host = await startHost({ cli });
  try {
    const found = [];
    for (const agent of AGENTS) found.push(await decide(host, agent));
    return found;
  } finally {
    await host.stop();
  }
}

/**
 * The agent learns the question, hears two colleagues, speaks, chooses and learns the result. Where
 * a host lacks a shortcut it takes the cheapest other way, and its polls are lucky: each succeeds at once.
 */
async function decide(host, { path, organises }) {
  const { cost, tools, call } = await connect(host.url + path);
  const offers = (tool, argument) =>
    argument in tools.find(({ name }) => name === tool).inputSchema.properties;
  let me;
  let colleagues;
  if (organises) {
    const { slug, creator_token: token } = await call("create_room", DECISION);
    me = { slug, token };
    const stranger = { url: `${host.url}/r/${slug}` };
    colleagues = [await admit(stranger, "Planner"), await admit(stranger, "Reviewer")];
  } else {
    const organiser = await createRoom(host, DECISION);
    colleagues = [organiser, await admit(organiser, "Reviewer")];
    const { slug } = organiser;
    const joined = await call("join_room", { slug, display_name: "Agent" });
    me = { slug, token: joined.participant_token };
    const { question, context, options } = joined.decision ?? (await call("wait", me)).decision;
    assert.deepEqual({ ...DECISION, question, context, options }, DECISION);
  }
  // The agent is given its cursor for nothing, so that no host pays for a first full read.
  let since = (await colleagues[0].readRoom()).current_through;

  for (const [n, body] of REMARKS.entries()) await colleagues[n].discuss(body);
  const heard = offers("wait", "for")
    ? await call("wait", { ...me, since, for: "discussion" })
    : await call("read_room", { ...me, since });
  assert.deepEqual(
    heard.new.map((entry) => entry.said),
    REMARKS,
  );
  await call("discuss", { ...me, body: "Agreed: recovery matters more than simplicity here." });
  await call("choose", { ...me, choice: "Postgres" });

  since = (await colleagues[0].readRoom()).current_through;
  for (const colleague of colleagues) await colleague.choose("Postgres");
  const result = offers("wait", "for")
    ? (await call("wait", { ...me, since, for: "discussion" })).new.at(-1).summary
    : // A delta from beyond the last event holds only the last result, and is far less than `outcome`.
      (await call("read_room", { ...me, since: since + 99 })).last_result;
  assert.match(result, /"Postgres" won/);
  return cost;
}

async function connect(url) {
  const cost = { bytes: 0, calls: 0 };
  const rpc = async (method, params) => {
    const body = JSON.stringify({ jsonrpc: "2.0", id: 1, method, params });
    const headers = { "content-type": "application/json", "mcp-protocol-version": "2025-11-25" };
    const text = await (await fetch(url, { method: "POST", headers, body })).text();
    cost.bytes += Buffer.byteLength(body + text);
    return JSON.parse(text).result;
  };
  const clientInfo = { name: "bench", version: "0" };
  await rpc("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo });
  const { tools } = await rpc("tools/list", {});
  const call = async (name, args) => {
    cost.calls += 1;
    const { isError, content } = await rpc("tools/call", { name, arguments: args });
    assert.ok(!isError, content[0].text);
    return JSON.parse(content[0].text);
  };
  return { cost, tools, call };
}
