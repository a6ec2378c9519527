import { useState } from "preact/hooks";
import { usePart } from "../room/live-room.ts";
import { matching, present } from "../room/roster.tsx";
import { ActionButton, Confirm, Disclosure, Pending } from "../ui/controls.tsx";
import { TextField } from "../ui/fields.tsx";
import { listed } from "../ui/format.ts";
import { withdrawKey } from "./casting.ts";
import { useSeat } from "./seat.ts";

const CANDIDATES_SHOWN = 6;

export function ProxyCard() {
  const { room, seat } = useSeat();
  const withdraw = () => room.client.setProxy({ to: null }).then(() => room.refresh());
  return (
    <section class="card stack" aria-labelledby="proxy-title">
      <h2 id="proxy-title">Proxy</h2>
      <p role="status">
        {seat.proxy
          ? `\u2068${seat.proxy}\u2069 can respond for you. If you respond yourself, yours counts.`
          : "If you will be away, another member can respond for you."}
      </p>
      {seat.proxy ? (
        <ActionButton kind="small" act={withdraw}>
          Withdraw my proxy
        </ActionButton>
      ) : (
        <Disclosure summary="Name a proxy">
          <Candidates />
        </Disclosure>
      )}
      {seat.proxy_for.length > 0 && (
        <p>You are the proxy of {listed(seat.proxy_for.map((it) => `\u2068${it.name}\u2069`))}.</p>
      )}
    </section>
  );
}

function Candidates() {
  const seated = useSeat();
  const { room, seat } = seated;
  const { value: people, ...loading } = usePart(room.roster);
  const [query, setQuery] = useState("");
  if (!people) return <Pending {...loading} />;
  const others = present(people, room.now()).filter(
    (it) => it.id && it.id !== seat.id && it.role === "participant",
  );
  const found = matching(others, query);
  const appoint = async (to: string | null) => {
    await withdrawKey(seated);
    await room.client.setProxy({ to }).finally(() => room.refresh());
  };
  return (
    <>
      {others.length > CANDIDATES_SHOWN && (
        <TextField type="search" label="Their name" value={query} set={setQuery} />
      )}
      <div class="row">
        {found.slice(0, CANDIDATES_SHOWN).map(({ id, name }) => (
          <Confirm key={id} label={name} confirm="Make them my proxy" act={() => appoint(id)}>
            <p>
              <bdi>{name}</bdi> can then respond for you on any question that you leave to them.
              Everyone sees who your proxy is.
            </p>
          </Confirm>
        ))}
      </div>
      <p class="hint">
        {found.length > CANDIDATES_SHOWN && "Type a name to see others. "}
        Only a member who has joined can be a proxy.
      </p>
    </>
  );
}
