// Apart from the WebAssembly module, so that a page's main thread can import it.

/** @typedef {{token?: string, password?: string, mandate?: string}} Access */

/**
 * The headers that open a restricted room.
 * @param {Access} access
 * @returns {Record<string, string>}
 */
export function accessHeaders({ token, password, mandate }) {
  return {
    ...(token && { authorization: `Bearer ${asBytes(token)}` }),
    ...(password && { "x-room-password": asBytes(password) }),
    ...(mandate && { "x-mandate": asBytes(mandate) }),
  };
}

/**
 * A header carries bytes, and the host reads them as UTF-8.
 * @param {string} text
 */
function asBytes(text) {
  return Array.from(new TextEncoder().encode(text), (byte) => String.fromCharCode(byte)).join("");
}
