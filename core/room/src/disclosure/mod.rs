//! What may be learned of members' choices. [`policy`] alone decides which ballots are shown, and a
//! [`Reader`] is the only way for a ballot to leave this crate outside a receipt. Every caller is
//! shown the same, the organiser too, but for their own ballots. Rules that would give a secret
//! ballot away are refused in [`crate::rules`].

mod decision;
pub(crate) mod policy;
mod reader;

pub use decision::DecisionView;
pub use policy::needs;
pub use reader::{Reader, ShownResponse, ShownResponseKind};
