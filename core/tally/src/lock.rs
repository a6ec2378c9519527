//! Proving, from running totals, that a winner can no longer be overtaken.

use serde::{Deserialize, Serialize};

use crate::{
    ballot::Ballot,
    mechanism::{CREDITS_PER_VOTER, MAX_SCORE, Method, Shape},
    slate::OptionIx,
};

/// Totals are fixed-point, so that withdrawing a ballot undoes it exactly however often voters
/// revise. Each ballot is rounded by at most half of one such unit.
const UNITS_PER_POINT: f64 = (1 << 20) as f64;

pub(crate) fn units(points: f64) -> i64 {
    (points * UNITS_PER_POINT).round() as i64
}

/// The running totals of an open decision. They serve only the early close: a seal recounts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Standings {
    method: Method,
    totals: Vec<i64>,
    cast: i64,
}

impl Standings {
    pub fn new(method: Method) -> Self {
        Self { method, totals: Vec::new(), cast: 0 }
    }

    pub fn add(&mut self, ballot: &Ballot) {
        self.shift(ballot, 1);
    }

    pub fn withdraw(&mut self, ballot: &Ballot) {
        self.shift(ballot, -1);
    }

    fn shift(&mut self, ballot: &Ballot, sign: i64) {
        self.cast += sign;
        ballot.for_each_support(self.method.mechanism().shape(), |option, points| {
            let option = usize::from(option);
            self.totals.resize(self.totals.len().max(option + 1), 0);
            if let Some(total) = self.totals.get_mut(option) {
                *total += sign * units(points);
            }
        });
    }

    pub fn cast(&self) -> u32 {
        self.cast as u32
    }

    /// The option that wins whatever `remaining` more voters do, and whatever is proposed.
    pub fn certain_winner(&self, remaining: u32) -> Option<OptionIx> {
        let (leader, &lead) = (0..).zip(&self.totals).max_by_key(|(_, total)| **total)?;
        // An option that nobody has supported or proposed yet stands at zero.
        let rivals = (0..).zip(&self.totals).filter(|(option, _)| *option != leader);
        let margin = lead - rivals.map(|(_, total)| *total).max().unwrap_or(0);
        let remaining = i64::from(remaining);
        let most_ballots = self.cast + remaining;
        let beyond =
            |points_per_ballot, slack| margin > remaining * units(points_per_ballot) + slack;
        // Two units a ballot cover the rounding both here and in the recount's f64 sums.
        let rounding = 2 * most_ballots;

        let certain = match (self.method.threshold(), self.method.mechanism().shape()) {
            (Some(threshold), _) if self.method.needs_majority() => {
                threshold.is_met(lead as f64 / UNITS_PER_POINT, most_ballots as f64)
            }
            (_, Shape::Single | Shape::Approvals) => beyond(1.0, 0),
            // A majority of first places ends a runoff at once, and wins every pairwise duel.
            (_, Shape::Ranking) => 2 * lead > most_ballots * units(1.0),
            (_, Shape::Scores) => beyond(MAX_SCORE, rounding),
            (_, Shape::Credits) => beyond(CREDITS_PER_VOTER.sqrt(), rounding),
        };
        certain.then_some(leader)
    }
}
