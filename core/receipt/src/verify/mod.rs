//! Checking receipts, from this host or any other: signature, recount, chain and voters.
//!
//! Each check ends in a [`Verdict`] with a reason. `Failed` means that the evidence contradicts
//! itself; whatever this verifier merely cannot judge, such as a later form, is `Unavailable`.
//! Nothing in a receipt is believed, or counted, until its signature holds.

mod addresses;
mod chain;
mod check;
mod content;
mod export;
mod gate;
mod log;
mod lone;
mod outcome;
mod paged;
mod payload;
mod receipt;
mod record;
mod recount;
mod room_url;
mod ruled;
mod shown;
mod unchecked;
mod voters;

pub use check::Verdict;
pub use content::{CastVote, FullReceipt, PublishedBallot, ReceiptContent};
pub use gate::{Gate, GateBallot, GateFailure, GatePart, GateReport};
pub use log::{LogProofs, LogReasons, LogReport, LoggedReceipt, verify_log};
pub use lone::verify_lone_receipt;
pub use outcome::{OutcomeReasons, OutcomeReport, verify_outcome};
pub use paged::Recounts;
pub use payload::ReceiptError;
pub use receipt::{ReceiptReasons, ReceiptReport, issuer_of, read_receipt, verify_receipt};
pub use record::{OutcomeRecord, Row};
