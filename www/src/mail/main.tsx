// The page on which a recipient stops the host's mail, or lets it come again.

import { useState } from "preact/hooks";
import { exchange } from "../../../wasm-pkg/src/client/http.js";
import { Pending } from "../ui/controls.tsx";
import { useAction, useLoaded, useWindowEvent } from "../ui/hooks.ts";
import { mount } from "../ui/mount.ts";
import { isRefusal, Problem } from "../ui/problem.tsx";

/** Resolves to whether mail is stopped. */
async function ask(token: string, path: "status" | "stop" | "resume"): Promise<boolean> {
  const method = path === "status" ? "GET" : "POST";
  const headers = { authorization: `Bearer ${token}` };
  return (await exchange(`/mail/${path}`, { method, headers })).body.stopped;
}

function Preference({ token }: { token: string }) {
  const { value: atFirst, error, retry } = useLoaded(() => ask(token, "status"), [token]);
  const [since, setStopped] = useState<boolean>();
  const action = useAction();
  const isStopped = since ?? atFirst;
  if (isRefusal(error)) return <Problem error={error} />;
  if (isStopped === undefined) return <Pending error={error} retry={retry} />;
  const change = action.submit(async () =>
    setStopped(await ask(token, isStopped ? "resume" : "stop")),
  );
  return (
    <form class="card stack" onSubmit={change}>
      <p class="lead" role="status">
        {isStopped
          ? "This host sends you no mail."
          : "This host sends you mail for the rooms that invite you."}
      </p>
      <p>
        Without mail you get no links, reminders or results, and cannot be sent a new link if you
        lose your device. You keep any seat that you have. Organisers who invite you see that you
        have stopped it.
      </p>
      <Problem error={action.error} />
      <button type="submit" class="button primary wide" aria-busy={action.isBusy}>
        {isStopped ? "Send me mail again" : "Stop all mail"}
      </button>
    </form>
  );
}

function Mail() {
  const [, redraw] = useState({});
  useWindowEvent("hashchange", () => redraw({}));
  const token = location.hash.match(/token=([\w-]+)/)?.[1];
  if (!token) return <Problem error="open the link at the end of a message from this host" />;
  return <Preference key={token} token={token} />;
}

mount(<Mail />);
