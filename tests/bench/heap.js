// What a Worker's JavaScript holds, read through workerd's inspector.

import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";

/** Samples the heap and its buffers, garbage included. `peak()` is the most since it was last called. */
export async function watchHeap({ inspectorPort }) {
  const [{ id }] = await (await fetch(`http://127.0.0.1:${inspectorPort}/json`)).json();
  const socket = new WebSocket(`ws://127.0.0.1:${inspectorPort}/${id}`);
  await once(socket, "open");
  let [peak, isWatching] = [0, true];
  const sampling = (async () => {
    while (isWatching) {
      socket.send(JSON.stringify({ id: 1, method: "Runtime.getHeapUsage" }));
      const [{ data }] = await once(socket, "message");
      const { usedSize, backingStorageSize = 0 } = JSON.parse(data).result;
      peak = Math.max(peak, usedSize + backingStorageSize);
      await sleep(10);
    }
    socket.close();
  })();
  return {
    peak() {
      const most = peak;
      peak = 0;
      return most;
    },
    stop() {
      isWatching = false;
      return sampling;
    },
  };
}
