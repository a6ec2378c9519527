//! Counting an election. Results equal those of GRP's reference engine bit for bit, so that a
//! receipt replays anywhere, except where that engine lets rounding decide: see [`Arithmetic`].

use std::{cell::Cell, collections::BTreeMap};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    ballot::Ballot,
    exact,
    mechanism::{Mechanism, Method},
    pairwise, runoff,
    slate::{OptionIx, Slate},
    tie::Lots,
    trace::Trace,
};

/// How score and quadratic totals are compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Arithmetic {
    /// Totals are equal, or in order, exactly when they are so mathematically.
    Exact,
    /// Floating-point sums decide, as in GRP's reference engine. This is for recounting a receipt
    /// that was counted that way.
    Reference,
}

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
    pub arithmetic: Arithmetic,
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
    /// The first of the winners.
    pub winner: Option<OptionIx>,
    /// In order of election. GRP's own mechanisms have at most one.
    pub winners: Vec<OptionIx>,
    /// Whether a motion was carried; `None` for any other decision.
    pub carried: Option<bool>,
    /// One per option; `None` for an option that a runoff eliminated.
    pub scores: Vec<Option<f64>>,
    pub quorum_met: bool,
    pub trace: Trace,
    /// Whether [`Arithmetic::Exact`] changed a score, so that the reference engine would disagree.
    pub rounding_corrected: bool,
}

impl Count {
    pub fn scores_by_text(&self, slate: &Slate) -> BTreeMap<String, f64> {
        let mut by_text = BTreeMap::new();
        let scores = slate.options().iter().zip(&self.scores);
        by_text.extend(scores.filter_map(|(option, score)| Some((option.clone(), (*score)?))));
        by_text
    }

    pub(crate) fn undecided(options: usize, quorum_met: bool) -> Self {
        Self {
            outcome: Outcome::NoPass,
            winner: None,
            winners: Vec::new(),
            carried: None,
            scores: vec![Some(0.0); options],
            quorum_met,
            trace: Trace::default(),
            rounding_corrected: false,
        }
    }

    /// Finds the one winner, if there is one, from the scores of `cast` votes.
    pub(crate) fn decide(&mut self, method: Method, cast: f64, lots: Lots) {
        let top = self.scores.iter().flatten().copied().fold(f64::MIN, f64::max);
        let level = (0..).zip(&self.scores).filter(|(_, score)| **score == Some(top));
        self.trace.leaders = level.map(|(option, _)| option).collect();

        let outcome = match method.threshold() {
            Some(threshold) if threshold.is_met(top, cast) => Outcome::Pass,
            Some(_) if method.needs_majority() => return,
            Some(_) => Outcome::PluralityPass,
            None => Outcome::Pass,
        };
        let winner = match self.trace.leaders.as_slice() {
            [sole] => Some(*sole),
            tied => {
                let draw = lots.for_winner(tied);
                self.trace.tie_breaks.extend(draw.clone());
                draw.map(|draw| draw.picked)
            }
        };
        self.elect(outcome, winner.into_iter().collect());
    }

    /// With no winner, the outcome stays [`Outcome::NoPass`].
    pub(crate) fn elect(&mut self, outcome: Outcome, winners: Vec<OptionIx>) {
        if let Some(&first) = winners.first() {
            (self.outcome, self.winner, self.winners) = (outcome, Some(first), winners);
        }
    }
}

impl Election<'_> {
    pub fn count(&self) -> Count {
        let (mechanism, corrected) = (self.method.mechanism(), Cell::new(false));
        let rankings = || self.ballots.iter().map(|ballot| (ballot.listed(), 1));
        let count = self.count_with(self.ballots.len(), &|trace| match mechanism {
            Mechanism::RankedChoice => runoff::scores(&mut rankings(), self.lots(), trace),
            Mechanism::RankedPairwise => {
                pairwise::scores::<u32>(&mut rankings(), self.slate.len(), trace)
            }
            _ => {
                let mut sums = self.sums();
                if self.arithmetic == Arithmetic::Exact {
                    corrected.set(exact::correct(&mut sums, mechanism.shape(), self.ballots));
                }
                sums.into_iter().map(Some).collect()
            }
        });
        Count { rounding_corrected: corrected.get(), ..count }
    }

    /// The result that follows from the scores of `cast` ballots, which need not be at hand.
    pub fn count_with(
        &self,
        cast: usize,
        scores: &dyn Fn(&mut Trace) -> Vec<Option<f64>>,
    ) -> Count {
        let turnout = f64::from(self.participating_voters) / f64::from(self.eligible_voters);
        let quorum_met = self.eligible_voters > 0 && turnout >= self.quorum;
        let mut count = Count::undecided(self.slate.len(), quorum_met);
        // Without quorum, the reference engine reports scores only where there is a threshold.
        if cast == 0 || (!quorum_met && self.method.threshold().is_none()) {
            return count;
        }
        count.scores = scores(&mut count.trace);
        if quorum_met {
            count.decide(self.method, cast as f64, self.lots());
        }
        count
    }

    fn lots(&self) -> Lots<'_> {
        Lots { slate: self.slate, seed: self.seed }
    }

    fn sums(&self) -> Vec<f64> {
        let (mut sums, shape) = (vec![0.0; self.slate.len()], self.method.mechanism().shape());
        for ballot in self.ballots {
            ballot.for_each_support(shape, |option, amount| {
                if let Some(sum) = sums.get_mut(usize::from(option)) {
                    *sum += amount;
                }
            });
        }
        sums
    }
}
