// One connection to a room's socket.

import type { Changes } from "quorate/operations";
import type { Access } from "../ui/credential.ts";

/** The platform answers a ping without waking the room. One that goes unanswered ends the socket. */
const PING_MS = 4000;
/** Connecting may take this many times as long as a ping. */
const CONNECTING_PINGS = 3;

/** Hands on each message, and resolves once the connection has ended for any reason. */
export function listen(
  slug: string,
  access: Access,
  take: (changes: Changes) => void,
  stop: AbortSignal,
) {
  const credentials = Object.entries(access).map(([kind, secret]) => `${kind}.${secret}`);
  const url = `${location.origin.replace(/^http/, "ws")}/api/rooms/${slug}/socket`;
  const socket = new WebSocket(url, ["quorate.v1", ...credentials]);
  return new Promise<void>((resolve) => {
    let patience = CONNECTING_PINGS;
    const pinging = setInterval(() => {
      if (patience-- === 0) end();
      else if (socket.readyState === WebSocket.OPEN) socket.send("ping");
    }, PING_MS);
    // A connection that has hung would take minutes to report its closing.
    function end() {
      clearInterval(pinging);
      removeEventListener("offline", end);
      stop.removeEventListener("abort", end);
      socket.onmessage = socket.onclose = null;
      socket.close();
      resolve();
    }
    socket.onmessage = ({ data }) => {
      patience = 1;
      if (data !== "pong") take(JSON.parse(data));
    };
    socket.onclose = end;
    addEventListener("offline", end);
    stop.addEventListener("abort", end);
  });
}
