// The rooms in which this browser has a seat.

import { useState } from "preact/hooks";
import { forgetSeat, type KeptSeat, keptSeats } from "../member/kept.ts";
import { owed } from "../member/seat.ts";
import { Client } from "../room/client.ts";
import { Confirm, PagedList } from "../ui/controls.tsx";
import { useLoaded, useWindowEvent } from "../ui/hooks.ts";
import { statusOf } from "../ui/problem.tsx";
import { Inline } from "../ui/text.tsx";

const GONE: Record<number, string> = { 401: "This seat no longer works", 404: "Deleted" };

export function Rooms() {
  const [visit, setVisit] = useState(0);
  const redraw = () => setVisit(visit + 1);
  // Going back shows the page as it was left.
  useWindowEvent("pageshow", (event) => event.persisted && redraw());
  const seats = keptSeats();
  if (seats.length === 0) return null;
  const draw = (seat: KeptSeat) => (
    <Row key={`${seat.id} ${visit}`} seat={seat} onForget={redraw} />
  );
  return (
    <section id="rooms" class="card stack" aria-labelledby="rooms-title">
      <h2 id="rooms-title">Your rooms</h2>
      <PagedList kind="entries" items={seats} draw={draw} />
    </section>
  );
}

async function standingOf({ slug, token }: KeptSeat) {
  const client = new Client(slug, { token });
  const [overview, seat] = await Promise.all([client.readOverview(), client.readSeat()]);
  if (owed(seat, overview) > 0) return { words: "Needs your response", tone: "unavailable" };
  const idle = overview.open.length > 0 ? "Nothing for you to do" : "Nothing is open";
  return { words: overview.status === "concluded" ? "Closed" : idle, tone: "" };
}

function Row({ seat, onForget }: { seat: KeptSeat; onForget(): void }) {
  const { value, error } = useLoaded(() => standingOf(seat), []);
  const gone = GONE[statusOf(error)];
  const forget = () => {
    forgetSeat(seat);
    onForget();
  };
  return (
    <li>
      <a class="room-link" href={`/room/${seat.slug}`}>
        <span>
          <b>
            <Inline text={seat.title} />
          </b>
          <span class="hint line">
            as <Inline text={seat.name} />
          </span>
        </span>
        <span class={`badge ${value?.tone ?? ""}`}>
          {value?.words ?? gone ?? (error ? "Could not be reached" : null)}
        </span>
      </a>
      {gone && (
        <Confirm label="Remove from this list" confirm="Remove it" act={forget}>
          <p>This browser drops the seat, with its drafts.</p>
        </Confirm>
      )}
    </li>
  );
}
