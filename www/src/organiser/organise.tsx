// Running a room: inviting, asking, its settings, and ending it.

import { useEffect, useState } from "preact/hooks";
import { forgetSeat } from "../member/kept.ts";
import { useSeat } from "../member/seat.ts";
import { Confirm } from "../ui/controls.tsx";
import { CheckField, TextField } from "../ui/fields.tsx";
import { useAction } from "../ui/hooks.ts";
import { Problem } from "../ui/problem.tsx";
import { Asking } from "./asking.tsx";
import { setbackOf } from "./drafts.ts";
import { Invitations } from "./invitations.tsx";
import { MailReport } from "./mail.tsx";
import { useMail } from "./outbox.ts";
import type { Settings } from "./question.ts";

export function Organise() {
  const { overview, seat, kept } = useSeat();
  const [setback] = useState(() => setbackOf(kept).get());
  useEffect(() => setbackOf(kept).setIfPossible(undefined), [kept]);
  const mail = useMail();
  const runs = seat.is_organiser && overview.status !== "concluded";
  return (
    <>
      <Problem error={setback} />
      {overview.open.length > 0 && (
        <p class="notice verified">
          Voting is under way. <a href="#vote">See it</a>, or ask another question below.
        </p>
      )}
      {runs && <Invitations mail={mail} />}
      <MailReport mail={mail} />
      {seat.may_ask && <Asking />}
      {runs && <SettingsCard />}
      {(seat.may_conclude || seat.is_organiser) && <Ending />}
    </>
  );
}

function SettingsCard() {
  const { room, overview } = useSeat();
  const { config } = overview;
  const [note, setNote] = useState<string | null>();
  const { run, error } = useAction();
  const change = (settings: Settings) =>
    run(async () => {
      setNote((await room.client.updateRoomSettings(settings)).note);
      await room.refresh();
    });
  const power = (key: "decision_opening_authority" | "option_proposal_authority") => ({
    value: config[key]?.kind === "any_participant",
    set: (isOpen: boolean) => change({ [key]: { kind: isOpen ? "any_participant" : "operator" } }),
  });
  return (
    <section class="card stack" aria-labelledby="settings-title">
      <h2 id="settings-title">Settings</h2>
      <div>
        <CheckField
          label="I vote too"
          value={!!config.creator_votes}
          set={(creator_votes) => change({ creator_votes })}
        />
        <CheckField label="Members can ask questions" {...power("decision_opening_authority")} />
        <CheckField label="Members can propose options" {...power("option_proposal_authority")} />
        <CheckField
          label="Members can discuss"
          value={config.deliberation_mode !== "disabled"}
          set={(isOn) => change({ deliberation_mode: isOn ? "optional" : "disabled" })}
        />
      </div>
      <p class="notice" role="status">
        {note}
      </p>
      <Problem error={error} />
    </section>
  );
}

function Ending() {
  const { room, overview, seat, kept } = useSeat();
  const [statement, setStatement] = useState("");
  async function close() {
    await room.client.closeRoom({ statement: statement.trim() || undefined });
    await room.refresh();
    location.hash = "vote";
  }
  async function erase() {
    await room.client.deleteRoom();
    forgetSeat(kept);
    location.replace("/");
  }
  return (
    <section class="card stack" aria-labelledby="ending-title">
      <h2 id="ending-title">
        {overview.status === "concluded" ? "This room has closed" : "When you are done"}
      </h2>
      <p>
        The minutes are under <a href="#vote">the results</a>.
        {seat.may_conclude &&
          " Closing the room signs the end of its record, so that nothing can be cut off it unnoticed."}
      </p>
      <div class="row">
        {seat.may_conclude && (
          <Confirm label="Close the room" confirm="Close it for good" act={close}>
            <p>Members can still read it, but nobody can join, speak or vote.</p>
            <TextField
              label="Closing statement (optional)"
              rows={2}
              value={statement}
              set={setStatement}
            />
          </Confirm>
        )}
        {seat.is_organiser && (
          <Confirm label="Delete the room" confirm="Delete it for everyone" act={erase}>
            <p>
              Its discussion, ballots and receipts are erased from the host. Save the minutes first.
            </p>
          </Confirm>
        )}
      </div>
    </section>
  );
}
