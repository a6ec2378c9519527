//! What a receipt says about a count: its effective parameters and its result. The host signs
//! these, and the verifier derives them again with the same functions.

use quorate_tally::{Count, Election, Outcome, Slate, Tallies, Trace};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::jcs::canonical;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(rename_all = "snake_case")]
pub enum Status {
    Completed,
    Rejected,
    Tied,
    NoQuorum,
    Canceled,
}

// Fields stand in JCS order.
#[derive(Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct SignedOutcome {
    /// Whether a motion was carried.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub carried: Option<bool>,
    #[serde(default)]
    pub diagnostics: Diagnostics,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub mechanism_outcome: Option<Outcome>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub quorum_met: Option<bool>,
    pub status: Status,
    #[serde(serialize_with = "canonical")]
    pub tallies: Tallies,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub trace: Option<Trace>,
    /// Under rules: every winner, in order of election. The first is the `winning_option`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub winners: Option<Vec<String>>,
    pub winning_option: Option<String>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct Diagnostics {
    pub cast_votes: u32,
    /// The electorate's size, or the quorum where that is larger.
    pub eligible_voters: u32,
    /// Ballots plus abstentions.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub participating_voters: Option<u32>,
}

impl SignedOutcome {
    pub fn of(election: &Election, count: Count) -> Self {
        let turnout = Diagnostics {
            cast_votes: election.ballots.len() as u32,
            eligible_voters: election.eligible_voters,
            participating_voters: Some(election.participating_voters),
        };
        Self::counted(election.slate, turnout, count, !election.method.is_agreement())
    }

    /// For a count under rules. The turnout is of voters, and the tallies are of weight.
    pub fn ruled(slate: &Slate, turnout: Diagnostics, count: Count) -> Self {
        let winners = count.winners.iter().map(|winner| slate.text(*winner).to_owned()).collect();
        Self {
            carried: count.carried,
            winners: Some(winners),
            ..Self::counted(slate, turnout, count, true)
        }
    }

    fn counted(slate: &Slate, diagnostics: Diagnostics, count: Count, can_tie: bool) -> Self {
        let status = match count.winner {
            Some(_) => Status::Completed,
            None if !count.quorum_met => Status::NoQuorum,
            None if count.trace.leaders.len() > 1 && can_tie => Status::Tied,
            None => Status::Rejected,
        };
        Self {
            carried: None,
            diagnostics,
            mechanism_outcome: Some(count.outcome),
            quorum_met: Some(count.quorum_met),
            status,
            tallies: count.scores_by_text(slate),
            trace: Some(count.trace),
            winners: None,
            winning_option: count.winner.map(|winner| slate.text(winner).to_owned()),
        }
    }

    /// Drops the rounds, stages and head-to-head counts, which with few voters give rankings away.
    pub(crate) fn hide_steps(&mut self) {
        if let Some(trace) = &mut self.trace {
            (trace.rounds, trace.stages, trace.pairwise) = (None, None, None);
        }
    }

    /// For a cancellation or a conclusion.
    pub fn uncounted(status: Status, eligible_voters: u32) -> Self {
        Self {
            carried: None,
            diagnostics: Diagnostics { eligible_voters, ..Diagnostics::default() },
            mechanism_outcome: None,
            quorum_met: None,
            status,
            tallies: Tallies::new(),
            trace: None,
            winners: None,
            winning_option: None,
        }
    }
}
