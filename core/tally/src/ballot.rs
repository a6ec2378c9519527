//! Which ballots count.

use quorate_base::text::quote;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{
    mechanism::{CREDITS_PER_VOTER, MAX_SCORE, Mechanism, Shape},
    packed::Packed,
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

/// Marks that count under the mechanism and slate that they were checked against.
#[derive(Clone, Debug, PartialEq)]
pub struct Ballot(Packed);

impl Serialize for Ballot {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.marks().serialize(serializer)
    }
}

/// For a stored ballot, which was checked when it was cast.
impl<'de> Deserialize<'de> for Ballot {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self(match Marks::deserialize(deserializer)? {
            Marks::One(option) => Packed::One(option),
            Marks::List(options) => Packed::list(&options),
            Marks::Amounts(amounts) => Packed::amounts(amounts.iter().copied()),
        }))
    }
}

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
struct Named<'a> {
    slate: &'a Slate,
    bits: [u64; Slate::MAX_OPTIONS.div_ceil(64)],
}

impl<'a> Named<'a> {
    fn on(slate: &'a Slate) -> Self {
        Self { slate, bits: Default::default() }
    }

    /// Whether the option is on the slate, and new to the ballot.
    fn insert(&mut self, option: OptionIx) -> bool {
        let bit = 1 << (option % 64);
        let word = self.bits.get_mut(usize::from(option / 64));
        word.filter(|_| self.slate.has(option)).is_some_and(|word| {
            let is_new = *word & bit == 0;
            *word |= bit;
            is_new
        })
    }
}

/// Why an option could not be named.
#[cold]
fn refusal(option: OptionIx, slate: &Slate) -> BallotError {
    match slate.has(option) {
        true => BallotError::Repeated(quote(slate.text(option))),
        false => BallotError::UnknownOption(format!("#{}", u32::from(option) + 1)),
    }
}

impl Ballot {
    /// What it takes in memory besides its own size.
    pub fn heap_bytes(&self) -> usize {
        match &self.0 {
            Packed::One(_) | Packed::Few(..) => 0,
            Packed::Many(options) => size_of_val(&**options),
            Packed::Thousandths(amounts) => size_of_val(&**amounts),
            Packed::Floats(amounts) => size_of_val(&**amounts),
        }
    }

    pub fn check(marks: Marks, mechanism: Mechanism, slate: &Slate) -> Result<Self, BallotError> {
        match marks {
            Marks::One(option) => Self::check_one(option, mechanism, slate),
            Marks::List(options) => Self::check_list(&options, mechanism, slate),
            Marks::Amounts(it) => Self::check_amounts(it.iter().copied(), mechanism, slate),
        }
    }

    #[inline]
    pub fn check_one(
        option: OptionIx,
        mechanism: Mechanism,
        slate: &Slate,
    ) -> Result<Self, BallotError> {
        match mechanism.shape() {
            Shape::Single if slate.has(option) => Ok(Self(Packed::One(option))),
            Shape::Single => Err(refusal(option, slate)),
            _ => Err(BallotError::WrongShape(mechanism)),
        }
    }

    #[inline]
    pub fn check_list(
        options: &[OptionIx],
        mechanism: Mechanism,
        slate: &Slate,
    ) -> Result<Self, BallotError> {
        let mut named = Named::on(slate);
        match (mechanism.shape(), options.iter().find(|option| !named.insert(**option))) {
            (Shape::Approvals | Shape::Ranking, _) if options.is_empty() => Err(BallotError::Blank),
            (Shape::Approvals | Shape::Ranking, None) => Ok(Self(Packed::list(options))),
            (Shape::Approvals, Some(_)) => Self::approving_once(options, slate),
            (Shape::Ranking, Some(option)) => Err(refusal(*option, slate)),
            _ => Err(BallotError::WrongShape(mechanism)),
        }
    }

    /// Repeated approvals count once.
    #[cold]
    fn approving_once(options: &[OptionIx], slate: &Slate) -> Result<Self, BallotError> {
        if let Some(unknown) = options.iter().find(|option| !slate.has(**option)) {
            return Err(refusal(*unknown, slate));
        }
        let (mut named, mut options) = (Named::on(slate), options.to_vec());
        options.retain(|option| named.insert(*option));
        Ok(Self(Packed::list(&options)))
    }

    pub fn check_amounts(
        amounts: impl Iterator<Item = (OptionIx, f64)> + Clone,
        mechanism: Mechanism,
        slate: &Slate,
    ) -> Result<Self, BallotError> {
        let are_credits = match mechanism.shape() {
            Shape::Scores => false,
            Shape::Credits => true,
            _ => return Err(BallotError::WrongShape(mechanism)),
        };
        let (mut named, mut spent) = (Named::on(slate), 0.0);
        for (option, amount) in amounts.clone() {
            if !named.insert(option) {
                return Err(refusal(option, slate));
            }
            if are_credits && (amount < 0.0 || amount.fract() != 0.0) {
                return Err(BallotError::FractionalCredits(quote(slate.text(option))));
            }
            if !are_credits && !(0.0..=MAX_SCORE).contains(&amount) {
                return Err(BallotError::ScoreOutOfRange(quote(slate.text(option))));
            }
            spent += amount;
        }
        if are_credits && spent > CREDITS_PER_VOTER {
            return Err(BallotError::OverBudget(spent));
        }
        if spent == 0.0 { Err(BallotError::Blank) } else { Ok(Self(Packed::amounts(amounts))) }
    }

    /// Unpacks the ballot, which allocates. Counts read [`Self::listed`] and [`Self::amounts`].
    pub fn marks(&self) -> Marks {
        match &self.0 {
            Packed::One(option) => Marks::One(*option),
            Packed::Few(..) | Packed::Many(_) => Marks::List(self.listed().to_vec()),
            Packed::Thousandths(_) | Packed::Floats(_) => Marks::Amounts(self.amounts().collect()),
        }
    }

    /// The options of a single, approval or ranked ballot, in the voter's order.
    #[inline]
    pub fn listed(&self) -> &[OptionIx] {
        self.0.listed()
    }

    /// A map ballot's scores or credits, in the voter's order.
    pub fn amounts(&self) -> impl Iterator<Item = (OptionIx, f64)> {
        self.0.each_amount()
    }

    /// Reports what the ballot adds to each option's total. A ranking supports its first place.
    #[inline]
    pub(crate) fn for_each_support(&self, shape: Shape, mut add: impl FnMut(OptionIx, f64)) {
        match shape {
            Shape::Credits => self.amounts().for_each(|(option, it)| add(option, it.sqrt())),
            Shape::Scores => self.amounts().for_each(|(option, score)| add(option, score)),
            Shape::Ranking => self.listed().iter().take(1).for_each(|&first| add(first, 1.0)),
            Shape::Single | Shape::Approvals => self.listed().iter().for_each(|&it| add(it, 1.0)),
        }
    }
}
