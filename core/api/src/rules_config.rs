//! A group's own rules, as callers write and read them.

use quorate_base::{
    error::{Result, invalid},
    fields::bad_field,
    time::Iso,
};
use quorate_room::{ChoiceVisibility, acts::asking::OwnRules, stored::WrittenRules};
use quorate_tally::{Motion, Quantity, RuleSet, System};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

pub(crate) const RULES: [&str; 9] = [
    "mechanism",
    "seats",
    "max_choices",
    "quorum",
    "motion",
    "choice_visibility",
    "signed",
    "one_vote_each",
    "closes_at",
];

/// How decisions are taken. Voters and options are then fixed when choices open.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(default, deny_unknown_fields)]
pub struct RulesConfig {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub mechanism: Option<System>,
    /// How many win, under `stv`, `plurality`, `approval` or `score_vote`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "RuleSet::number_of_options")]
    pub seats: Option<u16>,
    /// The most options that one approval ballot may name.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[serde(deserialize_with = "RuleSet::number_of_options")]
    pub max_choices: Option<u16>,
    /// The responses needed: a number, or a share of the roll such as "1/2".
    #[serde(skip_serializing_if = "Option::is_none")]
    pub quorum: Option<Quantity>,
    /// What the first of two options needs in order to carry.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub motion: Option<Motion>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub choice_visibility: Option<ChoiceVisibility>,
    /// Accept only signed responses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub signed: Option<bool>,
    /// Leave members' weights aside.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub one_vote_each: Option<bool>,
    /// The deadline, up to 90 days ahead; on `ask` only.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub closes_at: Option<Iso>,
}

impl RulesConfig {
    pub(crate) fn check_as_default(&self) -> Result<()> {
        match self.closes_at {
            None => Ok(()),
            Some(_) => {
                Err(invalid("config.rules.closes_at: belongs to one decision; pass it to ask"))
            }
        }
    }

    /// One question's rules. Each key of `patch` replaces the room's, and null removes it.
    pub(crate) fn for_question(
        of_room: Option<WrittenRules>,
        patch: Map<String, Value>,
    ) -> Result<OwnRules> {
        let default = serde_json::to_value(of_room.map(Self::from).unwrap_or_default())?;
        let mut merged: Map<String, Value> = serde_json::from_value(default)?;
        merged.extend(patch);
        let rules: Self = serde_path_to_error::deserialize(Value::Object(merged))
            .map_err(|error| bad_field("rules.", &error))?;
        Ok(OwnRules { written: rules.into(), closes_at: rules.closes_at.map(|at| at.0) })
    }
}

impl From<RulesConfig> for WrittenRules {
    fn from(config: RulesConfig) -> Self {
        let RulesConfig { mechanism, seats, max_choices, quorum, motion, .. } = config;
        Self {
            counting: RuleSet { max_choices, mechanism, motion, quorum, seats },
            choice_visibility: config.choice_visibility,
            signed: config.signed,
            one_vote_each: config.one_vote_each,
        }
    }
}

impl From<WrittenRules> for RulesConfig {
    fn from(written: WrittenRules) -> Self {
        let WrittenRules { counting, choice_visibility, signed, one_vote_each } = written;
        let RuleSet { max_choices, mechanism, motion, quorum, seats } = counting;
        Self {
            mechanism,
            seats,
            max_choices,
            quorum,
            motion,
            choice_visibility,
            signed,
            one_vote_each,
            closes_at: None,
        }
    }
}
