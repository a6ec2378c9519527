//! What a room keeps about its mail. No message's text is kept, and so no link.

use quorate_base::time::Instant;
use quorate_mail::{Address, Failure, Sponsor};
use quorate_store::{Record, Table};
use serde::{Deserialize, Serialize};

/// Record 0, which only a room that may send mail has.
#[derive(Serialize, Deserialize)]
pub(crate) struct Mailing {
    pub sponsor: Sponsor,
    /// The open decisions whose reminders have been queued.
    pub reminded: Vec<u32>,
    /// What holds up all of the room's mail.
    pub delay: Option<Setback>,
}

impl Record for Mailing {
    const TABLE: Table = Table::Mail;
}

/// Someone whose invite's links go by mail, and only so. Their record's number is the invite's plus one.
#[derive(Serialize, Deserialize)]
pub struct Recipient {
    pub address: Address,
    /// The latest few, oldest first. They are sent in this order.
    pub letters: Vec<Letter>,
    /// Whether the invite was first meant for another address.
    pub has_moved: bool,
    /// Whether a link may have reached this address.
    pub(crate) was_reached: bool,
    /// When a new link was asked for by address, within the last day.
    pub(crate) asked_at: Vec<Instant>,
    pub(crate) letters_queued: u32,
}

impl Record for Recipient {
    const TABLE: Table = Table::Mail;
}

/// A message that is owed, or was.
#[derive(Serialize, Deserialize)]
pub struct Letter {
    pub(crate) number: u32,
    pub topic: Topic,
    pub queued_at: Instant,
    pub state: LetterState,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Topic {
    Link,
    Reminder(u32),
    Result(u32),
    /// Tells an earlier address that its invite has gone to another.
    Moved(Address),
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LetterState {
    Queued(Option<Setback>),
    /// The mail server accepted it.
    Sent(Instant),
    Failed(Instant, Failure),
}

/// The last of some attempts that failed in a row.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Setback {
    pub failure: Failure,
    pub attempts: u32,
    /// When the first of them failed.
    pub since: Instant,
    pub retry_at: Instant,
}

impl Letter {
    pub(crate) fn is_queued(&self) -> bool {
        matches!(self.state, LetterState::Queued(_))
    }
}
