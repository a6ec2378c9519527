//! The agent view.

use std::{borrow::Cow, collections::BTreeMap};

use quorate_base::time::Iso;
use quorate_room::{ChoiceVisibility, InviteStatus, Resolution, Role, Stage, Stance};
use quorate_tally::Weight;
use serde_json::{Value, value::RawValue};

use super::decision::{Incidents, Ruled, Rules, Settling};
use crate::wire::{is_default, wire_types};

wire_types! {
    /// What an agent needs for its next act. Its size does not grow with the room.
    pub struct AgentView<'a> {
        pub slug: &'a str,
        pub status: Stage,
        pub about: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub role: Option<Role>,
        pub agent: &'static str,
        pub brief: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub your_status: Option<String>,
        /// The member who may respond in your place.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub your_proxy: Option<&'a str>,
        /// The first of the members `for` whom you may respond.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub proxy_for: Vec<&'a str>,
        pub current_through: u64,
        /// The oldest open decision.
        pub decision: Option<OpenDecision<'a>>,
        /// Present when several are open.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub decisions_open: Vec<OpenRow<'a>>,
        #[schemars(with = "Vec<Said>")]
        pub discussion: &'a RawValue,
        #[serde(skip_serializing_if = "is_default")]
        pub discussion_earlier: usize,
        #[schemars(with = "Roster")]
        pub roster: &'a RawValue,
        #[schemars(with = "Vec<Decided>")]
        pub decided: &'a RawValue,
        #[serde(skip_serializing_if = "is_default")]
        pub decided_earlier: usize,
        /// The first few on the current decision; null while they are hidden.
        #[schemars(with = "Option<Vec<Chosen>>")]
        pub choices: Option<&'a RawValue>,
        #[serde(skip_serializing_if = "Option::is_none")]
        #[schemars(with = "Option<Vec<Abstained>>")]
        pub abstentions: Option<&'a RawValue>,
        pub rules: Rules,
        /// Where to go next.
        pub more: BTreeMap<&'static str, String>,
    }

    pub struct OpenDecision<'a> {
        pub seq: u32,
        pub question: &'a str,
        pub context: Option<&'a str>,
        pub options: Vec<Cow<'a, str>>,
        pub status: Stage,
        #[serde(skip_serializing_if = "is_default")]
        pub agreement: bool,
        #[serde(flatten)]
        pub ruled: Option<Ruled<'a>>,
        pub can_propose_more: bool,
        pub can_start_choosing: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub proposals_close_at: Option<Iso>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub seconds_until_voting: Option<u64>,
        pub closes_at: Iso,
        pub seconds_left: u64,
        /// Choices plus abstentions.
        pub choices_cast: u32,
        pub eligible_voters: u32,
        /// The first of an explicit electorate; null when every participant may choose.
        pub eligible: Option<Vec<&'a str>>,
        pub eligible_participant_ids: Option<Vec<&'a str>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub settling: Option<Settling<'a>>,
        #[serde(skip_serializing_if = "is_default")]
        pub needs_you: bool,
        /// Your votes on its roll; absent if you are not on it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub your_weight: Option<Weight>,
    }

    pub struct OpenRow<'a> {
        pub seq: u32,
        pub question: Cow<'a, str>,
        pub status: Stage,
        #[serde(skip_serializing_if = "is_default")]
        pub agreement: bool,
        #[serde(flatten)]
        pub ruled: Option<Ruled<'a>>,
        pub options: usize,
        pub choice_visibility: ChoiceVisibility,
        pub choices_cast: u32,
        pub closes_at: Iso,
        pub seconds_left: u64,
        #[serde(skip_serializing_if = "is_default")]
        pub needs_you: bool,
    }

    pub struct Said<'a> {
        pub who: &'a str,
        pub said: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub stance: Option<Stance>,
        pub at: Iso,
    }

    pub struct Roster<'a> {
        pub joined: Vec<RosterRow<'a>>,
        #[serde(skip_serializing_if = "is_default")]
        pub joined_more: usize,
        #[serde(skip_serializing_if = "is_default")]
        pub observers: usize,
        pub expected: Vec<Expected<'a>>,
        pub waiting_for: Vec<&'a str>,
    }

    pub struct RosterRow<'a> {
        pub name: &'a str,
        pub role: Role,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub room_role: Option<&'static str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub voting_eligible: Option<bool>,
    }

    pub struct Expected<'a> {
        pub name: &'a str,
        pub role: Role,
        pub status: InviteStatus,
    }

    pub struct Decided<'a> {
        pub seq: u32,
        pub question: &'a str,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub winner: Option<&'a str>,
        pub outcome: Resolution,
        #[serde(flatten)]
        pub incidents: Incidents,
        #[serde(flatten)]
        pub ruled: Option<Ruled<'a>>,
        pub receipt: String,
    }

    pub struct Chosen<'a> {
        pub who: &'a str,
        /// A single choice's option number.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub option: Option<u32>,
        pub choice: Value,
        pub at: Iso,
        /// The proxy who chose.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub cast_by: Option<&'a str>,
    }

    pub struct Abstained<'a> {
        pub who: &'a str,
        pub reason: &'a str,
        pub at: Iso,
    }
}
