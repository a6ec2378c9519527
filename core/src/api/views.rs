//! What reads return.

use std::{borrow::Cow, collections::BTreeMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, value::RawValue};

use super::{
    replies::{Invite, Member, is_false, wire_types},
    requests::Stance,
};
use crate::{
    mechanism::TieBreak,
    receipt::{Status, Tallies},
    room::{ChoiceVisibility, InviteStatus, Role, RoomConfig},
    time::Iso,
};

fn is_zero(count: &usize) -> bool {
    *count == 0
}

/// Where a room or a decision stands. Only a room can be `open` or `concluded`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Open,
    Proposing,
    Voting,
    Resolved,
    Concluded,
}

/// How a decision ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    Pass,
    PluralityPass,
    NoPass,
    Canceled,
}

wire_types! {
    #[serde(untagged)]
    pub enum RoomRead<'a> {
        View(AgentView<'a>),
        Delta(Delta<'a>),
        Full(FullState<'a>),
    }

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
        pub current_through: u64,
        /// The oldest open decision.
        pub decision: Option<OpenDecision<'a>>,
        /// Present when several are open.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub decisions_open: Vec<OpenRow<'a>>,
        #[schemars(with = "Vec<Said>")]
        pub discussion: &'a RawValue,
        #[serde(skip_serializing_if = "is_zero")]
        pub discussion_earlier: usize,
        #[schemars(with = "Roster")]
        pub roster: &'a RawValue,
        #[schemars(with = "Vec<Decided>")]
        pub decided: &'a RawValue,
        #[serde(skip_serializing_if = "is_zero")]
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
        #[serde(skip_serializing_if = "is_false")]
        pub agreement: bool,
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
    }

    pub struct Settling<'a> {
        pub seals_in_seconds: u64,
        /// The winner as things stand; null while choices are hidden.
        pub presumptive: Option<Cow<'a, str>>,
    }

    pub struct OpenRow<'a> {
        pub seq: u32,
        pub question: Cow<'a, str>,
        pub status: Stage,
        #[serde(skip_serializing_if = "is_false")]
        pub agreement: bool,
        pub options: usize,
        pub choice_visibility: ChoiceVisibility,
        pub choices_cast: u32,
        pub closes_at: Iso,
        pub seconds_left: u64,
        #[serde(skip_serializing_if = "is_false")]
        pub needs_you: bool,
    }

    pub struct Said {
        pub who: String,
        pub said: String,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub stance: Option<Stance>,
        pub at: Iso,
    }

    pub struct Roster<'a> {
        pub joined: Vec<RosterRow<'a>>,
        #[serde(skip_serializing_if = "is_zero")]
        pub joined_more: usize,
        #[serde(skip_serializing_if = "is_zero")]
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
        pub receipt: String,
    }

    pub struct Chosen<'a> {
        pub who: &'a str,
        /// A single choice's option number.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub option: Option<u32>,
        pub choice: Value,
        pub at: Iso,
    }

    pub struct Abstained<'a> {
        pub who: &'a str,
        pub reason: &'a str,
        pub at: Iso,
    }

    pub struct Rules {
        pub how_to_choose: &'static str,
        pub can_propose: bool,
        pub choices_lock: &'static str,
        pub choices_visible: ChoiceVisibility,
    }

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
        DecisionResolved { question: &'a str, winner: Option<&'a str>, outcome: Resolution, summary: &'a str },
        Joined { role: Role },
        /// A member who has left has the role `left`.
        RoleUpdated { role: Value },
        InviteCreated { name: &'a str, role: Role },
        RoomConcluded { closing_statement: Option<&'a str> },
    }

    pub struct Event {
        pub id: String,
        pub seq: u64,
        pub event_type: &'static str,
        pub occurred_at: Iso,
        pub decision_id: Option<String>,
        pub data: serde_json::Map<String, Value>,
    }

    /// The oldest open decision or, when none is open, the last one sealed.
    pub struct Current<'a> {
        pub slug: &'a str,
        pub status: Stage,
        pub created_at: Iso,
        pub question: &'a str,
        pub context: Option<&'a str>,
        pub options: &'a [String],
        pub resolved_at: Option<Iso>,
        pub resolved_outcome: Option<Resolution>,
        pub resolved_winner: Option<&'a str>,
        pub resolution_payload: Option<Counted<'a>>,
    }

    pub struct Counted<'a> {
        pub outcome: Resolution,
        /// Null when the options are very long; the receipt has it.
        pub per_option_score: Option<Tallies>,
        pub cast_votes: u32,
        pub eligible_voters: u32,
        pub quorum_met: bool,
        pub tie_break: Option<&'a TieBreak>,
    }

    pub struct DecisionSummary<'a> {
        pub id: &'a str,
        pub seq: u32,
        pub question: &'a str,
        pub context: Option<&'a str>,
        pub options: Vec<Cow<'a, str>>,
        /// Who proposed each option; null for those that came with the question.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub option_proposers: Option<Vec<Option<&'a str>>>,
        pub eligible_participant_ids: Option<Vec<&'a str>>,
        pub status: Stage,
        pub agreement: bool,
        /// This decision's own, which can differ from the room's present setting.
        pub choice_visibility: ChoiceVisibility,
        /// Likewise, while it is open and has one.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub quorum: Option<u32>,
        /// Likewise, while it is open: `when_determined` or `at_close`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub choices_lock: Option<&'static str>,
        pub proposals_open: bool,
        /// Null unless the decision began by collecting options.
        pub voting_opens_at: Option<Iso>,
        pub voting_ends_at: Iso,
        pub resolved_at: Option<Iso>,
        pub resolved_outcome: Option<Resolution>,
        pub resolved_winner: Option<&'a str>,
        /// The result and its tally, in a sentence.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub summary: Option<&'a str>,
        pub prev_hash: Option<String>,
        pub receipt_hash: Option<String>,
    }

    pub struct FullState<'a> {
        #[serde(flatten)]
        pub current: Current<'a>,
        pub about: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub voting_ends_at: Option<Iso>,
        pub config: &'a RoomConfig,
        pub participant_count: usize,
        pub eligible_voters: u32,
        pub vote_count: u32,
        pub active_decision_id: Option<&'a str>,
        pub concluded_at: Option<Iso>,
        pub closing_statement: Option<&'a str>,
        #[schemars(with = "Vec<DecisionSummary>")]
        pub decisions: Vec<Box<RawValue>>,
        pub participants: Vec<Participant<'a>>,
        pub invites: Vec<Invite<'a>>,
        #[schemars(with = "Vec<Message>")]
        pub discussion: Vec<Box<RawValue>>,
        pub votes_visible_during: bool,
        #[schemars(with = "Option<Vec<Vote>>")]
        pub votes: Option<Vec<Box<RawValue>>>,
        #[schemars(with = "Vec<Abstention>")]
        pub abstentions: Vec<Box<RawValue>>,
        pub current_through: u64,
        /// For each list that was cut to size, where to read all of it.
        pub more: BTreeMap<&'static str, String>,
    }

    pub struct Participant<'a> {
        #[serde(flatten)]
        pub member: Member<'a>,
        pub joined_at: Iso,
        pub last_seen_at: Option<Iso>,
        pub deliberated_at: Option<Iso>,
        pub voted_at: Option<Iso>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub agent_did: Option<&'a str>,
        /// The issuer of the mandate that holds the seat.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub principal: Option<&'a str>,
    }

    pub struct Message<'a> {
        pub id: String,
        pub participant_id: &'a str,
        pub body: &'a str,
        pub stance: Option<Stance>,
        pub posted_at: Iso,
        pub decision_id: Option<&'a str>,
    }

    pub struct Vote<'a> {
        pub participant_id: &'a str,
        /// The option's text, or an array or map ballot as JSON text.
        pub choice: String,
        pub cast_at: Iso,
        pub rationale: Option<&'a str>,
    }

    pub struct Abstention<'a> {
        pub participant_id: &'a str,
        pub reason: &'a str,
        pub declared_at: Iso,
    }

    /// A sealed decision in `/outcome`, less its receipt.
    pub struct ChainRow<'a> {
        pub seq: u32,
        pub question: &'a str,
        pub context: Option<&'a str>,
        #[serde(skip_serializing_if = "is_false")]
        pub agreement: bool,
        pub status: Status,
        pub resolved_at: Iso,
        pub resolved_outcome: Resolution,
        pub resolved_winner: Option<&'a str>,
        /// Null when the options are very long; the receipt has them.
        pub tallies: Option<Tallies>,
        /// The last draw that chose among options with any support.
        pub tie_break: Option<&'a TieBreak>,
        pub prev_hash: Option<String>,
        pub receipt_hash: String,
    }

    pub struct ConclusionRow<'a> {
        pub concluded_at: Iso,
        pub closing_statement: Option<&'a str>,
        pub prev_hash: Option<String>,
        pub receipt_hash: String,
    }

    pub struct Verification {
        pub jwks_url: String,
    }
}

