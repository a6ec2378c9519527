//! Which ballots count.

use quorate_base::text::quote;
use serde::{Deserialize, Serialize};

use crate::{
    mechanism::{CREDITS_PER_VOTER, MAX_SCORE, Mechanism, Shape},
    slate::{OptionIx, Slate},
};

/// What a voter marked, before anything checks that it counts.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Marks {
    One(OptionIx),
    List(Vec<OptionIx>),
    Amounts(Vec<(OptionIx, f64)>),
}

impl Marks {
    /// Gives each option the amount in the same position.
    pub fn amounts(options: &[OptionIx], amounts: &[f64]) -> Self {
        Self::Amounts(options.iter().copied().zip(amounts.iter().copied()).collect())
    }
}

/// Marks that count under the mechanism and slate that they were checked against.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Ballot(Marks);

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum BallotError {
    #[error("{} {}", .0, shape_wanted(*.0))]
    WrongShape(Mechanism),
    #[error("{} is not an option", quote(.0))]
    UnknownOption(String),
    #[error("{given} could mean option {first} or option {second}; {advice}")]
    Ambiguous { given: String, first: String, second: String, advice: &'static str },
    #[error(
        "{given} is no option's text, and is not read as a position because some options are themselves numbers; {advice}"
    )]
    NumberIsText { given: String, advice: &'static str },
    #[error(
        "GRP's rankings are strict, so no two options can share a rank: {} {}", .0, shape_wanted(*.0)
    )]
    EqualRanks(Mechanism),
    #[error(r#"stv requires a strict ranking: an array of options, best first, like ["a", "b"]"#)]
    NotAnStvRanking,
    #[error("the ballot names {named} options, and the limit is {most}")]
    TooManyChoices { named: usize, most: u16 },
    /// A row of a file from which no marks can be read, and why.
    #[error("{0}")]
    Unreadable(String),
    #[error("option {0} appears more than once on the ballot")]
    Repeated(String),
    #[error("the score for {0} must be from 0 to {MAX_SCORE}")]
    ScoreOutOfRange(String),
    #[error("the credits for {0} must be a whole number, zero or more")]
    FractionalCredits(String),
    #[error("the ballot spends {0} credits, and the budget is {CREDITS_PER_VOTER}")]
    OverBudget(f64),
    #[error("the ballot supports no option; support at least one, or abstain")]
    Blank,
}

fn shape_wanted(mechanism: Mechanism) -> &'static str {
    match mechanism.shape() {
        Shape::Single => r#"requires a single option as the ballot, like "yes" or 2"#,
        Shape::Approvals => r#"requires an array of the options you approve, like ["a", "b"]"#,
        Shape::Ranking => r#"requires a ranked array of options, best first, like ["a", "b"]"#,
        Shape::Scores | Shape::Credits => {
            r#"requires a score/allocation map ballot of options to numbers, like {"a": 4, "b": 1}"#
        }
    }
}

/// The options that a ballot has named so far.
#[derive(Default)]
struct Named([u64; Slate::MAX_OPTIONS.div_ceil(64)]);

impl Named {
    /// Whether the option is new to the ballot.
    fn insert(&mut self, option: OptionIx) -> bool {
        let bit = 1 << (option % 64);
        self.0.get_mut(usize::from(option / 64)).is_some_and(|word| {
            let is_new = *word & bit == 0;
            *word |= bit;
            is_new
        })
    }
}

impl Ballot {
    #[inline]
    pub fn check(
        mut marks: Marks,
        mechanism: Mechanism,
        slate: &Slate,
    ) -> Result<Self, BallotError> {
        let on_slate = |option: OptionIx| usize::from(option) < slate.len();
        let name = |option| quote(slate.text(option));
        let refusal = |option: OptionIx| match on_slate(option) {
            true => Err(BallotError::Repeated(name(option))),
            false => Err(BallotError::UnknownOption(format!("#{}", u32::from(option) + 1))),
        };
        let mut named = Named::default();
        let mut is_new = |option| on_slate(option) && named.insert(option);
        match (mechanism.shape(), &mut marks) {
            (Shape::Single, Marks::One(option)) if on_slate(*option) => return Ok(Self(marks)),
            (Shape::Single, Marks::One(option)) => return refusal(*option),
            (Shape::Approvals, Marks::List(options)) => {
                if let Some(&unknown) = options.iter().find(|option| !on_slate(**option)) {
                    return refusal(unknown);
                }
                options.retain(|option| named.insert(*option));
                options.shrink_to_fit();
            }
            (Shape::Ranking, Marks::List(options)) => {
                if let Some(&option) = options.iter().find(|option| !is_new(**option)) {
                    return refusal(option);
                }
            }
            (Shape::Scores, Marks::Amounts(scores)) => {
                for &(option, score) in scores.iter() {
                    if !is_new(option) {
                        return refusal(option);
                    }
                    if !(0.0..=MAX_SCORE).contains(&score) {
                        return Err(BallotError::ScoreOutOfRange(name(option)));
                    }
                }
            }
            (Shape::Credits, Marks::Amounts(allocation)) => {
                for &(option, credits) in allocation.iter() {
                    if !is_new(option) {
                        return refusal(option);
                    }
                    if credits < 0.0 || credits.fract() != 0.0 {
                        return Err(BallotError::FractionalCredits(name(option)));
                    }
                }
            }
            _ => return Err(BallotError::WrongShape(mechanism)),
        }
        let ballot = Self(marks);
        let spent = ballot.total_amount();
        match mechanism.shape() {
            Shape::Credits if spent > CREDITS_PER_VOTER => Err(BallotError::OverBudget(spent)),
            _ if spent == 0.0 && ballot.listed().is_empty() => Err(BallotError::Blank),
            _ => Ok(ballot),
        }
    }

    pub fn marks(&self) -> &Marks {
        &self.0
    }

    /// The options of a single, approval or ranked ballot, in the voter's order.
    pub fn listed(&self) -> &[OptionIx] {
        match &self.0 {
            Marks::One(option) => std::slice::from_ref(option),
            Marks::List(options) => options,
            Marks::Amounts(_) => &[],
        }
    }

    /// The sum of a map ballot's scores or credits.
    pub fn total_amount(&self) -> f64 {
        match &self.0 {
            Marks::Amounts(amounts) => amounts.iter().map(|(_, amount)| amount).sum(),
            _ => 0.0,
        }
    }

    /// Reports what the ballot adds to each option's total. A ranking supports its first place.
    pub(crate) fn for_each_support(&self, shape: Shape, mut add: impl FnMut(OptionIx, f64)) {
        match (&self.0, shape) {
            (Marks::Amounts(credits), Shape::Credits) => {
                credits.iter().for_each(|&(option, credits)| add(option, credits.sqrt()));
            }
            (Marks::Amounts(scores), _) => {
                scores.iter().for_each(|&(option, score)| add(option, score));
            }
            (_, Shape::Ranking) => self.listed().iter().take(1).for_each(|&first| add(first, 1.0)),
            _ => self.listed().iter().for_each(|&option| add(option, 1.0)),
        }
    }
}
