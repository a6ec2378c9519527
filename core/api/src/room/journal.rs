//! The room's events as stored: gap-free, committed with their act, and unredacted. Only a
//! [`Lens`](super::lens::Lens) turns them into something that may be shown.

use std::{
    collections::{HashMap, VecDeque},
    rc::Rc,
};

use quorate_base::{error::Result, time::Instant};
use quorate_store::{ALL_IDS, Ledger, Order, Record, Table};
use quorate_tally::{Ballot, OptionIx};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Role, Room, Turn, invites::InviteIx, roster::SeatIx};
use crate::requests::Stance;

/// How many events stay in memory, so that a reader who keeps up never touches storage.
const RECENT: usize = 64;
const LARGEST_REMEMBERED_MESSAGE: usize = 16 << 10;

#[derive(Debug, Serialize, Deserialize)]
pub struct Event {
    pub at: Instant,
    /// `None` when time itself acted.
    pub by: Option<SeatIx>,
    pub decision: Option<u32>,
    pub fact: Fact,
    /// Counts against the actor's rate cap.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    metered: bool,
}

impl Record for Event {
    const TABLE: Table = Table::Event;
    const PAGE: u32 = 64;
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Opened {
        authority: String,
    },
    ChoosingStarted,
    Proposed {
        option: OptionIx,
    },
    Said {
        body: String,
        stance: Option<Stance>,
    },
    Chose {
        ballot: Ballot,
        rationale: Option<String>,
        revised: bool,
    },
    Abstained {
        reason: String,
    },
    Sealed,
    Concluded,
    Joined {
        role: Role,
    },
    Left,
    RoleChanged {
        seat: SeatIx,
        role: Role,
    },
    InviteCreated {
        invite: InviteIx,
    },
    InviteAccepted {
        invite: InviteIx,
        recovered: bool,
    },
    InviteRevoked {
        invite: InviteIx,
    },
    /// The new values, with an authority given by its kind alone.
    SettingsChanged {
        settings: Map<String, Value>,
    },
}

macro_rules! event_types {
    ($($variant:ident $name:literal,)*) => {
        impl Fact {
            pub const TYPES: &[&str] = &[$($name),*];

            pub fn event_type(&self) -> &'static str {
                match self { $(Self::$variant { .. } => $name),* }
            }
        }
    };
}

event_types! {
    Opened "decision.opened",
    ChoosingStarted "decision.voting_phase_started",
    Proposed "option.proposed",
    Said "discussion.posted",
    Chose "vote.cast",
    Abstained "choice.abstained",
    Sealed "decision.completed",
    Concluded "room.concluded",
    Joined "participant.joined",
    Left "participant.left",
    RoleChanged "participant.role_updated",
    InviteCreated "invite.created",
    InviteAccepted "invite.accepted",
    InviteRevoked "invite.revoked",
    SettingsChanged "room.settings_updated",
}

impl Fact {
    /// Whether it is worth waking another member for.
    pub fn is_activity(&self) -> bool {
        use Fact::*;
        matches!(
            self,
            Opened { .. }
                | ChoosingStarted
                | Proposed { .. }
                | Said { .. }
                | Abstained { .. }
                | Sealed
                | Concluded
        )
    }
}

#[derive(Default)]
pub struct Journal {
    /// Events count from one.
    pub last_seq: u64,
    pub last_at: Instant,
    /// The events up to `last_seq`.
    recent: VecDeque<Rc<Event>>,
    /// Read on demand: the times of each seat's metered acts since an instant, oldest first.
    usage: Option<(Instant, HashMap<SeatIx, VecDeque<Instant>>)>,
}

impl Journal {
    pub fn load(ledger: &Ledger) -> Result<Self> {
        let last =
            ledger.scan::<Event>(ALL_IDS, Order::Descending).in_pages_of(1).next().transpose()?;
        let (last_seq, last_at) = last.map(|(seq, event)| (seq, event.at)).unwrap_or_default();
        Ok(Self { last_seq, last_at, ..Self::default() })
    }

    pub fn after<'a>(
        &'a self,
        since: u64,
        ledger: &'a Ledger,
    ) -> impl Iterator<Item = Result<(u64, Rc<Event>)>> {
        let first_recent = self.last_seq + 1 - self.recent.len() as u64;
        let stored = ledger.scan(since.saturating_add(1)..first_recent, Order::Ascending);
        let recent = (first_recent..).zip(&self.recent).skip_while(move |(seq, _)| *seq <= since);
        stored
            .map(|row| row.map(|(seq, event)| (seq, Rc::new(event))))
            .chain(recent.map(|(seq, event)| Ok((seq, event.clone()))))
    }

    /// The times of a seat's acts under a mandate, newest first, back to `since` at least.
    pub fn metered_acts(
        &mut self,
        seat: SeatIx,
        since: Instant,
        ledger: &Ledger,
    ) -> Result<impl Iterator<Item = Instant>> {
        if self.usage.as_ref().is_none_or(|(covered, _)| *covered > since) {
            let mut acts = HashMap::<_, VecDeque<_>>::new();
            for row in ledger.scan::<Event>(ALL_IDS, Order::Descending) {
                match row?.1 {
                    Event { at, .. } if at < since => break,
                    Event { at, by: Some(seat), metered: true, .. } => {
                        acts.entry(seat).or_default().push_front(at)
                    }
                    _ => {}
                }
            }
            self.usage = Some((since, acts));
        }
        Ok(self
            .usage
            .iter()
            .filter_map(move |(_, acts)| acts.get(&seat))
            .flat_map(|acts| acts.iter().rev().copied()))
    }
}

impl Room {
    /// Appends an event and returns its seq.
    pub(super) fn record(
        &mut self,
        by: Option<SeatIx>,
        decision: Option<u32>,
        fact: Fact,
        turn: &mut Turn,
    ) -> Result<u64> {
        let journal = &mut self.journal;
        let metered = by.is_some() && std::mem::take(&mut turn.metered);
        let event = Event { at: turn.now, by, decision, fact, metered };
        journal.last_seq += 1;
        journal.last_at = turn.now;
        turn.ledger.put(journal.last_seq, &event)?;

        if let (true, Some(seat), Some((_, acts))) = (metered, by, &mut journal.usage) {
            acts.entry(seat).or_default().push_back(turn.now);
        }
        self.webhooks.skip_if_unwanted(journal.last_seq, event.fact.event_type());
        turn.news.has_events = true;
        turn.news.may_wake |= !matches!(
            event.fact,
            Fact::Chose { .. } | Fact::Joined { .. } | Fact::InviteCreated { .. }
        );
        match &event.fact {
            Fact::Said { body, .. } if body.len() > LARGEST_REMEMBERED_MESSAGE => {
                journal.recent.clear()
            }
            _ => journal.recent.push_back(Rc::new(event)),
        }
        journal.recent.drain(..journal.recent.len().saturating_sub(RECENT));
        Ok(journal.last_seq)
    }
}
