// The list of rooms, and its search.

import { useEffect, useState } from "preact/hooks";
import { ActionButton, Pending } from "../ui/controls.tsx";
import { SelectField, TextField } from "../ui/fields.tsx";
import { counted } from "../ui/format.ts";
import { useLoaded } from "../ui/hooks.ts";
import type { Api, Page } from "./api.ts";
import { Room } from "./room.tsx";

const PAGE = 25;
const TYPING_MS = 250;
const STATUSES = [
  ["", "All that it holds"],
  ["active", "Active"],
  ["suspended", "Suspended"],
  ["moving", "Moving"],
  ["damaged", "Damaged"],
  ["moved", "Moved away"],
  ["deleted", "Deleted"],
] as const;
const ORDERS = [
  ["activity", "Last active"],
  ["created", "Newest"],
  ["size", "Largest"],
  ["members", "Most members"],
] as const;

interface Props {
  api: Api;
  /** Called when the host's totals may have changed. */
  onChange(): void;
}

export function Rooms(props: Props) {
  const [typed, setTyped] = useState("");
  const [q, setQuery] = useState("");
  const [status, setStatus] = useState("");
  const [sort, setSort] = useState("activity");
  useEffect(() => {
    const timer = setTimeout(() => setQuery(typed.trim()), TYPING_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  const given = Object.entries({ q, status, sort, limit: `${PAGE}` }).filter(([, it]) => it);
  const search = `?${new URLSearchParams(given)}`;
  return (
    <section id="rooms" class="card stack" aria-labelledby="rooms-title">
      <h2 id="rooms-title">Rooms</h2>
      <TextField
        type="search"
        label="Find a room"
        hint="By words of its title, or by its link."
        value={typed}
        set={setTyped}
      />
      <div class="pair">
        <SelectField label="Show" choices={STATUSES} value={status} set={setStatus} />
        <SelectField label="Order" choices={ORDERS} value={sort} set={setSort} />
      </div>
      <Found key={search} search={search} {...props} />
    </section>
  );
}

function Found({ search, api, onChange }: Props & { search: string }) {
  const read = (query: string) => api<Page>("GET", `/rooms${query}`);
  // Listing may find rooms that the index lacked.
  const { value: first, ...loading } = useLoaded(() => read(search).finally(onChange), []);
  const [later, setLater] = useState<Page[]>([]);
  if (!first) return <Pending {...loading} />;
  const pages = [first, ...later];
  // A room whose rank has changed can come on two pages.
  const rooms = [...new Map(pages.flatMap((it) => it.rooms).map((it) => [it.id, it])).values()];
  const next = pages.at(-1)?.next_url;
  const more = async () => setLater([...later, await read(new URL(next ?? "").search)]);
  return (
    <>
      <p class="hint" role="status">
        {rooms.length === 0 ? "No room matches." : counted(rooms.length, "room")}
        {next && " so far"}
      </p>
      <ol class="entries">
        {rooms.map((room) => (
          <Room key={room.id} listed={room} api={api} onChange={onChange} />
        ))}
      </ol>
      {next && (
        <div>
          <ActionButton kind="small" act={more}>
            Show more
          </ActionButton>
        </div>
      )}
    </>
  );
}
