// The page's side of the checker, which runs in a thread of its own so that a large record never
// freezes the page.

/** @import { Tasks } from "./thread.js" */

const thread = new Worker(new URL("./thread.js", import.meta.url), { type: "module" });

/** Resolves once everything that verifying needs has loaded. */
export const ready = new Promise((resolve, reject) => {
  thread.addEventListener("message", resolve, { once: true });
  thread.addEventListener("error", () =>
    reject(new Error("the verifier did not load; it needs WebAssembly and a recent browser")),
  );
});

/**
 * Runs one of the thread's tasks.
 * @template {keyof Tasks} Name
 * @param {Name} task
 * @param {Parameters<Tasks[Name]>} args
 * @returns {Promise<Awaited<ReturnType<Tasks[Name]>>>}
 */
export async function ask(task, ...args) {
  await ready;
  const { port1, port2 } = new MessageChannel();
  thread.postMessage({ task, args }, [port2]);
  const { data } = await new Promise((resolve) => {
    port1.onmessage = resolve;
  });
  port1.close();
  if (data.failure) throw Object.assign(new Error(), data.failure);
  return data.result;
}
