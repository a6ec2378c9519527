//! Mandates: signed, narrow, revocable authority that a principal gives an agent.
//!
//! GRP orders seven checks. The [`Authenticator`] makes the first (signature) and looks up the last
//! (revocation), because those need the issuer's document. It returns a [`Grant`], whose methods
//! are the other checks; the room calls them for each act.
//!
//! Nothing here fetches: the authenticator names the document that it needs, and its caller
//! brings it. [`MandateTerms`] is the other side, for a principal who issues mandates, and
//! [`oauth`] exchanges a mandate for an access token.

mod authenticator;
mod binding;
mod claims;
mod grant;
mod issue;
mod issuer;
pub mod oauth;
mod paths;
mod person;

pub use authenticator::{Authenticator, Fetched, Lookup, MAX_DOCUMENT_BYTES, Presented};
pub use binding::Binding;
pub use claims::{
    Action, IssuerDocument, MANDATE_TYPE, MandateClaims, RateCaps, Revocation, Scope,
};
pub use grant::{AgentKey, Grant, Identity};
pub use issue::{IssueError, IssuedMandate, MandateTerms, PrivateJwk};
pub use issuer::{Issuer, IssuerPolicy};
pub use person::{Account, PEOPLE_PATH, People, Person, email_address, issuer_of, person_id};
