//! Counting weighted ballots under a decision's rules.

use super::{
    quantity::Weight,
    set::{Rules, System},
    stv,
};
use crate::{
    ballot::Ballot,
    count::{Count, Outcome},
    exact,
    mechanism::{Mechanism, Method, Shape},
    order::descending,
    pairwise, runoff,
    slate::{OptionIx, Slate},
    tie::Lots,
    trace::Trace,
};

/// Everything that a count under [`Rules`] depends on.
///
/// The arithmetic is exact, so the order of the ballots does not matter, and a ballot of weight
/// three counts just as three ballots of weight one do.
#[derive(Clone, Copy)]
pub struct RuledElection<'a> {
    pub rules: Rules,
    pub slate: &'a Slate,
    pub ballots: &'a [(&'a Ballot, Weight)],
    /// The weight of everyone entitled to vote, at most [`Weight::MAX_TOTAL`].
    pub roll: u64,
    /// The weight of the ballots and the abstentions.
    pub responded: u64,
    /// Decides ties. A room uses the decision's id.
    pub seed: &'a str,
}

impl RuledElection<'_> {
    /// The weight of the ballots.
    pub fn cast(&self) -> u64 {
        self.ballots.iter().map(|(_, weight)| u64::from(*weight)).sum()
    }

    pub fn count(&self) -> Count {
        let cast = self.cast();
        let mut count = self.undecided(cast);
        if cast == 0 {
            return count;
        }
        let weighed = || self.ballots.iter().map(|(ballot, weight)| (*ballot, weight.get()));
        let mut rankings = weighed().map(|(ballot, weight)| (ballot.listed(), weight));
        let (options, trace) = (self.slate.len(), &mut count.trace);
        count.scores = match (self.rules.system(), self.rules.system().shape()) {
            // As in GRP, a count without quorum reports only plain numbers of votes.
            (_, Shape::Ranking | Shape::Scores | Shape::Credits) if !count.quorum_met => {
                return count;
            }
            (System::Stv, _) => {
                stv::count(&mut rankings, self.rules.seats(), self.lots(), &mut count);
                return count;
            }
            (System::Grp(Mechanism::RankedChoice), _) => {
                runoff::scores(&mut rankings, self.lots(), trace)
            }
            (_, Shape::Ranking) => pairwise::scores::<u64>(&mut rankings, options, trace),
            (_, shape @ (Shape::Scores | Shape::Credits)) => {
                exact::scores(options, shape, &mut weighed())
            }
            (_, Shape::Single | Shape::Approvals) => self.votes(),
        };
        self.decide(count, cast)
    }

    /// The result that follows from the `scores` of hidden ballots of weight `cast`. There is none
    /// under STV, whose winners cannot be told from their totals.
    pub fn count_scores(&self, cast: u64, scores: Vec<Option<f64>>) -> Option<Count> {
        let count = || self.decide(Count { scores, ..self.undecided(cast) }, cast);
        (self.rules.system() != System::Stv).then(count)
    }

    fn lots(&self) -> Lots<'_> {
        Lots { slate: self.slate, seed: self.seed }
    }

    fn undecided(&self, cast: u64) -> Count {
        let quorum_met = self.responded >= self.rules.responses_needed(self.roll);
        let needed = self.rules.motion().map(|motion| motion.needed(cast, self.roll));
        Count {
            carried: needed.map(|_| false),
            trace: Trace { needed, ..Trace::default() },
            ..Count::undecided(self.slate.len(), quorum_met)
        }
    }

    fn votes(&self) -> Vec<Option<f64>> {
        let mut votes = vec![0; self.slate.len()];
        for (ballot, weight) in self.ballots {
            for option in ballot.listed() {
                if let Some(votes) = votes.get_mut(usize::from(*option)) {
                    *votes += u64::from(*weight);
                }
            }
        }
        votes.into_iter().map(|votes: u64| Some(votes as f64)).collect()
    }

    fn decide(&self, mut count: Count, cast: u64) -> Count {
        if cast == 0 || !count.quorum_met {
            return count;
        }
        if let Some(needed) = count.trace.needed {
            let carried = count.scores.first() >= Some(&Some(needed as f64));
            count.carried = Some(carried);
            count.elect(Outcome::Pass, carried.then_some(0).into_iter().collect());
        } else if self.rules.seats() > 1 {
            let winners = self.fill_seats(&count.scores, &mut count.trace);
            count.elect(Outcome::Pass, winners);
        } else {
            count.decide(Method::from(self.rules.system().ballots_as()), cast as f64, self.lots());
        }
        count
    }

    /// The highest scores first. Where options are level for fewer seats, each of those is drawn.
    fn fill_seats(&self, scores: &[Option<f64>], trace: &mut Trace) -> Vec<OptionIx> {
        let score = |option: usize| scores.get(option).copied().flatten().unwrap_or(0.0);
        let order = descending(scores.len(), &|a, b| score(a).total_cmp(&score(b)));
        let (seats, mut winners) = (usize::from(self.rules.seats()), Vec::new());
        for level in order.chunk_by(|a, b| score(*a) == score(*b)) {
            let mut level: Vec<OptionIx> = level.iter().map(|option| *option as OptionIx).collect();
            if winners.is_empty() {
                trace.leaders.clone_from(&level);
            }
            if winners.len() + level.len() <= seats {
                winners.append(&mut level);
            }
            while winners.len() < seats
                && let Some(draw) = self.lots().for_winner(&level)
            {
                level.retain(|option| *option != draw.picked);
                winners.push(draw.picked);
                trace.tie_breaks.push(draw);
            }
        }
        winners
    }
}
