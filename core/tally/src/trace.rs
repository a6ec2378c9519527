//! The steps of a count, as a receipt signs them.

use std::fmt;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{slate::OptionIx, tie::TieBreak};

/// How a result came about. Options are indices into the slate, from zero.
// Receipts sign this as it serialises, so fields stand in JCS order, here and in what it holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Trace {
    /// The options that share the top score. It is empty for a motion and under `stv`.
    pub leaders: Vec<OptionIx>,
    /// A motion: the fewest votes in favour that carry it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub needed: Option<u64>,
    /// `ranked_pairwise`: `pairwise[a][b]` ballots prefer option `a` to option `b`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pairwise: Option<Vec<Vec<u64>>>,
    /// `stv`: the votes that elect an option.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quota: Option<u64>,
    /// `ranked_choice`: the rounds of the runoff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds: Option<Vec<Round>>,
    /// `stv`: the stages of the count.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stages: Option<Vec<StvStage>>,
    /// Every draw, in the order in which it was made.
    pub tie_breaks: Vec<TieBreak>,
}

/// One round of an instant runoff.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Round {
    /// The option that left after this round; null in the last.
    pub eliminated: Option<OptionIx>,
    /// Ballots that rank no remaining option.
    pub exhausted: u64,
    /// Ballots held by each option; null once it has been eliminated.
    pub votes: Vec<Option<u64>>,
}

/// One stage of an STV count. The first sorts the ballots by first preference, and each later one
/// transfers a surplus or excludes an option.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct StvStage {
    /// The options elected at the end of this stage, in order.
    pub elected: Vec<OptionIx>,
    /// The option that this stage excluded.
    pub excluded: Option<OptionIx>,
    /// The votes so far that had no further preference, or were lost as remainders.
    #[cfg_attr(feature = "typescript", tsify(type = "string"))]
    pub non_transferable: Votes,
    /// The elected option whose surplus this stage transferred.
    pub surplus_of: Option<OptionIx>,
    /// Each option's votes at the end of the stage; null once it is excluded and has none.
    #[cfg_attr(feature = "typescript", tsify(type = "(string | null)[]"))]
    pub votes: Vec<Option<Votes>>,
}

/// Votes to five decimal places, like `"1275.20556"`. They are text because a weighted total can
/// have more digits than a JSON number keeps.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, JsonSchema,
)]
#[serde(try_from = "String", into = "String")]
#[schemars(inline)]
pub struct Votes(pub(crate) u128);

impl Votes {
    /// The units in one whole vote.
    pub(crate) const ONE: u128 = 100_000;

    pub fn to_f64(self) -> f64 {
        self.0 as f64 / Self::ONE as f64
    }
}

impl fmt::Display for Votes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{:05}", self.0 / Self::ONE, self.0 % Self::ONE)
    }
}

impl From<Votes> for String {
    fn from(votes: Votes) -> Self {
        votes.to_string()
    }
}

impl TryFrom<String> for Votes {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        let votes = text.replacen('.', "", 1).parse().ok().map(Self);
        votes
            .filter(|votes| votes.to_string() == text)
            .ok_or("expected votes to five decimal places")
    }
}
