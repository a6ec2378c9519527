// The official MCP clients and a person in Chromium, from a 401 to a vote.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import * as current from "@modelcontextprotocol/client";
import { UnauthorizedError } from "@modelcontextprotocol/sdk/client/auth.js";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StreamableHTTPClientTransport } from "@modelcontextprotocol/sdk/client/streamableHttp.js";
import { assertAccessible, launch, visit } from "../browser/browser.js";
import { eventually } from "../support/async.js";
import { ok } from "../support/http.js";
import { startServer } from "../support/loopback.js";
import { REVISIONS } from "../support/mcp.js";
import { claimsOf, createRoom } from "../support/seats.js";
import { callTool, codeRequest, LUNCH, register, startDevice } from "./flows.js";
import { signInOn, startHostWithProvider } from "./provider.js";

const NAME = "Planner <img src=x>";
const SDKS = {
  [REVISIONS[0]]: current,
  [REVISIONS[1]]: { Client, StreamableHTTPClientTransport, UnauthorizedError },
};

let host;
let provider;
let browser;
let agentSite;
before(async () => {
  [{ host, provider }, browser, agentSite] = await Promise.all([
    startHostWithProvider({ QUORATE_ACCESS_TOKEN_SECONDS: "2" }),
    launch(),
    startServer((_request, response) => response.end("Connected")),
  ]);
});
after(async () => {
  await browser.close();
  agentSite.stop();
  await host.stop().finally(provider.stop);
});

/** What an application gives the SDK: somewhere to keep things, and a way to open a browser. */
function authProvider() {
  const kept = {};
  const redirectUrl = `${agentSite.url}/callback`;
  const provider = {
    kept,
    redirectUrl,
    clientMetadata: { client_name: NAME, redirect_uris: [redirectUrl] },
    state: () => "the state",
    redirectToAuthorization: (url) => Object.assign(kept, { url: url.href }),
  };
  for (const name of ["clientInformation", "tokens", "codeVerifier", "discoveryState"]) {
    provider[name] = () => kept[name];
    provider[`save${name[0].toUpperCase()}${name.slice(1)}`] = (value) => {
      kept[name] = value;
    };
  }
  return provider;
}

function connector(t, revision, path) {
  const [sdk, auth] = [SDKS[revision], authProvider()];
  const isCurrent = sdk === current;
  let client;
  let transport;
  t.after(() => client.close());
  return {
    kept: auth.kept,
    Unauthorized: sdk.UnauthorizedError,
    connect() {
      const options = isCurrent ? { versionNegotiation: { mode: { pin: revision } } } : {};
      client = new sdk.Client({ name: "quorate-tests", version: "0" }, options);
      const url = new URL(path, host.url);
      transport = new sdk.StreamableHTTPClientTransport(url, { authProvider: auth });
      return client.connect(transport);
    },
    async approve(page) {
      await page.getByRole("button", { name: "Approve" }).click();
      await page.waitForURL(`${agentSite.url}/callback?*`);
      const answer = new URL(page.url()).searchParams;
      assert.equal(answer.get("state"), "the state");
      await transport.finishAuth(isCurrent ? answer : answer.get("code"));
    },
    async call(name, args) {
      const { isError, content } = await client.callTool({ name, arguments: args });
      assert.ok(!isError, content[0].text);
      return JSON.parse(content[0].text);
    },
  };
}

