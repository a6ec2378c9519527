// The administrator's page. Their key stays in this tab's memory.

import { useState } from "preact/hooks";
import { TextField } from "../ui/fields.tsx";
import { counted, listed } from "../ui/format.ts";
import { useAction, useFocus } from "../ui/hooks.ts";
import { mount } from "../ui/mount.ts";
import { Problem } from "../ui/problem.tsx";
import { Facts, Time } from "../ui/text.tsx";
import { type Api, apiWith, type Host, size } from "./api.ts";
import { Rooms } from "./rooms.tsx";

function Admin() {
  const [session, setSession] = useState<{ api: Api; host: Host }>();
  const read = async (api: Api) => setSession({ api, host: await api<Host>("GET", "/host") });
  if (!session) return <Unlock open={(key) => read(apiWith(key))} />;
  // The rooms' own part reports whatever has gone wrong.
  const refresh = () => void read(session.api).catch(() => undefined);
  return (
    <div class="stack">
      <Summary host={session.host} />
      <Rooms api={session.api} onChange={refresh} />
    </div>
  );
}

function Unlock({ open }: { open(key: string): Promise<void> }) {
  const [key, setKey] = useState("");
  const { submit, error, isBusy } = useAction();
  return (
    <form class="card stack" onSubmit={submit(() => open(key.trim()))}>
      <TextField
        type="password"
        label="Administrator’s key"
        hint="One of QUORATE_ADMIN_KEYS. It stays in this tab, and is sent only to this host."
        required
        value={key}
        set={setKey}
      />
      <Problem error={error} />
      <p class="row">
        <button type="submit" class="button primary" aria-busy={isBusy}>
          Open
        </button>
      </p>
    </form>
  );
}

function Summary({ host }: { host: Host }) {
  const { rooms, retention_days: days, backed_up_at } = host;
  const held = (["active", "suspended", "moving", "damaged"] as const).flatMap((status) =>
    rooms[status] ? [counted(rooms[status], `${status} room`)] : [],
  );
  const waiting = [
    ...(host.webhook_backlog ? [`${counted(host.webhook_backlog, "event")} for webhooks`] : []),
    ...(host.audit_backlog ? [`${counted(host.audit_backlog, "receipt")} for the audit log`] : []),
  ];
  const use = [counted(host.members, "member"), counted(host.open_decisions, "open decision")];
  return (
    <section id="host" class="card stack" aria-labelledby="host-title">
      <h2 id="host-title" tabIndex={-1} ref={useFocus<HTMLHeadingElement>()}>
        This host
      </h2>
      <Facts
        rows={[
          ["Address", host.url],
          [
            "Release",
            `${host.version}, on ${host.runtime === "workerd" ? "workerd" : "Cloudflare"}`,
          ],
          ["Holds", listed(held) || "No rooms"],
          ["In them", held.length > 0 && listed([...use, size(host.bytes)])],
          ["Yet to send", listed(waiting)],
          ["Retention", days ? `A room is erased after ${counted(days, "idle day")}` : "None"],
          ["Last backup", backed_up_at ? <Time key="at" at={backed_up_at} /> : "Never"],
        ]}
      />
    </section>
  );
}

mount(<Admin />);
