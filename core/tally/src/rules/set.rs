//! Which rules go together, and which a slate and a roll can meet.

use std::{borrow::Cow, fmt};

use quorate_base::text::quote;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{
    motion::Motion,
    quantity::{Quantity, Weight, whole},
};
use crate::{
    ballot::{Ballot, BallotError},
    choice::Naming,
    mechanism::{Mechanism, Shape},
    slate::Slate,
};

/// One of GRP's mechanisms, or the single transferable vote.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum System {
    Grp(Mechanism),
    /// By the rules of Scottish council elections, to five decimal places.
    Stv,
}

impl System {
    pub fn all() -> impl Iterator<Item = Self> {
        Mechanism::ALL.into_iter().map(Self::Grp).chain([Self::Stv])
    }

    /// The mechanism whose ballots this system takes.
    pub fn ballots_as(self) -> Mechanism {
        match self {
            Self::Grp(mechanism) => mechanism,
            Self::Stv => Mechanism::RankedChoice,
        }
    }

    pub fn shape(self) -> Shape {
        self.ballots_as().shape()
    }

    fn fills_several_seats(self) -> bool {
        use Mechanism::{Approval, Plurality, ScoreVote};
        matches!(self, Self::Stv | Self::Grp(Plurality | Approval | ScoreVote))
    }
}

impl From<Mechanism> for System {
    fn from(mechanism: Mechanism) -> Self {
        Self::Grp(mechanism)
    }
}

impl fmt::Display for System {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Grp(mechanism) => mechanism.fmt(f),
            Self::Stv => f.write_str("stv"),
        }
    }
}

impl Serialize for System {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for System {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        Self::all().find(|system| system.to_string() == name).ok_or_else(|| {
            let known: Vec<String> = Self::all().map(|system| system.to_string()).collect();
            de::Error::custom(format!("{} is not one of {}", quote(&name), known.join(", ")))
        })
    }
}

impl JsonSchema for System {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "System".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "enum": Self::all().collect::<Vec<_>>() })
    }
}

/// How a decision is to be counted, as an organiser writes it. Every key is optional.
// Receipts sign this as it serialises, so fields stand in JCS order.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(default, deny_unknown_fields)]
pub struct RuleSet {
    /// The most options that one approval ballot may name.
    #[serde(
        skip_serializing_if = "Option::is_none",
        deserialize_with = "RuleSet::number_of_options"
    )]
    pub max_choices: Option<u16>,
    /// One of GRP's eight mechanisms, or `stv`.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", tsify(type = "Mechanism | \"stv\""))]
    pub mechanism: Option<System>,
    /// The support that the first of two options needs in order to carry.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(
        feature = "typescript",
        tsify(
            type = "{ at_least?: number | string; more_than?: number | string; of?: \"ballots\" | \"roll\" }"
        )
    )]
    pub motion: Option<Motion>,
    /// The responses needed: a number, or a share of the roll such as "1/2", rounded up.
    #[serde(skip_serializing_if = "Option::is_none")]
    #[cfg_attr(feature = "typescript", tsify(type = "number | string"))]
    pub quorum: Option<Quantity>,
    /// How many options win, under `stv`, `plurality`, `approval` or `score_vote`.
    #[serde(
        skip_serializing_if = "Option::is_none",
        deserialize_with = "RuleSet::number_of_options"
    )]
    pub seats: Option<u16>,
}

