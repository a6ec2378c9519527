// One room in the list, and what the administrator can do about it.

import { useState } from "preact/hooks";
import { Confirm, Disclosure, Pending, Snippet } from "../ui/controls.tsx";
import { SelectField, TextField } from "../ui/fields.tsx";
import { counted, number, sentence } from "../ui/format.ts";
import { useLoaded } from "../ui/hooks.ts";
import { Facts, Inline, Time } from "../ui/text.tsx";
import { type Api, type Described, type Listed, type Status, size } from "./api.ts";

const BADGES: Record<Status, [words: string, tone: string]> = {
  active: ["", ""],
  suspended: ["Suspended", "unavailable"],
  moving: ["Moving", "unavailable"],
  damaged: ["Damaged", "failed"],
  moved: ["Moved away", ""],
  deleted: ["Deleted", ""],
};

/** Calls a route below the room's, whose reply is the room as it then stands. */
type Act = <Extra>(method: string, path: string, body?: object) => Promise<Described & Extra>;

export function Room({ listed, api, onChange }: { listed: Listed; api: Api; onChange(): void }) {
  const [room, setRoom] = useState<Described>(listed);
  const { slug, id, status, title, members, bytes, last_activity_at } = room;
  const name = slug ?? id;
  const act: Act = async (method, path, body) => {
    const reply = await api<never>(method, `/rooms/${name}${path}`, body);
    setRoom(reply);
    onChange();
    return reply;
  };
  const [badge, tone] = BADGES[status];
  const summary = (
    <>
      Manage<span class="unseen"> {name}</span>
    </>
  );
  return (
    <li>
      <p class="byline">
        <b>
          <Inline text={title || name} />
        </b>
        <span role="status">{badge && <span class={`badge ${tone}`}>{badge}</span>}</span>
      </p>
      {last_activity_at && (
        <p class="hint">
          {counted(members ?? 0, "member")} · {size(bytes ?? 0)} · last active{" "}
          <Time at={last_activity_at} />
        </p>
      )}
      {room.problem && <p class="hint">{sentence(room.problem)}</p>}
      {status === "moved" && <p class="hint">Now at {room.url}</p>}
      {status !== "deleted" && (
        <Disclosure summary={summary}>
          <Manage room={room} act={act} />
        </Disclosure>
      )}
    </li>
  );
}

function Manage({ room, act }: { room: Described; act: Act }) {
  const { value: isRead, ...loading } = useLoaded(() => act("GET", ""), []);
  const [reason, setReason] = useState("");
  if (!isRead) return <Pending {...loading} />;
  const { status, created_at, suspension_reason, sealed_decisions = 0, open_decisions = 0 } = room;
  const organisers = room.organisers?.map((it) => it.display_name).join(", ");
  const suspend = () => act("POST", "/suspend", { reason: reason.trim() || undefined });
  const decisions = `${number(sealed_decisions)} sealed, ${number(open_decisions)} open`;
  return (
    <>
      <Facts
        rows={[
          ["Link", created_at && room.url],
          ["Visibility", room.visibility],
          ["Created", created_at && <Time key="at" at={created_at} />],
          ["Decisions", created_at && decisions],
          ["Organisers", organisers && <Inline key="names" text={organisers} />],
          [
            "Reason",
            suspension_reason && <Inline key="why" text={suspension_reason} limit={500} />,
          ],
          ["Moving to", room.moving_to],
        ]}
      />
      <div class="row">
        {status === "active" && (
          <Confirm label="Suspend" confirm="Suspend it" act={suspend}>
            <p>Nobody can read or use it, and its clocks stop, until you resume it.</p>
            <TextField
              label="Reason"
              hint="Optional. Members see it."
              value={reason}
              set={setReason}
            />
          </Confirm>
        )}
        {status === "suspended" && (
          <Confirm label="Resume" confirm="Resume it" act={() => act("POST", "/resume")}>
            <p>Its open decisions get back the time that they lost.</p>
          </Confirm>
        )}
        <Confirm label="Delete" confirm="Delete it for good" act={() => act("DELETE", "")}>
          <p>
            {status === "moved"
              ? "Its old links will no longer lead to its new address."
              : "Its members, discussion and receipts are erased. Only a backup can bring them back."}
          </p>
        </Confirm>
      </div>
      {(status === "active" || status === "suspended") && <Reissue room={room} act={act} />}
    </>
  );
}

function Reissue({ room: { organisers = [], url = "" }, act }: { room: Described; act: Act }) {
  const [member, setMember] = useState(organisers[0]?.id);
  const [token, setToken] = useState<string>();
  async function reissue() {
    setToken((await act<{ token: string }>("POST", "/token", { member })).token);
    // That reply does not list the organisers.
    await act("GET", "").catch(() => undefined);
  }
  return (
    <>
      <div class="row">
        <Confirm label="Reissue an organiser’s token" confirm="Reissue it" act={reissue}>
          <p>
            Be sure of who is asking. The old token stops working, and every member sees that you
            did this.
          </p>
          <SelectField
            label="Organiser"
            choices={organisers.map((it) => [it.id, it.display_name])}
            value={member}
            set={setMember}
          />
        </Confirm>
      </div>
      <p class="hint" role="status">
        {token && `It is shown only now. They can paste it at ${url.replace("/r/", "/room/")}`}
      </p>
      {token && <Snippet label="The new token" text={token} />}
    </>
  );
}
