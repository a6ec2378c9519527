//! A decision, as several replies show it.

use std::borrow::Cow;

use quorate_base::time::Iso;
use quorate_room::{ChoiceVisibility, Resolution, Stage};
use quorate_tally::{System, Tallies, TieBreak};

use crate::wire::{is_default, wire_types};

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
        pub tie_break: Option<TieBreak>,
        #[serde(flatten)]
        pub ruled: Option<Ruled<'a>>,
        #[serde(flatten)]
        pub incidents: Incidents,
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
        #[serde(flatten)]
        pub ruled: Option<Ruled<'a>>,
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
        pub summary: Option<Cow<'a, str>>,
        #[serde(flatten)]
        pub incidents: Incidents,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub cancel_reason: Option<&'a str>,
        pub prev_hash: Option<String>,
        pub receipt_hash: Option<String>,
    }

    /// What a decision adds in a room that has rules.
    pub struct Ruled<'a> {
        /// How it is decided, in a sentence.
        pub rules: String,
        /// The one that its rules name, while it is open.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub mechanism: Option<System>,
        /// Whether it takes only signed responses.
        #[serde(skip_serializing_if = "is_default")]
        pub signed: bool,
        /// Fixed when choices open.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub roll: Option<RollSize>,
        /// In order of election, once it has sealed.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub winners: Option<Vec<Cow<'a, str>>>,
        /// Whether a motion passed, once it has been counted.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub carried: Option<bool>,
    }

    pub struct RollSize {
        pub voters: u32,
        /// Their votes together.
        pub weight: u64,
    }

    /// What befell a decision's voters while it was open. Its receipt names them.
    #[derive(Default)]
    pub struct Incidents {
        /// How many left, or were made observers.
        #[serde(skip_serializing_if = "is_default")]
        pub removed_voters: u32,
        /// How many seats changed hands by their invite.
        #[serde(skip_serializing_if = "is_default")]
        pub recovered_seats: u32,
    }

    pub struct Settling<'a> {
        pub seals_in_seconds: u64,
        /// The winner as things stand; null while choices are hidden.
        pub presumptive: Option<Cow<'a, str>>,
    }

    pub struct Rules {
        pub how_to_choose: Cow<'static, str>,
        pub can_propose: bool,
        pub choices_lock: &'static str,
        pub choices_visible: ChoiceVisibility,
    }

    pub struct OneDecision<'a> {
        pub slug: &'a str,
        /// With `mechanism` and `salt`, what a signature covers besides the decision's own fields.
        pub room_url: &'a str,
        pub mechanism: System,
        pub salt: Option<String>,
        pub decision: DecisionSummary<'a>,
        pub rules: Rules,
        /// Whether it is waiting on you.
        pub needs_you: bool,
        /// When it opened, choices opened, you responded or it sealed, whichever was last.
        pub updated_at: Iso,
        /// The seq of the room's newest event.
        pub current_through: u64,
    }
}
