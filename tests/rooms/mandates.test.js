// Mandates signed with jose, from real issuers on loopback.

import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { after, before, beforeEach, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { importJWK, SignJWT } from "jose";
import { eventually, inParallel } from "../support/async.js";
import { sealDecision, startHost } from "../support/host.js";
import { discover, refused, send, settled } from "../support/http.js";
import { makeKey, signMandate, startIssuer, startServer } from "../support/loopback.js";
import { connectMcp } from "../support/mcp.js";
import { admit, claimsOf, createRoom, eventsOf, reopen } from "../support/seats.js";
import { openStream } from "../support/sse.js";

const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };
/** An organiser who created a room under a mandate, and now sends only the creator's token. */
const byToken = (organiser) => reopen(organiser, { token: organiser.token });

let host;
let receiver;
/** Each test takes issuers of its own, so that none finds another's documents cached. */
let issuers;
let issuer;
const started = [];
before(async () => {
  issuers = await Promise.all(Array.from({ length: 24 }, () => startIssuer()));
  receiver = await startServer();
  started.push(...issuers, receiver);
  host = await startHost({ env: { QUORATE_LOOPBACK_ORIGINS: started.map((it) => it.url).join() } });
});
beforeEach(() => {
  issuer = issuers.pop();
});
after(() => host.stop().finally(() => started.map((server) => server.stop())));

const statusOf = async (caller) => (await settled(caller.readRoom())).status;

test("the whole loop needs no token, and the receipt names each principal", async () => {
  const [chairs, other] = [await issuer.issue({ jti: "chair" }), issuers.pop()];
  const config = { auth: "mandate_required", early_close: true };
  const creator = byToken(await createRoom(host, { config, mandate: chairs }));
  const chair = reopen(creator, { mandate: chairs });
  const mandate = await other.issue({
    sub: "did:example:agent",
    jti: "guest",
    grp: { rooms: [creator.url] },
  });

  const mcp = await connectMcp(`${host.url}/mcp`);
  const tool = (name, args) => mcp.call(name, { slug: creator.slug, ...args }, { mandate });
  const joined = await tool("join_room");
  assert.deepEqual([joined.participant_token, joined.agent_did], [null, "did:example:agent"]);
  assert.equal((await tool("join_room")).participant_id, joined.participant_id);
  const owed = tool("wait");
  await chair.call("ask", LUNCH);
  await tool("choose", { choice: (await owed).decision.options[0] });
  await mcp.close();
  await refused(creator.choose("Soup"), 403, "auth.mandate_required");
  await refused(reopen(creator).call("join_room"), 403, "auth.mandate_required");
  await chair.choose("Soup");
  await chair.closeRoom();

  const { votes } = claimsOf((await chair.outcome()).decisions[0].receipt_jws).grp;
  assert.deepEqual(
    votes.map((vote) => [vote.agent_id, vote.mandate_ref, vote.principal]),
    [
      [claimsOf(chairs).sub, "chair", issuer.url],
      ["did:example:agent", "guest", other.url],
    ],
  );
  await creator.deleteRoom();
});

test("the seven checks run in order, and the error names the one that failed", async () => {
  const organiser = await createRoom(host, { ...LUNCH, config: { mechanism: "quadratic_vote" } });
  const sub = "urn:grp:agent:ordered";
  issuer.revoke("revoked");
  await admit(organiser, { mandate: await issuer.issue({ sub }) });
  const faults = {
    signature: { key: await makeKey("first") },
    validity: { exp: 1 },
    room: { grp: { rooms: [`https://example.com/r/${organiser.slug}`] } },
    action: { grp: { actions: ["discuss", "react"] } },
    weight: { grp: { weight_cap: 3 } },
    rate: { grp: { rate_caps: { limit: 1, window_seconds: 3600 } } },
    revocation: { jti: "revoked" },
  };
  const [names, events] = [Object.keys(faults), await eventsOf(organiser)];
  const choose = async (remaining) => {
    const all = remaining.map((name) => faults[name]);
    const { key = issuer.keys[0], ...claims } = Object.assign({ sub }, ...all);
    const grp = Object.assign({ weight_cap: 4 }, ...all.map((fault) => fault.grp));
    const caller = reopen(organiser, {
      mandate: await signMandate(key, issuer.url, { ...claims, grp }),
    });
    return settled(caller.choose({ Soup: 3, Salad: 1 }));
  };
  for (const [n, name] of names.entries()) {
    const { error } = (await choose(names.slice(n))).body;
    assert.deepEqual([error.code, error.message.split(" ")[0]], [`mandate.${name}`, name]);
  }
  assert.deepEqual(await eventsOf(organiser), events);
  assert.equal((await choose([])).status, 200);
});

