//! Mandates: signed, narrow, revocable authority that a principal gives an agent.
//!
//! GRP orders seven checks. [`Verifier`] makes the first (signature) and looks up the last
//! (revocation), because those need the issuer's document; the [`Grant`] that it returns is
//! held to the rest by the room.

mod claims;
mod grant;
mod issue;
mod issuer;
pub mod oauth;
mod verifier;

pub use claims::{Action, IssuerDocument, MandateClaims, RateCaps, Revocation, Scope};
pub use grant::{Grant, Identity};
pub use issue::{IssueError, IssuedMandate, MandateTerms, PrivateJwk};
pub use issuer::{Issuer, IssuerPolicy};
pub use verifier::{Fetched, Lookup, MAX_DOCUMENT_BYTES, Presented, Verifier};

/// The JWS `typ` of a mandate.
pub const MANDATE_TYPE: &str = "grp-mandate+jwt";
