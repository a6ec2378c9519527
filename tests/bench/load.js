// A load generator on bare sockets, so that the client's own cost does not hide the host's.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { connect } from "node:net";

/** A request as bytes, ready to send any number of times. */
export function prepare(url, { method, body, headers = {} } = {}) {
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
    `${method ?? (text ? "POST" : "GET")} ${pathname}${search} HTTP/1.1\r\n${lines.join("")}\r\n${text}`,
  );
}

/** One keep-alive connection. `ask` resolves to the whole response, by default a success. */
export async function open(port, { mayBeRefused = false } = {}) {
  const socket = connect({ port, host: "127.0.0.1", noDelay: true }).setEncoding("latin1");
  await once(socket, "connect");
  // `length` is NaN for a chunked response. Searching `received` would copy it for each chunk.
  let [received, tail, length, pending] = ["", "", undefined, undefined];
  socket.on("data", (chunk) => {
    received += chunk;
    tail = (tail + chunk.slice(-7)).slice(-7);
    if (length === undefined) {
      const bodyStart = received.indexOf("\r\n\r\n") + 4;
      if (bodyStart < 4) return;
      length = bodyStart + Number(/content-length: (\d+)/i.exec(received.slice(0, bodyStart))?.[1]);
    }
    if (Number.isNaN(length) ? tail !== "\r\n0\r\n\r\n" : received.length < length) return;
    const response = received;
    [received, length] = ["", undefined];
    assert.ok(
      mayBeRefused ||
        (response.startsWith("HTTP/1.1 200") && !/"isError":true|"error":\{/.test(response)),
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

/** Sends each request once, and resolves to the replies' bodies. */
export async function sendAll(port, requests) {
  const [lanes, replies] = [await openMany(port, 32), []];
  let next = 0;
  await Promise.all(
    lanes.map(async (lane) => {
      for (let n = next++; n < requests.length; n = next++) {
        replies[n] = (await lane.ask(requests[n])).split("\r\n\r\n")[1];
      }
      lane.close();
    }),
  );
  return replies;
}

/** Responses a second, cycling through `load.requests`, or with `once` stopping at their end. */
export async function throughput(load, milliseconds = 400) {
  const lanes = await openMany(load.port, load.connections ?? 32);
  const start = performance.now();
  let sent = 0;
  const hasMore = () => !load.once || sent < load.requests.length;
  await Promise.all(
    lanes.map(async (lane) => {
      while (hasMore() && performance.now() - start < milliseconds)
        await lane.ask(load.requests[sent++ % load.requests.length]);
      lane.close();
    }),
  );
  return (sent * 1000) / (performance.now() - start);
}

export function rates(...loads) {
  return inTurns(loads.map((load) => () => throughput(load)));
}

/** Milliseconds on workerd's own thread, without those of V8's compiler in the background. */
export function cpuTime({ pid }) {
  return Number.parseInt(readFileSync(`/proc/${pid}/schedstat`, "utf8"), 10) / 1e6;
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
