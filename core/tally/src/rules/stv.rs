//! The single transferable vote, by rules 45 to 52 of the Scottish Local Government Elections
//! Order 2007. A ballot of weight `n` is counted as `n` papers.

use std::{cmp::Ordering, mem};

use crate::{
    count::{Count, Outcome},
    order::descending,
    slate::OptionIx,
    tie::{Lots, TieBreak},
    trace::{StvStage, Votes},
};

/// A ballot on its way through the count.
struct Paper<'a> {
    /// The preferences that have not been read yet.
    rest: &'a [OptionIx],
    weight: u32,
    /// What each unit of weight is still worth, in hundred-thousandths of a vote.
    value: u32,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Status {
    #[default]
    Continuing,
    Elected,
    Excluded,
}

#[derive(Default)]
struct Candidate<'a> {
    status: Status,
    papers: Vec<Paper<'a>>,
    /// In hundred-thousandths.
    votes: u128,
}

struct Counting<'a> {
    candidates: Vec<Candidate<'a>>,
    seats: usize,
    /// The value of all valid papers, and the quota, in hundred-thousandths.
    total: u128,
    quota: u128,
    elected: Vec<OptionIx>,
    stages: Vec<StvStage>,
    draws: Vec<TieBreak>,
}

/// Fills in `count` with the winners, each stage, and the last stage's votes as scores.
pub(super) fn count(
    rankings: &mut dyn Iterator<Item = (&[OptionIx], u32)>,
    seats: u16,
    lots: Lots,
    count: &mut Count,
) {
    let mut counting = Counting::first_stage(rankings, seats.into(), lots.slate.len());
    while counting.vacancies() > 0 && counting.next_stage(lots).is_some() {}

    let last = counting.stages.last().map_or(&[][..], |stage| &stage.votes);
    count.scores = last.iter().map(|votes| votes.map(Votes::to_f64)).collect();
    count.trace.quota = Some((counting.quota / Votes::ONE) as u64);
    count.trace.stages = Some(counting.stages);
    count.trace.tie_breaks = counting.draws;
    count.elect(Outcome::Pass, counting.elected);
}

