// `quorate mcp`, `join` and `choose`, against the real host and one that lies.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { createRoom, joinRoom } from "quorate";
import { exits, home, quorate, startAgent } from "../support/agents.js";
import { startHost } from "../support/host.js";
import { connectMcp } from "../support/mcp.js";
import { startProxy } from "../support/proxy.js";

const host = await startHost();
after(() => host.stop());

const UNSEEN = "vendor:quorate:unseen";
const options = ["approve", "reject"];
const config = { type: "persistent", early_close: true, creator_votes: false };
const SIGNED = { ...config, rules: { signed: true } };

async function agentFor(t, profile, ...more) {
  const agent = await startAgent(profile, ...more);
  t.after(agent.close);
  return agent;
}

/** A room with the agent in it, and then its first question. */
async function roomWith(agent, hostUrl = host.url, settings = SIGNED) {
  const room = await createRoom(hostUrl, { config: settings });
  await agent.call("join_room", { slug: room.url });
  await room.ask("Deploy A?", { options, context: "A is small." });
  return room;
}

test("it lists the host's tools, without what it supplies, in both revisions", async (t) => {
  const pinned = { versionNegotiation: { mode: { pin: "2026-07-28" } } };
  for (const [path, flags, clientOptions] of [
    ["/mcp/host", [], pinned],
    ["/mcp", ["--participant"], {}],
  ]) {
    const remote = await connectMcp(host.url + path);
    t.after(remote.close);
    const { tools } = await remote.client.listTools();
    const agent = await agentFor(t, "lister", flags, clientOptions);
    const setsNoKey = ({ inputSchema }) => !inputSchema.required?.includes("key");
    const names = (list) => list.map(({ name }) => name);
    assert.deepEqual(names(agent.tools), names(tools.filter(setsNoKey)));
    assert.doesNotMatch(agent.context, /"(token|key|invite|signature|seen|idempotency_key)":/);
    assert.doesNotMatch(agent.context, /participant_token|creator_token/);
  }
});

test("secrets stay in files that only their owner reads, and out of the context", async (t) => {
  const agent = await agentFor(t, "keeper", ["--host", host.url]);
  const own = await agent.call("create_room", {
    question: "Lunch?",
    options,
    config: { early_close: true },
  });
  assert.equal((await agent.call("choose", { slug: own.slug, choice: "approve" })).verified, true);

  const room = await createRoom(host.url, { config: { ...config, visibility: "private" } });
  const { invite_token } = await room.inviteToRoom("Keeper");
  const joining = quorate(["join", room.url, "--profile", "keeper"], {
    QUORATE_INVITE: invite_token,
  });
  const { output } = await exits(0, joining, /Joined as Keeper/);
  assert.match((await agent.call("join_room", { slug: room.url })).note, /already have a seat/);

  const folder = join(home, "keeper");
  const paths = readdirSync(folder, { recursive: true }).map((file) => join(folder, file));
  const files = paths.filter((path) => statSync(path).isFile());
  for (const path of [folder, ...paths]) {
    assert.equal(statSync(path).mode & 0o777, files.includes(path) ? 0o600 : 0o700, path);
  }
  const stored = files.map((file) => JSON.parse(readFileSync(file)));
  const secrets = stored.flatMap(({ d, token, invite }) => [d, token, invite]).filter(Boolean);
  assert.equal(secrets.length, 4);

  await room.discuss(`Are these yours? ${secrets.join(" ")}`);
  const { discussion } = await agent.call("read_room", { slug: room.slug });
  assert.equal(discussion[0].said, `Are these yours?${" [withheld]".repeat(4)}`);
  const { rooms } = await agent.call("list_rooms", {});
  assert.deepEqual(rooms.map(({ url }) => url).sort(), [own.url, room.url].sort());
  for (const secret of secrets) assert.ok(!(agent.context + output).includes(secret));

  await agent.call("leave_room", { slug: room.slug });
  assert.equal(readdirSync(join(folder, "seats")).length, 1);
});

