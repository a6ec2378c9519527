//! Instant runoff. Each ballot sits on the pile of its best remaining option, and only the
//! eliminated pile moves, so a whole count reads each ranking once.

use crate::{
    slate::OptionIx,
    tie::Lots,
    trace::{Round, Trace},
};

/// The part of a ranking that has not been read yet, and the ballot's weight.
type Paper<'a> = (&'a [OptionIx], u32);

#[derive(Clone, Default)]
struct Pile<'a> {
    papers: Vec<Paper<'a>>,
    votes: u64,
}

struct Piles<'a> {
    /// One for each option; `None` once it is eliminated.
    piles: Vec<Option<Pile<'a>>>,
    exhausted: u64,
}

impl<'a> Piles<'a> {
    fn place(&mut self, (mut ranking, weight): Paper<'a>) {
        while let Some((&option, rest)) = ranking.split_first() {
            if let Some(Some(pile)) = self.piles.get_mut(usize::from(option)) {
                pile.votes += u64::from(weight);
                return pile.papers.push((rest, weight));
            }
            ranking = rest;
        }
        self.exhausted += u64::from(weight);
    }

    fn eliminate(&mut self, option: OptionIx) {
        let pile = self.piles.get_mut(usize::from(option)).and_then(Option::take);
        pile.into_iter().flat_map(|pile| pile.papers).for_each(|paper| self.place(paper));
    }

    fn votes(&self) -> Vec<Option<u64>> {
        self.piles.iter().map(|pile| pile.as_ref().map(|pile| pile.votes)).collect()
    }
}

/// The last round's votes.
pub(crate) fn scores(
    papers: &mut dyn Iterator<Item = Paper>,
    lots: Lots,
    trace: &mut Trace,
) -> Vec<Option<f64>> {
    let mut piles = Piles { piles: vec![Some(Pile::default()); lots.slate.len()], exhausted: 0 };
    papers.for_each(|paper| piles.place(paper));

    let mut rounds = Vec::new();
    loop {
        let votes = piles.votes();
        let eliminated = loser(&votes, rounds.len() as u16, lots, trace);
        rounds.push(Round { eliminated, exhausted: piles.exhausted, votes });
        match eliminated {
            Some(option) => piles.eliminate(option),
            None => break,
        }
    }
    trace.rounds = Some(rounds);
    piles.votes().into_iter().map(|votes| votes.map(|votes| votes as f64)).collect()
}

/// The option to eliminate, or `None` when one holds a majority of the live ballots.
fn loser(votes: &[Option<u64>], round: u16, lots: Lots, trace: &mut Trace) -> Option<OptionIx> {
    let standing = || (0..).zip(votes).filter_map(|(option, votes)| Some((option, (*votes)?)));
    let held = || standing().map(|(_, votes)| votes);
    if held().max()? * 2 > held().sum() {
        return None;
    }
    let fewest = held().min()?;
    let last = standing().filter(|(_, votes)| *votes == fewest);
    match last.map(|(option, _)| option).collect::<Vec<_>>().as_slice() {
        [sole] => Some(*sole),
        tied => {
            let draw = lots.in_round(tied, round, standing().map(|(option, _)| option))?;
            let picked = draw.picked;
            trace.tie_breaks.push(draw);
            Some(picked)
        }
    }
}
