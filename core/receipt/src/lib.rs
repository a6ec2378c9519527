//! Signed receipts: making them, and checking them.
//!
//! A host states how a decision ended in a [`draft`], and gets its receipt. Anyone passes receipts
//! and public keys to [`verify`], and gets a verdict on each check. Both count with the same code.
//! Nothing here performs I/O, reads a clock or draws randomness, and no input causes a panic.

mod anonymous;
pub mod ballot;
mod claims;
mod commitment;
mod deliberation;
pub mod draft;
pub mod form;
mod jcs;
pub mod jose;
pub mod log;
pub mod moves;
mod outcome;
pub mod pages;
pub mod verify;

pub use anonymous::{AnonymousBallot, tracker_tag};
pub use claims::{
    Abstention, Claims, Commitments, DecisionKind, Grp, RECEIPT_TYPE, Recovery, Removal, RollEntry,
    SignedMechanism, SignedResponse, Vote, Windows,
};
pub use commitment::Salt;
pub use deliberation::{deliberation_root, message_leaf};
pub use outcome::{Diagnostics, SignedOutcome, Status};
