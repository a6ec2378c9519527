// Reads server-sent events as GRP's CLI does: frames end at two line feeds.

import assert from "node:assert/strict";
import { eventually } from "./async.js";
import { apiOf } from "./http.js";

/** Opens a seat's stream. `events` and `text` fill as it runs; `ended` resolves when it stops. */
export async function openStream(seat, query = "", headers = {}) {
  const abort = new AbortController();
  const authorization = seat.token && { authorization: `Bearer ${seat.token}` };
  const response = await fetch(`${apiOf(seat)}/events/stream${query}`, {
    headers: { ...authorization, ...headers },
    signal: abort.signal,
  });
  assert.equal(response.status, 200);
  assert.equal(response.headers.get("content-type"), "text/event-stream");
  const stream = {
    text: "",
    get events() {
      const frames = stream.text.split("\n\n").slice(0, -1);
      const data = frames.map((frame) => frame.match(/^data: (.*)$/m)).filter(Boolean);
      return data.map((match) => JSON.parse(match[1]));
    },
    until: (type) => eventually(() => stream.events.find((event) => event.event_type === type)),
    close: () => abort.abort(),
  };
  stream.ended = (async () => {
    for await (const chunk of response.body.pipeThrough(new TextDecoderStream())) {
      stream.text += chunk;
    }
  })().catch((error) => assert.equal(error.name, "AbortError"));
  return stream;
}
