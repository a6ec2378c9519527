//! In whose hands a room is: its organisers, its host's administrator, and the hosts before.

use std::collections::BTreeSet;

use quorate_base::time::Instant;
use quorate_receipt::jose::Jwk;
use serde::{Deserialize, Serialize};

use crate::vocabulary::{ORGANISER, SeatIx};

#[derive(Debug, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Custody {
    /// Never empty.
    pub organisers: BTreeSet<SeatIx>,
    /// The organiser who asked for the change of `auth` that waits.
    pub(crate) auth_asked_by: SeatIx,
    pub suspension: Option<Suspension>,
    pub departure: Option<Departure>,
    /// Oldest first.
    pub moves: Vec<PastMove>,
    /// How many of the room's restorations have had their event.
    pub(crate) announced_restorations: usize,
}

impl Default for Custody {
    fn default() -> Self {
        Self {
            organisers: [ORGANISER].into(),
            auth_asked_by: ORGANISER,
            suspension: None,
            departure: None,
            moves: Vec::new(),
            announced_restorations: 0,
        }
    }
}

impl Custody {
    /// A room that is held takes no call, fires no deadline and sends no webhook.
    pub fn is_held(&self) -> bool {
        self.suspension.is_some() || self.departure.is_some()
    }

    /// The keys of earlier hosts, which signed the start of the chain.
    pub fn earlier_keys(&self) -> impl Iterator<Item = &Jwk> {
        self.moves.iter().flat_map(|it| &it.keys)
    }

    pub(super) fn is_default(&self) -> bool {
        *self == Self::default()
    }
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct Suspension {
    pub since: Instant,
    pub reason: Option<String>,
}

/// A move that the old host has signed, and the new one has not.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Departure {
    pub since: Instant,
    /// The room's new URL.
    pub to: String,
    pub jws: String,
    pub(crate) old_keys: Vec<Jwk>,
    pub(crate) new_keys: Vec<Jwk>,
}

#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct PastMove {
    pub from: String,
    pub to: String,
    pub departure_jws: String,
    pub arrival_jws: String,
    /// Those of the old host that the new one did not publish itself.
    pub(crate) keys: Vec<Jwk>,
}
