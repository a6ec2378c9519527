// Runs docs/deploy-gate.md as it is written: its commands, its script and its CI job's step.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { load } from "js-yaml";
import { openRoom } from "quorate";
import { exits } from "../support/agents.js";
import { startHost, temporaryFolder } from "../support/host.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const manual = readFileSync(join(root, "docs/deploy-gate.md"), "utf8");
const blocks = (language) =>
  [...manual.matchAll(/^```(\w+)\n(.*?)^```/gms)].flatMap(([, it, code]) =>
    it === language ? [code] : [],
  );

test("the walkthrough's job passes on three approvals, and fails on three rejections", async (t) => {
  const host = await startHost();
  t.after(() => host.stop());
  const cwd = temporaryFolder();
  symlinkSync(join(root, "node_modules"), join(cwd, "node_modules"));
  writeFileSync(join(cwd, "package.json"), "{}");
  writeFileSync(join(cwd, "open-room.mjs"), blocks("js")[0]);
  // Offline, so that npx runs this checkout's command or none.
  const machine = { PATH: process.env.PATH, HOME: temporaryFolder(), npm_config_offline: "true" };
  const bash = (script, env) =>
    new Promise((resolve) => {
      execFile(
        "bash",
        ["-ec", script],
        { cwd, env: { ...machine, ...env } },
        (error, stdout, stderr) =>
          resolve({ status: error?.code ?? 0, stdout, output: stdout + stderr }),
      );
    });

  const [approve, ...setUp] = [blocks("sh").at(-1), ...blocks("sh").slice(0, -1)];
  const script = [...setUp, 'echo "$ROOM $QUORATE_TOKEN"'].join("");
  const { stdout } = await exits(0, bash(script, { HOST: host.url }));
  const [ROOM, token] = stdout.trim().split("\n").at(-1).split(" ");

  const job = load(blocks("yaml")[0]).jobs.approval;
  const step = job.steps.at(-1);
  const room = await openRoom(ROOM, { token });
  /** Resolves once the job has asked. */
  async function push(sha) {
    const known = {
      "vars.DEPLOY_ROOM": ROOM,
      "vars.DEPLOY_SIGNERS": readFileSync(join(cwd, "signers.json"), "utf8"),
      "secrets.QUORATE_TOKEN": token,
      "github.repository": "example/shop",
      "github.sha": sha,
    };
    const filled = Object.entries({ ...job.env, ...step.env }).map(([name, value]) => [
      name,
      value.replace(/\$\{\{ (\S+) \}\}/g, (_, key) => known[key] ?? assert.fail(key)),
    ]);
    const env = { ...Object.fromEntries(filled), RUNNER_TEMP: temporaryFolder() };
    const { current_through: since_seq } = await room.readRoom();
    const ended = bash(step.run, env);
    const asked = room.streamEvents({ since_seq });
    assert.equal((await Promise.race([asked.next(), ended])).value?.data.question, env.QUESTION);
    await asked.return();
    return { ended, QUESTION: env.QUESTION };
  }

  const first = await push("4f2a9c1");
  await exits(0, bash(approve, { ROOM, QUESTION: first.QUESTION }));
  await exits(0, first.ended);

  const second = await push("b77e035");
  const agent = new Client({ name: "quorate-tests", version: "0" });
  const server = JSON.parse(blocks("json")[0]).mcpServers.quorate;
  await agent.connect(new StdioClientTransport({ ...server, cwd, env: machine }));
  t.after(() => agent.close());
  for (const [name, args] of [["wait"], ["choose", { choice: "reject" }]]) {
    const result = await agent.callTool({ name, arguments: { slug: ROOM, ...args } });
    assert.ok(!result.isError, result.content[0].text);
  }
  const reject = approve.replace("security ", "").replace("--option approve", "--option reject");
  await exits(0, bash(reject, { ROOM, QUESTION: second.QUESTION }));
  await exits(1, second.ended);
});
