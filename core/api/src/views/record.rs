//! A room's record: its full state, and the rows of its history.

use std::{borrow::Cow, collections::BTreeMap};

use quorate_base::time::Iso;
use quorate_receipt::Status;
use quorate_tally::{Tallies, TieBreak};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::value::RawValue;

use super::{Resolution, Stage};
use crate::{
    replies::{Invite, Member, is_false, wire_types},
    requests::Stance,
    room::{ChoiceVisibility, RoomConfig},
};

wire_types! {
    /// The oldest open decision or, when none is open, the last one sealed.
    pub struct Current<'a> {
        pub slug: &'a str,
        pub status: Stage,
        pub created_at: Iso,
        pub question: &'a str,
        pub context: Option<&'a str>,
        pub options: Vec<Cow<'a, str>>,
        pub resolved_at: Option<Iso>,
        pub resolved_outcome: Option<Resolution>,
        pub resolved_winner: Option<Cow<'a, str>>,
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
        pub resolved_winner: Option<Cow<'a, str>>,
        /// The result and its tally, in a sentence.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub summary: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub cancel_reason: Option<&'a str>,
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
        /// What receipts call this member.
        pub agent_id: &'a str,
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

    /// A member who has left, whom receipts may still name.
    pub struct FormerParticipant<'a> {
        pub id: &'a str,
        pub agent_id: &'a str,
        pub display_name: &'a str,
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
        /// Opens the receipt's commitments to the context and the voters' names, in hex.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub salt: Option<String>,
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