/// Each message starts with the key at fault.
#[derive(Debug, PartialEq, thiserror::Error)]
pub enum RulesError {
    #[error("{0}: expected a whole number from 1 to {max}", max = Slate::MAX_OPTIONS)]
    OutOfRange(&'static str),
    #[error("seats: {0} has one winner; several need stv, plurality, approval or score_vote")]
    OneWinner(System),
    #[error("max_choices: it limits an approval ballot, but the mechanism is {0}")]
    NotApproval(System),
    #[error("motion: a motion takes one choice, for or against, which is not a ballot of {0}")]
    MotionMechanism(System),
    #[error("motion: a motion is carried or not, so it cannot fill {0} seats")]
    MotionSeats(u16),
    #[error("motion: a motion has exactly two options, the first of which carries it, not {0}")]
    MotionOptions(usize),
    #[error("seats: {seats} seats cannot be filled from {options} options")]
    TooFewOptions { seats: u16, options: usize },
    #[error("{key}: it needs {needed} votes, but the whole roll has {roll}")]
    BeyondRoll { key: &'static str, needed: u64, roll: u64 },
    #[error("weight: the roll weighs {0}, and the limit is {max}", max = Weight::MAX_TOTAL)]
    RollTooHeavy(u64),
}

impl RuleSet {
    /// These rules, with `defaults` for each key that they leave out.
    pub fn or(self, defaults: Self) -> Self {
        Self {
            max_choices: self.max_choices.or(defaults.max_choices),
            mechanism: self.mechanism.or(defaults.mechanism),
            motion: self.motion.or(defaults.motion),
            quorum: self.quorum.or(defaults.quorum),
            seats: self.seats.or(defaults.seats),
        }
    }

    /// Refuses rules that contradict each other, or that this many `options` or a `roll` of this
    /// weight could never meet. Either may be `None` while it is not yet fixed. Rules that name no
    /// mechanism use `fallback`, except that a motion is always a single choice.
    pub fn check(
        self,
        fallback: Mechanism,
        options: Option<usize>,
        roll: Option<u64>,
    ) -> Result<Rules, RulesError> {
        let Self { max_choices, motion, quorum, .. } = self;
        let fallback = if motion.is_some() { Mechanism::SimpleMajority } else { fallback };
        let (system, seats) = (self.mechanism.unwrap_or(fallback.into()), self.seats.unwrap_or(1));
        let rules = Rules { system, seats, max_choices, quorum, motion };
        rules.check_together()?;
        options.map(|options| rules.check_options(options)).transpose()?;
        roll.map(|roll| rules.check_roll(roll)).transpose()?;
        Ok(rules)
    }

    /// Reads `seats` or `max_choices`, for a type that has those keys among others.
    pub fn number_of_options<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u16>, D::Error> {
        let max = Slate::MAX_OPTIONS;
        let refusal = || de::Error::custom(format!("expected a whole number from 1 to {max}"));
        let read = |number| whole(number, max as u64).map(|it| it as u16).ok_or_else(refusal);
        Option::<f64>::deserialize(from)?.map(read).transpose()
    }
}

/// How one decision is counted. These rules do not contradict each other.
///
/// They serialise as a [`RuleSet`] that names its mechanism, and display as one sentence.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(try_from = "RuleSet", into = "RuleSet")]
pub struct Rules {
    system: System,
    seats: u16,
    max_choices: Option<u16>,
    quorum: Option<Quantity>,
    motion: Option<Motion>,
}

impl Rules {
    pub fn system(&self) -> System {
        self.system
    }

    pub fn seats(&self) -> u16 {
        self.seats
    }

    pub fn max_choices(&self) -> Option<u16> {
        self.max_choices
    }

    pub fn motion(&self) -> Option<Motion> {
        self.motion
    }

    pub fn quorum(&self) -> Option<Quantity> {
        self.quorum
    }

    /// The weight that must respond, on a roll of this weight. It is never less than one.
    pub fn responses_needed(&self, roll: u64) -> u64 {
        self.quorum.map_or(1, |quorum| quorum.least_reaching(roll).max(1))
    }

    /// [`Ballot::from_json`] under these rules.
    pub fn ballot_from_json(
        &self,
        json: &str,
        slate: &Slate,
        naming: Naming,
    ) -> Result<Ballot, BallotError> {
        self.admit(Ballot::from_json(json, self.system.ballots_as(), slate, naming))
    }

    /// Whether [`Self::admit`] passes every ballot.
    #[inline]
    pub(crate) fn admits_all(&self) -> bool {
        self.max_choices.is_none()
    }

    /// Holds a ballot that was checked as one of [`System::ballots_as`] to these rules.
    #[inline]
    pub fn admit(&self, ballot: Result<Ballot, BallotError>) -> Result<Ballot, BallotError> {
        match (ballot, self.max_choices) {
            (Ok(ballot), Some(most)) if ballot.listed().len() > usize::from(most) => {
                Err(BallotError::TooManyChoices { named: ballot.listed().len(), most })
            }
            (Err(BallotError::WrongShape(_) | BallotError::EqualRanks(_)), _)
                if self.system == System::Stv =>
            {
                Err(BallotError::NotAnStvRanking)
            }
            (ballot, _) => ballot,
        }
    }

    fn check_together(&self) -> Result<(), RulesError> {
        for (key, number) in [("seats", Some(self.seats)), ("max_choices", self.max_choices)] {
            if number.is_some_and(|it| !(1..=Slate::MAX_OPTIONS).contains(&usize::from(it))) {
                return Err(RulesError::OutOfRange(key));
            }
        }
        match *self {
            Self { motion: Some(_), system, .. } if system.shape() != Shape::Single => {
                Err(RulesError::MotionMechanism(system))
            }
            Self { motion: Some(_), seats: 2.., .. } => Err(RulesError::MotionSeats(self.seats)),
            Self { seats: 2.., system, .. } if !system.fills_several_seats() => {
                Err(RulesError::OneWinner(system))
            }
            Self { max_choices: Some(_), system, .. } if system.shape() != Shape::Approvals => {
                Err(RulesError::NotApproval(system))
            }
            _ => Ok(()),
        }
    }

    fn check_options(&self, options: usize) -> Result<(), RulesError> {
        if self.motion.is_some() && options != 2 {
            return Err(RulesError::MotionOptions(options));
        }
        if options < usize::from(self.seats) {
            return Err(RulesError::TooFewOptions { seats: self.seats, options });
        }
        Ok(())
    }

    fn check_roll(&self, roll: u64) -> Result<(), RulesError> {
        if roll > Weight::MAX_TOTAL {
            return Err(RulesError::RollTooHeavy(roll));
        }
        let quorum = self.quorum.map(|_| ("quorum", self.responses_needed(roll)));
        let motion = self.motion.map(|motion| ("motion", motion.needed(roll, roll)));
        match quorum.into_iter().chain(motion).find(|(_, needed)| *needed > roll) {
            Some((key, needed)) => Err(RulesError::BeyondRoll { key, needed, roll }),
            None => Ok(()),
        }
    }
}

impl TryFrom<RuleSet> for Rules {
    type Error = RulesError;

    fn try_from(written: RuleSet) -> Result<Self, RulesError> {
        written.check(Mechanism::SimpleMajority, None, None)
    }
}

impl From<Rules> for RuleSet {
    fn from(Rules { system, seats, max_choices, quorum, motion }: Rules) -> Self {
        Self {
            max_choices,
            mechanism: Some(system),
            motion,
            quorum,
            seats: (seats > 1).then_some(seats),
        }
    }
}
