/// <reference lib="esnext.disposable" />

// Data types come from the Rust types, and functions from their JSDoc. The build generates both.

export type {
  Abstention,
  CastVote,
  DecisionKind,
  Diagnostics,
  EntryProof,
  FullReceipt,
  GateReport,
  InvalidBallot,
  IssuedMandate,
  Jwk,
  LogReport,
  MandateTerms,
  Mechanism,
  Outcome,
  OutcomeReport,
  Parameters,
  PrivateJwk,
  PublishedBallot,
  RateCaps,
  ReceiptContent,
  ReceiptReport,
  Recovery,
  Removal,
  Revocation,
  RollEntry,
  Round,
  RuleSet,
  SignedPages,
  SignedResponse,
  Status,
  StvStage,
  Tallies,
  TallyResult,
  TallyTrace,
  TieBreak,
  Trace,
  Verdict,
} from "./dist/quorate.js";
export * from "./types/api.js";
export type { RefusalError } from "./types/client/http.js";
export type { Seat, SeatOptions } from "./types/client/seat.js";
export type { GateTerms } from "./types/gate.js";
export type { IssuerDocument } from "./types/issuer.js";
export type { LogProofs } from "./types/log.js";
export type { ListedResponse } from "./types/proof.js";
export type { SavedRecord } from "./types/record.js";
export type { Progress } from "./types/recounting.js";
export type { DecisionToSign, VoterKey } from "./types/sign.js";
export type { Election, Vote } from "./types/tally.js";
export type { Keys } from "./types/verify.js";