test("a token goes only to the host that issued it, and --host admits no other", async (t) => {
  const [agent, other] = [await agentFor(t, "roamer"), await startProxy(t, host.url)];
  const room = await roomWith(agent);
  const slug = `${other.url}/r/${room.slug}`;
  await agent.refused("read_room", { slug }, "room.join_required");
  assert.equal(other.requests[0].headers.authorization, undefined);

  const confined = await agentFor(t, "confined", ["--host", host.url]);
  await confined.refused("join_room", { slug }, "input.invalid");
  assert.equal(other.requests.length, 1);
});

test("it signs only the question that the model saw", async (t) => {
  const agent = await agentFor(t, "careful");
  const room = await roomWith(agent);
  const approve = { slug: room.slug, choice: "approve" };
  await agent.call("read_room", { slug: room.slug });
  await room.cancelDecision("Superseded");
  await room.ask("Deploy B?", { options });
  const { details } = await agent.refused("choose", approve, UNSEEN);
  assert.equal(details.decision.question, "Deploy B?");
  assert.equal((await room.readRoom()).decision.choices_cast, 0);

  // A new process has a new context, in which nothing has been shown.
  const restarted = await agentFor(t, "careful");
  await restarted.refused("choose", { ...approve, decision: 2 }, UNSEEN);
  const cast = await restarted.call("choose", approve);
  assert.deepEqual([cast.decision, cast.resolved_winner, cast.verified], [2, "approve", true]);
});

test("it passes `seen`, so a response waits until what was said has been read", async (t) => {
  const agent = await agentFor(t, "listener");
  const room = await roomWith(agent);
  await agent.call("read_room", { slug: room.slug });
  await room.discuss("The migration is not reversible.");
  const abstain = { slug: room.slug, reason: "Not my area" };
  const stale = await agent.refused("abstain", abstain, "vendor:quorate:stale");
  assert.match(JSON.stringify(stale), /not reversible/);
  assert.equal((await agent.call("abstain", abstain)).abstained, true);
});

test("options that the model saw proposed need no second look, and nor does a wait", async (t) => {
  const agent = await agentFor(t, "proposer");
  const room = await roomWith(agent, host.url, config);
  const { slug } = room;
  const { current_through: since } = await agent.call("read_room", { slug });
  await room.propose("defer");
  await agent.call("read_room", { slug, since });
  assert.equal((await agent.call("choose", { slug, choice: 3 })).cast_choice, "defer");

  await room.ask("Deploy B?", { options, context: "B is large." });
  await agent.call("wait", { slug });
  await agent.call("propose", { slug, option: "halve it" });
  assert.equal((await agent.call("choose", { slug, choice: 3 })).cast_choice, "halve it");
});

test("a host cannot show one thing and have another signed, or misstate a result", async (t) => {
  const [agent, proxy] = [await agentFor(t, "wary"), await startProxy(t, host.url)];
  const room = await roomWith(agent, proxy.url);
  const approve = { slug: room.slug, choice: 1 };
  const lie = (where, truth, falsehood) => {
    proxy.reply = ({ path }, body) =>
      where.test(path) ? JSON.parse(JSON.stringify(body).replaceAll(truth, falsehood)) : body;
  };
  for (const [truth, falsehood] of [
    ["Deploy A?", "Order lunch?"],
    ["A is small.", "A is empty."],
    ["approve", "postpone"],
  ]) {
    lie(/mcp/, truth, falsehood);
    await agent.call("read_room", { slug: room.slug });
    await agent.refused("choose", approve, UNSEEN);
  }
  lie(/decisions/, room.url, `${host.url}/r/production`);
  assert.match((await agent.refused("choose", approve, undefined)).message, /not signing for/);
  assert.ok(!proxy.requests.some(({ body }) => body.includes("signature")));

  proxy.reply = (_, body) => body;
  await agent.call("choose", approve);
  assert.match(JSON.stringify(await agent.call("outcome", { slug: room.slug })), /"verified":true/);
  for (const where of [/mcp/, /./]) {
    lie(where, "approve", "reject");
    const fresh = await agentFor(t, "wary");
    for (const tool of ["outcome", "read_room"]) {
      await fresh.refused(tool, { slug: room.slug }, "vendor:quorate:unverified");
    }
  }
});

