// A person, agents and a shell in one room.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";
import { exits, home, quorate, startAgent } from "../support/agents.js";
import { startHost } from "../support/host.js";
import { connectMcp } from "../support/mcp.js";
import { launch } from "./browser.js";
import { Member, Organiser } from "./people.js";

const [host, browser] = await Promise.all([startHost(), launch()]);
after(() => Promise.all([browser.close(), host.stop()]));

/** GRP's CLI takes the shell's seat where GRP_CLI names its script, and otherwise ours does. */
async function fromShell(url, choice) {
  const { GRP_CLI } = process.env;
  const env = { GRP_CONFIG: join(home, "grp.json"), GRP_BASE_URL: host.url, GRP_NO_INPUT: "1" };
  const grp = (...args) => promisify(execFile)(process.execPath, [GRP_CLI, ...args], { env });
  if (GRP_CLI) return grp("join", url, "--as=Shell").then(() => grp("choose", choice));
  await exits(0, quorate(["join", url, "--name", "Shell"]));
  await exits(0, quorate(["choose", url, "--option", choice]));
}

test("a person decides with MCP agents and a shell, and hands a seat to an agent", async (t) => {
  const person = await Organiser.visiting(t, browser, `${host.url}/new`);
  await person.fill({ "A room for agents": true, "Your name": "Person", "I vote too": true });
  await person.unfold("More rules");
  await person.fill({ Quorum: "5", "Close as soon as the result is certain": true });
  await person.makeRoom();
  const [url, server] = (await person.snippet("Give an agent this line")).match(/http[^\s,]+/g);
  const slug = url.split("/").pop();

  const [remote, local] = await Promise.all([connectMcp(server), startAgent("local")]);
  t.after(() => Promise.all([remote.close(), local.close()]));
  const { participant_token: token } = await remote.call("join_room", {
    slug,
    display_name: "Remote",
  });
  await local.call("join_room", { slug: url, display_name: "Local" });
  const busy = await Member.joining(t, browser, await person.snippet("Anyone with this"), "Busy");
  await remote.call("ask", { slug, token, question: "Ship today?", options: ["Yes", "No"] });
  // A ballot from the browser gives the seat a key, which must not shut its agent out.
  await busy.vote("No");
  await busy.openTab("My seat");
  await busy.confirm("Hand my seat’s work to an agent", "Show the line to copy");
  const seat = JSON.parse((await busy.snippet("Give your agent")).match(/{.*}/)[0]);
  assert.equal((await remote.call("read_room", seat)).decision.question, "Ship today?");
  await remote.call("choose", { ...seat, choice: "Yes" });

  await remote.call("discuss", { slug, token, body: "The tests pass." });
  await remote.call("choose", { slug, token, choice: "Yes" });
  await local.call("read_room", { slug });
  await local.call("choose", { slug, choice: "No" });
  await fromShell(url, "No");
  await person.openTab("Discuss");
  await person.sees("The tests pass.");
  await person.openTab("Vote");
  await person.sees("4 of 5 eligible voters responded");
  await person.mark("Yes");
  await person.confirm("Review ballot", "Send ballot");
  await person.sees("Your response was counted as cast: Yes");
  assert.deepEqual(await person.texts(".tallies li"), ["Yes 3 votes 60%", "No 2 votes 40%"]);
  assert.equal((await remote.call("outcome", { slug, token })).resolved_winner, "Yes");
});
