// The page on which a member takes part. It finds the seat to use, or the way to one.

import { useState } from "preact/hooks";
import { Button } from "../ui/controls.tsx";
import { useWindowEvent } from "../ui/hooks.ts";
import { mount } from "../ui/mount.ts";
import { Arrival, Door, Invitation } from "./entrance.tsx";
import { Inside } from "./inside.tsx";
import { findPersonalSeats, type KeptSeat, keptSeats } from "./kept.ts";
import { takeAwaitedInvite } from "./signing-in.tsx";

const slug = location.pathname.split("/")[2];

function Member() {
  const [, redraw] = useState({});
  /** Pasted, so that it never stands in the address. */
  const [pasted, setPasted] = useState(takeAwaitedInvite);
  /** The tab's history remembers whose it is, so two people can share a browser. */
  const [chosen, setChosen] = useState<string | undefined>(history.state?.seat);
  const [step, setStep] = useState<"switching" | "joining">();
  useWindowEvent("hashchange", () => {
    history.replaceState({ seat: chosen }, "");
    redraw({});
  });
  // Another tab may have forgotten the seat.
  useWindowEvent("storage", () => redraw({}));

  const fragment = new URLSearchParams(location.hash.slice(1));
  // A mail program may take the full stop after a link for part of it.
  const code = pasted ?? fragment.get("code")?.replace(/\W+$/, "");
  const carried = fragment.get("seat");
  const seats = keptSeats().filter((it) => it.slug === slug);

  function enter(seat: KeptSeat) {
    const tab = code || carried ? "" : location.hash;
    history.replaceState({ seat: seat.id }, "", location.pathname + tab);
    setPasted(undefined);
    setChosen(seat.id);
    setStep(undefined);
    redraw({});
  }

  if (carried) return <Arrival slug={slug} enter={enter} named={carried} />;
  if (code) {
    const used = seats.find((it) => it.code === code && code.startsWith("pl_"));
    if (!used) return <Invitation slug={slug} enter={enter} code={code} others={seats} />;
    enter(used);
    return null;
  }
  if (seats.length === 0 || step === "joining")
    return <Door slug={slug} enter={enter} invite={setPasted} />;
  const kept = seats.find((it) => it.id === chosen) ?? (seats.length === 1 ? seats[0] : undefined);
  if (!kept || step === "switching") {
    return <Chooser seats={seats} enter={enter} join={() => setStep("joining")} />;
  }
  const switchSeat = () => setStep("switching");
  return <Inside key={kept.id} kept={kept} tab={location.hash.slice(1)} switchSeat={switchSeat} />;
}

function Chooser(props: { seats: KeptSeat[]; enter(seat: KeptSeat): void; join(): void }) {
  const { seats, enter, join } = props;
  return (
    <div class="card stack welcome">
      <h1>Who are you?</h1>
      <p class="lead">Several people can take part from this browser.</p>
      <p class="row">
        {seats.map((seat) => (
          <Button key={seat.id} onClick={() => enter(seat)}>
            <bdi>{seat.name}</bdi>
          </Button>
        ))}
        <Button onClick={join}>Someone else</Button>
      </p>
    </div>
  );
}

findPersonalSeats().then(() => mount(<Member />));