for (const revision of REVISIONS) {
  test(`a ${revision} client goes from a 401 to a guest's vote, past expiry, until revoked`, async (t) => {
    const config = { auth: "mandate_required", early_close: true };
    const organiser = await createRoom(host, { ...LUNCH, config });
    const [agent, slug] = [connector(t, revision, "/mcp/host"), organiser.url];
    await agent.connect();
    await assert.rejects(agent.call("join_room", { slug }), agent.Unauthorized);

    const page = await visit(t, browser, agent.kept.url);
    const words = await page.locator("main").innerText();
    for (const expected of [NAME, new URL(agentSite.url).host, "Vote and abstain", "as a guest"])
      assert.ok(words.includes(expected), words);
    if (revision === REVISIONS[0]) await assertAccessible(page);
    await agent.approve(page);
    assert.equal((await agent.call("join_room", { slug })).participant_token ?? null, null);

    const { access_token: token, refresh_token } = agent.kept.tokens;
    await eventually(
      async () => (await callTool(host, "list_rooms", {}, { token })).status === 401,
    );
    assert.equal((await agent.call("list_rooms", {})).rooms.length, 1);
    assert.notEqual(agent.kept.tokens.refresh_token, refresh_token);
    await agent.call("choose", { slug, choice: "Salad" });
    const [{ receipt_jws }] = (await organiser.call("outcome")).decisions;
    const [vote] = claimsOf(receipt_jws).grp.votes;
    assert.equal(vote.choice, "Salad");

    await page.goto(`${host.url}/account`);
    await page.getByText(vote.mandate_ref).waitFor();
    await page.getByRole("button", { name: "Revoke" }).click();
    await page.getByText("No agent can act for you").waitFor();
    await assert.rejects(agent.call("read_room", { slug }), /revoked/);
  });

  test(`a ${revision} client signs in as it connects, and uses an invite by email`, async (t) => {
    const organiser = await createRoom(host, { ...LUNCH, config: { visibility: "private" } });
    const binding = { kind: "email", value: "ana@club.example" };
    const invited = await organiser.call("invite_to_room", { label: "Ana", binding });
    const [agent, slug] = [connector(t, revision, "/mcp?sign_in"), organiser.url];
    await assert.rejects(agent.connect(), agent.Unauthorized);

    const page = await visit(t, browser, agent.kept.url);
    await signInOn(page, binding.value);
    await agent.approve(page);
    await agent.connect();
    await agent.call("join_room", { slug, invite: invited.invite_token });
    await agent.call("choose", { slug, choice: "Soup" });
  });
}

test("a client that lacks a scope asks its person for it, and keeps its seat", async (t) => {
  const { url: slug } = await createRoom(host, LUNCH);
  const agent = connector(t, REVISIONS[0], "/mcp?sign_in");
  await assert.rejects(agent.connect(), agent.Unauthorized);
  const page = await visit(t, browser, agent.kept.url);
  await page.getByLabel("Vote and abstain").uncheck();
  await agent.approve(page);
  await agent.connect();
  await agent.call("join_room", { slug });
  await assert.rejects(agent.call("choose", { slug, choice: "Soup" }), agent.Unauthorized);

  await page.goto(agent.kept.url);
  await agent.approve(page);
  await agent.call("choose", { slug, choice: "Soup" });
});

test("a person types a device's code, signs in and approves, on pages that anyone can use", async (t) => {
  const device = await startDevice(host);
  const page = await visit(t, browser, device.verification_uri);
  const enter = async (code) => {
    await page.getByLabel("The code that it shows").fill(code);
    await page.getByRole("button", { name: "Continue" }).click();
  };
  await enter("BCDFG-BCDFG");
  await page.getByText("No program is waiting").waitFor();
  await assertAccessible(page);
  await enter(device.user_code);
  await signInOn(page, "bo@club.example");
  await assertAccessible(page);
  await page.getByLabel("Leave rooms").uncheck();
  await page.getByRole("button", { name: "Approve" }).click();
  await page.getByRole("heading", { name: "Approved" }).waitFor();
  await assertAccessible(page);
  assert.doesNotMatch((await ok(device.poll())).scope, /member_leave/);

  await page.getByRole("link", { name: "See your agents" }).click();
  await page.getByRole("heading", { name: "grp-cli" }).waitFor();
  await assertAccessible(page);
  await page.getByRole("button", { name: "Sign out" }).click();
  await page.getByText("No agent can act for you").waitFor();
});

test("a form on another site cannot approve, and that site cannot frame or read the page", async (t) => {
  const redirect_uri = `${agentSite.url}/callback`;
  const client = await register(host, { redirect_uris: [redirect_uri] });
  const { url } = codeRequest(host, client, { redirect_uri });
  const other = await startServer((_request, response) =>
    response
      .setHeader("content-type", "text/html")
      .end(`<form method="post" action="${url}"><button name="answer" value="approve">Go</button>`),
  );
  t.after(other.stop);
  const page = await visit(t, browser, other.url);
  await page.getByRole("button", { name: "Go" }).click();
  await page.getByText("nothing was done").waitFor();
  assert.deepEqual(await page.context().cookies(), []);
  const { headers } = await fetch(url);
  assert.match(headers.get("content-security-policy"), /frame-ancestors 'none'/);
  assert.equal(headers.get("access-control-allow-origin"), host.url);
});
