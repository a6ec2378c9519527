// A browser without a screen, and both ends of each OAuth flow.

import assert from "node:assert/strict";
import { createHash, randomBytes } from "node:crypto";
import { ok, send } from "../support/http.js";
import { ALL_ACTIONS } from "../support/loopback.js";

export const LUNCH = { question: "Lunch?", options: ["Soup", "Salad"] };
export const CALLBACK = "https://agent.example/callback";
export const DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code";

/** Keeps cookies and posts forms. It follows no redirect, so it contacts only what it is told to. */
export class Visitor {
  cookies = new Map();

  /** Resolves to `{status, headers, text, location}`. */
  async open(url, { form, origin = new URL(url).origin } = {}) {
    const cookie = [...this.cookies].map((pair) => pair.join("=")).join("; ");
    const response = await fetch(url, {
      method: form ? "POST" : "GET",
      headers: { cookie, ...(form && origin && { origin }) },
      body: form && new URLSearchParams(form),
      redirect: "manual",
    });
    for (const line of response.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line);
      if (value) this.cookies.set(name, value);
      else this.cookies.delete(name);
    }
    const { status, headers } = response;
    const location = headers.has("location") ? new URL(headers.get("location"), url) : undefined;
    return { status, headers, location, text: await response.text() };
  }

  /** Opens a consent page, and presses one of its buttons. */
  async answer(url, { answer = "approve", actions = ALL_ACTIONS, ...options } = {}) {
    const page = await this.open(url);
    assert.equal(page.status, 200, page.text);
    const ticked = actions.map((action) => ["action", action]);
    const form = [["answer", answer], ["as", field(page, "as")], ...ticked];
    return this.open(url, { form, ...options });
  }

  /** The `jti` of each agent on the account page. */
  async agents(host) {
    const { text } = await this.open(`${host.url}/account`);
    return [...text.matchAll(/name="jti" value="([^"]+)"/g)].map(([, jti]) => jti);
  }

  async revoke(host, jti, options) {
    const as = field(await this.open(`${host.url}/account`), "as") ?? "";
    return this.open(`${host.url}/account/revoke`, { form: { as, jti }, ...options });
  }

  /** What the host's own pages are told of this browser. */
  async identity(host) {
    return JSON.parse((await this.open(`${host.url}/account/token`, { form: {} })).text);
  }
}

function field(page, name) {
  return new RegExp(`name="${name}" value="([^"]*)"`).exec(page.text)?.[1];
}

export function post(host, path, fields) {
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return send(host.url + path, { body: new URLSearchParams(given).toString() });
}

export async function oauthRefused(pending, error, description = /./) {
  const { status, body, text } = await pending;
  assert.deepEqual([status, body?.error], [400, error], text);
  assert.match(body.error_description, description);
}

export async function register(host, metadata) {
  const body = { client_name: "Planner", redirect_uris: [CALLBACK], ...metadata };
  const response = await send(`${host.url}/oauth/register`, { body });
  assert.equal(response.status, 201, response.text);
  return response.body.client_id;
}

/** A request for a code, with `redeem` to spend the code that `location` brings back. */
export function codeRequest(host, client_id, parameters) {
  const code_verifier = randomBytes(32).toString("base64url");
  const query = {
    response_type: "code",
    client_id,
    redirect_uri: CALLBACK,
    state: "s t&ate",
    code_challenge: createHash("sha256").update(code_verifier).digest("base64url"),
    code_challenge_method: "S256",
    ...parameters,
  };
  const redeem = ({ location }, changes) =>
    post(host, "/oauth/token", {
      grant_type: "authorization_code",
      code: location.searchParams.get("code"),
      redirect_uri: query.redirect_uri,
      client_id,
      code_verifier,
      ...changes,
    });
  return { url: `${host.url}/oauth/authorize?${new URLSearchParams(query)}`, redeem };
}

/** The whole code flow for a new client. Resolves to its tokens and `client_id`. */
export async function connect(host, visitor = new Visitor(), options = {}) {
  const client_id = await register(host);
  const { url, redeem } = codeRequest(host, client_id);
  return { ...(await ok(redeem(await visitor.answer(url, options)))), client_id };
}

export function refresh(host, { refresh_token, client_id }, changes) {
  const fields = { grant_type: "refresh_token", refresh_token, client_id, ...changes };
  return post(host, "/oauth/token", fields);
}

/** Starts the device flow with the fields that `grp login` sends. */
export async function startDevice(host, fields) {
  const cli = { client_id: "grp-cli", agent_slug: "grp-cli", from: "grp-cli" };
  const asked = { ...cli, scope: "decision:read decision:write", ...fields };
  const started = await ok(post(host, "/oauth/device_authorization", asked));
  const { device_code } = started;
  const poll = (changes) =>
    post(host, "/oauth/token", { grant_type: DEVICE_GRANT, device_code, ...changes });
  return { ...started, poll };
}

export async function login(host, visitor = new Visitor()) {
  const device = await startDevice(host);
  await visitor.answer(device.verification_uri_complete);
  return ok(device.poll());
}

/** One tool call, as plain HTTP. */
export function callTool(host, name, args, { token, path = "/mcp/host" } = {}) {
  const body = { jsonrpc: "2.0", id: 1, method: "tools/call", params: { name, arguments: args } };
  return send(host.url + path, { body, token, headers: { "content-type": "application/json" } });
}
