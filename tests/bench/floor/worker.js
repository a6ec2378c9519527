// The least that a room could do: store one row for a write, pass it to whoever watches, and return
// a constant for a read. Like Quorate, it lets the writes that arrive together share a sync to
// disk, and sends a short body to the object in a header.

const encoder = new TextEncoder();

export class Floor {
  parked = [];
  sockets = [];
  streams = [];
  nextTurn;

  constructor(state) {
    this.state = state;
    this.sql = state.storage.sql;
    this.sql.exec("CREATE TABLE IF NOT EXISTS rows (id INTEGER PRIMARY KEY, value TEXT)");
  }

  fetch(request) {
    const message = request.headers.get("message");
    if (message) return this.write(message);
    const { url } = request;
    if (url.endsWith("/wait")) return new Promise((wake) => this.parked.push(wake)).then(ok);
    if (url.endsWith("/socket")) return this.openSocket();
    if (url.endsWith("/stream")) return this.openStream();
    return ok();
  }

  async write(message) {
    this.nextTurn ??= scheduler.wait(0).then(() => {
      this.nextTurn = undefined;
    });
    await this.nextTurn;
    this.sql.exec("INSERT INTO rows (value) VALUES (?)", message);
    for (const wake of this.parked.splice(0)) wake();
    for (const socket of this.sockets) socket.send(message);
    const frame = this.streams.length > 0 && encoder.encode(`data: ${message}\n\n`);
    for (const stream of this.streams) stream.enqueue(frame);
    return ok();
  }

  openSocket() {
    const [webSocket, own] = Object.values(new WebSocketPair());
    this.state.acceptWebSocket(own);
    this.sockets.push(own);
    return new Response(null, { status: 101, webSocket });
  }

  openStream() {
    const start = (stream) => {
      stream.enqueue(encoder.encode(": open\n\n"));
      this.streams.push(stream);
    };
    return new Response(new ReadableStream({ start }));
  }

  webSocketClose() {}
}

const ok = () => new Response('{"ok":true}');

/** Checks one Ed25519 signature `times` times, with the runtime's own code. */
async function verify(times) {
  const { privateKey, publicKey } = await crypto.subtle.generateKey("Ed25519", false, [
    "sign",
    "verify",
  ]);
  const message = crypto.getRandomValues(new Uint8Array(450));
  const signature = await crypto.subtle.sign("Ed25519", privateKey, message);
  for (let n = 0; n < times; n++) {
    if (!(await crypto.subtle.verify("Ed25519", publicKey, signature, message))) throw new Error();
  }
  return ok();
}

export default {
  // The first segment of the path names the object.
  fetch(request, env) {
    const [, , , name, times] = request.url.split("/");
    if (name === "verify") return verify(Number(times));
    const object = env.FLOOR.getByName(name ?? "");
    if (request.method === "GET") return object.fetch(request);
    return request
      .text()
      .then((message) => object.fetch("http://floor/", { headers: { message } }));
  },
};