test("a rate cap counts accepted acts, and survives a restart", async () => {
  const organiser = await createRoom(host, LUNCH);
  const mandate = await issuer.issue({ grp: { rate_caps: { limit: 3, window_seconds: 3600 } } });
  const agent = await admit(organiser, { mandate });
  await refused(agent.choose("Pie"), 400, "choice.invalid_option");
  await agent.choose("Soup");
  await host.restart();
  await agent.choose("Salad");
  await refused(agent.choose("Soup"), 429, "mandate.rate");
  assert.equal(await statusOf(agent), 200);
});

test("a mandate identifies, and admits to a private room only with an invite", async () => {
  const organiser = await createRoom(host, { config: { visibility: "private" } });
  const [ours, theirs] = [await issuer.issue(), await issuers.pop().issue()];
  await refused(reopen(organiser, { mandate: ours }).readRoom(), 403, "room.join_required");
  await refused(
    reopen(organiser, { mandate: ours }).call("join_room"),
    403,
    "room.invite_required",
  );
  const binding = { kind: "principal", value: `${issuer.url}/.well-known/grp.json` };
  const { invite_token: invite } = await organiser.inviteToRoom("Delegate", { binding });
  for (const mandate of [undefined, theirs]) {
    await refused(
      reopen(organiser, { mandate }).call("join_room", { invite }),
      400,
      "invite.invalid",
      /principal/,
    );
  }
  assert.equal((await admit(organiser, { invite, mandate: ours })).display_name, "Delegate");
  const tokensOnly = await createRoom(host, { config: { auth: "token_only" } });
  await refused(
    reopen(tokensOnly, { mandate: ours }).call("join_room"),
    403,
    "auth.mandate_not_accepted",
  );
});

test("an issuer may have a path, and is then distinct from its origin and its neighbours", async (t) => {
  const keys = { "": issuer.keys[0], "/ana": await makeKey("k"), "/bo": await makeKey("k") };
  issuer.handle = ({ path }, response) =>
    response.end(JSON.stringify({ keys: [keys[path.replace("/.well-known/grp.json", "")].jwk] }));
  const from = (path, key = keys[path]) => signMandate(key, issuer.url + path, { sub: "agent" });
  const organiser = await createRoom(host, LUNCH);
  const binding = { kind: "principal", value: `${issuer.url}/ana/.well-known/grp.json` };
  const { invite_token: invite } = await organiser.inviteToRoom("Ana", { binding });
  const join = (room, mandate, body) => admit(room, { ...body, mandate });
  for (const path of ["", "/bo"]) {
    await refused(join(organiser, await from(path), { invite }), 400, "invite.invalid");
  }
  await refused(join(organiser, await from("/ana", keys["/bo"])), 401, "mandate.signature");
  for (const path of ["/ana?x", "/ana#x", `/${"é".repeat(50)}`]) {
    await refused(join(organiser, await from(path, keys["/ana"])), 401, "mandate.issuer_refused");
  }
  const ana = await join(organiser, await from("/ana"), { invite });
  assert.equal(
    (await join(organiser, await from("/ana/", keys["/ana"]))).participant_id,
    ana.participant_id,
  );
  const { participants } = await organiser.readRoom({ include: "full" });
  assert.equal(participants[1].principal, `${issuer.url}/ana`);

  const env = { QUORATE_LOOPBACK_ORIGINS: issuer.url, QUORATE_ISSUERS: `${issuer.url}/ana` };
  const narrow = await startHost({ env });
  t.after(() => narrow.stop());
  const room = await createRoom(narrow, LUNCH);
  await join(room, await from("/ana"));
  for (const path of ["", "/bo"]) {
    await refused(join(room, await from(path)), 401, "mandate.issuer_refused");
  }
});

test("another issuer cannot act on a seat by naming the same subject", async () => {
  const organiser = await createRoom(host, LUNCH);
  const sub = "urn:grp:agent:shared";
  const first = await admit(organiser, { mandate: await issuer.issue({ sub }) });
  await first.choose("Soup");
  const mandate = await issuers.pop().issue({ sub });
  await refused(reopen(organiser, { mandate }).choose("Salad"), 403, "room.join_required");
  assert.notEqual((await admit(organiser, { mandate })).participant_id, first.participant_id);
  assert.deepEqual(
    (await organiser.readRoom()).choices.map((it) => it.choice),
    ["Soup"],
  );
});

