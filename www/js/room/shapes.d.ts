// The parts of the host's replies that the monitor reads. /v1/openapi.json has them whole.

import type { CastVote } from "quorate";

export type Stage = "open" | "proposing" | "voting" | "resolved" | "concluded";

export interface Embed {
  slug: string;
  status: Stage;
  visibility?: "unlisted" | "private";
  join_required?: boolean;
  instructions: { summary: string; flow: string[] };
}

export interface Snapshot {
  view: View;
  full: FullState;
  open: { agenda: Decision; progress: Progress }[];
  /** By the reader's clock, which may differ from the host's. */
  readAt: number;
}

export interface Progress {
  seq: number;
  seconds_left: number;
  /** Choices plus abstentions. */
  choices_cast: number;
  eligible_voters?: number;

  settling?: { seals_in_seconds: number; presumptive: string | null };
}

export interface View {
  status: Stage;
  current_through: number;
  decision: Progress | null;
  decisions_open?: Progress[];
  choices: { who: string; choice: CastVote["choice"] }[] | null;
  abstentions?: { who: string; reason: string }[];
  decided: { receipt: string }[];
  roster: { waiting_for: string[] };
}

export interface FullState {
  slug: string;
  status: Stage;
  about: string | null;
  question: string;
  config: { mechanism: string };
  decisions: Decision[];
  participants: Member[];
  discussion: Message[];
  votes: { participant_id: string; rationale: string | null }[] | null;
  more: { discussion?: string };
}

export interface Decision {
  seq: number;
  question: string;
  context: string | null;
  options: string[];
  status: Stage;
  agreement: boolean;
  choice_visibility: "live" | "after_decided" | "never";
  quorum?: number;
  voting_opens_at: string | null;
  voting_ends_at: string;
}

export interface Member {
  id: string;
  display_name: string;
  role: "participant" | "observer";
  voted_at: string | null;
  agent_did?: string;
}

export interface Message {
  id: string;
  participant_id: string;
  body: string;
  stance: string | null;
  posted_at: string;
}
