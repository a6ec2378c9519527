// This browser's own memory of what it sent, against which a receipt is checked.

import type { Said } from "../checker/responses.ts";
import type { Shape } from "../result/mechanisms.ts";
import { ofSeat, type SeatId } from "./kept.ts";
import { digestOf } from "./secrets.ts";

/** For one voter in one decision. */
export interface Sent {
  name: string;
  agentId: string;
  /** The fingerprint of the last response that the host acknowledged. */
  acknowledged?: string;
  /** Those of later ones that got no answer, and may or may not have arrived. */
  unanswered: string[];
}

/** By the voter's name. `isChecked` once the reader has been shown what the receipt holds. */
export type SentTo = { voters: Sent[]; isChecked?: boolean };

export function sentTo(seat: SeatId, seq: number) {
  return ofSeat<SentTo>(seat, "sent", seq);
}

/** The decisions whose receipts have yet to be checked for this browser's responses. */
export function unchecked(seat: SeatId) {
  const all = ofSeat(seat, "sent").below().map(Number);
  return all.filter((seq) => !sentTo(seat, seq).get()?.isChecked);
}

export function noteSent(
  seat: SeatId,
  seq: number,
  voter: Pick<Sent, "name" | "agentId">,
  change: (sent: Sent) => Sent,
) {
  const kept = sentTo(seat, seq);
  const voters = kept.get()?.voters ?? [];
  const known = voters.find((it) => it.agentId === voter.agentId);
  const others = voters.filter((it) => it !== known);
  kept.setIfPossible({ voters: [...others, change(known ?? { ...voter, unanswered: [] })] });
}

/** Equal for two responses that say the same to the same question. Options can be too long to keep. */
export function fingerprint(question: string, said: Said, shape: Shape) {
  if ("reason" in said) return digestOf([question, "abstention", said.reason]);
  const { choice } = said;
  const marks =
    typeof choice === "string" || Array.isArray(choice) ? [choice].flat() : Object.entries(choice);
  const texts = marks.map((mark) => JSON.stringify(mark));
  return digestOf([question, "choice", shape === "ranking" ? texts : texts.sort()]);
}