test("what is not a sound mandate is refused, and changes nothing", async () => {
  const organiser = await createRoom(host, LUNCH);
  const good = await issuer.issue();
  const [header, payload, signature] = good.split(".");
  const encode = (value) => Buffer.from(JSON.stringify(value)).toString("base64url");

  const ORDER = 2n ** 252n + 27742317777372353535851937790883648493n;
  const bytes = Buffer.from(signature, "base64url");
  const s = BigInt(`0x${Buffer.from(bytes.subarray(32)).reverse().toString("hex")}`);
  const malleable = Buffer.concat([
    bytes.subarray(0, 32),
    Buffer.from((s + ORDER).toString(16).padStart(64, "0"), "hex").reverse(),
  ]);

  const identity = Buffer.from([1, ...Array(31).fill(0)]);
  issuer.keys.push({
    jwk: { kid: "weak", kty: "OKP", crv: "Ed25519", x: identity.toString("base64url") },
  });
  const forged = Buffer.concat([identity, Buffer.alloc(32)]).toString("base64url");
  const typ = "grp-mandate+jwt";
  const sign = (claims) => signMandate(issuer.keys[0], issuer.url, claims);
  const cases = [
    [`${encode({ alg: "none", typ, kid: "first" })}.${payload}.`, "malformed", /alg is "none"/],
    [
      await new SignJWT(claimsOf(good)).setProtectedHeader({ alg: "HS256", typ }).sign(bytes),
      "malformed",
      /HS256/,
    ],
    [await sign({ header: { typ: "JWT" } }), "malformed", /typ is "JWT"/],
    [(await sealDecision(host.url)).receipt, "malformed", /grp-receipt\+jwt/],
    [await sign({ sub: `participant:${organiser.participant_id}` }), "malformed", /participant:/],
    [await sign({ grp: { trust_stage: 3 } }), "malformed", /trust_stage/],
    [`${header}.${payload}.${malleable.toString("base64url")}`, "signature", /does not match/],
    [`${encode({ alg: "EdDSA", typ, kid: "weak" })}.${payload}.${forged}`, "signature", /weak/],
  ];
  const events = await eventsOf(organiser);
  for (const [mandate, code, message] of cases) {
    await refused(
      reopen(organiser, { mandate }).call("join_room"),
      401,
      `mandate.${code}`,
      message,
    );
  }
  assert.deepEqual(await eventsOf(organiser), events);
  await admit(organiser, { mandate: good });
});

test("an issuer at an address that is not public is refused without being contacted", async () => {
  const unlisted = await startIssuer();
  started.push(unlisted);
  const organiser = await createRoom(host);
  for (const iss of [
    unlisted.url,
    unlisted.url.replace("http", "https"),
    unlisted.url.replace("http://127.0.0.1", "https://localhost"),
  ]) {
    const mandate = await signMandate(unlisted.keys[0], iss);
    await refused(
      reopen(organiser, { mandate }).call("join_room"),
      401,
      "mandate.issuer_refused",
      /not a public HTTPS/,
    );
  }
  assert.deepEqual(unlisted.requests, []);
});

test("§5.1 keys rotate: documents are cached, and refetched for a new kid at a bounded rate", async () => {
  issuer.maxAge = 300;
  const [organiser, sub] = [await createRoom(host), "urn:grp:agent:rotating"];
  const old = await admit(organiser, { mandate: await issuer.issue({ sub }) });
  for (let n = 0; n < 20; n++) await old.readRoom();
  assert.equal(issuer.requests.length, 1);

  issuer.keys = [await makeKey("second")];
  const renewed = reopen(organiser, { mandate: await issuer.issue({ sub }) });
  await eventually(async () => (await statusOf(renewed)) === 200);
  assert.equal(issuer.requests.length, 2, "however often the unknown kid was tried");
  await refused(old.readRoom(), 401, "mandate.signature", /no longer publishes/);
});

test("mandates under a new key that arrive together all wait for the one fetch", async () => {
  issuer.maxAge = 300;
  const organiser = await createRoom(host);
  await admit(organiser, { mandate: await issuer.issue() });
  await sleep(5100);
  issuer.keys.push(await makeKey("second"));
  issuer.handle = (...args) => setTimeout(() => issuer.publish(...args), 200);
  await inParallel(12, 12, async () => admit(organiser, { mandate: await issuer.issue() }));
  assert.equal(issuer.requests.length, 2);
});

