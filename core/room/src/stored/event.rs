//! Events, and the index of those that are messages.

use quorate_base::{digest::Digest, time::Instant};
use quorate_receipt::ballot::Signature;
use quorate_store::{Record, Table};
use quorate_tally::{Ballot, OptionIx, Weight};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::vocabulary::{InviteIx, Role, SeatIx, Stance};

/// Stored under its seq, which counts from one with no gap.
#[derive(Debug, Serialize, Deserialize)]
pub struct Event {
    pub at: Instant,
    /// `None` when time itself acted, or the host's administrator.
    pub by: Option<SeatIx>,
    pub decision: Option<u32>,
    #[serde(rename = "fact")]
    pub kind: EventKind,
    /// Whether it counts against the rate cap of its actor's mandate.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub(crate) metered: bool,
}

impl Record for Event {
    const TABLE: Table = Table::Event;
    const PAGE: u32 = 64;
}

/// An event, for a reader who needs no more of it.
#[derive(Serialize, Deserialize)]
pub(crate) struct EventTime {
    pub at: Instant,
}

impl Record for EventTime {
    const TABLE: Table = Table::Event;
}

#[derive(Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EventKind {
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
    /// A reader gets neither the ballot nor the rationale while they are hidden.
    Chose {
        ballot: Option<Ballot>,
        rationale: Option<String>,
        revised: bool,
        /// The member whose proxy cast it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        for_seat: Option<SeatIx>,
        #[serde(default, skip_serializing_if = "is_default")]
        evidence: Evidence,
    },
    Abstained {
        reason: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        for_seat: Option<SeatIx>,
        #[serde(default, skip_serializing_if = "is_default")]
        evidence: Evidence,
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
    WeightChanged {
        seat: SeatIx,
        weight: Weight,
    },
    /// `None` when the proxy is withdrawn.
    ProxySet {
        proxy: Option<SeatIx>,
    },
    KeySet {
        replaced: bool,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        withdrawn: bool,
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
    OrganiserSet {
        seat: SeatIx,
        is_organiser: bool,
    },
    TokenReissued {
        seat: SeatIx,
    },
    Suspended {
        reason: Option<String>,
    },
    Resumed {
        /// By how much the open decisions' deadlines moved.
        extended_seconds: u32,
    },
    Restored {
        copied_at: Instant,
    },
    Moved {
        from: String,
        to: String,
    },
}

/// What the room keeps of a response for its receipt and its revisions, and shows to no reader.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Evidence {
    /// How many responses it has replaced.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) revisions: u32,
    /// The `jti` of the mandate under which a choice was cast.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) mandate: Option<String>,
    /// The tag under which an anonymous ballot is published.
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) tracker: Option<Box<Digest>>,
    #[serde(skip_serializing_if = "is_default")]
    pub(crate) signature: Option<Box<Signature>>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

macro_rules! event_types {
    ($($variant:ident $name:literal,)*) => {
        impl EventKind {
            /// The names by which webhooks subscribe.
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
    WeightChanged "participant.weight_updated",
    ProxySet "participant.proxy_updated",
    KeySet "participant.key_updated",
    InviteCreated "invite.created",
    InviteAccepted "invite.accepted",
    InviteRevoked "invite.revoked",
    SettingsChanged "room.settings_updated",
    OrganiserSet "participant.organiser_updated",
    TokenReissued "participant.token_reissued",
    Suspended "room.suspended",
    Resumed "room.resumed",
    Restored "room.restored",
    Moved "room.moved",
}

/// A message's entry in the index of messages. Its text is in its event.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Message {
    pub event: u64,
    pub seat: SeatIx,
    pub decision: Option<u32>,
    pub at: Instant,
    /// Its leaf in the decision's `deliberation_root`.
    pub leaf: Digest,
}

impl Record for Message {
    const TABLE: Table = Table::Message;
}
