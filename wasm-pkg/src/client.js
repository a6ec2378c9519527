// The client's entry points. Each loads it on first use, so a program that only counts or verifies
// never does.

/** @import * as client from "./client/seat.js" */

const load = () => import("./client/seat.js");

/**
 * Creates a room, and resolves to its organiser's seat.
 * @param {string} hostUrl
 * @param {Parameters<typeof client.createRoom>[1]} [body]
 */
export async function createRoom(hostUrl, body) {
  return (await load()).createRoom(hostUrl, body);
}

/**
 * Takes a new seat in a room.
 * @param {string} url
 * @param {Parameters<typeof client.joinRoom>[1]} [body]
 */
export async function joinRoom(url, body) {
  return (await load()).joinRoom(url, body);
}

/**
 * Returns to a seat by its token, or reads a room without one. It sends nothing.
 * @param {string} url
 * @param {client.SeatOptions} [options]
 */
export async function openRoom(url, options) {
  return new (await load()).Seat(url, options);
}
