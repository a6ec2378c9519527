// Taking a seat to its room's new address, where this browser has kept nothing yet.

import { roomThread } from "../checker/threads.ts";
import { Held, type Holding } from "../room/held.tsx";
import { Disclosure, Snippet } from "../ui/controls.tsx";
import type { KeptSeat } from "./kept.ts";

/** The seat goes as it does to a second device. A person finds theirs by signing in again. */
export function HeldSeat({ refusal, kept }: { refusal: Holding; kept: KeptSeat }) {
  if (kept.person) return <Held refusal={refusal} page="room" />;
  async function fragment(url: string) {
    const { packSeat } = await import("./carrying.ts");
    const { claim, sealed, fragment } = packSeat(kept);
    // Only a thread may reach another host.
    await roomThread.ask("leaveParcel", { url, access: { token: kept.token } }, claim, sealed);
    return fragment;
  }
  return (
    <Held refusal={refusal} page="room" fragment={fragment}>
      <Disclosure summary="If that does not work">
        <Snippet label="Paste your seat’s token there" text={kept.token} />
      </Disclosure>
    </Held>
  );
}
