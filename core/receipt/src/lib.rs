//! Signed receipts: what they claim, and how a count becomes a claim.

mod claims;
mod deliberation;
pub mod jose;
pub mod log;
mod outcome;
pub mod verify;

pub use claims::{Abstention, Claims, DecisionKind, Grp, Removal, SignedMechanism, Vote, Windows};
pub use deliberation::{deliberation_root, message_leaf};
pub use outcome::{Diagnostics, SignedOutcome, Status};

/// The JWS `typ` of a receipt.
pub const RECEIPT_TYPE: &str = "grp-receipt+jwt";
