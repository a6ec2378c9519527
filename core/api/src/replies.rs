//! What acts return.

use std::borrow::Cow;

use quorate_base::{error::Result, time::Iso};
use quorate_room::{Resolution, Role, Stage, WaitTarget};
use quorate_tally::Choice;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Serialize;
use serde_json::Value;

use crate::{
    config::RoomConfig,
    json_stream::Deferred,
    requests::ChoiceSchema,
    views::{DecisionSummary, Event, Incidents, Invite, Member, Ruled, Settling, UntimedEntry},
    wire::{is_default, wire_types},
};

/// A reply with `"ok": true` before its own members.
#[derive(Serialize)]
pub struct Acknowledged<T> {
    ok: bool,
    #[serde(flatten)]
    reply: T,
}

impl<T> Acknowledged<T> {
    pub fn new(reply: T) -> Self {
        Self { ok: true, reply }
    }
}

pub(crate) fn to_json(reply: &impl Serialize, says_ok: bool) -> Result<String> {
    Ok(match says_ok {
        true => serde_json::to_string(&Acknowledged::new(reply))?,
        false => serde_json::to_string(reply)?,
    })
}

impl<T: JsonSchema> JsonSchema for Acknowledged<T> {
    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        let mut schema = T::json_schema(generator);
        let members = schema.ensure_object();
        if let Value::Object(properties) =
            members.entry("properties").or_insert(Value::Object(Default::default()))
        {
            properties.insert("ok".into(), bool::json_schema(generator).into());
        }
        if let Value::Array(required) =
            members.entry("required").or_insert(Value::Array(Vec::new()))
        {
            required.insert(0, "ok".into());
        }
        schema
    }
}

