//! Seats, invites and credentials.

use std::collections::BTreeMap;

use quorate_base::{digest::Digest, time::Instant};
use quorate_identity::{Binding, Grant, Identity};
use quorate_receipt::ballot::VoterKey;
use quorate_store::{Record, Table};
use quorate_tally::Weight;
use serde::{Deserialize, Serialize};

use crate::vocabulary::{InviteStatus, Role, SeatIx};

/// What a caller has proved. No variant holds anything that could be presented again.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Credential {
    Anonymous,
    /// Has shown the room's password. Only the room makes this one.
    Password,
    Token(Digest),
    Mandate(Box<Grant>),
}

impl Credential {
    pub fn grant(&self) -> Option<&Grant> {
        match self {
            Self::Mandate(grant) => Some(grant),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Seat {
    pub id: String,
    /// What receipts call the seat.
    pub agent_id: String,
    pub name: String,
    pub role: Role,
    /// Set while a demotion waits: the open decisions in which the seat still votes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub demoted_after: Option<Box<[u32]>>,
    /// The organiser who asked for that demotion.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) demoted_by: Option<SeatIx>,
    pub joined_at: Instant,
    pub has_left: bool,
    pub(crate) token: Option<Digest>,
    /// The last few tokens that a recovery replaced.
    pub(crate) superseded: Vec<Digest>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub recovery: Option<Box<Recovery>>,
    pub identity: Option<Identity>,
    pub last_seen_at: Option<Instant>,
    pub deliberated_at: Option<Instant>,
    /// Decisions that this seat opened, which have sealed since it last read the room.
    pub(crate) unseen_results: Vec<u32>,
    /// How many decisions had sealed when a wait last told it of their results.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) results_told: Option<u32>,
    /// The decision that it was first shown after it had last missed one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) caught_up_at: Option<u32>,
    /// What it will weigh on the next roll.
    #[serde(default, skip_serializing_if = "is_one")]
    pub weight: Weight,
    /// The member who may respond in its place.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub proxy: Option<SeatIx>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub key: Option<Box<SeatKey>>,
}

/// The key that alone responds for a seat.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SeatKey {
    #[serde(deserialize_with = "VoterKey::stored")]
    pub key: VoterKey,
    /// The principal's signed word that the key is this agent's.
    pub(crate) voucher: Option<String>,
}

fn is_one(weight: &Weight) -> bool {
    *weight == Weight::ONE
}

impl Record for Seat {
    const TABLE: Table = Table::Seat;
}

impl Seat {
    pub fn participates(&self) -> bool {
        !self.has_left && self.role == Role::Participant
    }
}

/// The last time that a seat's invite was used again, or its token was reissued.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Recovery {
    pub at: Instant,
    pub event: u64,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Invite {
    pub code: String,
    pub(crate) token: Digest,
    pub label: String,
    pub role: Role,
    pub expected: bool,
    /// Whether it cannot recover the seat that it gave.
    #[serde(default)]
    pub single_use: bool,
    #[serde(default, skip_serializing_if = "is_one")]
    pub weight: Weight,
    #[serde(rename = "principal")]
    pub binding: Option<Binding>,
    pub created_at: Instant,
    pub expires_at: Option<Instant>,
    pub accepted: Option<(SeatIx, Instant)>,
    pub revoked_at: Option<Instant>,
    /// Set when it expires while pending.
    pub(crate) lapsed: bool,
    /// Present if its secret is the code of a personal link.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub link: Option<LinkState>,
    /// The hashes of links that came with reminders. They end when the invite's own link does.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(crate) further_links: Vec<Digest>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum LinkState {
    Unused,
    Used,
}

impl Record for Invite {
    const TABLE: Table = Table::Invite;
}

impl Invite {
    /// The start of its link's hash, which tells one link from the next and cannot be used as either.
    pub fn link_tag(&self) -> Option<String> {
        self.link.as_ref().map(|_| self.token.to_string().chars().take(8).collect())
    }

    pub(crate) const ID_PREFIX: &str = "invite:";
    pub(crate) const LINK_PREFIX: &str = "pl_";

    /// What a receipt calls an invitee who was on the roll, and had not joined.
    pub fn agent_id(&self) -> String {
        [Self::ID_PREFIX, &self.code].concat()
    }

    pub fn status(&self) -> InviteStatus {
        match (self.revoked_at, self.accepted, self.lapsed) {
            (Some(_), ..) => InviteStatus::Revoked,
            (_, Some(_), _) => InviteStatus::Accepted,
            (.., true) => InviteStatus::Expired,
            _ => InviteStatus::Pending,
        }
    }
}

/// A seat's secrets on their way to another device, under the seat's number.
#[derive(Serialize, Deserialize)]
pub(crate) struct Parcel {
    pub claim: Digest,
    pub sealed: String,
    pub until: Instant,
}

impl Record for Parcel {
    const TABLE: Table = Table::Parcel;
}

/// Wrong passwords, by a hash of the client: how many, and when the count ends.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Guesses(pub BTreeMap<u64, (u32, Instant)>);

impl Record for Guesses {
    const TABLE: Table = Table::Guesses;
}

/// When each of a run of seats last cast a ballot in a decision that has sealed. Keeping this out
/// of the seats lets a seal write one row for hundreds of voters.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct LastVotes(pub BTreeMap<SeatIx, Instant>);

impl Record for LastVotes {
    const TABLE: Table = Table::LastVotes;
}

impl LastVotes {
    pub fn id_for(seat: SeatIx) -> u32 {
        seat / 256
    }

    pub fn note(&mut self, seat: SeatIx, at: Instant) {
        self.0.entry(seat).and_modify(|latest| *latest = at.max(*latest)).or_insert(at);
    }
}
