// The seat from which the page is used.

import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { Overview, OwnSeat } from "quorate/operations";
import { useRoom } from "../room/live-room.ts";
import type { KeptSeat } from "./kept.ts";

export const SeatContext = createContext<KeptSeat>(undefined as never);

/** For what is drawn once the room and the seat have been read. */
export function useSeat() {
  const { room, overview } = useRoom();
  return { room, overview, kept: useContext(SeatContext), seat: room.seat.value.value as OwnSeat };
}

export type Seated = ReturnType<typeof useSeat>;

/** How many decisions await the seat, for itself or as a proxy. */
export function owed({ awaited, proxy_for }: OwnSeat, { open }: Overview) {
  const asProxy = proxy_for.flatMap((it) => it.awaited);
  return open.filter(
    ({ decision: { seq, status, signed } }) =>
      status === "voting" && (awaited.includes(seq) || (!signed && asProxy.includes(seq))),
  ).length;
}
