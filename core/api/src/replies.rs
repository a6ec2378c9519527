//! What acts return. `ok` stands first wherever it appears, which the MCP framing relies on.

use std::borrow::Cow;

use quorate_base::time::Iso;
use quorate_tally::Choice;
use schemars::JsonSchema;
use serde::Serialize;

use super::{
    requests::{Binding, ChoiceSchema, WaitTarget},
    views::{DecisionSummary, Event, Resolution, Settling, Stage},
};
use crate::room::{InviteStatus, Role, RoomConfig};

macro_rules! wire_types {
    ($($reply:item)*) => { $(#[derive(Serialize, JsonSchema)] $reply)* };
}
pub(super) use wire_types;

pub(super) fn is_false(value: &bool) -> bool {
    !value
}

wire_types! {
    pub struct Done {
        pub ok: bool,
    }

    pub struct RoomCreated<'a> {
        pub slug: &'a str,
        /// The link to share.
        pub url: &'a str,
        /// The operator's credential. The host keeps only its hash.
        pub creator_token: String,
        pub participant_id: &'a str,
        pub about: Option<&'a str>,
        pub voting_ends_at: Option<Iso>,
        /// The issuer of the creator's mandate, if there was one.
        pub owner_principal_id: Option<&'a str>,
        pub config: &'a RoomConfig,
    }

    pub struct Joined<'a> {
        pub participant_id: &'a str,
        /// Null for a seat that a mandate holds.
        pub participant_token: Option<String>,
        pub display_name: &'a str,
        pub role: Role,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub agent_did: Option<&'a str>,
        /// Says so when the name asked for was taken, or an existing seat was recovered.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub note: Option<String>,
    }

    pub struct Asked<'a> {
        pub ok: bool,
        pub slug: &'a str,
        pub decision: DecisionSummary<'a>,
        #[serde(skip_serializing_if = "is_false")]
        pub already_open: bool,
    }

    pub struct Proposed<'a> {
        pub accepted: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub reason: Option<&'static str>,
        pub options: Vec<Cow<'a, str>>,
        pub choosing_open: bool,
    }

    pub struct Posted {
        pub ok: bool,
        pub id: String,
    }

    pub struct Responded<'a> {
        pub ok: bool,
        pub slug: &'a str,
        #[serde(flatten)]
        pub response: Recorded<'a>,
        /// The number of the decision responded to, which the remaining fields describe.
        pub decision: u32,
        pub status: Stage,
        pub resolved_winner: Option<&'a str>,
        pub resolved_outcome: Option<Resolution>,
        #[serde(skip_serializing_if = "is_false")]
        pub agreement: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub settling: Option<Settling<'a>>,
    }

    #[serde(untagged)]
    pub enum Recorded<'a> {
        Choice {
            #[schemars(with = "ChoiceSchema")]
            cast_choice: Choice<'a>,
        },
        Abstention { abstained: bool, reason: &'a str },
    }

    pub struct Closed<'a> {
        pub ok: bool,
        pub slug: &'a str,
        pub concluded_at: Iso,
        pub receipt_hash: String,
        pub prev_hash: Option<String>,
    }

    pub struct Deleted<'a> {
        pub ok: bool,
        pub deleted_room_slug: &'a str,
    }

    #[serde(tag = "status", rename_all = "snake_case")]
    pub enum Woken<'a> {
        /// A decision awaits your choice or, if its status is `resolved`, has sealed.
        Actionable {
            #[serde(rename = "for")]
            target: WaitTarget,
            decision: Box<DecisionSummary<'a>>,
            #[serde(skip_serializing_if = "Vec::is_empty")]
            also_actionable: Vec<DecisionSummary<'a>>,
        },
        Activity { event: EventPointer<'a> },
        Timeout { next_poll_at: Iso, hint: &'static str },
    }

    pub struct EventPointer<'a> {
        pub seq: u64,
        #[serde(rename = "type")]
        pub event_type: &'static str,
        pub who: Option<&'a str>,
    }

    pub struct Events<'a> {
        pub slug: &'a str,
        #[schemars(with = "Vec<Event>")]
        pub events: Vec<Box<serde_json::value::RawValue>>,
        /// The seq of the room's newest event.
        pub head_seq: u64,
    }

    pub struct Invite<'a> {
        pub code: &'a str,
        pub label: &'a str,
        pub role: Role,
        pub expected: bool,
        pub status: InviteStatus,
        pub binding: Binding,
        pub created_at: Iso,
        pub expires_at: Option<Iso>,
        pub accepted_at: Option<Iso>,
        pub accepted_participant_id: Option<&'a str>,
        pub revoked_at: Option<Iso>,
    }

    pub struct Invited<'a> {
        pub slug: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub about: Option<&'a str>,
        pub invite: Invite<'a>,
        /// Secret, and shown only here.
        pub invite_token: &'a str,
        pub join_url: &'a str,
        pub join_command: &'a str,
        /// A whole invitation, to paste to the invited person or agent.
        pub paste_block: String,
    }

    pub struct Invites<'a> {
        pub slug: &'a str,
        pub invites: Vec<Invite<'a>>,
    }

    pub struct InviteRevoked<'a> {
        pub slug: &'a str,
        pub invite: Invite<'a>,
    }

    pub struct RoleSet<'a> {
        pub slug: &'a str,
        pub participant: Member<'a>,
    }

    pub struct Member<'a> {
        pub id: &'a str,
        pub display_name: &'a str,
        pub role: Role,
    }

    pub struct SettingsUpdated<'a> {
        pub slug: &'a str,
        pub config: &'a RoomConfig,
        pub changed: Vec<String>,
        /// Says which changes apply only from the next decision, and who can no longer respond.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub note: Option<String>,
    }

    pub struct WebhookRegistered<'a> {
        pub ok: bool,
        pub webhook_id: &'a str,
        /// Shown only here.
        pub signing_secret: &'a str,
        pub url: &'a str,
        pub event_types: &'a [String],
    }

    pub struct Webhooks<'a> {
        pub slug: &'a str,
        pub webhooks: Vec<Webhook<'a>>,
    }

    pub struct Webhook<'a> {
        pub id: &'a str,
        pub url: &'a str,
        /// Empty means every type.
        pub event_types: &'a [String],
        pub created_at: Iso,
        pub disabled_at: Option<Iso>,
        /// Why the last attempt failed, or why the webhook was disabled.
        pub last_error: Option<&'a str>,
        pub next_attempt_at: Option<Iso>,
    }
}
