// A proxy in front of a real host, through which a test can make that host lie or fail.

import { request as httpRequest } from "node:http";
import { text } from "node:stream/consumers";
import { startServer } from "./loopback.js";

/**
 * The host names its rooms by the proxy's address. `proxy.reply(request, body, response)` returns
 * the JSON to pass on, and `proxy.status` overrides the status.
 */
export async function startProxy(t, hostUrl) {
  const proxy = await startServer((request, response) => {
    const { "accept-encoding": _, ...headers } = request.headers;
    const options = { method: request.method, headers };
    const outgoing = httpRequest(hostUrl + request.path, options, async (incoming) => {
      const body = proxy.reply(request, JSON.parse(await text(incoming)), response);
      response.writeHead(proxy.status ?? incoming.statusCode).end(JSON.stringify(body));
    });
    outgoing.end(request.body);
  });
  proxy.reply = (_request, body) => body;
  t.after(proxy.stop);
  return proxy;
}
