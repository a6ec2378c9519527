// A load generator on bare sockets, so that the client's own cost does not hide the host's.

import assert from "node:assert/strict";
import { once } from "node:events";
import { connect } from "node:net";

/** A request as bytes, ready to send any number of times. */
export function prepare(url, { body, headers = {} } = {}) {
  const { host, pathname, search } = new URL(url);
  const text = body === undefined ? "" : JSON.stringify(body);
  const length = text && {
    "content-type": "application/json",
    "content-length": Buffer.byteLength(text),
  };
  const lines = Object.entries({ host, ...headers, ...length }).map(
    ([name, value]) => `${name}: ${value}\r\n`,
  );
  return Buffer.from(
    `${text ? "POST" : "GET"} ${pathname}${search} HTTP/1.1\r\n${lines.join("")}\r\n${text}`,
  );
}

/** One keep-alive connection. `ask` resolves to the whole response, which must be a success. */
export async function open(port) {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
  await once(socket, "connect");
  let [received, pending] = ["", undefined];
  socket.on("data", (chunk) => {
    received += chunk;
    const bodyStart = received.indexOf("\r\n\r\n") + 4;
    if (
      bodyStart < 4 ||
      received.length < bodyStart + Number(/content-length: (\d+)/i.exec(received)[1])
    )
      return;
    const response = received;
    received = "";
    assert.ok(
      response.startsWith("HTTP/1.1 200") && !/"isError":true|"error":\{/.test(response),
      response,
    );
    pending(response);
  });
  const ask = (request) =>
    new Promise((resolve) => {
      pending = resolve;
      socket.write(request);
    });
  return { ask, close: () => socket.destroy() };
}

export function openMany(port, count) {
  return Promise.all(Array.from({ length: count }, () => open(port)));
}

/** Responses a second, cycling through `requests`. */
export async function throughput({ port, requests, connections = 32 }, milliseconds = 400) {
  const lanes = await openMany(port, connections);
  const start = performance.now();
  let sent = 0;
  await Promise.all(
    lanes.map(async (lane) => {
      while (performance.now() - start < milliseconds)
        await lane.ask(requests[sent++ % requests.length]);
      lane.close();
    }),
  );
  return (sent * 1000) / (performance.now() - start);
}

export function median(values) {
  return values.toSorted((a, b) => a - b)[values.length >> 1];
}

/** The median of each measurement. They take turns, so that all meet the same noise. */
export async function inTurns(measurements, { rounds = 7, warmUps = 1 } = {}) {
  const samples = measurements.map(() => []);
  for (let round = 0; round < warmUps + rounds; round++) {
    for (const [n, measure] of measurements.entries()) samples[n].push(await measure());
  }
  return samples.map((values) => median(values.slice(warmUps)));
}

/** Milliseconds. */
export async function timed(work) {
  const start = performance.now();
  await work();
  return performance.now() - start;
}
