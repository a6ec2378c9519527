//! GRP's eight mechanisms, with the ballots and thresholds that they take.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The highest score on a `score_vote` ballot; the lowest is zero.
pub const MAX_SCORE: f64 = 5.0;
/// The credits that one `quadratic_vote` ballot may spend.
pub const CREDITS_PER_VOTER: f64 = 9.0;

/// How ballots become a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Mechanism {
    SimpleMajority,
    Supermajority,
    Plurality,
    Approval,
    RankedChoice,
    RankedPairwise,
    ScoreVote,
    QuadraticVote,
}

/// The kind of ballot that a mechanism takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shape {
    Single,
    Approvals,
    Ranking,
    Scores,
    Credits,
}

impl Mechanism {
    pub const ALL: [Self; 8] = [
        Self::SimpleMajority,
        Self::Supermajority,
        Self::Plurality,
        Self::Approval,
        Self::RankedChoice,
        Self::RankedPairwise,
        Self::ScoreVote,
        Self::QuadraticVote,
    ];

    pub fn shape(self) -> Shape {
        match self {
            Self::SimpleMajority | Self::Supermajority | Self::Plurality => Shape::Single,
            Self::Approval => Shape::Approvals,
            Self::RankedChoice | Self::RankedPairwise => Shape::Ranking,
            Self::ScoreVote => Shape::Scores,
            Self::QuadraticVote => Shape::Credits,
        }
    }
}

impl fmt::Display for Mechanism {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.serialize(f)
    }
}

/// A mechanism as one decision runs it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Method {
    mechanism: Mechanism,
    agreement: bool,
}

/// The share of cast ballots that the leader needs in order to pass.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Threshold {
    pub share: f64,
    /// Whether exactly that share falls short.
    pub strict: bool,
}

impl Threshold {
    pub(crate) fn is_met(self, votes: f64, cast: f64) -> bool {
        let share = votes / cast;
        cast > 0.0 && (share > self.share || (!self.strict && share == self.share))
    }
}

impl Method {
    /// Unanimous acceptance, which only the two majority mechanisms offer.
    pub fn agreement(mechanism: Mechanism) -> Option<Self> {
        let agreement = Self { mechanism, agreement: true };
        agreement.needs_majority().then_some(agreement)
    }

    pub fn mechanism(self) -> Mechanism {
        self.mechanism
    }

    pub fn is_agreement(self) -> bool {
        self.agreement
    }

    /// Whether a leader below the threshold loses, and a tie stands unbroken.
    pub fn needs_majority(self) -> bool {
        matches!(self.mechanism, Mechanism::SimpleMajority | Mechanism::Supermajority)
    }

    pub fn threshold(self) -> Option<Threshold> {
        let (share, strict) = match self.mechanism {
            _ if self.agreement => (1.0, false),
            Mechanism::SimpleMajority | Mechanism::Plurality => (0.5, true),
            Mechanism::Supermajority => (2.0 / 3.0, false),
            Mechanism::Approval => (0.5, false),
            _ => return None,
        };
        Some(Threshold { share, strict })
    }
}

impl From<Mechanism> for Method {
    fn from(mechanism: Mechanism) -> Self {
        Self { mechanism, agreement: false }
    }
}
