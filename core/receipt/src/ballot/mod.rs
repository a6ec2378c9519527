//! Responses that their voters sign, so that a host can neither invent nor alter one.
//!
//! A voter [`sign`]s a [`Statement`] about a [`Subject`]. The host passes the JWS to
//! [`Signature::check`], stores the [`Signature`] with the response, and publishes it in the receipt.
//! Every JWS here has a fixed header and a JCS payload, so a verifier rebuilds the signed bytes from
//! the receipt's other claims.
//!
//! A signature names no voter, because the key is the voter: whoever counts signatures counts each
//! key once. It names no slate, because proposals can extend one while people choose.

mod key;
mod key_change;
mod response;
mod signed;
mod voucher;

pub use key::VoterKey;
pub use key_change::{check_key_change, sign_key_change};
pub(crate) use response::ResponseClaims;
pub use response::{MAX_COUNTER, SIGNATURE_BYTES, Signature, Statement, Subject, sign};
pub use signed::SignatureError;
pub use voucher::{Confirmation, MAX_VOUCHER_BYTES, Voucher};
