import { once } from "node:events";
import { get } from "node:http";
import { json } from "node:stream/consumers";
import { authority, checkCanListen, isLoopback, localUrl, resolveHost } from "./address.js";
import { markEmptied } from "./damage.js";
import { openDataFolder } from "./data-folder.js";
import { readDeployment } from "./deployment.js";
import { descriptorBudget, spreadAlarms } from "./descriptors.js";
import { errorMessage, logFailure, UserError } from "./errors.js";
import { keySettings, rememberGivenKey } from "./keys.js";
import { mailNetwork } from "./mail.js";
import { unmarkReturnedRooms } from "./room-files.js";
import { startRuntime } from "./runtime.js";
import { supervise } from "./supervisor.js";

const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"];
const READY_TIMEOUT_MS = 60_000;
/** For other commands, which may run from the same shell. */
const CLIENT_VARIABLE = /^QUORATE_(TOKEN|PASSWORD|MANDATE|ADMIN_KEY|TARGET_ADMIN_KEY)$/;
/** Rooms work without these, and keep what they owe them. */
const OPTIONAL_PARTS = new Map([
  ["audit_log", "The audit log"],
  ["index", "The administrator's index"],
]);

/**
 * Serves until a signal says to stop.
 * @param {{host: string, port: number, data: string, publicUrl?: string, inspectorPort?: number}} options
 */
export async function serve({ host: hostName, port, data, publicUrl, inspectorPort }) {
  const deployment = readDeployment();
  const { QUORATE_SMTP_CA_FILE, ...given } = givenSettings(deployment.vars, publicUrl);
  const network = await mailNetwork(given, QUORATE_SMTP_CA_FILE);
  const host = await resolveHost(hostName);
  if (!isLoopback(host) && !given.QUORATE_PUBLIC_URL) {
    throw new UserError(
      `Listening on ${hostName} opens the host to other machines. Say where they reach it with ` +
        "--public-url, such as --public-url https://grp.example.org",
    );
  }

  const stopping = new AbortController();
  for (const signal of STOP_SIGNALS) process.on(signal, () => stopping.abort());

  const folder = await openDataFolder(data, { create: true });
  try {
    await checkCanListen(host, port);
    const budget = descriptorBudget();
    const settings = {
      ...given,
      ...keySettings(folder, given),
      QUORATE_RUNTIME: "workerd",
      QUORATE_DESCRIPTORS: JSON.stringify(budget),
    };
    const allowLoopback = Boolean(given.QUORATE_LOOPBACK_ORIGINS?.trim());
    /** @param {{port: number, inspectorPort?: number}} ports */
    const start = (ports) => {
      for (const name of markEmptied(folder.objects)) {
        logFailure("database_emptied", `${name}: the file is empty`);
      }
      unmarkReturnedRooms(folder.objects);
      spreadAlarms(folder.objects, budget.alarms_per_second);
      return startReady({ deployment, folder, host, settings, allowLoopback, network, ...ports });
    };

    const first = await start({ port, inspectorPort });
    if (given.QUORATE_SIGNING_KEY) rememberGivenKey(folder, given.QUORATE_SIGNING_KEY);
    console.log(`Data is in ${folder.path}`);
    if (first.inspectorPort) console.log(`Inspector is on 127.0.0.1:${first.inspectorPort}`);
    if (given.QUORATE_PUBLIC_URL) console.log(`Public URL is ${given.QUORATE_PUBLIC_URL}`);
    console.log(`Quorate is ready at http://${authority(host, first.port)}`);

    // The same ports again, even if the first ones were picked for us.
    const again = { port: first.port, inspectorPort: first.inspectorPort };
    await supervise(first, async () => start(again), stopping.signal);
    console.log("Quorate has stopped");
  } finally {
    folder.lock.release();
  }
}

/**
 * The command line wins over the environment, and that over wrangler.toml.
 * @param {Record<string, string>} vars
 * @param {string | undefined} publicUrl
 */
function givenSettings(vars, publicUrl) {
  const settings = { ...vars };
  for (const [name, value] of Object.entries(process.env)) {
    const isSetting = name.startsWith("QUORATE_") && !CLIENT_VARIABLE.test(name);
    if (isSetting && value !== undefined) settings[name] = value;
  }
  if (publicUrl !== undefined) settings.QUORATE_PUBLIC_URL = publicUrl;
  return settings;
}

/**
 * Starts a runtime whose Worker has accepted its settings.
 * @param {import("./runtime.js").RuntimeOptions} options
 */
async function startReady(options) {
  const runtime = await startRuntime(options);
  const problem = await askReady(localUrl(options.host, runtime.port)).catch(errorMessage);
  if (problem !== undefined) {
    await runtime.stop();
    throw new UserError(`The host cannot start: ${problem}`);
  }
  console.log(`workerd is running as process ${runtime.pid}`);
  return runtime;
}

/**
 * Why the Worker is not ready, if it is not.
 * @param {string} url
 * @returns {Promise<string | undefined>}
 */
async function askReady(url) {
  // Not fetch, which refuses some ports and may go through a proxy.
  const signal = AbortSignal.timeout(READY_TIMEOUT_MS);
  const [response] = await once(get(`${url}/readyz`, { agent: false, signal }), "response");
  const body = /** @type {any} */ (await json(response).catch(() => undefined));
  if (response.statusCode === 200) return undefined;
  const part = OPTIONAL_PARTS.get(body?.failing);
  if (part) {
    console.error(`${part} is damaged, so /readyz fails. The line above names its file.`);
    return undefined;
  }
  return body?.error?.message ?? `/readyz answered ${response.statusCode}.`;
}
