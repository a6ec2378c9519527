//! Signed receipts: what they claim, and how a count becomes a claim.

mod claims;
mod deliberation;
mod outcome;

pub use claims::{Abstention, Claims, DecisionKind, Grp, Removal, SignedMechanism, Vote, Windows};
pub use deliberation::{deliberation_root, message_leaf};
pub use outcome::{Diagnostics, Parameters, SignedOutcome, Status, Tallies};

/// The JWS `typ` of a receipt.
pub const RECEIPT_TYPE: &str = "grp-receipt+jwt";
