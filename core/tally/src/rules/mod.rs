//! What Quorate adds to GRP's counts: weights, several seats, motions and STV.
//!
//! A [`RuleSet`] is what an organiser writes, and [`RuleSet::check`] is the only way to get the
//! [`Rules`] that a [`RuledElection`] counts by. Every quantity is a weight. Where each voter weighs
//! one, that is a number of voters.

mod election;
mod lock;
mod motion;
mod quantity;
mod sentence;
mod set;
mod stv;

pub use election::RuledElection;
pub use lock::RuledStandings;
pub use motion::{Base, Motion};
pub use quantity::{Quantity, Share, Weight};
pub use set::{RuleSet, Rules, RulesError, System};