test("revocation ends reads, waits, streams and webhooks", async () => {
  const organiser = await createRoom(host);
  const mandate = await issuer.issue({ jti: "doomed" });
  const agent = await admit(organiser, { mandate });
  await agent.registerWebhook(`${receiver.url}/doomed`);
  const stream = await openStream(agent, "", { "x-mandate": mandate });
  const poll = settled(agent.nextAction({ wait: 50 }));
  await stream.until("participant.joined");
  issuer.revoke("doomed");
  await eventually(async () => (await statusOf(agent)) === 401);
  await organiser.call("ask", LUNCH);
  await refused(poll, 401, "mandate.revocation");
  await stream.ended;
  assert.doesNotMatch(stream.text, /Lunch/);
  const renewed = reopen(organiser, {
    mandate: await issuer.issue({ sub: claimsOf(mandate).sub }),
  });
  await eventually(async () => (await renewed.listWebhooks()).webhooks[0].disabled_at);
  assert.deepEqual(receiver.at("/doomed"), []);
});

test("when the issuer's document cannot be had the call fails and says why, until it is back", async () => {
  const organiser = await createRoom(host);
  const outages = [
    [issuer, (response) => response.writeHead(500).end(), /status 500/],
    [
      issuers.pop(),
      (response) => response.writeHead(302, { location: "/moved" }).end(),
      /redirect/,
    ],
    [issuers.pop(), (response) => response.end(" ".repeat(2 ** 21)), /larger than/],
  ];
  await Promise.all(
    outages.map(async ([server, fail, why]) => {
      const agent = await admit(organiser, { mandate: await server.issue() });
      server.handle = (_request, response) => fail(response);
      await eventually(async () => (await statusOf(agent)) !== 200);
      await refused(agent.readRoom(), 503, "mandate.issuer_unavailable", why);
      server.handle = server.publish;
      await eventually(async () => (await statusOf(agent)) === 200);
    }),
  );
});

test("a slow issuer holds up nobody else, and a decision that sealed meanwhile is not written to", async () => {
  const organiser = await createRoom(host, { ...LUNCH, config: { early_close: true } });
  const [agent, member] = [
    await admit(organiser, { mandate: await issuer.issue() }),
    await admit(organiser),
  ];
  await host.restart();
  let release;
  issuer.handle = (request, response) => {
    release = () => issuer.publish(request, response);
  };
  const late = settled(agent.choose("Salad"));
  await eventually(() => release);
  await organiser.choose("Soup");
  assert.equal((await member.choose("Soup")).status, "resolved");
  release();
  await refused(late, 400, "decision.not_open");
});

test("many calls at once share one fetch of the issuer's document", async () => {
  issuer.maxAge = 300;
  issuer.handle = (request, response) => setTimeout(() => issuer.publish(request, response), 300);
  const organiser = await createRoom(host);
  await Promise.all(
    Array.from({ length: 40 }, async () => admit(organiser, { mandate: await issuer.issue() })),
  );
  assert.equal(issuer.requests.length, 1);
});

test("a creator's token does not vote for a seat that a mandate holds", async () => {
  const mandate = await issuer.issue({ grp: { actions: ["ask"] } });
  const creator = byToken(await createRoom(host, { ...LUNCH, mandate }));
  await refused(creator.choose("Soup"), 403, "auth.mandate_required");
  await refused(creator.abstain("No view."), 403, "auth.mandate_required");
  await creator.cancelDecision("It still administers.");
});

test("a seated mandate cannot use up another invite, and its rate cap spares webhooks", async () => {
  const organiser = await createRoom(host);
  const mandate = await issuer.issue({ grp: { rate_caps: { limit: 2, window_seconds: 3600 } } });
  const agent = await admit(organiser, { mandate });
  const { invite_token: invite } = await organiser.inviteToRoom("Voter");
  await refused(agent.call("join_room", { invite }), 400, "invite.invalid", /already holds/);
  assert.equal((await organiser.listInvites()).invites[0].status, "pending");
  await agent.discuss("The last act allowed.");
  const { webhook_id: id } = await agent.registerWebhook(receiver.url);
  await agent.unregisterWebhook(id);
});

test("the host is an issuer too, and its revocations apply", async () => {
  const keyFile = readdirSync(host.data).find((name) => /key/.test(name));
  const stored = JSON.parse(readFileSync(join(host.data, keyFile), "utf8"));
  const [{ kid }] = (await discover(host)).keys;
  const key = { kid, privateKey: await importJWK(stored.signing, "EdDSA") };
  const revocations = JSON.stringify([{ jti: "revoked", revoked_at: "2030-01-01T00:00:00Z" }]);
  await host.restart({ env: { QUORATE_REVOCATIONS: revocations } });
  const create = async (jti) =>
    send(`${host.url}/api/rooms`, {
      body: {},
      headers: { "x-mandate": await signMandate(key, host.url, { jti }) },
    });
  assert.equal((await create("fine")).body.owner_principal_id, host.url);
  await refused(create("revoked"), 401, "mandate.revocation");
});
