// The packed tarball, installed outside the checkout, verifies a real receipt and uses a real room
// in each kind of project.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { chromium } from "playwright-core";
import { parse } from "smol-toml";
import * as vite from "vite";
import { sealDecision, startHost, temporaryFolder } from "../support/host.js";
import { discover } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { wranglerDev } from "../support/wrangler.js";

const root = fileURLToPath(new URL("../..", import.meta.url));
const exec = promisify(execFile);

const host = await startHost();
const [{ receipt }, { keys }] = [await sealDecision(host.url), await discover(host)];
after(() => host.stop());

const packs = temporaryFolder();
const pack = ["pack", "--json", "--pack-destination", packs];
const [{ filename }] = JSON.parse(
  (await exec("npm", pack, { cwd: join(root, "wasm-pkg") })).stdout,
);

const EXPECTED = "verified verified Soup; Salad true";
const check = (from = "quorate") => `
  import { createRoom, verifyReceipt } from "${from}";
  const report = verifyReceipt("${receipt}", ${JSON.stringify({ keys })});
  async function answer() {
    const lunch = { question: "Lunch?", options: ["Soup", "Salad"], config: { early_close: true } };
    const seat = await createRoom("${host.url}", lunch);
    const { resolved_winner } = await seat.choose("Salad", { decision: 1 });
    for await (const event of seat.streamEvents()) if (event.event_type === "vote.cast") break;
    const saved = [report.signature, report.replay, report.content?.winner].join(" ");
    return saved + "; " + resolved_winner + " " + (await seat.verify()).ok;
  }
`;
const page = (from) =>
  `<script type="module">${check(from)} document.body.append(await answer());</script>`;

async function project(files) {
  const cwd = temporaryFolder();
  for (const [name, text] of Object.entries({ "package.json": '{"type": "module"}', ...files })) {
    writeFileSync(join(cwd, name), text);
  }
  // Offline, which also shows that the package depends on nothing.
  await exec("npm", ["install", "--offline", "--no-audit", join(packs, filename)], { cwd });
  return cwd;
}

async function assertPageVerifies(t, url) {
  const browser = await chromium.launch({ executablePath: process.env.CHROMIUM });
  t.after(() => browser.close());
  const tab = await browser.newPage();
  const failure = new Promise((_, reject) => tab.on("pageerror", reject));
  const shown = tab.goto(url).then(() => tab.locator("body", { hasText: /\w/ }).innerText());
  assert.equal(await Promise.race([shown, failure]), EXPECTED);
}

async function serveFiles(t, folder) {
  const types = { ".html": "text/html", ".js": "text/javascript", ".wasm": "application/wasm" };
  const server = await startServer(({ path }, response) => {
    const type = types[extname(path)];
    if (!type) return response.writeHead(404).end();
    response.writeHead(200, { "content-type": type }).end(readFileSync(join(folder, path)));
  });
  t.after(() => server.stop());
  return `${server.url}/index.html`;
}

test("Node, by import, by require and on the command line", async () => {
  const cwd = await project({
    "main.js": `${check()} console.log(await answer());`,
    "main.cjs": 'console.log(typeof require("quorate").tally);',
    "receipt.jws": receipt,
    "keys.json": JSON.stringify({ keys }),
  });
  assert.equal((await exec(process.execPath, ["main.js"], { cwd })).stdout.trim(), EXPECTED);
  assert.equal((await exec(process.execPath, ["main.cjs"], { cwd })).stdout.trim(), "function");
  const cli = join(cwd, "node_modules/.bin/quorate");
  const { stdout } = await exec(cli, ["verify", "receipt.jws", "--keys", "keys.json"], { cwd });
  assert.match(stdout, /"Soup" won/);

  const agent = new Client({ name: "quorate-tests", version: "0" });
  const server = { command: cli, args: ["mcp"], env: { QUORATE_HOME: temporaryFolder() } };
  await agent.connect(new StdioClientTransport(server));
  const { tools } = await agent.listTools().finally(() => agent.close());
  assert.ok(tools.some(({ name }) => name === "choose"));
});

test("TypeScript, strictly and with the declarations checked", async () => {
  const cwd = await project({
    "tsconfig.json": JSON.stringify({ compilerOptions: { strict: true, module: "nodenext" } }),
    "main.ts": `${check()}
      import { type Election, tally, type Verdict } from "quorate";
      const verdict: Verdict = report.replay;
      // @ts-expect-error: there is no such mechanism.
      const mechanism: Election["mechanism"] = "borda";
      const misuse = (seat: import("quorate").Seat) => [
        // @ts-expect-error: an abstention needs its reason.
        seat.abstain(),
        // @ts-expect-error: there is no such stance.
        seat.discuss("Hello", { stance: "shrug" }),
        // @ts-expect-error: the reply has no such field.
        seat.choose("Soup").then((reply) => reply.victor),
      ];
      // @ts-expect-error: there may be no winner.
      const winnerOf = (election: Election): string => tally(election).winner;
      console.log(await answer());`,
  });
  await exec(join(root, "node_modules/.bin/tsc"), [], { cwd }).catch((error) =>
    assert.fail(error.stdout),
  );
  assert.equal((await exec(process.execPath, ["main.js"], { cwd })).stdout.trim(), EXPECTED);
});

test("a browser with no bundler", async (t) => {
  const cwd = await project({ "index.html": page("/node_modules/quorate/src/browser.js") });
  await assertPageVerifies(t, await serveFiles(t, cwd));
});

test("Vite, built and in development, with no configuration", async (t) => {
  const config = { root: await project({ "index.html": page() }), logLevel: "error" };
  await vite.build(config);
  await assertPageVerifies(t, await serveFiles(t, join(config.root, "dist")));

  const server = await vite.createServer({ ...config, server: { host: "127.0.0.1", port: 0 } });
  t.after(() => server.close());
  await assertPageVerifies(t, (await server.listen()).resolvedUrls.local[0]);
});

test("a Cloudflare Worker", async (t) => {
  const { compatibility_date } = parse(readFileSync(join(root, "wrangler.toml"), "utf8"));
  const cwd = await project({
    "wrangler.json": JSON.stringify({ name: "consumer", main: "main.js", compatibility_date }),
    "main.js": `${check()} export default { fetch: async () => new Response(await answer()) };`,
  });
  assert.equal(await (await fetch(await wranglerDev(t, cwd, ""))).text(), EXPECTED);
});
