//! What a ballot is, how ballots are counted, and when a count can no longer change.
//!
//! A [`Slate`] holds a decision's options, and everything else names them by index. A [`Ballot`]
//! exists only once it is known to count. An [`Election`] counts ballots by one of GRP's eight
//! mechanisms, and [`Standings`] tell when its winner is certain. [`RuledElection`] and
//! [`RuledStandings`] do the same for weighted ballots under a group's own [`Rules`]. Every function
//! is deterministic, so a host and a verifier reach the same result.

mod ballot;
mod choice;
mod count;
mod decimal;
mod exact;
mod lock;
mod mechanism;
mod naming;
mod order;
mod packed;
mod pairwise;
mod parameters;
mod rules;
mod runoff;
mod slate;
mod standalone;
mod tie;
mod trace;

pub use ballot::{Ballot, BallotError, Marks};
pub use choice::{Choice, Naming};
pub use count::{Arithmetic, Count, Election, Outcome};
pub use lock::Standings;
pub use mechanism::{CREDITS_PER_VOTER, MAX_SCORE, Mechanism, Method, Shape, Threshold};
pub use parameters::{Parameters, Tallies};
pub use rules::{
    Base, Motion, Quantity, RuleSet, RuledElection, RuledStandings, Rules, RulesError, Share,
    System, Weight,
};
pub use slate::{Numbering, OptionIx, Slate, SlateError};
pub use standalone::{
    BallotBox, InvalidBallot, Revote, TallyError, TallyResult, TallySettings, TallyTrace,
};
pub use tie::TieBreak;
pub use trace::{Round, StvStage, Trace, Votes};
