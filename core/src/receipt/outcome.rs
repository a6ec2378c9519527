//! What a receipt says about a count: its effective parameters and its result. The host signs
//! these, and the verifier derives them again with the same functions.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::claims::canonical;
use crate::mechanism::{
    CREDITS_PER_VOTER, Count, Election, MAX_SCORE, Mechanism, Method, Outcome, Shape, Slate, Trace,
};

/// Scores by option text.
#[cfg_attr(feature = "typescript", tsify::declare)]
pub type Tallies = BTreeMap<String, f64>;

/// The question, the options, and the settings that the mechanism ran with.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Parameters {
    #[serde(default)]
    pub question: String,
    #[serde(default)]
    pub options: Vec<String>,
    /// The share of eligible voters who had to respond.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quorum: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub agreement: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ballot_mode: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass_threshold: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pass_threshold_comparison: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub plurality_fallthrough: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub tie_break: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub min_score: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_score: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub credits_per_voter: Option<f64>,
}

impl Parameters {
    /// For a receipt that records no count.
    pub fn uncounted(question: &str, slate: &Slate) -> Self {
        Self { question: question.to_owned(), options: slate.options().to_vec(), ..Self::default() }
    }

    pub fn effective(question: &str, election: &Election) -> Self {
        let Election { method, slate, quorum, .. } = *election;
        let shape = method.mechanism().shape();
        let threshold = method.threshold();
        let either = |first: bool, a: &str, b: &str| if first { a } else { b }.to_owned();
        Self {
            quorum: Some(quorum),
            // GRP's CLI rejects an agreement that has no options, and with it the room's chain.
            agreement: (method.is_agreement() && !slate.is_empty()).then_some(true),
            ballot_mode: threshold
                .map(|_| either(shape == Shape::Single, "single_choice", "approval")),
            pass_threshold: threshold.map(|threshold| threshold.share),
            pass_threshold_comparison: threshold.map(|it| either(it.strict, "strict", "inclusive")),
            plurality_fallthrough: threshold.map(|_| !method.needs_majority()),
            tie_break: Some(either(method.needs_majority(), "no_pass", "random_seeded")),
            min_score: (shape == Shape::Scores).then_some(0.0),
            max_score: (shape == Shape::Scores).then_some(MAX_SCORE),
            credits_per_voter: (shape == Shape::Credits).then_some(CREDITS_PER_VOTER),
            ..Self::uncounted(question, slate)
        }
    }

    /// The method that these parameters call for, if the mechanism offers it.
    pub fn method(&self, mechanism: Mechanism) -> Option<Method> {
        // An agreement without options lacks its marker, but keeps its threshold.
        match self.agreement == Some(true) || self.pass_threshold == Some(1.0) {
            true => Method::agreement(mechanism),
            false => Some(mechanism.into()),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Completed,
    Rejected,
    Tied,
    NoQuorum,
    Canceled,
}

// Fields stand in JCS order.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SignedOutcome {
    #[serde(default)]
    pub diagnostics: Diagnostics,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mechanism_outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quorum_met: Option<bool>,
    pub status: Status,
    #[serde(serialize_with = "canonical")]
    pub tallies: Tallies,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    pub winning_option: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Diagnostics {
    pub cast_votes: u32,
    /// The electorate's size, or the quorum where that is larger.
    pub eligible_voters: u32,
    /// Ballots plus abstentions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub participating_voters: Option<u32>,
}

impl SignedOutcome {
    pub fn of(election: &Election, count: Count) -> Self {
        let status = match count.winner {
            Some(_) => Status::Completed,
            None if !count.quorum_met => Status::NoQuorum,
            None if count.trace.leaders.len() > 1 && !election.method.is_agreement() => {
                Status::Tied
            }
            None => Status::Rejected,
        };
        Self {
            diagnostics: Diagnostics {
                cast_votes: election.ballots.len() as u32,
                eligible_voters: election.eligible_voters,
                participating_voters: Some(election.participating_voters),
            },
            mechanism_outcome: Some(count.outcome),
            quorum_met: Some(count.quorum_met),
            status,
            tallies: count.scores_by_text(election.slate),
            trace: Some(count.trace),
            winning_option: count.winner.map(|winner| election.slate.text(winner).to_owned()),
        }
    }

    /// For a cancellation or a conclusion.
    pub fn uncounted(status: Status, eligible_voters: u32) -> Self {
        Self {
            diagnostics: Diagnostics { eligible_voters, ..Diagnostics::default() },
            mechanism_outcome: None,
            quorum_met: None,
            status,
            tallies: Tallies::new(),
            trace: None,
            winning_option: None,
        }
    }
}
