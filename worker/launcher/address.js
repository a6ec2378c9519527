import { lookup } from "node:dns/promises";
import { once } from "node:events";
import { BlockList, createServer, isIPv6 } from "node:net";
import { errorCode, errorMessage, UserError } from "./errors.js";

const LOOPBACK = new BlockList();
LOOPBACK.addSubnet("127.0.0.0", 8);
LOOPBACK.addAddress("::1", "ipv6");

/** @type {Record<string, string>} */
const WILDCARD_TO_LOOPBACK = { "0.0.0.0": "127.0.0.1", "::": "::1" };

/** @type {Record<string, string>} */
const LISTEN_PROBLEMS = {
  EADDRINUSE: "the port is already in use. Choose another with --port.",
  EACCES: "this user may not use that port. Choose one above 1023 with --port.",
  EADDRNOTAVAIL: "that is not one of this machine's addresses.",
};

/**
 * Settles a name on one address, so that the address checked is the one that is bound.
 * @param {string} host
 */
export async function resolveHost(host) {
  if (host === "localhost") return "127.0.0.1";
  try {
    return (await lookup(host.replace(/^\[(.*)\]$/, "$1"))).address;
  } catch {
    throw new UserError(`--host "${host}" is neither an IP address nor a name that resolves.`);
  }
}

/** @param {string} address */
export function isLoopback(address) {
  return LOOPBACK.check(address, isIPv6(address) ? "ipv6" : "ipv4");
}

/**
 * @param {string} address
 * @param {number} port
 */
export function authority(address, port) {
  return isIPv6(address) ? `[${address}]:${port}` : `${address}:${port}`;
}

/**
 * Where a client on this machine finds a server bound to `address`.
 * @param {string} address
 * @param {number} port
 */
export function localUrl(address, port) {
  return `http://${authority(WILDCARD_TO_LOOPBACK[address] ?? address, port)}`;
}

/**
 * Tries the address first, because workerd reports a failed bind as an internal error.
 * @param {string} address
 * @param {number} port
 */
export async function checkCanListen(address, port) {
  const server = createServer((client) => client.destroy());
  try {
    await once(server.listen(port, address), "listening");
  } catch (error) {
    const problem = LISTEN_PROBLEMS[errorCode(error) ?? ""] ?? errorMessage(error);
    throw new UserError(`Cannot listen on ${authority(address, port)}: ${problem}`);
  }
  await once(server.close(), "close");
}