impl<'a> Counting<'a> {
    /// Sorts the papers by first preference (rule 45), and sets the quota (rule 46).
    fn first_stage(
        rankings: &mut dyn Iterator<Item = (&'a [OptionIx], u32)>,
        seats: usize,
        options: usize,
    ) -> Self {
        let mut counting = Self {
            candidates: (0..options).map(|_| Candidate::default()).collect(),
            seats,
            total: 0,
            quota: 0,
            elected: Vec::new(),
            stages: Vec::new(),
            draws: Vec::new(),
        };
        let mut papers = 0;
        for (rest, weight) in rankings {
            papers += u128::from(weight);
            counting.transfer(Paper { rest, weight, value: Votes::ONE as u32 });
        }
        counting.total = papers * Votes::ONE;
        counting.quota = (papers / (seats as u128 + 1) + 1) * Votes::ONE;
        counting.end_stage(None, None);
        counting
    }

    /// Transfers the largest surplus (rule 49) or, with none left, excludes the last (rule 50).
    fn next_stage(&mut self, lots: Lots) -> Option<()> {
        let with_surplus = self.those(|candidate| candidate.votes > self.quota);
        if with_surplus.is_empty() {
            let last = self.extreme(&self.continuing(), Ordering::Less, lots)?;
            self.exclude(last)
        } else {
            let first = self.extreme(&with_surplus, Ordering::Greater, lots)?;
            self.transfer_surplus(first)
        }
    }

    /// Every paper moves on at a reduced value, with any remainder ignored (rule 48).
    fn transfer_surplus(&mut self, option: OptionIx) -> Option<()> {
        let candidate = self.candidates.get_mut(usize::from(option))?;
        let votes = mem::replace(&mut candidate.votes, self.quota);
        for paper in mem::take(&mut candidate.papers) {
            let value = ((votes - self.quota) * u128::from(paper.value) / votes) as u32;
            self.transfer(Paper { value, ..paper });
        }
        self.end_stage(Some(option), None);
        Some(())
    }

    fn exclude(&mut self, option: OptionIx) -> Option<()> {
        // Once the others fill the vacancies, no further transfer is made (rule 52).
        let is_last_stage = self.continuing().len() <= self.vacancies() + 1;
        let candidate = self.candidates.get_mut(usize::from(option))?;
        candidate.status = Status::Excluded;
        if !is_last_stage {
            candidate.votes = 0;
            mem::take(&mut candidate.papers).into_iter().for_each(|paper| self.transfer(paper));
        }
        self.end_stage(None, Some(option));
        Some(())
    }

    /// Gives a paper to its next continuing preference, if it has one.
    fn transfer(&mut self, mut paper: Paper<'a>) {
        while let Some(&option) = paper.rest.split_off_first() {
            let candidate = self.candidates.get_mut(usize::from(option));
            if let Some(candidate) = candidate.filter(|it| it.status == Status::Continuing) {
                candidate.votes += u128::from(u64::from(paper.value) * u64::from(paper.weight));
                return candidate.papers.push(paper);
            }
        }
    }

    /// Records the votes, and elects whoever has the quota (rule 47) or is all that is left (52).
    fn end_stage(&mut self, surplus_of: Option<OptionIx>, excluded: Option<OptionIx>) {
        let held: u128 = self.candidates.iter().map(|candidate| candidate.votes).sum();
        let votes = self.candidates.iter().map(|candidate| {
            (candidate.status != Status::Excluded || candidate.votes > 0)
                .then_some(Votes(candidate.votes))
        });
        let (votes, non_transferable) = (votes.collect(), Votes(self.total - held));
        self.stages.push(StvStage {
            elected: Vec::new(),
            excluded,
            non_transferable,
            surplus_of,
            votes,
        });

        let all_are_needed = self.continuing().len() <= self.vacancies();
        let reached = self.those(|candidate| {
            candidate.status == Status::Continuing
                && (all_are_needed || candidate.votes >= self.quota)
        });
        let option = |place: usize| reached.get(place).copied().unwrap_or_default();
        let order = descending(reached.len(), &|a, b| self.compare(option(a), option(b)));
        for option in order.into_iter().map(option) {
            if let (Some(candidate), Some(stage)) =
                (self.candidates.get_mut(usize::from(option)), self.stages.last_mut())
            {
                candidate.status = Status::Elected;
                stage.elected.push(option);
                self.elected.push(option);
            }
        }
    }

    /// By their votes at the most recent stage at which they were unequal.
    fn compare(&self, a: OptionIx, b: OptionIx) -> Ordering {
        let history = |option: OptionIx| {
            self.stages.iter().rev().map(move |stage| stage.votes.get(usize::from(option)))
        };
        history(a).cmp(history(b))
    }

    /// The greatest or least of `options`, drawn by lot from any that were equal at every stage
    /// (rules 49 and 51).
    fn extreme(&mut self, options: &[OptionIx], end: Ordering, lots: Lots) -> Option<OptionIx> {
        let mut tied = Vec::new();
        for &option in options {
            match tied.first().map(|first| self.compare(option, *first)) {
                None | Some(Ordering::Equal) => tied.push(option),
                Some(order) if order == end => tied = vec![option],
                Some(_) => {}
            }
        }
        if let [sole] = *tied {
            return Some(sole);
        }
        let draw = lots.in_round(&tied, self.stages.len() as u16, self.continuing().into_iter())?;
        let picked = draw.picked;
        self.draws.push(draw);
        Some(picked)
    }

    fn vacancies(&self) -> usize {
        self.seats.saturating_sub(self.elected.len())
    }

    fn continuing(&self) -> Vec<OptionIx> {
        self.those(|candidate| candidate.status == Status::Continuing)
    }

    fn those(&self, are: impl Fn(&Candidate) -> bool) -> Vec<OptionIx> {
        (0..).zip(&self.candidates).filter(|(_, it)| are(it)).map(|(option, _)| option).collect()
    }
}
