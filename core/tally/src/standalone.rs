//! Counting an election that no room ran, by the contract of GRP's mechanisms: a ballot that does
//! not count is left out, and a malformed election is refused.

use serde::{Deserialize, Serialize};

use crate::{
    ballot::{Ballot, BallotError},
    count::{Arithmetic, Count, Election, Outcome},
    parameters::{Parameters, Tallies},
    rules::{Base, Motion, Quantity, RuleSet, RuledElection, Rules, RulesError, System, Weight},
    slate::{OptionIx, Slate},
    trace::Trace,
};

/// An election, apart from its votes.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct TallySettings {
    #[cfg_attr(feature = "typescript", tsify(type = "Mechanism | \"stv\""))]
    pub mechanism: System,
    #[cfg_attr(feature = "typescript", tsify(type = "readonly string[]"))]
    pub options: Slate,
    pub eligible_voters: u32,
    /// Ballots plus abstentions. By default, the ballots that count.
    #[serde(default)]
    pub participating_voters: Option<u32>,
    /// The share of eligible voters who must take part, from 0 (the default) to 1.
    #[serde(default)]
    pub quorum: f64,
    /// Decides ties. A room uses the decision's id.
    pub deterministic_seed: String,
    /// How many options win, under `stv`, `plurality`, `approval` or `score_vote`.
    #[serde(default, deserialize_with = "RuleSet::number_of_options")]
    pub seats: Option<u16>,
    /// The most options that one approval ballot may name.
    #[serde(default, deserialize_with = "RuleSet::number_of_options")]
    pub max_choices: Option<u16>,
    /// The support that the first of two options needs in order to carry.
    #[serde(default)]
    #[cfg_attr(feature = "typescript", tsify(type = "RuleSet[\"motion\"]"))]
    pub motion: Option<Motion>,
    /// The weight of all eligible voters, for a quorum or a share of the roll.
    #[serde(default)]
    pub eligible_weight: Option<u64>,
    /// The weight of the ballots and the abstentions, for a quorum.
    #[serde(default)]
    pub participating_weight: Option<u64>,
}

