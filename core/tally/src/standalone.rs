//! Counting an election that no room ran, by the contract of GRP's mechanisms: a ballot that does
//! not count is left out, and a malformed election is refused.

use serde::{Deserialize, Serialize};

use crate::{
    ballot::{Ballot, Marks},
    count::{Arithmetic, Election, Outcome},
    mechanism::Mechanism,
    parameters::{Parameters, Tallies},
    slate::Slate,
    trace::Trace,
};

/// An election, apart from its votes.
#[derive(Debug, Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct TallySettings {
    pub mechanism: Mechanism,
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
    pub winner: Option<String>,
    /// Lacks the options that a runoff eliminated.
    pub per_option_score: Tallies,
    pub cast_votes: u32,
    pub eligible_voters: u32,
    pub quorum_met: bool,
    pub trace: TallyTrace,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct TallyTrace {
    #[serde(flatten)]
    pub count: Trace,
    /// As a receipt would sign them, with an empty question.
    pub parameters: Parameters,
    /// Votes that were left out because their ballot does not count.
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
}

impl TallySettings {
    /// `votes` holds `None` for a choice that could not be read as marks. A voter's last vote
    /// replaces the others, even when it does not count itself.
    pub fn tally(
        &self,
        votes: &mut dyn Iterator<Item = Option<Marks>>,
        revotes: Vec<Revote>,
    ) -> Result<TallyResult, TallyError> {
        let check = |marks| Ballot::check(marks, self.mechanism, &self.options).ok();
        let mut checked: Vec<Option<Ballot>> = votes.map(|marks| marks.and_then(check)).collect();
        let invalid_votes = checked.iter().filter(|ballot| ballot.is_none()).count();
        for revote in &revotes {
            checked.get_mut(revote.previous).and_then(Option::take);
        }
        let ballots: Vec<&Ballot> = checked.iter().flatten().collect();

        let election = self.election(&ballots)?;
        let count = election.count();
        Ok(TallyResult {
            outcome: count.outcome,
            winner: count.winner.map(|winner| self.options.text(winner).to_owned()),
            per_option_score: count.scores_by_text(&self.options),
            cast_votes: ballots.len() as u32,
            eligible_voters: self.eligible_voters,
            quorum_met: count.quorum_met,
            trace: TallyTrace {
                count: count.trace,
                parameters: Parameters::effective("", &election),
                invalid_votes,
                duplicate_voter_ids: revotes.into_iter().map(|revote| revote.voter_id).collect(),
            },
        })
    }

    fn election<'a>(&'a self, ballots: &'a [&'a Ballot]) -> Result<Election<'a>, TallyError> {
        let (cast, eligible) = (ballots.len() as u32, self.eligible_voters);
        let participating_voters = self.participating_voters.unwrap_or(cast);
        if self.options.is_empty() {
            return Err(TallyError::NoOptions);
        }
        if !(0.0..=1.0).contains(&self.quorum) {
            return Err(TallyError::Quorum);
        }
        if cast > eligible {
            return Err(TallyError::Eligible { cast, eligible });
        }
        if !(cast..=eligible).contains(&participating_voters) {
            return Err(TallyError::Participating { cast, eligible });
        }
        Ok(Election {
            method: self.mechanism.into(),
            slate: &self.options,
            ballots,
            eligible_voters: eligible,
            participating_voters,
            quorum: self.quorum,
            seed: &self.deterministic_seed,
            arithmetic: Arithmetic::Exact,
        })
    }
}
