//! The room: a state machine whose only inputs are a call, the time and entropy.
//!
//! [`Keeper`] is the way in. Each module below adds one subject's acts to [`Room`]. An act checks
//! everything first and only then changes memory and writes to its [`Turn`]'s ledger, so a refused
//! act has no effect. Memory holds the roster and the open decisions; history stays in storage.

mod access;
mod asking;
mod brief;
mod budget;
mod chain;
mod config;
mod creation;
mod decision;
mod delta;
mod discussion;
mod dispatch;
mod embed;
mod events;
mod full;
mod history;
mod invites;
mod journal;
mod keeper;
mod lens;
mod membership;
mod passwords;
mod replay;
mod responding;
mod roster;
mod sealing;
mod settings;
mod timers;
mod tombstone;
mod view;
mod waits;
mod webhooks;

use std::cell::OnceCell;

use serde::{Deserialize, Serialize};

pub use config::{AuthMode, Authority, ChoiceVisibility, Power, RoomConfig, Visibility};
pub use dispatch::Reply;
pub use events::Feed;
pub use history::Pages;
pub use invites::InviteStatus;
pub use keeper::{Inputs, Keeper, News, room_not_found};
pub use passwords::PASSWORD_ITERATIONS;
pub use roster::Role;
pub use waits::Wait;
pub use webhooks::{Attempt, Delivery, WebhookIx};

use self::decision::{Decision, Rules};
use crate::views::Stage;
use quorate_base::{digest::Digest, error::Result, ids::Entropy, time::Instant};
use quorate_settings::Host;
use quorate_store::{Ledger, Record, Table};

/// What is true of the room as a whole.
#[derive(Debug, Serialize, Deserialize)]
struct Head {
    slug: String,
    /// Fixed at creation, because receipts name it.
    url: String,
    about: Option<String>,
    created_at: Instant,
    config: RoomConfig,
    /// The stretched password.
    password: Option<Digest>,
    conclusion: Option<Conclusion>,
    /// When to drop expired idempotency records, if there are any.
    sweep_at: Option<Instant>,
    /// Until when the creator's idempotency key would derive this slug again.
    slug_recurs_until: Option<Instant>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Conclusion {
    at: Instant,
    statement: Option<String>,
    prev_hash: Option<Digest>,
    hash: Digest,
}

impl Record for Head {
    const TABLE: Table = Table::Head;
}

struct Room {
    head: Head,
    roster: roster::Roster,
    invites: invites::Invites,
    /// Oldest first.
    open: Vec<Decision>,
    chain: chain::Chain,
    journal: journal::Journal,
    talk: discussion::Talk,
    webhooks: webhooks::Webhooks,
    /// The parts of the agent view that change only with a commit.
    shared_view: OnceCell<view::Shared>,
}

/// One step of a room's life, which is stored whole or not at all.
struct Turn<'a> {
    ledger: Ledger<'a>,
    host: &'a Host,
    entropy: &'a mut dyn Entropy,
    /// The time as of which the step happens: an overdue deadline's own, or else `clock`.
    now: Instant,
    clock: Instant,
    /// Set while an act under a mandate has yet to be counted against its rate cap.
    metered: bool,
    news: News,
}

impl Room {
    fn new(head: Head) -> Self {
        Self {
            head,
            roster: Default::default(),
            invites: Default::default(),
            open: Vec::new(),
            chain: Default::default(),
            journal: Default::default(),
            talk: Default::default(),
            webhooks: Default::default(),
            shared_view: OnceCell::new(),
        }
    }

    fn load(ledger: &Ledger) -> Result<Option<Self>> {
        let Some(head) = ledger.get::<Head>(0_u32)? else { return Ok(None) };
        let roster = roster::Roster::load(ledger)?;
        Ok(Some(Self {
            invites: invites::Invites::load(ledger)?,
            open: Decision::load_open(head.config.mechanism, &roster, ledger)?,
            chain: chain::Chain::load(ledger)?,
            journal: journal::Journal::load(ledger)?,
            talk: discussion::Talk::load(&roster, ledger)?,
            webhooks: webhooks::Webhooks::load(ledger)?,
            roster,
            ..Self::new(head)
        }))
    }

    fn save_head(&self, turn: &mut Turn) -> Result<()> {
        turn.ledger.put(0_u32, &self.head)
    }

    /// How many decisions have ever been opened, which is also the latest one's number.
    fn decisions_opened(&self) -> u32 {
        self.chain.sealed + self.open.len() as u32
    }

    fn stage(&self) -> Stage {
        match self.open.first() {
            _ if self.head.conclusion.is_some() => Stage::Concluded,
            Some(oldest) => oldest.progress.phase.stage(),
            None if self.chain.sealed > 0 => Stage::Resolved,
            None => Stage::Open,
        }
    }

    /// The oldest open decision's, or else those that the next will have.
    fn current_rules(&self) -> Rules {
        self.open.first().map_or(Rules::from(&self.head.config), |it| it.progress.rules)
    }

    /// The room's REST path, followed by `rest`.
    fn api_path(&self, rest: &str) -> String {
        self.route("", rest)
    }
}

fn json(reply: &impl Serialize) -> Result<String> {
    Ok(serde_json::to_string(reply)?)
}
