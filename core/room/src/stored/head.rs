//! What is true of a room as a whole.

use quorate_base::{digest::Digest, time::Instant};
use quorate_store::{Record, Table};
use quorate_tally::Mechanism;
use serde::{Deserialize, Serialize};

use super::{custody::Custody, rules::WrittenRules};
use crate::vocabulary::{
    AuthMode, DeliberationMode, Power, RoomChoiceVisibility, RoomKind, Visibility,
};

#[derive(Debug, Serialize, Deserialize)]
pub struct Head {
    pub slug: String,
    /// Receipts name it, so only a signed move changes it.
    pub url: String,
    pub about: Option<String>,
    pub created_at: Instant,
    #[serde(rename = "config")]
    pub settings: Settings,
    /// A change of `auth` that waits, because it would shut voters out of an open decision.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pending_auth: Option<AuthMode>,
    /// The stretched password.
    pub(crate) password: Option<Digest>,
    /// Format 1 stretched a password in whichever Unicode form it was typed.
    #[serde(default)]
    pub(crate) password_is_normalised: bool,
    pub conclusion: Option<Conclusion>,
    /// When to erase expired replies and parcels, if there are any.
    pub(crate) sweep_at: Option<Instant>,
    /// Until when the organiser's idempotency key would derive this slug again.
    pub(crate) slug_recurs_until: Option<Instant>,
    #[serde(default, skip_serializing_if = "Custody::is_default")]
    pub custody: Custody,
}

impl Record for Head {
    const TABLE: Table = Table::Head;
}

impl Head {
    pub fn has_password(&self) -> bool {
        self.password.is_some()
    }

    pub fn is_concluded(&self) -> bool {
        self.conclusion.is_some()
    }
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Conclusion {
    pub at: Instant,
    pub statement: Option<String>,
    pub prev_hash: Option<Digest>,
    pub hash: Digest,
}

/// A room's settings. Their limits belong to the request that sets them, so a stricter release
/// still reads what an earlier one accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Settings {
    #[serde(rename = "type")]
    pub kind: RoomKind,
    pub visibility: Visibility,
    pub mechanism: Mechanism,
    pub invite_authority: Authority,
    pub option_proposal_authority: Authority,
    pub decision_opening_authority: Authority,
    pub conclusion_authority: Authority,
    pub auth: AuthMode,
    pub quorum: Option<u32>,
    pub voting_window: u32,
    pub deliberation_mode: DeliberationMode,
    pub max_participants: Option<u32>,
    pub max_options: u32,
    pub max_deliberation_messages_per_participant: u32,
    pub max_total_deliberation_messages: u32,
    pub read_receipts: bool,
    pub choice_visibility: RoomChoiceVisibility,
    pub early_close: bool,
    pub settle_window: u32,
    pub creator_votes: bool,
    pub max_open_decisions: u32,
    /// The default for its decisions. A room without any behaves as GRP says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<WrittenRules>,
}

impl Settings {
    pub fn authority(&self, power: Power) -> &Authority {
        match power {
            Power::Inviting => &self.invite_authority,
            Power::Proposing => &self.option_proposal_authority,
            Power::Opening => &self.decision_opening_authority,
            Power::Concluding => &self.conclusion_authority,
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Authority {
    None,
    Operator,
    AnyParticipant,
    Designated { participant_ids: Vec<String> },
}

impl Authority {
    /// GRP's word for it, which receipts and events repeat.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::None => "none",
            Self::Operator => "operator",
            Self::AnyParticipant => "any_participant",
            Self::Designated { .. } => "designated",
        }
    }
}

/// All that an erased room leaves, for as long as any of it is needed.
#[derive(Serialize, Deserialize)]
pub struct Tombstone {
    /// A slug derived from an idempotency key comes out the same all day, and must stay taken until
    /// then, or a second room could sign receipts under its URL.
    pub(crate) until: Instant,
    /// For the administrator's index.
    pub slug: Option<String>,
    /// The room's URL on the host that it moved to, which is kept for good.
    pub moved_to: Option<String>,
}

impl Record for Tombstone {
    const TABLE: Table = Table::Tombstone;
}

/// The remembered replies whose idempotency keys hash to one id: nearly always one.
#[derive(Default, Serialize, Deserialize)]
pub(crate) struct ReplyBucket(pub Vec<RememberedReply>);

impl Record for ReplyBucket {
    const TABLE: Table = Table::Reply;
    const PAGE: u32 = 32;
}

#[derive(Serialize, Deserialize)]
pub(crate) struct RememberedReply {
    pub key: Digest,
    pub fingerprint: Digest,
    pub expires_at: Instant,
    pub nonce: [u8; 12],
    /// Encrypted, and then in base64url.
    pub reply: String,
}
