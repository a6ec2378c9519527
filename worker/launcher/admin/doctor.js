// Checking a running host from outside, as its members reach it.

import { once } from "node:events";
import { request as httpRequest } from "node:http";
import { request as httpsRequest } from "node:https";
import { errorMessage } from "../errors.js";
import { AdminClient, isExposed, originOf } from "./client.js";
import { counted } from "./wording.js";

/**
 * A problem keeps the host from working as it should; a warning is the administrator's to judge.
 * @typedef {{level: "ok" | "warning" | "problem", finding: string, remedy?: string}} Check
 */

const TIMEOUT_MS = 20_000;
const CLOCK_SLACK_MS = 30_000;
const BACKUP_AGE_MS = 2 * 86_400_000;
/** What a limit of 4,096 open files leaves for requests. */
const FEW_DESCRIPTORS = 2400;
const BACKLOG = 100;

/**
 * @param {boolean} isSound
 * @param {string} sound
 * @param {[level: "warning" | "problem", finding: string, remedy: string]} otherwise
 * @returns {Check}
 */
function check(isSound, sound, [level, finding, remedy]) {
  return isSound ? { level: "ok", finding: sound } : { level, finding, remedy };
}

/**
 * @param {string} url
 * @returns {AsyncGenerator<Check>}
 */
export async function* examine(url) {
  const origin = originOf(url);
  const readiness = await checkReadiness(origin);
  yield readiness;
  const discovery = await get(`${origin}/.well-known/grp.json`).catch(() => undefined);
  if (!discovery?.body?.issuer_id) return;
  yield* checkDiscovery(origin, discovery.body);

  let client, host;
  try {
    client = new AdminClient(origin);
    host = await client.describe();
  } catch (error) {
    const level = process.env.QUORATE_ADMIN_KEY ? "problem" : "warning";
    const finding = "The proxy, the rooms and the backups were not checked.";
    yield { level, finding, remedy: errorMessage(error) };
    return;
  }
  yield* checkProxy(client, host);
  yield* checkRooms(client, host);
}

/**
 * @param {string} url
 * @param {Record<string, string>} [headers]
 */
async function get(url, headers) {
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch(url, { headers, signal, redirect: "manual" });
  return { status: response.status, body: await response.json().catch(() => undefined) };
}

/**
 * @param {string} origin
 * @returns {Promise<Check>}
 */
async function checkReadiness(origin) {
  const failed = (/** @type {string} */ finding, /** @type {string} */ remedy) =>
    /** @type {const} */ ({ level: "problem", finding, remedy });
  try {
    const { status, body } = await get(`${origin}/readyz`);
    if (status === 200) return { level: "ok", finding: "The host is ready." };
    if (body?.failing) {
      const remedy = "The host's log names the object. See Damage in docs/deploy.md.";
      return failed(`The host is not ready: its ${body.failing} storage fails.`, remedy);
    }
    const { message = `/readyz answers ${status}`, hint } = body?.error ?? {};
    const remedy = body?.error
      ? "Correct the setting, and restart or deploy again."
      : "Check that the host is running, and that the proxy points at its port.";
    return failed(`The host is not ready: ${message}.`, hint ?? remedy);
  } catch (/** @type {any} */ error) {
    const why = error.cause?.code ?? errorMessage(error.cause ?? error);
    return failed(
      `${origin} does not answer: ${why}.`,
      /CERT|SSL|TLS|SIGNATURE/.test(why)
        ? "Give the proxy a valid certificate for this name; for a private CA, set NODE_EXTRA_CA_CERTS."
        : "Check the name's DNS record, and that the host and its proxy are running.",
    );
  }
}

/**
 * @param {string} origin
 * @param {Record<string, any>} discovery
 */
async function* checkDiscovery(origin, { issuer_id: named, operator }) {
  yield check(named === origin, `Links and receipts name ${named}.`, [
    "problem",
    `Links and receipts name ${named}, not ${origin}.`,
    "If members come by this address, set QUORATE_PUBLIC_URL to it and run move-host. If not, run doctor on the other.",
  ]);
  yield check(!isExposed(named), "Tokens do not cross a network in clear.", [
    "problem",
    "The public URL is plain HTTP, so anyone on the way can read tokens.",
    "Put a proxy with TLS in front, such as Caddy, and give an https:// public URL.",
  ]);
  const asPython = await get(`${origin}/healthz`, { "user-agent": "Python-urllib/3.12" });
  yield check(asPython.status === 200, "Programs are let in.", [
    "problem",
    `Something in front of the host turns Python away, with ${asPython.status}.`,
    "On Cloudflare, turn off Browser Integrity Check for this name.",
  ]);
  yield check(Boolean(operator?.contact), `The administrator's contact is ${operator?.contact}.`, [
    "warning",
    "Discovery gives no contact, so nobody can report abuse.",
    "Set QUORATE_OPERATOR_CONTACT.",
  ]);
}

