// Running work in a thread of its own, so that a large record or file never freezes a page.

// biome-ignore lint/suspicious/noExplicitAny: each task has parameters of its own
type Tasks = Record<string, (...args: any[]) => unknown>;
type Failure = Pick<Error, "name" | "message"> & { status?: number };

/** The page's side. It starts the thread at first need, and again if that failed. */
export class Thread<Own extends Tasks> {
  #script: string;
  #started?: Promise<Worker>;

  /** `script` is the name of a bundle beside this one. */
  constructor(script: string) {
    this.#script = script;
  }

  start() {
    this.#started ??= new Promise<Worker>((resolve, reject) => {
      const worker = new Worker(new URL(this.#script, import.meta.url), { type: "module" });
      const fail = () => {
        this.#started = undefined;
        worker.terminate();
        reject(new Error("part of the page did not load: it needs a connection, and WebAssembly"));
      };
      worker.onerror = fail;
      worker.onmessage = ({ data: isReady }) => (isReady ? resolve(worker) : fail());
    });
    return this.#started;
  }

  /** A last argument that is a function stays here, and hears whatever the task tells it. */
  async ask<Name extends keyof Own>(
    task: Name,
    ...args: Parameters<Own[Name]>
  ): Promise<Awaited<ReturnType<Own[Name]>>> {
    const { port1, port2 } = new MessageChannel();
    const listener = typeof args.at(-1) === "function" && (args.pop() as (news: unknown) => void);
    (await this.start()).postMessage({ task, args, listens: !!listener }, [port2]);
    const { data } = await new Promise<MessageEvent>((resolve) => {
      port1.onmessage = (it) =>
        listener && "news" in it.data ? listener(it.data.news) : resolve(it);
    });
    port1.close();
    if (data.failure) throw Object.assign(new Error(), data.failure);
    return data.result;
  }
}

/** The thread's side. It takes tasks once `loading` has finished. */
export function serve(tasks: Tasks, loading?: Promise<unknown>) {
  addEventListener("message", async ({ data: { task, args, listens }, ports: [reply] }) => {
    if (listens) args.push((news: unknown) => reply.postMessage({ news }));
    try {
      reply.postMessage({ result: await tasks[task](...args) });
    } catch (error) {
      const { name, message, status } = error as Failure;
      reply.postMessage({ failure: { name, message, status } });
    }
  });
  Promise.resolve(loading).then(
    () => postMessage(true),
    () => postMessage(false),
  );
}
