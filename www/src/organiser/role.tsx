// Sharing the organiser's role, handing it over, and taking it away.

import { useState } from "preact/hooks";
import type { RosterEntry } from "quorate/operations";
import { useSeat } from "../member/seat.ts";
import { Confirm } from "../ui/controls.tsx";
import { CheckField } from "../ui/fields.tsx";

export function OrganiserRole({ person }: { person: RosterEntry }) {
  const { room, seat } = useSeat();
  const [stepsDown, setStepsDown] = useState(false);
  const set = (id: string | null, organiser: boolean) =>
    room.client.updateMemberRole(id ?? "", { organiser });

  if (person.is_organiser) {
    const isOwn = person.id === seat.id;
    return (
      <Confirm
        label={isOwn ? "Step down as organiser" : "End their role as organiser"}
        confirm={isOwn ? "Step down" : "End it"}
        act={() => set(person.id, false).then(() => room.refresh())}
      >
        <p>{isOwn ? "You" : "They"} stay a member. Only an organiser can give the role back.</p>
      </Confirm>
    );
  }
  async function appoint() {
    await set(person.id, true);
    if (stepsDown) await set(seat.id, false);
    await room.refresh();
  }
  return (
    <Confirm
      label="Make them an organiser"
      confirm={stepsDown ? "Hand the room over" : "Share the role"}
      act={appoint}
    >
      <p>They can then do all that you can, even delete the room or end your role.</p>
      <CheckField label="Also step down myself" value={stepsDown} set={setStepsDown} />
    </Confirm>
  );
}
