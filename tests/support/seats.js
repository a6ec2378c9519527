// Seats from the package's client. They never repeat a call, so that a retry cannot hide a fault.

import * as quorate from "quorate";
import { Seat } from "../../wasm-pkg/src/client/seat.js";

const ONCE = { patience: 0 };

/** Creates a room, and resolves to its organiser's seat. */
export function createRoom(host, body) {
  return quorate.createRoom(host.url, { ...ONCE, ...body });
}

/** Seats a new member, named or with a whole join body. */
export function admit(room, nameOrBody) {
  const body = typeof nameOrBody === "string" ? { display_name: nameOrBody } : nameOrBody;
  return quorate.joinRoom(room.url, { ...ONCE, ...body });
}

/** The same room with another `token`, a `password` or a `mandate`, or as a stranger. */
export function reopen(room, access) {
  return new Seat(room.url, { ...ONCE, ...access });
}

export async function eventsOf(seat, query = { since_seq: 0 }) {
  return (await seat.listEvents(query)).events;
}

/** A JWS's payload, unverified. */
export function claimsOf(jws) {
  return JSON.parse(Buffer.from(jws.split(".")[1], "base64url"));
}
