// The roster, with what the organiser can do about each member.

import { useState } from "preact/hooks";
import type { RosterEntry } from "quorate/operations";
import { useSeat } from "../member/seat.ts";
import { Roster } from "../room/roster.tsx";
import { Confirm, Disclosure, Snippet } from "../ui/controls.tsx";
import { TextField } from "../ui/fields.tsx";
import { keepLinks, linkFinder } from "./inviting.ts";
import { weightIn } from "./list/weights.ts";
import { QrCode } from "./on-demand.ts";
import { OrganiserRole } from "./role.tsx";

export function ManagedRoster() {
  const { overview } = useSeat();
  const tools = (person: RosterEntry) => (
    <Disclosure
      kind="manage"
      summary={
        <>
          Manage<span class="unseen"> {person.name}</span>
        </>
      }
    >
      <Manage key={`${person.presence} ${person.recovered_at}`} person={person} />
    </Disclosure>
  );
  return <Roster tools={overview.status === "concluded" ? undefined : tools} />;
}

function Manage({ person }: { person: RosterEntry }) {
  const { room, overview, kept } = useSeat();
  const { id, name, invite, role, pending_role, is_organiser } = person;
  const [note, setNote] = useState<string | null>();
  const [weight, setWeight] = useState(String(person.weight));
  const [link, setLink] = useState(() => linkFinder(kept)(person)?.link);
  const isObserver = (pending_role ?? role) === "observer";

  async function update(change: { role?: RosterEntry["role"]; weight?: number }) {
    setNote((await room.client.updateMemberRole(id ?? "", change)).note);
    await room.refresh();
  }

  function reweigh() {
    const read = weightIn(weight.trim(), false);
    if (typeof read === "string") throw new Error(`that ${read}`);
    return update({ weight: read });
  }

  async function renew() {
    const { link: renewed } = await room.client.renewLink(invite ?? "");
    if (!renewed) return setNote("The host is emailing them the new link.");
    if (!id) keepLinks(kept, [{ name, link: renewed }]);
    setLink(renewed);
    await room.roster.reload();
  }

  return (
    <>
      {link && (
        <>
          <Snippet label={`The link of ${name}`} text={link} />
          <QrCode text={link} label={`The link of ${name}, to scan`} />
        </>
      )}
      <p class="notice" role="status">
        {note}
      </p>
      <div class="row">
        {person.has_link && (
          <Confirm label="Make a new link" confirm="Make it" act={renew}>
            <p>
              {id
                ? "For a member who has lost their device. Opening it moves the seat, which every member sees. A secret ballot that they have cast stays secret, and stands."
                : "Their present link will stop working."}
            </p>
          </Confirm>
        )}
        {id && overview.config.rules && (
          <Confirm label="Change their votes" confirm="Change them" act={reweigh}>
            <TextField
              label="Votes"
              hint="It applies from the next question."
              inputMode="numeric"
              required
              value={weight}
              set={setWeight}
            />
          </Confirm>
        )}
        {id && !is_organiser && (
          <Confirm
            label={isObserver ? "Let them vote" : "Make them an observer"}
            confirm="Change their role"
            act={() => update({ role: isObserver ? "participant" : "observer" })}
          >
            <p>
              {isObserver
                ? "They can then speak and vote."
                : "They can then only read. They keep their vote on any question that is under way."}
            </p>
          </Confirm>
        )}
        {id && !isObserver && <OrganiserRole person={person} />}
        {!id && invite && (
          <Confirm
            label="Withdraw the invitation"
            confirm="Withdraw it"
            act={() => room.client.revokeInvite(invite).then(() => room.refresh())}
          >
            <p>Their link will stop working. On a question that is open, they count as absent.</p>
          </Confirm>
        )}
      </div>
    </>
  );
}
