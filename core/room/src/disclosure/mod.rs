//! What may be learned of members' choices. [`policy`] alone decides which ballots are shown, and a
//! [`Reader`] is the only way for a ballot to leave this crate outside a receipt. Every caller is
//! shown the same, the organiser too, but for their own ballots.

mod decision;
pub(crate) mod policy;
mod reader;

pub use decision::DecisionView;
pub use policy::{needs, shows_choices_as_cast};
pub use reader::{Reader, ShownResponse, ShownResponseKind};
