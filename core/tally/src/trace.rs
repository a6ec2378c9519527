//! The steps of a count, as a receipt signs them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{slate::OptionIx, tie::TieBreak};

/// How a result came about. Options are indices into the slate, from zero.
// Receipts sign this as it serialises, so fields stand in JCS order, here and in what it holds.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Trace {
    /// The options that share the top score.
    pub leaders: Vec<OptionIx>,
    /// `ranked_pairwise`: `pairwise[a][b]` ballots prefer option `a` to option `b`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub pairwise: Option<Vec<Vec<u32>>>,
    /// `ranked_choice`: the rounds of the runoff.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rounds: Option<Vec<Round>>,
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
