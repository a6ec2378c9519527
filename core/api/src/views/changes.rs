//! What has happened: deltas for agents, and events for programs.

use std::{borrow::Cow, collections::BTreeMap};

use quorate_base::time::Iso;
use quorate_receipt::Status;
use quorate_room::{Resolution, Role, Stage, Stance};
use quorate_tally::Weight;
use serde_json::{Map, Value};

use super::decision::{Incidents, Ruled};
use crate::{
    json_stream::Deferred,
    wire::{is_default, wire_types},
};

wire_types! {
    /// What has happened since an earlier read.
    pub struct Delta<'a> {
        pub slug: &'a str,
        pub status: Stage,
        pub agent: &'static str,
        pub state: String,
        /// Stands beside `state` when nothing is open.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub last_result: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub your_status: Option<String>,
        /// Present for an observer.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub role: Option<Role>,
        pub new: Deferred<Vec<Entry<'a>>>,
        /// Pass this as the next `since`.
        pub current_through: Deferred<u64>,
        /// `next` is present when there is more than one response can hold.
        pub more: Deferred<BTreeMap<&'static str, String>>,
    }

    pub struct Entry<'a> {
        pub seq: u64,
        pub at: Iso,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub who: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub decision_seq: Option<u32>,
        /// The member whose proxy responded.
        #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
        pub for_member: Option<&'a str>,
        #[serde(skip_serializing_if = "is_default")]
        pub agreement: bool,
        #[serde(flatten)]
        pub what: Happening<'a>,
    }

    /// An entry as a wait gives it: without its time, which an agent has little use for.
    pub struct UntimedEntry<'a> {
        pub seq: u64,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub who: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub decision_seq: Option<u32>,
        #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
        pub for_member: Option<&'a str>,
        #[serde(skip_serializing_if = "is_default")]
        pub agreement: bool,
        #[serde(flatten)]
        pub what: Happening<'a>,
    }

    #[serde(tag = "type", rename_all = "snake_case")]
    pub enum Happening<'a> {
        Discussion {
            said: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            stance: Option<Stance>,
        },
        OptionProposed { option: &'a str, option_number: u32 },
        DecisionOpened {
            question: &'a str,
            /// How it is decided, in a room with rules.
            #[serde(skip_serializing_if = "Option::is_none")]
            rules: Option<String>,
        },
        ChoosingStarted { question: &'a str },
        /// Has none of `option`, `choice` and `rationale` while choices are hidden.
        ChoiceSubmitted {
            #[serde(skip_serializing_if = "Option::is_none")]
            option: Option<u32>,
            /// An array or map ballot, as JSON text.
            #[serde(skip_serializing_if = "Option::is_none")]
            choice: Option<String>,
            #[serde(skip_serializing_if = "Option::is_none")]
            rationale: Option<&'a str>,
            #[serde(skip_serializing_if = "is_default")]
            revised: bool,
        },
        Abstained { reason: &'a str },
        DecisionResolved {
            question: &'a str,
            winner: Option<&'a str>,
            outcome: Resolution,
            summary: Cow<'a, str>,
            #[serde(skip_serializing_if = "Option::is_none")]
            cancel_reason: Option<&'a str>,
        },
        Joined { role: Role },
        RoleUpdated { role: Standing },
        WeightUpdated { weight: Weight },
        /// Null when the proxy is withdrawn.
        ProxyUpdated { proxy: Option<&'a str> },
        KeyUpdated {
            replaced: bool,
            #[serde(skip_serializing_if = "is_default")]
            withdrawn: bool,
        },
        /// The seat has a new token, because its invite was used again.
        SeatRecovered {
            /// Or because the host's administrator reissued it.
            #[serde(skip_serializing_if = "is_default")]
            by_administrator: bool,
        },
        OrganiserUpdated { organiser: bool },
        RoomSuspended { reason: Option<&'a str> },
        /// The open decisions' deadlines have moved on by this much.
        RoomResumed { extended_seconds: u32 },
        /// Whatever happened between `restored_from` and this entry may have been lost.
        RoomRestored { restored_from: Iso },
        RoomMoved { from: &'a str, to: &'a str },
        InviteCreated { name: &'a str, role: Role },
        /// The new values, with an authority given by its kind.
        SettingsUpdated { settings: &'a Map<String, Value> },
        RoomConcluded { closing_statement: Option<&'a str> },
    }

    #[serde(rename_all = "snake_case")]
    pub enum Standing {
        Participant,
        Observer,
        Left,
    }

    pub struct Event<'a> {
        pub id: String,
        pub seq: u64,
        pub event_type: &'static str,
        pub occurred_at: Iso,
        pub decision_id: Option<&'a str>,
        pub data: EventData<'a>,
    }

    pub struct EventData<'a> {
        #[serde(flatten)]
        pub details: EventDetails<'a>,
        #[serde(flatten)]
        pub about: Option<AboutDecision>,
        /// The member whose proxy responded.
        #[serde(rename = "for", skip_serializing_if = "Option::is_none")]
        pub for_member: Option<Person<'a>>,
    }

    pub struct AboutDecision {
        pub seq: u32,
        pub agreement: bool,
    }

    #[derive(Clone, Copy)]
    pub struct Person<'a> {
        pub participant_id: &'a str,
        pub display_name: &'a str,
    }

    /// Which of these it is follows from the `event_type`.
    #[serde(untagged)]
    pub enum EventDetails<'a> {
        Opened {
            question: Cow<'a, str>,
            opened_by: Option<Person<'a>>,
            authority: &'a str,
            principal: Option<&'a str>,
        },
        ChoosingStarted { started_by: Option<Person<'a>>, voting_ends_at: Iso },
        Proposed { proposed_by: Option<Person<'a>>, option: Cow<'a, str>, option_number: u32 },
        Posted {
            #[serde(flatten)]
            actor: Option<Person<'a>>,
            id: String,
            stance: Option<Stance>,
            posted_at: Iso,
        },
        Cast {
            #[serde(flatten)]
            actor: Option<Person<'a>>,
            #[serde(flatten)]
            cast: CastChoice,
            revised: bool,
        },
        Abstained {
            #[serde(flatten)]
            actor: Option<Person<'a>>,
            reason: Cow<'a, str>,
        },
        /// It names no actor, since a client would skip the result as its user's own act.
        Completed {
            question: Cow<'a, str>,
            status: Status,
            resolved_outcome: Resolution,
            resolved_winner: Option<Cow<'a, str>>,
            #[serde(flatten)]
            incidents: Incidents,
            #[serde(flatten)]
            ruled: Option<Ruled<'a>>,
            receipt_hash: String,
        },
        Concluded {
            concluded_by: Option<String>,
            statement: Option<&'a str>,
            receipt_hash: Option<String>,
        },
        Joined {
            #[serde(flatten)]
            actor: Option<Person<'a>>,
            name: Option<&'a str>,
            role: Role,
        },
        RoleUpdated {
            #[serde(flatten)]
            member: Person<'a>,
            role: Role,
            updated_by: Option<Person<'a>>,
        },
        WeightUpdated {
            #[serde(flatten)]
            member: Person<'a>,
            weight: Weight,
            updated_by: Option<Person<'a>>,
        },
        ProxyUpdated {
            #[serde(flatten)]
            actor: Option<Person<'a>>,
            proxy: Option<Person<'a>>,
        },
        KeyUpdated {
            #[serde(flatten)]
            actor: Option<Person<'a>>,
            replaced: bool,
            #[serde(skip_serializing_if = "is_default")]
            withdrawn: bool,
        },
        Invite {
            #[serde(flatten)]
            actor: Option<Person<'a>>,
            code: &'a str,
            label: &'a str,
            role: Role,
            /// Present on acceptance.
            #[serde(skip_serializing_if = "Option::is_none")]
            recovered: Option<bool>,
        },
        SettingsUpdated {
            #[serde(flatten)]
            actor: Option<Person<'a>>,
            changed: Vec<&'a String>,
        },
        OrganiserUpdated {
            #[serde(flatten)]
            member: Person<'a>,
            organiser: bool,
            updated_by: Option<Person<'a>>,
        },
        Suspended { reason: Option<&'a str> },
        Resumed { extended_seconds: u32 },
        Restored { restored_from: Iso },
        Moved { from: &'a str, to: &'a str },
        /// Also for a reissued token, whose member is named in the same way.
        Left {
            #[serde(flatten)]
            actor: Option<Person<'a>>,
        },
    }

    #[serde(untagged)]
    pub enum CastChoice {
        Shown { choice: Value, option_number: Option<u32> },
        Hidden { choice_redacted: bool },
        TooLong { choice_too_long: bool },
    }

    /// One server-sent event.
    pub struct Frame {
        pub id: String,
        /// The `event_type`.
        pub event: String,
        /// The whole event, as in `/events`.
        #[schemars(extend("contentMediaType" = "application/json"))]
        pub data: String,
    }
}

impl From<Role> for Standing {
    fn from(role: Role) -> Self {
        match role {
            Role::Participant => Self::Participant,
            Role::Observer => Self::Observer,
        }
    }
}

impl<'a> From<Entry<'a>> for UntimedEntry<'a> {
    fn from(
        Entry { seq, at: _, who, decision_seq, for_member, agreement, what }: Entry<'a>,
    ) -> Self {
        Self { seq, who, decision_seq, for_member, agreement, what }
    }
}
