//! What has happened: deltas for agents, and events for programs.

use std::collections::BTreeMap;

use quorate_base::time::Iso;
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value, value::RawValue};

use super::{Resolution, Stage};
use crate::{
    replies::{is_false, wire_types},
    requests::Stance,
    room::Role,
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
        pub last_result: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub your_status: Option<String>,
        /// Present for an observer.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub role: Option<Role>,
        #[schemars(with = "Vec<Entry>")]
        pub new: Vec<Box<RawValue>>,
        /// Pass this as the next `since`.
        pub current_through: u64,
        /// `next` is present when there is more than one response can hold.
        pub more: BTreeMap<&'static str, String>,
    }

    pub struct Entry<'a> {
        pub seq: u64,
        pub at: Iso,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub who: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub decision_seq: Option<u32>,
        #[serde(skip_serializing_if = "is_false")]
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
        DecisionOpened { question: &'a str },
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
            #[serde(skip_serializing_if = "is_false")]
            revised: bool,
        },
        Abstained { reason: &'a str },
        DecisionResolved {
            question: &'a str,
            winner: Option<&'a str>,
            outcome: Resolution,
            summary: &'a str,
            #[serde(skip_serializing_if = "Option::is_none")]
            cancel_reason: Option<&'a str>,
        },
        Joined { role: Role },
        /// A member who has left has the role `left`.
        RoleUpdated { role: Value },
        InviteCreated { name: &'a str, role: Role },
        /// The new values, with an authority given by its kind.
        SettingsUpdated { settings: &'a Map<String, Value> },
        RoomConcluded { closing_statement: Option<&'a str> },
    }

    pub struct Event {
        pub id: String,
        pub seq: u64,
        pub event_type: &'static str,
        pub occurred_at: Iso,
        pub decision_id: Option<String>,
        pub data: Map<String, Value>,
    }
}
