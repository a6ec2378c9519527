//! Counting an election. Results equal those of GRP's reference engine bit for bit, so that a
//! receipt replays anywhere.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Ballot, Mechanism, Method, OptionIx, Slate, TieBreak, pairwise, runoff};

/// Everything that a count depends on.
#[derive(Clone, Copy)]
pub struct Election<'a> {
    pub method: Method,
    pub slate: &'a Slate,
    /// In the receipt's order: floating-point totals depend on it.
    pub ballots: &'a [&'a Ballot],
    pub eligible_voters: u32,
    /// Ballots plus abstentions.
    pub participating_voters: u32,
    /// The share of eligible voters who must take part.
    pub quorum: f64,
    /// Decides ties. A room uses the decision's id.
    pub seed: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Outcome {
    Pass,
    /// The leader won without reaching the threshold.
    PluralityPass,
    NoPass,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Count {
    pub outcome: Outcome,
    pub winner: Option<OptionIx>,
    /// One per option; `None` for an option that a runoff eliminated.
    pub scores: Vec<Option<f64>>,
    pub quorum_met: bool,
    pub trace: Trace,
}

impl Count {
    pub fn scores_by_text(&self, slate: &Slate) -> BTreeMap<String, f64> {
        let mut by_text = BTreeMap::new();
        let scores = slate.options().iter().zip(&self.scores);
        by_text.extend(scores.filter_map(|(option, score)| Some((option.clone(), (*score)?))));
        by_text
    }
}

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
    pub exhausted: u32,
    /// Ballots held by each option; null once it has been eliminated.
    pub votes: Vec<Option<u32>>,
}

impl Election<'_> {
    pub fn count(&self) -> Count {
        self.count_with(self.ballots.len(), &|trace| match self.method.mechanism() {
            Mechanism::RankedChoice => runoff::scores(self, trace),
            Mechanism::RankedPairwise => pairwise::scores(self, trace),
            _ => self.sums(),
        })
    }

    /// The result that follows from the scores of `cast` ballots, which need not be at hand.
    pub fn count_with(
        &self,
        cast: usize,
        scores: &dyn Fn(&mut Trace) -> Vec<Option<f64>>,
    ) -> Count {
        let turnout = f64::from(self.participating_voters) / f64::from(self.eligible_voters);
        let quorum_met = self.eligible_voters > 0 && turnout >= self.quorum;
        let mut count = Count {
            outcome: Outcome::NoPass,
            winner: None,
            scores: vec![Some(0.0); self.slate.len()],
            quorum_met,
            trace: Trace::default(),
        };
        // Without quorum, the reference engine reports scores only where there is a threshold.
        if cast == 0 || (!quorum_met && self.method.threshold().is_none()) {
            return count;
        }
        count.scores = scores(&mut count.trace);
        if quorum_met {
            self.decide(&mut count, cast as f64);
        }
        count
    }

    fn sums(&self) -> Vec<Option<f64>> {
        let mut sums = vec![0.0; self.slate.len()];
        for ballot in self.ballots {
            ballot.for_each_support(self.method.mechanism().shape(), |option, amount| {
                if let Some(sum) = sums.get_mut(usize::from(option)) {
                    *sum += amount;
                }
            });
        }
        sums.into_iter().map(Some).collect()
    }

    fn decide(&self, count: &mut Count, cast: f64) {
        let top = count.scores.iter().flatten().copied().fold(f64::MIN, f64::max);
        let level = (0..).zip(&count.scores).filter(|(_, score)| **score == Some(top));
        count.trace.leaders = level.map(|(option, _)| option).collect();

        count.outcome = match self.method.threshold() {
            Some(threshold) if threshold.is_met(top, cast) => Outcome::Pass,
            Some(_) if self.method.needs_majority() => return,
            Some(_) => Outcome::PluralityPass,
            None => Outcome::Pass,
        };
        count.winner = match count.trace.leaders.as_slice() {
            [sole] => Some(*sole),
            tied => {
                let draw = TieBreak::for_winner(self, tied);
                count.trace.tie_breaks.extend(draw.clone());
                draw.map(|draw| draw.picked)
            }
        };
    }
}
