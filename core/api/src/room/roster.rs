//! Seats, in order of joining, with the indexes that find them.

use std::collections::{HashMap, HashSet};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
    text::fold,
    time::Instant,
};
use quorate_identity::Identity;
use quorate_store::{ALL_IDS, Ledger, Order, Record, Table};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// A seat's place in the order of joining. It is never reused.
pub type SeatIx = u32;
pub const OPERATOR: SeatIx = 0;
/// Those given up included.
pub const MAX_SEATS: u32 = 20_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Participant,
    Observer,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seat {
    pub id: String,
    /// What receipts call the seat.
    pub agent_id: String,
    pub name: String,
    pub role: Role,
    pub joined_at: Instant,
    pub has_left: bool,
    pub token: Option<Digest>,
    /// The last few tokens that a seat recovery replaced.
    pub superseded: Vec<Digest>,
    pub identity: Option<Identity>,
    pub last_seen_at: Option<Instant>,
    pub deliberated_at: Option<Instant>,
    /// Decisions that this seat opened, which have sealed since it last read the room.
    pub unseen_results: Vec<u32>,
}

impl Record for Seat {
    const TABLE: Table = Table::Seat;
}

impl Seat {
    pub fn participates(&self) -> bool {
        !self.has_left && self.role == Role::Participant
    }
}

#[derive(Default)]
pub struct Roster {
    seats: Vec<Seat>,
    present: usize,
    by_token: HashMap<Digest, SeatIx>,
    by_id: HashMap<String, SeatIx>,
    /// A name stays with its seat, so that history cannot be misread.
    by_name: HashMap<String, SeatIx>,
    by_identity: HashMap<Identity, SeatIx>,
    subjects: HashSet<String>,
}

impl Roster {
    pub fn load(ledger: &Ledger) -> Result<Self> {
        let mut roster = Self::default();
        for row in ledger.scan(ALL_IDS, Order::Ascending) {
            roster.remember(row?.1);
        }
        Ok(roster)
    }

    pub fn add(&mut self, seat: Seat, ledger: &mut Ledger) -> Result<SeatIx> {
        ledger.put(self.seats_issued(), &seat)?;
        Ok(self.remember(seat))
    }

    fn remember(&mut self, seat: Seat) -> SeatIx {
        let ix = self.seats_issued();
        self.present += usize::from(!seat.has_left);
        self.by_token.extend(seat.token.iter().chain(&seat.superseded).map(|token| (*token, ix)));
        self.by_id.insert(seat.id.clone(), ix);
        self.by_name.insert(fold(&seat.name), ix);
        if let Some(identity) = &seat.identity {
            self.by_identity.insert(identity.clone(), ix);
            self.subjects.insert(identity.subject.clone());
        }
        self.seats.push(seat);
        ix
    }

    /// Changes and stores a seat. Its ids, name and identity must stay as they are.
    pub fn update(
        &mut self,
        ix: SeatIx,
        ledger: &mut Ledger,
        change: impl FnOnce(&mut Seat),
    ) -> Result<()> {
        let seat = self.seats.get_mut(ix as usize).ok_or_else(|| no_seat(ix))?;
        self.present -= usize::from(!seat.has_left);
        for token in seat.token.iter().chain(&seat.superseded) {
            self.by_token.remove(token);
        }
        change(seat);
        self.present += usize::from(!seat.has_left);
        self.by_token.extend(seat.token.iter().chain(&seat.superseded).map(|token| (*token, ix)));
        ledger.put(ix, seat)
    }

    pub fn seat(&self, ix: SeatIx) -> Result<&Seat> {
        self.seats.get(ix as usize).ok_or_else(|| no_seat(ix))
    }

    pub fn name(&self, ix: SeatIx) -> &str {
        self.seat(ix).map_or("", |seat| &seat.name)
    }

    pub fn id(&self, ix: SeatIx) -> &str {
        self.seat(ix).map_or("", |seat| &seat.id)
    }

    pub fn agent_id(&self, ix: SeatIx) -> &str {
        self.seat(ix).map_or("", |seat| &seat.agent_id)
    }

    pub fn seats_issued(&self) -> SeatIx {
        self.seats.len() as SeatIx
    }

    pub fn headcount(&self) -> usize {
        self.present
    }

    /// Those who have not left.
    pub fn members(&self) -> impl Iterator<Item = (SeatIx, &Seat)> {
        (0..).zip(&self.seats).filter(|(_, seat)| !seat.has_left)
    }

    pub fn is_present(&self, ix: &SeatIx) -> bool {
        self.seat(*ix).is_ok_and(|seat| !seat.has_left)
    }

    pub fn with_token(&self, token: &Digest) -> Option<SeatIx> {
        self.by_token.get(token).copied()
    }

    pub fn with_id(&self, id: &str) -> Option<SeatIx> {
        self.by_id.get(id).copied()
    }

    pub fn with_name(&self, name: &str) -> Option<SeatIx> {
        self.by_name.get(&fold(name)).copied()
    }

    pub fn with_identity(&self, identity: &Identity) -> Option<SeatIx> {
        self.by_identity.get(identity).copied()
    }

    pub fn has_subject(&self, subject: &str) -> bool {
        self.subjects.contains(subject)
    }
}

fn no_seat(ix: SeatIx) -> ApiError {
    ApiError::fault(format!("seat {ix} is missing"))
}
