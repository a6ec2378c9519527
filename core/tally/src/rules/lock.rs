//! Proving, from weighted running totals, that a result can no longer change.

use serde::{Deserialize, Serialize};

use super::{quantity::Weight, set::Rules};
use crate::{
    ballot::Ballot,
    lock::units,
    mechanism::{CREDITS_PER_VOTER, MAX_SCORE, Method, Shape},
    order::descending,
    slate::OptionIx,
};

/// The running totals of an open decision that has [`Rules`]. They serve only the early close: a
/// seal recounts.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuledStandings {
    rules: Rules,
    /// In the fixed-point units of [`crate::Standings`], times weight.
    totals: Vec<i128>,
    cast: i128,
}

impl RuledStandings {
    pub fn new(rules: Rules) -> Self {
        // There is always a runner-up, though nobody may have supported it.
        Self { rules, totals: vec![0; usize::from(rules.seats()) + 1], cast: 0 }
    }

    pub fn add(&mut self, ballot: &Ballot, weight: Weight) {
        self.shift(ballot, weight.get().into());
    }

    pub fn withdraw(&mut self, ballot: &Ballot, weight: Weight) {
        self.shift(ballot, -i128::from(weight.get()));
    }

    fn shift(&mut self, ballot: &Ballot, weight: i128) {
        self.cast += weight;
        ballot.for_each_support(self.rules.system().shape(), |option, points| {
            let option = usize::from(option);
            self.totals.resize(self.totals.len().max(option + 1), 0);
            if let Some(total) = self.totals.get_mut(option) {
                *total += weight * i128::from(units(points));
            }
        });
    }

    /// The weight of the ballots.
    pub fn cast(&self) -> u64 {
        self.cast as u64
    }

    /// The winners, in order, whatever the rest of the `roll` does once `responded` of its weight
    /// has. The list is empty for a motion that cannot be carried any more.
    ///
    /// `None` means that there is no proof, as below the quorum or for several seats under STV. Only
    /// complete turnout then settles the decision, and a count gives its result.
    pub fn certain_winners(&self, roll: u64, responded: u64) -> Option<Vec<OptionIx>> {
        if responded < self.rules.responses_needed(roll) {
            return None;
        }
        let remaining = roll.saturating_sub(responded);
        let most_cast = self.cast() + remaining;
        let total = |option: usize| self.totals.get(option).copied().unwrap_or(0);
        let votes = |option| (total(option) / i128::from(units(1.0))) as u64;
        if let Some(motion) = self.rules.motion() {
            // The extremes are that everyone else votes against, and that everyone votes in favour.
            let needed = motion.needed(most_cast, roll);
            let is_carried = votes(0) >= needed;
            let winners = || is_carried.then_some(0).into_iter().collect();
            return (is_carried || votes(0) + remaining < needed).then(winners);
        }

        let mut order = descending(self.totals.len(), &|a, b| total(a).cmp(&total(b)));
        let (seats, leader) = (usize::from(self.rules.seats()), *order.first()?);
        order.truncate(seats + 1);
        let each_leads_by = |points_per_vote, slack| {
            let reach = i128::from(remaining) * i128::from(units(points_per_vote)) + slack;
            order.is_sorted_by(|ahead, behind| total(*ahead) - total(*behind) > reach)
        };
        // Each vote's share of a total is rounded by at most half a unit.
        let rounding = i128::from(most_cast);
        let method = Method::from(self.rules.system().ballots_as());
        let certain = match (method.threshold(), self.rules.system().shape()) {
            (Some(threshold), _) if method.needs_majority() => {
                threshold.is_met(votes(leader) as f64, most_cast as f64)
            }
            (_, Shape::Single | Shape::Approvals) => each_leads_by(1.0, 0),
            // A majority of first places ends a runoff, wins every duel and is a quota for one seat.
            (_, Shape::Ranking) => seats == 1 && 2 * votes(leader) > most_cast,
            (_, Shape::Scores) => each_leads_by(MAX_SCORE, rounding),
            (_, Shape::Credits) => each_leads_by(CREDITS_PER_VOTER.sqrt(), rounding),
        };
        certain.then(|| order.iter().take(seats).map(|option| *option as OptionIx).collect())
    }
}