/// The shapes of the replies that are streamed piece by piece, for the OpenAPI document.
pub mod streamed {
    use super::*;

    /// One server-sent event.
    #[derive(JsonSchema)]
    pub struct Frame {
        pub id: String,
        /// The `event_type`.
        pub event: String,
        /// The whole event, as in `/events`.
        #[schemars(extend("contentMediaType" = "application/json"))]
        pub data: String,
    }

    #[derive(JsonSchema)]
    pub struct Outcome<'a> {
        #[serde(flatten)]
        pub current: Current<'a>,
        pub verification: Verification,
        /// In seal order.
        pub decisions: Vec<Signed<ChainRow<'a>>>,
        /// Null until the room has closed, and on every page but the last.
        pub conclusion: Option<Signed<ConclusionRow<'a>>>,
        /// The request's `after`, on every page but the first.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub after: Option<u32>,
        /// Pass this as `after` for the next page.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub next_after: Option<u32>,
    }

    #[derive(JsonSchema)]
    #[schemars(inline)]
    pub struct Signed<Row> {
        #[serde(flatten)]
        pub row: Row,
        pub receipt_jws: String,
    }

    #[derive(JsonSchema)]
    pub struct Decisions<'a> {
        pub slug: &'a str,
        pub decisions: Vec<DecisionSummary<'a>>,
        /// The request's `after`, on every page but the first.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub after: Option<u32>,
        /// Pass this as `after` for the next page.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub next_after: Option<u32>,
    }

    #[derive(JsonSchema)]
    pub struct Export<'a> {
        #[serde(flatten)]
        pub outcome: Outcome<'a>,
        pub about: Option<&'a str>,
        pub config: RoomConfig,
        pub participants: Vec<Participant<'a>>,
        pub invites: Vec<Invite<'a>>,
        /// Every decision, by number, with its options in full.
        pub agenda: Vec<DecisionSummary<'a>>,
        pub timeline: Vec<Entry<'a>>,
    }
}
