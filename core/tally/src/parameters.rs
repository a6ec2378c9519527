//! The settings of a count, as a receipt signs them.

use quorate_base::grp_cli;
use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    count::Election,
    mechanism::{CREDITS_PER_VOTER, MAX_SCORE, Mechanism, Method, Shape},
    rules::{RuledElection, Rules},
    slate::Slate,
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
    /// A group's own rules, which stand in place of all the settings above.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", tsify(type = "RuleSet"))]
    pub rules: Option<Rules>,
    /// With `rules`: the weight of everyone who was entitled to vote.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub roll_weight: Option<u64>,
    /// With `rules`: the weight of the ballots and the abstentions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub responded_weight: Option<u64>,
}

impl Parameters {
    /// For a receipt that records no count.
    pub fn uncounted(question: &str, slate: &Slate) -> Self {
        Self { question: question.to_owned(), options: slate.options().to_vec(), ..Self::default() }
    }

    /// With the ballots, their weights and the seed, these are all that a recount needs.
    pub fn ruled(question: &str, election: &RuledElection) -> Self {
        Self {
            rules: Some(election.rules),
            roll_weight: Some(election.roll),
            responded_weight: Some(election.responded),
            ..Self::uncounted(question, election.slate)
        }
    }

    pub fn effective(question: &str, election: &Election) -> Self {
        let Election { method, slate, quorum, .. } = *election;
        let shape = method.mechanism().shape();
        let threshold = method.threshold();
        let either = |first: bool, a: &str, b: &str| if first { a } else { b }.to_owned();
        Self {
            quorum: Some(quorum),
            agreement: grp_cli::agreement_marker(method.is_agreement(), slate.len()),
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