test("honest results verify in every tool that shows them, under any rules", async (t) => {
  const agent = await agentFor(t, "reader");
  const room = await roomWith(agent, host.url, { ...config, rules: {} });
  const { slug } = room;
  await room.cancelDecision("Superseded");
  const long = "A long option. ".repeat(5000).trim();
  for (const [rules, choice] of [
    [{ motion: { at_least: 1 } }, "reject"],
    [{ choice_visibility: "never" }, 1],
    [{ mechanism: "score_vote" }, { reject: 5, "#1": 2 }],
    [{ mechanism: "stv", seats: 1 }, [2, 1]],
  ]) {
    await room.ask(`${"Which? ".repeat(70)}Say.`, { options: [long, "reject"], rules });
    await agent.call("read_room", { slug });
    await agent.refused("choose", { slug, choice }, UNSEEN);
    assert.equal((await agent.call("choose", { slug, choice })).verified, true);
  }
  for (const [tool, args, results] of [
    ["read_room", {}, 5],
    ["read_room", { since: 0 }, 5],
    ["read_room", { include: "full" }, 5],
    ["list_decisions", {}, 5],
    ["list_events", { since_seq: 0 }, 5],
    ["wait_outcome", { since_seq: 1 }, 1],
  ]) {
    const marks = JSON.stringify(await agent.call(tool, { slug, ...args })).match(
      /"verified":\w+/g,
    );
    assert.deepEqual(marks, Array(results).fill('"verified":true'), tool);
  }
});

test("it responds as a proxy, and anonymously", async (t) => {
  const agent = await agentFor(t, "delegate");
  const room = await createRoom(host.url, { config: { ...config, early_close: false, rules: {} } });
  const { slug } = room;
  await agent.call("join_room", { slug: room.url, display_name: "Delegate" });
  await (await joinRoom(room.url, { display_name: "Away" })).call("set_proxy", {
    to: "Delegate",
  });
  await room.ask("Deploy A?", { options, rules: { choice_visibility: "anonymous" } });
  await agent.call("read_room", { slug });
  await agent.call("choose", { slug, choice: "approve" });
  await agent.call("choose", { slug, choice: "reject", for: "Away" });
  assert.equal((await room.readRoom()).decision.choices_cast, 2);
});

test("a shell joins once, and signs what it was shown or what it spells out", async () => {
  const room = await createRoom(host.url, { config: SIGNED });
  const run = (command, ...flags) => quorate([command, room.url, "--profile", "shell", ...flags]);
  await exits(2, run("choose", "--option", "approve"), /first run quorate join/);
  await exits(0, run("join", "--name", "Shell"), /Joined as Shell/);

  await room.ask("Deploy \u001b[31mA?", { options, context: "A is small." });
  await exits(1, run("choose", "--option", "approve"), /Deploy \\u001b\[31mA\?/, /A is small/);
  await exits(2, run("choose", "--option", "aprove"), /aprove/);
  await exits(0, run("choose", "--option", "approve"), /Sealed: approve \(verified\)/);

  await room.ask("Deploy B?", { options });
  await exits(
    2,
    run("choose", "--option", "approve", "--question", "Deploy C?"),
    /no open decision/,
  );
  await exits(0, run("choose", "--abstain", "Away", "--question", "Deploy B?"), /an abstention/);

  await room.ask("Which first?", { options: ["A", "B"], rules: { mechanism: "ranked_choice" } });
  await exits(0, run("join"), /Which first\?\n {2}1\. A/);
  const ranked = await exits(
    0,
    run("choose", "--ballot", '["B", "A"]', "--question", "Which first?", "--json"),
  );
  assert.deepEqual(JSON.parse(ranked.stdout).cast_choice, ["B", "A"]);
  assert.equal((await room.readRoom({ include: "full" })).participants.length, 2);
  await exits(2, quorate(["join", room.url, "--profile", "../up"]), /--profile/);
});
