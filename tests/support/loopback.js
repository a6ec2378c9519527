// Servers on loopback that stand for the outside world: a webhook's receiver, and an issuer.

import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { exportJWK, generateKeyPair, SignJWT } from "jose";

/** Records every request in `requests`, and answers with `server.handle`, which may be replaced. */
export async function startServer(handle = (_request, response) => response.end()) {
  const listener = createServer(async (incoming, response) => {
    const { method, url: path, headers } = incoming;
    const request = { method, path, headers, body: await text(incoming) };
    server.requests.push(request);
    server.handle(request, response);
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  const server = {
    url: `http://127.0.0.1:${listener.address().port}`,
    requests: [],
    handle,
    at: (path) => server.requests.filter((request) => request.path === path),
    stop() {
      listener.closeAllConnections();
      listener.close();
    },
  };
  return server;
}

export const ALL_ACTIONS = [
  "choose",
  "propose",
  "discuss",
  "ask",
  "start_choosing",
  "close",
  "member_leave",
];

export async function makeKey(kid) {
  const { privateKey, publicKey } = await generateKeyPair("EdDSA", { extractable: true });
  return { kid, privateKey, jwk: { ...(await exportJWK(publicKey)), kid, alg: "EdDSA" } };
}

/** Signs a mandate with jose. `grp` and `header` are merged into a mandate that allows everything. */
export function signMandate(key, iss, { grp, header, ...claims } = {}) {
  const now = Math.floor(Date.now() / 1000);
  const scope = { rooms: ["*"], actions: ALL_ACTIONS, weight_cap: 1, trust_stage: 2, ...grp };
  const ids = { sub: `urn:grp:agent:${randomUUID()}`, jti: `urn:uuid:${randomUUID()}` };
  return new SignJWT({ iss, ...ids, nbf: now - 60, exp: now + 3600, grp: scope, ...claims })
    .setProtectedHeader({ alg: "EdDSA", typ: "grp-mandate+jwt", kid: key.kid, ...header })
    .sign(key.privateKey);
}

/** An issuer whose `keys`, `revocations` and `maxAge` a test may change. */
export async function startIssuer({ maxAge = 1 } = {}) {
  const publish = (_request, response) => {
    response.setHeader("cache-control", `max-age=${issuer.maxAge}`);
    const keys = issuer.keys.map((key) => key.jwk);
    response.end(JSON.stringify({ keys, revocations: issuer.revocations }));
  };
  const issuer = Object.assign(await startServer(publish), {
    publish,
    maxAge,
    keys: [await makeKey("first")],
    revocations: [],
    issue: (claims) => signMandate(issuer.keys.at(-1), issuer.url, claims),
    revoke: (jti) => issuer.revocations.push({ jti, revoked_at: new Date().toISOString() }),
  });
  return issuer;
}