wire_types! {
    pub struct Done {
    }

    pub struct RoomCreated<'a> {
        pub slug: &'a str,
        /// The link to share.
        pub url: &'a str,
        /// The organiser's credential. The host keeps only its hash. An agent that has signed in gets
        /// none, and goes on with its access token.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub creator_token: Option<String>,
        pub participant_id: &'a str,
        pub about: Option<&'a str>,
        pub voting_ends_at: Option<Iso>,
        /// The issuer of the creator's mandate, if there was one.
        pub owner_principal_id: Option<&'a str>,
        pub config: RoomConfig,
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
        #[serde(flatten)]
        pub awaiting: Option<Awaiting<'a>>,
    }

    /// Over MCP, the decision that awaits a newcomer, if it is short. It saves them a call.
    pub struct Awaiting<'a> {
        pub decision: Question<'a>,
        /// How many messages there are to read.
        #[serde(skip_serializing_if = "is_default")]
        pub discussion_earlier: u64,
        pub current_through: u64,
    }

    pub struct Question<'a> {
        pub seq: u32,
        pub question: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub context: Option<&'a str>,
        pub options: &'a [String],
        /// Present unless the ballot is simply one option's text or number.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub how_to_choose: Option<Cow<'static, str>>,
        #[serde(skip_serializing_if = "is_default")]
        pub agreement: bool,
        #[serde(flatten)]
        pub ruled: Option<Ruled<'a>>,
        pub seconds_left: u64,
    }

    pub struct Asked<'a> {
        pub slug: &'a str,
        pub decision: DecisionSummary<'a>,
        #[serde(skip_serializing_if = "is_default")]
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
        pub id: String,
    }

    pub struct Responded<'a> {
        pub slug: &'a str,
        #[serde(flatten)]
        pub response: Recorded<'a>,
        /// The member whose proxy responded.
        #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
        pub for_member: Option<&'a str>,
        /// The number of the decision responded to, which the remaining fields describe.
        pub decision: u32,
        pub question: &'a str,
        pub status: Stage,
        pub resolved_winner: Option<&'a str>,
        pub resolved_outcome: Option<Resolution>,
        #[serde(flatten)]
        pub incidents: Incidents,
        #[serde(flatten)]
        pub ruled: Option<Ruled<'a>>,
        #[serde(skip_serializing_if = "is_default")]
        pub agreement: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub settling: Option<Settling<'a>>,
    }

    #[serde(untagged)]
    pub enum Recorded<'a> {
        Choice {
            #[schemars(with = "ChoiceSchema")]
            cast_choice: Choice<'a>,
            /// Keep this secret: it finds your ballot among the anonymous ones in the receipt.
        #[serde(skip_serializing_if = "Option::is_none")]
            tracker: Option<String>,
        },
        Abstention { abstained: bool, reason: &'a str },
    }

    pub struct Closed<'a> {
        pub slug: &'a str,
        pub concluded_at: Iso,
        pub receipt_hash: String,
        pub prev_hash: Option<String>,
    }

    pub struct Deleted<'a> {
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

    /// The end of a wait, with what has happened since its cursor.
    pub struct Waited<'a> {
        #[serde(flatten)]
        pub woken: Woken<'a>,
        /// How many ballots and changes of membership or settings were left out of `new`.
        /// A read with the same `since` has them.
        #[serde(skip_serializing_if = "is_default")]
        pub skipped: u64,
        /// What others did.
        pub new: Vec<UntimedEntry<'a>>,
        /// Pass this as the next `since`.
        pub current_through: u64,
        /// More has happened after `current_through`.
        #[serde(skip_serializing_if = "is_default")]
        pub more: bool,
    }

    pub struct EventPointer<'a> {
        pub seq: u64,
        #[serde(rename = "type")]
        pub event_type: &'static str,
        pub who: Option<&'a str>,
    }

    pub struct Events<'a> {
        pub slug: &'a str,
        pub events: Deferred<Vec<Event<'a>>>,
        /// The seq of the room's newest event.
        pub head_seq: u64,
    }

    pub struct Invited<'a> {
        pub slug: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub about: Option<&'a str>,
        pub invite: Invite<'a>,
        /// Secret, and shown only here. Null if the host mails the invitee a link instead.
        pub invite_token: Option<String>,
        pub join_url: String,
        pub join_command: Option<String>,
        /// A whole invitation, to paste to the invited person or agent.
        pub paste_block: String,
    }

    pub struct InvitedMany<'a> {
        /// In the order of the request.
        pub members: Vec<PersonalLink<'a>>,
    }

    pub struct PersonalLink<'a> {
        pub name: &'a str,
        pub status: LinkStatus,
        /// The invite's `code`, which is no secret.
        pub invite: Option<&'a str>,
        /// Secret, and shown only here. It works once.
        pub link: Option<String>,
        /// Whether the host sends this member's links by mail, in which case no call returns one.
        pub mailed: bool,
    }

    #[serde(rename_all = "snake_case")]
    pub enum LinkStatus {
        Invited,
        Renewed,
        AlreadyInvited,
        AlreadyJoined,
        /// The name stays with the seat of a member who has left.
        Left,
    }

    pub struct Welcome<'a> {
        pub about: Option<&'a str>,
        pub name: &'a str,
        pub role: Role,
        /// Whether joining would take over a seat that is held.
        pub recovers: bool,
        pub is_closed: bool,
    }

    pub struct Parcel {
        pub expires_at: Iso,
    }

    pub struct Collected {
        pub sealed: String,
    }

    pub struct Invites<'a> {
        pub slug: &'a str,
        pub invites: Deferred<Vec<Invite<'a>>>,
    }

    pub struct InviteRevoked<'a> {
        pub slug: &'a str,
        pub invite: Invite<'a>,
    }

    pub struct RoleSet<'a> {
        pub slug: &'a str,
        pub participant: Member<'a>,
        /// Says what waits for a decision to seal, and what stands in one that is open.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub note: Option<String>,
    }

    pub struct SettingsUpdated<'a> {
        pub slug: &'a str,
        pub config: RoomConfig,
        pub changed: Vec<String>,
        /// Says which changes wait for a decision to seal, and who can no longer respond.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub note: Option<String>,
    }

    pub struct WebhookRegistered<'a> {
        pub webhook_id: &'a str,
        /// Shown only here.
        pub signing_secret: &'a str,
        pub url: &'a str,
        pub event_types: &'a [String],
    }

    /// What a webhook is sent.
    pub struct WebhookBody<'a> {
        #[serde(flatten)]
        pub event: Event<'a>,
        pub slug: &'a str,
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
