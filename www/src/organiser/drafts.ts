// What an organiser's browser keeps beside their seat.

import { ofSeat, type SeatId } from "../member/kept.ts";
import type { List } from "./list/list.ts";
import type { QuestionDraft } from "./question.ts";

export interface Link {
  name: string;
  email?: string;
  link: string;
}

/** The host shows each link only once. */
export const linksOf = (seat: SeatId) => ofSeat<Link[]>(seat, "links");
export const listOf = (seat: SeatId) => ofSeat<List | undefined>(seat, "list");
export const questionOf = (seat: SeatId) => ofSeat<QuestionDraft>(seat, "question");
/** Why a step of making the room failed. */
export const setbackOf = (seat: SeatId) => ofSeat<string>(seat, "setback");
