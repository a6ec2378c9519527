// A room's WebSocket.

import { json } from "node:stream/consumers";
import WebSocket from "ws";

/**
 * Resolves to `{socket, messages}` once the first message has come, or to a refusal's
 * `{status, body}`.
 */
export function watch(hostUrl, { slug, token, password }) {
  const headers = {
    ...(token && { authorization: `Bearer ${token}` }),
    ...(password && { "x-room-password": password }),
  };
  const socket = new WebSocket(`${hostUrl}/api/rooms/${slug}/socket`, "quorate.v1", { headers });
  const messages = [];
  return new Promise((resolve, reject) => {
    socket.on("error", reject);
    socket.on("unexpected-response", async (_, response) =>
      resolve({ status: response.statusCode, body: await json(response) }),
    );
    socket.on("message", (data) => {
      messages.push(JSON.parse(data));
      resolve({ socket, messages });
    });
  });
}
