// A room, from one seat.

import { useEffect, useMemo, useState } from "preact/hooks";
import { Heading, titleOf } from "../room/heading.tsx";
import { isHeld } from "../room/held.tsx";
import { LiveRoom, RoomContext } from "../room/live-room.ts";
import { Roster } from "../room/roster.tsx";
import { Button, Pending } from "../ui/controls.tsx";
import { lazy } from "../ui/lazy.tsx";
import { Problem, statusOf } from "../ui/problem.tsx";
import { Decisions } from "./decisions.tsx";
import { Discuss } from "./discuss.tsx";
import { amendSeat, forgetSeat, type KeptSeat } from "./kept.ts";
import { HeldSeat } from "./moved.tsx";
import { NewLink } from "./new-link.tsx";
import { owed, SeatContext, useSeat } from "./seat.ts";

const OwnSeat = lazy(async () => (await import("./own-seat.tsx")).OwnSeat);
const Organise = lazy(async () => (await import("../organiser/organise.tsx")).Organise);
const ManagedRoster = lazy(async () => (await import("../organiser/managing.tsx")).ManagedRoster);

interface Props {
  kept: KeptSeat;
  /** The name in the address's fragment. */
  tab: string;
  switchSeat(): void;
}

export function Inside({ kept, tab, switchSeat }: Props) {
  const room = useMemo(
    () => new LiveRoom(kept.slug, { token: kept.token }),
    [kept.slug, kept.token],
  );
  useEffect(() => {
    room.follow();
    return () => room.stop();
  }, [room]);
  const [overview, seat] = [room.overview.value.value, room.seat.value.value];
  const title = overview && titleOf(overview);
  useEffect(() => {
    if (!title) return;
    amendSeat(kept, { title, openedAt: Date.now() });
    room.seat.want().catch(() => undefined);
  }, [room, title]);

  if (room.refusal.value) return <ShutOut kept={kept} refusal={room.refusal.value} />;
  if (!overview || !seat) {
    return (
      <Pending
        error={room.overview.error.value ?? room.seat.error.value}
        retry={() => location.reload()}
      />
    );
  }
  return (
    <RoomContext.Provider value={room}>
      <SeatContext.Provider value={kept}>
        <Tabs tab={tab} switchSeat={switchSeat} />
      </SeatContext.Provider>
    </RoomContext.Provider>
  );
}

function Tabs({ tab, switchSeat }: Omit<Props, "kept">) {
  const { room, overview, seat } = useSeat();
  const owing = owed(seat, overview);
  const [read, setRead] = useState(0);
  const posted = room.posted.value;
  if (tab === "discuss" && read !== posted) setRead(posted);
  const organises = seat.is_organiser || seat.may_ask || seat.may_conclude;
  const tabs = [
    { name: "vote", words: "Vote", Panel: Decisions, count: owing, what: "to answer" },
    { name: "discuss", words: "Discuss", Panel: Discuss, count: posted - read, what: "new" },
    { name: "members", words: "Members", Panel: seat.is_organiser ? ManagedRoster : Roster },
    ...(organises
      ? [{ name: "organise", words: seat.is_organiser ? "Organise" : "Ask", Panel: Organise }]
      : []),
    { name: "seat", words: "My seat", Panel: OwnSeat },
  ];
  const current = tabs.find((it) => it.name === tab) ?? tabs[0];
  return (
    <>
      <Heading needsReader={owing > 0}>
        <span class="hint who">
          You are <bdi>{seat.name}</bdi>{" "}
          <button type="button" class="link" onClick={switchSeat}>
            Switch
          </button>
        </span>
      </Heading>
      <nav class="tabs" aria-label="Room">
        {tabs.map(({ name, words, count, what }) => (
          <a key={name} href={`#${name}`} aria-current={name === current.name ? "page" : undefined}>
            {words}
            {!!count && (
              <span class="count">
                <span class="unseen">, </span>
                {count}
                <span class="unseen"> {what}</span>
              </span>
            )}
          </a>
        ))}
      </nav>
      <current.Panel key={current.name} />
    </>
  );
}

function ShutOut({ kept, refusal }: { kept: KeptSeat; refusal: unknown }) {
  if (isHeld(refusal)) return <HeldSeat refusal={refusal} kept={kept} />;
  const wasRecovered = (refusal as { code?: string }).code === "participant.token_superseded";
  const isGone = [401, 404].includes(statusOf(refusal));
  const forget = () => {
    forgetSeat(kept);
    location.replace(location.pathname);
  };
  return (
    <div class="card stack">
      <h1>
        {statusOf(refusal) === 404 ? "This room has been deleted" : "This seat does not work here"}
      </h1>
      {wasRecovered ? (
        <p class="notice failed" role="alert">
          The seat of <bdi>{kept.name}</bdi> has moved to another browser, with a new link. If that
          was not you, tell the organiser and the other members at once.
        </p>
      ) : (
        <Problem error={refusal} />
      )}
      {wasRecovered && <NewLink slug={kept.slug} />}
      {isGone && <Button onClick={forget}>Forget it here</Button>}
    </div>
  );
}
