//! Responses. Each is stored once, as the event that made it, and a checkpoint says which stand.

use std::ops::Range;

use quorate_base::{digest::Digest, time::Instant};
use quorate_receipt::ballot::Signature;
use quorate_store::{DERIVED_IDS, Record, Table, packed};
use quorate_tally::{Ballot, RuledStandings, Standings};
use serde::{Deserialize, Serialize};

use super::event::{Event, EventKind, Evidence};
use crate::{ix_set::IxSet, vocabulary::SeatIx};

/// What an event says of a seat's response to one decision.
#[derive(Clone, Debug)]
pub(crate) struct Response {
    pub voter: SeatIx,
    pub event: u64,
    pub at: Instant,
    pub kind: ResponseKind,
    /// The proxy who made it.
    pub cast_by: Option<SeatIx>,
    pub evidence: Evidence,
}

#[derive(Clone, Debug)]
pub(crate) enum ResponseKind {
    /// Its rationale stays in the event.
    Choice {
        ballot: Ballot,
        has_rationale: bool,
    },
    Abstention {
        reason: String,
    },
}

impl Response {
    /// `None` for any other kind of event.
    pub fn in_event(seq: u64, event: Event) -> Option<Self> {
        let (kind, for_seat, evidence) = match event.kind {
            EventKind::Chose { ballot, rationale, for_seat, evidence, .. } => {
                let has_rationale = rationale.is_some();
                (ResponseKind::Choice { ballot: ballot?, has_rationale }, for_seat, evidence)
            }
            EventKind::Abstained { reason, for_seat, evidence } => {
                (ResponseKind::Abstention { reason }, for_seat, evidence)
            }
            _ => return None,
        };
        let (voter, cast_by) = (for_seat.or(event.by)?, for_seat.and(event.by));
        Some(Self { voter, event: seq, at: event.at, kind, cast_by, evidence })
    }

    pub fn ballot(&self) -> Option<&Ballot> {
        match &self.kind {
            ResponseKind::Choice { ballot, .. } => Some(ballot),
            ResponseKind::Abstention { .. } => None,
        }
    }

    pub fn tracker(&self) -> Option<Digest> {
        self.evidence.tracker.as_deref().copied()
    }

    pub fn signature(&self) -> Option<&Signature> {
        self.evidence.signature.as_deref()
    }

    /// Counts 40 bytes for the `Rc` and the table's entry that hold it.
    pub fn bytes_in_memory(&self) -> usize {
        let content = match &self.kind {
            ResponseKind::Choice { ballot, .. } => ballot.heap_bytes(),
            ResponseKind::Abstention { reason } => reason.len(),
        };
        let evidence = self.evidence.mandate.as_ref().map_or(0, String::len)
            + self.evidence.tracker.as_deref().map_or(0, size_of_val)
            + self.signature().map_or(0, size_of_val);
        size_of::<Self>() + 40 + content + evidence
    }

    /// The event that cast it, if it is a choice.
    pub fn cast_in(&self) -> Option<u64> {
        self.ballot().map(|_| self.event)
    }
}

/// Whose responses to a decision stand, and in which events.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Respondents {
    /// By seat. Zero is no event's seq.
    events: Vec<u64>,
    abstained: IxSet,
}

impl Respondents {
    pub fn event_of(&self, seat: SeatIx) -> Option<u64> {
        self.events.get(seat as usize).copied().filter(|event| *event > 0)
    }

    /// The same, unless the seat abstained.
    pub fn cast_in(&self, seat: SeatIx) -> Option<u64> {
        self.event_of(seat).filter(|_| !self.abstained.contains(&seat))
    }

    /// In order of joining.
    pub fn all(&self) -> impl Iterator<Item = (SeatIx, u64)> {
        self.among(0..SeatIx::MAX)
    }

    pub fn among(&self, seats: Range<SeatIx>) -> impl Iterator<Item = (SeatIx, u64)> {
        let events = self.events.get(seats.start as usize..).unwrap_or_default();
        seats.zip(events.iter().copied()).filter(|(_, event)| *event > 0)
    }

    /// One more than the last seat that ever responded.
    pub fn span(&self) -> u64 {
        self.events.len() as u64
    }

    pub fn enter(&mut self, seat: SeatIx, event: u64, is_choice: bool) {
        self.events.resize(self.events.len().max(seat as usize + 1), 0);
        self.events.get_mut(seat as usize).into_iter().for_each(|it| *it = event);
        self.abstained.set(seat, !is_choice);
    }

    pub fn remove(&mut self, seat: SeatIx) {
        self.events.get_mut(seat as usize).map(std::mem::take);
        self.abstained.set(seat, false);
    }
}

/// What the standing responses to an open decision add up to.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Totals {
    pub responses: u32,
    pub signed: u32,
    pub standings: Standings,
    /// Under rules: the standings by weight, and the weight of the responses.
    pub ruled: Option<RuledStandings>,
    pub weight: u64,
    /// The start of each anonymous ballot's tag, in ascending order.
    #[serde(with = "packed")]
    pub trackers: Vec<[u8; 8]>,
}

/// A decision's responses as of one event. Those that came later are read from the events after it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    pub through: u64,
    #[serde(with = "packed")]
    pub respondents: Respondents,
    /// Absent once the decision has sealed, and after a migration.
    pub totals: Option<Totals>,
}

impl Record for Checkpoint {
    const TABLE: Table = Table::Response;
}

impl Checkpoint {
    pub fn id(decision: u32) -> u64 {
        DERIVED_IDS + u64::from(decision)
    }
}