/// A second or later vote by one voter.
#[derive(Debug, Deserialize)]
pub struct Revote {
    pub voter_id: String,
    /// The position of that voter's previous vote.
    pub previous: usize,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct TallyResult {
    pub outcome: Outcome,
    /// The first of the winners.
    pub winner: Option<String>,
    /// In order of election.
    pub winners: Vec<String>,
    /// Whether the motion, if there is one, was carried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried: Option<bool>,
    /// Lacks the options that were eliminated.
    pub per_option_score: Tallies,
    /// The number of ballots that count, whatever they weigh.
    pub cast_votes: u32,
    pub eligible_voters: u32,
    pub quorum_met: bool,
    /// The votes that were left out because their ballot does not count.
    pub invalid_ballots: Vec<InvalidBallot>,
    pub trace: TallyTrace,
}

#[derive(Debug, PartialEq, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct InvalidBallot {
    /// Its index among the votes.
    pub position: usize,
    pub reason: String,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct TallyTrace {
    #[serde(flatten)]
    pub count: Trace,
    /// As a receipt would sign them, with an empty question.
    pub parameters: Parameters,
    /// The number of `invalid_ballots`.
    pub invalid_votes: usize,
    /// One entry for each vote that replaced an earlier one.
    pub duplicate_voter_ids: Vec<String>,
}

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum TallyError {
    #[error("options: expected at least one option")]
    NoOptions,
    #[error("quorum: expected a share of the eligible voters, from 0 to 1")]
    Quorum,
    #[error("eligible_voters: {eligible} is fewer than the {cast} ballots that count")]
    Eligible { cast: u32, eligible: u32 },
    #[error(
        "participating_voters: expected from {cast} (the ballots that count) to {eligible} (eligible_voters)"
    )]
    Participating { cast: u32, eligible: u32 },
    #[error(
        "{0}: the result depends on the weight of voters who cast no ballot, so give this total"
    )]
    WeightUnknown(&'static str),
    #[error("{key}: {given} is less than the {known} that it includes")]
    WeightTooLow { key: &'static str, given: u64, known: u64 },
    #[error(transparent)]
    Rules(#[from] RulesError),
}

/// The votes of an election, in the order in which they were cast.
pub struct BallotBox {
    rules: Rules,
    /// `None` for a vote that does not count.
    checked: Vec<Option<Ballot>>,
    invalid_ballots: Vec<InvalidBallot>,
}

impl BallotBox {
    /// Takes a ballot that was checked against the election's options and its mechanism's
    /// `ballots_as`, or the reason that a vote has none.
    #[inline(always)]
    pub fn add(&mut self, ballot: Result<Ballot, BallotError>) {
        match ballot {
            Ok(ballot) if self.rules.admits_all() => self.checked.push(Some(ballot)),
            Ok(ballot) => self.admit(Ok(ballot)),
            Err(error) => self.admit(Err(error)),
        }
    }

    #[inline(never)]
    fn admit(&mut self, ballot: Result<Ballot, BallotError>) {
        let position = self.checked.len();
        let note = |error: BallotError| {
            self.invalid_ballots.push(InvalidBallot { position, reason: error.to_string() });
        };
        self.checked.push(self.rules.admit(ballot).map_err(note).ok());
    }
}

impl TallySettings {
    /// An empty box, with room for this many votes.
    pub fn ballot_box(&self, votes: usize) -> Result<BallotBox, TallyError> {
        let rules = self.rules(None, None)?;
        Ok(BallotBox { rules, checked: Vec::with_capacity(votes), invalid_ballots: Vec::new() })
    }

    /// `weights` has one for each vote, or is empty if all weigh one. A voter's last vote replaces
    /// the others, even when it does not count itself.
    pub fn tally(
        &self,
        BallotBox { rules, mut checked, invalid_ballots }: BallotBox,
        weights: &[Weight],
        revotes: Vec<Revote>,
    ) -> Result<TallyResult, TallyError> {
        for revote in &revotes {
            checked.get_mut(revote.previous).and_then(Option::take);
        }
        let mut ballots = Vec::with_capacity(checked.len());
        checked.iter().flatten().for_each(|ballot| ballots.push(ballot));
        let cast_votes = ballots.len() as u32;
        let participating = self.participating(cast_votes)?;

        let is_weighted = weights.iter().any(|weight| *weight != Weight::ONE)
            || self.eligible_weight.or(self.participating_weight).is_some();
        let adds_to_grp = is_weighted
            || self.mechanism == System::Stv
            || rules.seats() > 1
            || self.motion.is_some()
            || self.max_choices.is_some();
        let (count, parameters) = if adds_to_grp {
            let weights = weights.iter().copied().chain(std::iter::repeat(Weight::ONE));
            let weighed =
                checked.iter().zip(weights).filter_map(|(it, weight)| Some((it.as_ref()?, weight)));
            self.count_by_rules(&weighed.collect::<Vec<_>>(), participating, is_weighted)?
        } else {
            self.count_as_grp(&ballots, participating)
        };
        let text = |option: &OptionIx| self.options.text(*option).to_owned();
        Ok(TallyResult {
            outcome: count.outcome,
            winner: count.winner.as_ref().map(text),
            winners: count.winners.iter().map(text).collect(),
            carried: count.carried,
            per_option_score: count.scores_by_text(&self.options),
            cast_votes,
            eligible_voters: self.eligible_voters,
            quorum_met: count.quorum_met,
            trace: TallyTrace {
                count: count.trace,
                parameters,
                invalid_votes: invalid_ballots.len(),
                duplicate_voter_ids: revotes.into_iter().map(|revote| revote.voter_id).collect(),
            },
            invalid_ballots,
        })
    }

    fn rules(&self, quorum: Option<Quantity>, roll: Option<u64>) -> Result<Rules, TallyError> {
        if self.options.is_empty() {
            return Err(TallyError::NoOptions);
        }
        if !(0.0..=1.0).contains(&self.quorum) {
            return Err(TallyError::Quorum);
        }
        let Self { max_choices, mechanism, motion, seats, .. } = *self;
        let written = RuleSet { max_choices, mechanism: Some(mechanism), motion, quorum, seats };
        Ok(written.check(mechanism.ballots_as(), Some(self.options.len()), roll)?)
    }

    fn participating(&self, cast: u32) -> Result<u32, TallyError> {
        let eligible = self.eligible_voters;
        match self.participating_voters.unwrap_or(cast) {
            _ if cast > eligible => Err(TallyError::Eligible { cast, eligible }),
            participating if (cast..=eligible).contains(&participating) => Ok(participating),
            _ => Err(TallyError::Participating { cast, eligible }),
        }
    }

    fn count_as_grp(&self, ballots: &[&Ballot], participating_voters: u32) -> (Count, Parameters) {
        let election = Election {
            method: self.mechanism.ballots_as().into(),
            slate: &self.options,
            ballots,
            eligible_voters: self.eligible_voters,
            participating_voters,
            quorum: self.quorum,
            seed: &self.deterministic_seed,
            arithmetic: Arithmetic::Exact,
        };
        (election.count(), Parameters::effective("", &election))
    }

    fn count_by_rules(
        &self,
        ballots: &[(&Ballot, Weight)],
        participating: u32,
        is_weighted: bool,
    ) -> Result<(Count, Parameters), TallyError> {
        // Voters without a ballot weigh one each, where the result does not depend on that guess.
        let total = |key, given: Option<u64>, known: u64, others: u32, matters: bool| match given {
            Some(given) if given < known => Err(TallyError::WeightTooLow { key, given, known }),
            None if is_weighted && others > 0 && matters => Err(TallyError::WeightUnknown(key)),
            _ => Ok(given.unwrap_or(known.saturating_add(others.into()))),
        };
        let cast = ballots.iter().map(|(_, weight)| u64::from(*weight)).sum();
        let (abstaining, absent) =
            (participating - ballots.len() as u32, self.eligible_voters - participating);
        let has_quorum = self.quorum > 0.0;
        let uses_roll = has_quorum || self.motion.and_then(Motion::base) == Some(Base::Roll);
        let responded =
            total("participating_weight", self.participating_weight, cast, abstaining, has_quorum)?;
        let is_guessed = self.participating_weight.is_none() && abstaining > 0;
        let unknown = absent + if is_guessed { abstaining } else { 0 };
        let known = if is_guessed { cast } else { responded };
        let roll = total("eligible_weight", self.eligible_weight, known, unknown, uses_roll)?;

        let quorum = has_quorum.then(|| Quantity::Number(least_reaching(self.quorum, roll)));
        // A motion that too few voters could carry is simply lost, as a quorum of nobody is unmet.
        let rules = self.rules(quorum, (roll > Weight::MAX_TOTAL).then_some(roll))?;
        let (slate, seed) = (&self.options, &*self.deterministic_seed);
        let election = RuledElection { rules, slate, ballots, roll, responded, seed };
        Ok((election.count(), Parameters::ruled("", &election)))
    }
}

/// The least weight that is `share` of `roll`, by the division with which GRP tests a quorum.
fn least_reaching(share: f64, roll: u64) -> u64 {
    let below = ((share * roll as f64) as u64).saturating_sub(1).max(1);
    (below..roll).find(|weight| *weight as f64 / roll as f64 >= share).unwrap_or(roll.max(1))
}