/**
 * @param {AdminClient} client
 * @param {Record<string, any>} host
 */
async function* checkProxy(client, host) {
  const skew = Math.abs(Date.parse(host.time) - Date.now());
  yield check(skew < CLOCK_SLACK_MS, "The host's clock agrees with this machine's.", [
    "problem",
    `The host's clock and this machine's differ by ${Math.round(skew / 1000)} seconds.`,
    "Turn on time synchronisation: deadlines and mandates go by the host's clock.",
  ]);
  const isProxied = host.is_forwarded || client.origin.startsWith("https:");
  if (host.runtime === "workerd" && isProxied) {
    yield check(host.has_public_url, "The host knows that it is public.", [
      "problem",
      "The host takes itself for a local one, and so limits no rates.",
      "Start it with --public-url.",
    ]);
    yield check(Boolean(host.trusted_proxy_header), `This client is seen as ${host.client}.`, [
      "problem",
      `Every client is seen as ${host.client}, so all share one rate limit.`,
      "Set QUORATE_TRUSTED_PROXY_HEADER=X-Forwarded-For.",
    ]);
  }
  const upgrade = { connection: "Upgrade", upgrade: "websocket" };
  const [plain, upgraded] = await Promise.all([probe(client, {}), probe(client, upgrade)]);
  yield check(plain.isPrompt, "Event streams arrive as they are sent.", [
    "problem",
    "Event streams are held back on the way.",
    "Turn off the proxy's buffering: `proxy_buffering off` in nginx.",
  ]);
  yield check(upgraded.text.includes('"websocket"'), "WebSockets reach the host.", [
    "problem",
    "A request for a WebSocket does not reach the host as one.",
    "Have the proxy pass on the Upgrade and Connection headers.",
  ]);
}

/**
 * The host pauses between two events, so they arrive together only if something has held the first.
 * `fetch` cannot send an Upgrade header.
 * @param {AdminClient} client
 * @param {Record<string, string>} headers
 */
async function probe(client, headers) {
  const request = client.origin.startsWith("https:") ? httpsRequest : httpRequest;
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const options = { headers: { ...client.headers, ...headers }, signal, agent: false };
  let [text, first] = ["", 0];
  try {
    const [response] = await once(
      request(`${client.origin}/admin/probe`, options).end(),
      "response",
    );
    for await (const chunk of response) {
      first ||= performance.now();
      text += chunk;
    }
  } catch {
    return { text, isPrompt: false };
  }
  const pause = Number(text.match(/"pause_ms":(\d+)/)?.[1]);
  return { text, isPrompt: performance.now() - first > pause / 3 };
}

/**
 * @param {AdminClient} client
 * @param {Record<string, any>} host
 */
async function* checkRooms(client, host) {
  const { damaged = 0, moving = 0 } = host.rooms;
  let elsewhere = 0;
  for await (const { url, slug } of client.rooms({})) {
    if (url && url !== `${host.url}/r/${slug}`) elsewhere++;
  }
  yield check(elsewhere === 0, "Every room has the host's address.", [
    "problem",
    `Another address is named by the receipts of ${counted(elsewhere, "room")}.`,
    "Run move-host, so that they verify here.",
  ]);
  yield check(damaged === 0, "The index knows of no damaged room.", [
    "problem",
    `Damage keeps ${counted(damaged, "room")} from being read.`,
    "List them with `rooms --status damaged`; then delete-room, and restore --room.",
  ]);
  yield check(moving === 0, "No move is unfinished.", [
    "problem",
    `An unfinished move holds up ${counted(moving, "room")}.`,
    "List them with `rooms --status moving`, and run move-room again.",
  ]);
  const { audit_backlog: receipts, webhook_backlog: events } = host;
  yield check(Math.max(receipts, events) < BACKLOG, "The audit log and webhooks keep up.", [
    "warning",
    `${counted(receipts, "receipt")} wait for the audit log, and ${counted(events, "event")} for webhooks.`,
    "Look in the host's log for the request ids audit_log and webhook.",
  ]);
  yield check((host.descriptors ?? Infinity) >= FEW_DESCRIPTORS, "Enough files can be open.", [
    "warning",
    `Only about ${Math.floor(host.descriptors / 3)} rooms can be open at once.`,
    "Raise `ulimit -n`, or LimitNOFILE under systemd, to 65536.",
  ]);
  const last = host.backed_up_at;
  yield check(Date.now() - Date.parse(last) < BACKUP_AGE_MS, `The last backup began at ${last}.`, [
    "warning",
    last ? `The last live backup began at ${last}.` : "No live backup has been made.",
    "Run `quorate-host backup --url URL --to DIR` every day.",
  ]);
}
