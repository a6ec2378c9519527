//! A GRP room: a state machine whose only inputs are an act, the time and entropy.
//!
//! An [`Engine`] runs one room over one storage, a [`Turn`] at a time. Within a turn, a caller is
//! admitted by [`access::authorize`], a function in [`acts`] checks the act and returns a [`Change`],
//! and a [`Reader`] shows whatever is not secret. Results and [refusals](refusal) are typed values:
//! this crate writes no prose, URL or wire format but the receipt.
//!
//! From the bottom up, the modules are the stored records; the parts that own them (roster,
//! decisions, discussion, journal, outboxes); the [`Room`] that holds the parts; disclosure; and the
//! acts, deadlines and waits that work on a whole room.

pub mod access;
pub mod acts;
mod announcing;
mod deadlines;
mod decisions;
mod deferred;
mod disclosure;
mod discussion;
mod engine;
mod idempotency;
mod ix_set;
mod journal;
pub mod mailing;
mod outboxes;
pub mod reading;
pub mod refusal;
mod room;
mod roster;
mod rules;
mod sealing;
pub mod sending;
pub mod stored;
mod sweeping;
mod tombstones;
mod turn;
mod vocabulary;
mod waits;

pub use decisions::{Chain, Decisions, OpenDecision};
pub use disclosure::{
    DecisionView, Reader, ShownResponse, ShownResponseKind, needs, shows_choices_as_cast,
};
pub use discussion::{Discussion, Post};
pub use engine::Engine;
pub use idempotency::{IdempotencyKey, ReplySlot};
pub use ix_set::IxSet;
pub use outboxes::{Attempt, LetterId, Mail, Webhooks};
pub use room::{Change, Room};
pub use roster::{Guess, Invites, PASSWORD_ITERATIONS, PasswordAttempt, Roster};
pub use stored::Credential;
pub use turn::{Inputs, Milestone, Turn, Wakeups};
pub use vocabulary::*;
pub use waits::{Wait, Wake, first_activity};
