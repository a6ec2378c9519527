// A real OpenID Connect provider on loopback, and a host that trusts it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { decodeJwt, exportJWK, generateKeyPair, SignJWT } from "jose";
import Provider from "oidc-provider";
import { startHost } from "../support/host.js";
import { Visitor } from "./flows.js";

const CLIENT = { client_id: "rooms", client_secret: "a secret: with+odd&characters" };
const LOGIN_PAGE = `<!doctype html><title>Provider</title><link rel="icon" href="data:,">
<form method="post"><label>User <input name="user"></label><button>Log in</button></form>`;

/** A user is named by their address, which is verified unless `?` comes first. */
function findAccount(_context, user) {
  const email = user.replace(/^\?/, "");
  return { accountId: user, claims: () => ({ sub: user, email, email_verified: email === user }) };
}

/**
 * Resolves to `{host, provider}`. A test may set `provider.intercept`, which is Koa middleware.
 * `client` and `configuration` add to the provider's.
 */
export async function startHostWithProvider(env, { alg = "RS256", client, configuration } = {}) {
  const listener = createServer();
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const url = `http://127.0.0.1:${listener.address().port}`;
  const settings = {
    QUORATE_LOOPBACK_ORIGINS: url,
    QUORATE_OIDC_ISSUER: url,
    QUORATE_OIDC_CLIENT_ID: CLIENT.client_id,
    QUORATE_OIDC_CLIENT_SECRET: CLIENT.client_secret,
    ...env,
  };
  const host = await startHost({ env: settings });
  const { privateKey } = await generateKeyPair(alg, { extractable: true });
  const redirect_uris = [`${host.url}/account/callback`];
  const oidc = new Provider(url, {
    clients: [{ ...CLIENT, redirect_uris, id_token_signed_response_alg: alg, ...client }],
    jwks: { keys: [{ ...(await exportJWK(privateKey)), kid: "key" }] },
    claims: { email: ["email", "email_verified"] },
    cookies: { keys: ["a key for tests"] },
    // The provider's own pages load a font from the internet.
    features: { devInteractions: { enabled: false } },
    renderError: (context, { error }) => Object.assign(context, { body: error }),
    ttl: { AccessToken: 600, Grant: 600, IdToken: 600, Interaction: 600, Session: 600 },
    findAccount,
    ...configuration,
  });
  const provider = {
    url,
    settings,
    intercept: undefined,
    /** Middleware that changes the ID token's claims, and signs it again. */
    reissuing:
      (changes, key = privateKey) =>
      async (context, next) => {
        await next();
        if (!context.body?.id_token) return;
        context.body.id_token = await new SignJWT({
          ...decodeJwt(context.body.id_token),
          ...changes,
        })
          .setProtectedHeader({ alg, kid: "key" })
          .sign(key);
      },
    stop() {
      listener.closeAllConnections();
      listener.close();
    },
  };
  oidc.use((context, next) => (provider.intercept ? provider.intercept(context, next) : next()));
  const serve = oidc.callback();
  listener.on("request", (request, response) =>
    request.url.startsWith("/interaction")
      ? logIn(oidc, request, response)
      : serve(request, response),
  );
  return { host, provider };
}

/** Anyone may log in as anyone. With no name, the user cancels. */
async function logIn(oidc, request, response) {
  if (request.method === "GET")
    return response.setHeader("content-type", "text/html").end(LOGIN_PAGE);
  const accountId = new URLSearchParams(await text(request)).get("user");
  if (!accountId) return oidc.interactionFinished(request, response, { error: "access_denied" });
  const grant = new oidc.Grant({ accountId, clientId: CLIENT.client_id });
  grant.addOIDCScope("openid email");
  const result = { login: { accountId }, consent: { grantId: await grant.save() } };
  return oidc.interactionFinished(request, response, result);
}

/** Goes to the provider and logs in. Resolves to the host's callback URL, unopened. */
export async function visitProvider(host, visitor, user, alter = () => {}) {
  const { location: request, text } = await visitor.open(`${host.url}/account/sign-in`);
  assert.ok(request, text);
  alter(request.searchParams);
  const atProvider = new Visitor();
  const { location: form } = await atProvider.open(request);
  const { location: resumed } = await atProvider.open(form, { form: { user } });
  return (await atProvider.open(resumed)).location;
}

export async function signIn(host, user, visitor = new Visitor()) {
  const { status, text } = await visitor.open(await visitProvider(host, visitor, user));
  assert.equal(status, 303, text);
  return visitor;
}

/** The same in Chromium, from a page that offers it. */
export async function signInOn(page, user) {
  await page.getByRole("link", { name: /sign in at/i }).click();
  await page.getByLabel("User").fill(user);
  await page.getByRole("button", { name: "Log in" }).click();
  await page.waitForURL((url) => !/^\/(interaction|auth)/.test(url.pathname));
}
