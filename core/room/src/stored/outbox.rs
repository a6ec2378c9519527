//! How far a room has come with what it must send.

use quorate_base::{site::Site, time::Instant};
use quorate_store::{Record, Table};
use serde::{Deserialize, Serialize};

use super::member::Credential;
use crate::vocabulary::SeatIx;

#[derive(Serialize, Deserialize)]
pub struct Webhook {
    pub id: String,
    pub owner: SeatIx,
    /// Deliveries end when this does.
    #[serde(rename = "pass")]
    pub credential: Credential,
    /// Where it was registered, which decides the issuers that are accepted.
    pub site: Site,
    pub url: String,
    /// Empty means every type.
    pub event_types: Vec<String>,
    pub secret: String,
    pub created_at: Instant,
    /// The seq of the last event that needs no more sending.
    pub cursor: u64,
    pub failures: usize,
    pub last_error: Option<String>,
    pub retry_at: Instant,
    pub disabled_at: Option<Instant>,
}

impl Record for Webhook {
    const TABLE: Table = Table::Webhook;
}

/// How many of the chain's hashes the audit log has taken.
#[derive(Serialize, Deserialize)]
pub(crate) struct Published(pub u32);

impl Record for Published {
    const TABLE: Table = Table::Published;
}

/// Changes whenever the administrator's index should hear of the room again. The default is that of
/// an erased room.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct IndexMark {
    pub(crate) last_seq: u64,
    pub(crate) is_held: bool,
    pub webhook_backlog: u64,
    pub audit_backlog: u32,
}

/// What the index was last told, and when.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub(crate) struct Indexed {
    pub mark: IndexMark,
    pub at: Instant,
}

impl Record for Indexed {
    const TABLE: Table = Table::Indexed;
}
