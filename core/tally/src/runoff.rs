//! Instant runoff. Each ballot sits on the pile of its best remaining option, and only the
//! eliminated pile moves, so a whole count reads each ranking once.

use super::{Election, OptionIx, Round, TieBreak, Trace};

/// Per option, the unread remainder of each ranking that it holds; `None` once eliminated.
struct Piles<'a> {
    piles: Vec<Option<Vec<&'a [OptionIx]>>>,
    exhausted: u32,
}

impl<'a> Piles<'a> {
    fn place(&mut self, mut ranking: &'a [OptionIx]) {
        while let Some((&option, rest)) = ranking.split_first() {
            if let Some(Some(pile)) = self.piles.get_mut(usize::from(option)) {
                return pile.push(rest);
            }
            ranking = rest;
        }
        self.exhausted += 1;
    }

    fn eliminate(&mut self, option: OptionIx) {
        let pile = self.piles.get_mut(usize::from(option)).and_then(Option::take);
        pile.into_iter().flatten().for_each(|rest| self.place(rest));
    }

    fn votes(&self) -> Vec<Option<u32>> {
        self.piles.iter().map(|pile| pile.as_ref().map(|pile| pile.len() as u32)).collect()
    }
}

/// The last round's votes.
pub(super) fn scores(election: &Election, trace: &mut Trace) -> Vec<Option<f64>> {
    let mut piles = Piles { piles: vec![Some(Vec::new()); election.slate.len()], exhausted: 0 };
    election.ballots.iter().for_each(|ballot| piles.place(ballot.listed()));

    let mut rounds = Vec::new();
    loop {
        let votes = piles.votes();
        let eliminated = loser(election, &votes, rounds.len() as u16, trace);
        rounds.push(Round { eliminated, exhausted: piles.exhausted, votes });
        match eliminated {
            Some(option) => piles.eliminate(option),
            None => break,
        }
    }
    trace.rounds = Some(rounds);
    piles.votes().into_iter().map(|votes| votes.map(f64::from)).collect()
}

/// The option to eliminate, or `None` when one holds a majority of the live ballots.
fn loser(
    election: &Election,
    votes: &[Option<u32>],
    round: u16,
    trace: &mut Trace,
) -> Option<OptionIx> {
    let standing = || (0..).zip(votes).filter_map(|(option, votes)| Some((option, (*votes)?)));
    let held = || standing().map(|(_, votes)| u64::from(votes));
    if held().max()? * 2 > held().sum() {
        return None;
    }
    let fewest = standing().map(|(_, votes)| votes).min()?;
    let last = standing().filter(|(_, votes)| *votes == fewest);
    match last.map(|(option, _)| option).collect::<Vec<_>>().as_slice() {
        [sole] => Some(*sole),
        tied => {
            let remaining = standing().map(|(option, _)| option);
            let draw = TieBreak::for_elimination(election, tied, round, remaining)?;
            let picked = draw.picked;
            trace.tie_breaks.push(draw);
            Some(picked)
        }
    }
}
