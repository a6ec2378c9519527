// Calling a running host's /admin.

import { isIP } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { isLoopback } from "../address.js";
import { errorMessage, UserError } from "../errors.js";

/** A deploy resets every object, which is over by the time that these have passed. */
const RETRY_PAUSES_MS = [200, 1000, 2000];
/** How long to go on asking a host that has no files to spare. */
const PATIENCE_MS = 600_000;

/** A host's answer that was not a success. */
export class Refusal extends UserError {
  /**
   * @param {number} status
   * @param {{code?: string, message: string, hint?: string}} error
   */
  constructor(status, { code, message, hint }) {
    super(hint ? `${message} (${hint})` : message);
    this.status = status;
    this.code = code;
  }
}

/** The host could not be reached, or stopped answering. */
export class Unreachable extends UserError {}

/**
 * @param {string} url
 * @returns {string} Its origin.
 */
export function originOf(url) {
  const { protocol, origin } = URL.canParse(url) ? new URL(url) : { protocol: "", origin: "" };
  if (/^https?:$/.test(protocol)) return origin;
  throw new UserError(`"${url}" is not a host's URL, like https://grp.example.org`);
}

/**
 * Whether a key sent to this origin could be read on the way.
 * @param {string} origin
 */
export function isExposed(origin) {
  const { protocol, hostname } = new URL(origin);
  const address = hostname.replace(/^\[(.*)\]$/, "$1");
  return protocol === "http:" && address !== "localhost" && !(isIP(address) && isLoopback(address));
}

export class AdminClient {
  /**
   * @param {string} url
   * @param {string} [variable] The environment variable that holds the key.
   */
  constructor(url, variable = "QUORATE_ADMIN_KEY") {
    this.origin = originOf(url);
    const key = process.env[variable]?.trim();
    if (!key) throw new UserError(`Set ${variable} to one of the host's QUORATE_ADMIN_KEYS.`);
    if (!/^[ -~]+$/.test(key)) throw new UserError(`${variable} is not a key that HTTP can carry.`);
    if (isExposed(this.origin)) {
      throw new UserError(`${this.origin} is plain HTTP, which would expose the key. Use https.`);
    }
    this.headers = { authorization: `Bearer ${key}` };
  }

  /** What the host says of itself. Every command starts with this. */
  async describe() {
    return this.call("GET", "/host").catch((error) => {
      if (error.status !== 404) throw error;
      throw new UserError(`${this.origin} has no /admin. Give it QUORATE_ADMIN_KEYS first.`);
    });
  }

  /**
   * Repeats the call if the host was busy or restarting.
   * @param {string} method
   * @param {string} path Below /admin.
   * @param {unknown} [body]
   * @returns {Promise<any>}
   */
  call(method, path, body) {
    return retrying(() => this.callOnce(method, path, body));
  }

  /** @type {AdminClient["call"]} */
  async callOnce(method, path, body) {
    const response = await this.send(method, path, body);
    return response.json().catch((error) => Promise.reject(this.unreachable(error)));
  }

  /**
   * A redirect is not followed, since that would hand the key to another host.
   * @param {string} method
   * @param {string} path
   * @param {unknown} [body]
   */
  async send(method, path, body) {
    const response = await fetch(`${this.origin}/admin${path}`, {
      method,
      headers: this.headers,
      body: body === undefined ? undefined : JSON.stringify(body),
      redirect: "manual",
    }).catch((error) => Promise.reject(this.unreachable(error)));
    if (response.ok) return response;
    const refusal = await response.json().catch(() => undefined);
    const message = `${this.origin} answered ${response.status}`;
    throw new Refusal(response.status, refusal?.error?.message ? refusal.error : { message });
  }

  /**
   * Every room that the query matches.
   * @param {Record<string, string | undefined>} query
   * @returns {AsyncGenerator<Record<string, any>>}
   */
  async *rooms(query) {
    const given = Object.entries(query).flatMap(([name, it]) => (it ? [[name, it]] : []));
    let search = `?${new URLSearchParams([["limit", "1000"], ...given])}`;
    while (search) {
      const { rooms, next_url } = await this.call("GET", `/rooms${search}`);
      yield* rooms;
      search = next_url && new URL(next_url).search;
    }
  }

  /**
   * Undefined if there is no such room.
   * @param {string} slug
   */
  room(slug) {
    return this.call("GET", `/rooms/${slug}`).catch((error) => {
      if (error.code !== "room.not_found") throw error;
    });
  }

  /** @param {any} error */
  unreachable(error) {
    const why = errorMessage(error.cause ?? error) || error.cause?.code;
    return new Unreachable(`${this.origin} did not answer: ${why}`);
  }
}

/**
 * @template T
 * @param {() => Promise<T>} attempt Must be safe to repeat.
 * @returns {Promise<T>}
 */
export async function retrying(attempt) {
  const [pauses, deadline] = [[...RETRY_PAUSES_MS], Date.now() + PATIENCE_MS];
  for (;;) {
    try {
      return await attempt();
    } catch (error) {
      const status = error instanceof Refusal ? error.status : undefined;
      const isPassing = error instanceof Unreachable || status === 502 || status === 503;
      const pause = status === 429 && Date.now() < deadline ? 500 : isPassing && pauses.shift();
      if (!pause) throw error;
      await sleep(pause);
    }
  }
}
