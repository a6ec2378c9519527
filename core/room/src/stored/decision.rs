//! A decision from its question to its receipt.

use std::collections::BTreeSet;

use quorate_base::{digest::Digest, time::Instant};
use quorate_receipt::{Salt, Status};
use quorate_store::{Record, Table, packed};
use quorate_tally::{Ballot, BallotError, Mechanism, Method, Naming, OptionIx, Slate};
use serde::{Deserialize, Serialize};

use super::{
    head::Settings,
    rules::{DecisionRules, RevokedInvite, RuledResult},
};
use crate::{
    ix_set::IxSet,
    vocabulary::{ChoiceVisibility, ORGANISER, Resolution, SeatIx, Stage},
};

/// What was asked. It outlives the seal, and changes only when an option is proposed or the roll
/// is fixed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agenda {
    pub id: String,
    pub question: String,
    pub context: Option<String>,
    pub slate: Slate,
    /// One per option; `None` for those that came with the question.
    pub proposers: Vec<Option<SeatIx>>,
    pub agreement: bool,
    /// An explicit electorate.
    pub eligible: Option<BTreeSet<SeatIx>>,
    pub opened_by: SeatIx,
    pub opened_at: Instant,
    /// The event that announced it. Format 1 did not keep this.
    #[serde(default)]
    pub opened_in: u64,
    pub has_slate_phase: bool,
    pub voting_seconds: u32,
    /// How many messages the room held at the time, so that none before need be searched.
    pub first_message: u64,
    /// Opens the receipt's commitments. Decisions that sealed in format 1 have none.
    #[serde(default)]
    pub salt: Option<Salt>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rules: Option<DecisionRules>,
}

impl Record for Agenda {
    const TABLE: Table = Table::Agenda;
}

impl Agenda {
    /// How its ballots are read in a room that uses `of_room`, and counted unless it has rules.
    pub fn method(&self, of_room: Mechanism) -> Method {
        let mechanism = self.rules.map_or(of_room, |rules| rules.counting.system().ballots_as());
        Method::agreement(mechanism).filter(|_| self.agreement).unwrap_or(mechanism.into())
    }

    pub fn ends_at(&self, choices_open_at: Instant) -> Instant {
        let closes_at = self.rules.and_then(|rules| rules.closes_at);
        closes_at.unwrap_or(choices_open_at.plus_seconds(self.voting_seconds))
    }

    pub fn takes_only_signed(&self) -> bool {
        self.rules.is_some_and(|rules| rules.signed)
    }

    pub(crate) fn read_ballot(
        &self,
        json: &str,
        of_room: Mechanism,
    ) -> Result<Ballot, BallotError> {
        match self.rules {
            Some(rules) => rules.counting.ballot_from_json(json, &self.slate, Naming::TextOrNumber),
            None => Ballot::from_json(json, of_room, &self.slate, Naming::TextOrNumber),
        }
    }
}

/// What changes while a decision is open. The seal deletes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Progress {
    pub phase: Phase,
    #[serde(rename = "rules")]
    pub terms: Terms,
    /// How often settling has started over.
    pub restarts: u32,
    pub removed: Vec<Removed>,
    /// The voters whose seats were recovered while it was open.
    #[serde(default)]
    pub recovered: BTreeSet<SeatIx>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub revoked: Vec<RevokedInvite>,
}

impl Record for Progress {
    const TABLE: Table = Table::Progress;
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Phase {
    Proposing { until: Instant },
    Voting { since: Instant, slate_frozen: bool, settling: Option<Settling> },
}

/// The pause for second thoughts between a certain outcome and its seal.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Settling {
    pub until: Instant,
    pub winner: Option<OptionIx>,
}

impl Phase {
    pub fn stage(self) -> Stage {
        match self {
            Self::Proposing { .. } => Stage::Proposing,
            Self::Voting { .. } => Stage::Voting,
        }
    }

    /// When choices opened, or will at the latest.
    pub fn choices_open_at(self) -> Instant {
        let (Self::Proposing { until: at } | Self::Voting { since: at, .. }) = self;
        at
    }

    pub fn takes_proposals(self) -> bool {
        !matches!(self, Self::Voting { slate_frozen: true, .. })
    }

    pub fn settling(self) -> Option<Settling> {
        match self {
            Self::Proposing { .. } => None,
            Self::Voting { settling, .. } => settling,
        }
    }
}

/// The settings that freeze at a decision's first response.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Terms {
    pub quorum: Option<u32>,
    pub early_close: bool,
    pub settle_seconds: u32,
    pub creator_votes: bool,
    pub choice_visibility: ChoiceVisibility,
}

impl Terms {
    /// Whether a participant votes.
    pub fn let_vote(self, participant: SeatIx) -> bool {
        participant != ORGANISER || self.creator_votes
    }
}

impl From<&Settings> for Terms {
    fn from(settings: &Settings) -> Self {
        Self {
            quorum: settings.quorum,
            early_close: settings.early_close,
            settle_seconds: settings.settle_window,
            creator_votes: settings.creator_votes,
            choice_visibility: settings.choice_visibility.into(),
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Removed {
    pub seat: SeatIx,
    pub by: SeatIx,
    pub at: Instant,
    pub had_responded: bool,
}

/// A sealed decision's result, none of which is secret. The receipt holds the rest.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Sealed {
    pub seq: u32,
    pub opened_by: SeatIx,
    pub sealed_at: Instant,
    pub choices_opened_at: Instant,
    pub status: Status,
    pub resolution: Resolution,
    pub winner: Option<OptionIx>,
    pub scores: Vec<Option<f64>>,
    pub turnout: Turnout,
    /// The last draw that chose among options with any support.
    #[serde(rename = "tie_break")]
    pub draw: Option<Draw>,
    pub cancel_reason: Option<String>,
    pub choice_visibility: ChoiceVisibility,
    pub prev_hash: Option<Digest>,
    pub hash: Digest,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ruled: Option<RuledResult>,
    /// How many pages its receipt has.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub pages: u32,
    // These two repeat the agenda, so that a list of results need not read any slate.
    pub question: String,
    pub winner_text: Option<String>,
    /// Format 1 stored the result as a sentence, and not every number that went into it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub summary: Option<String>,
}

impl Record for Sealed {
    const TABLE: Table = Table::Sealed;
}

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Turnout {
    pub cast_votes: u32,
    /// The electorate's size, or the quorum where that is larger.
    pub eligible_voters: u32,
    /// Ballots plus abstentions.
    pub participating_voters: u32,
    /// The responses without which there was no result.
    pub needed: u32,
    /// How many voters left or were demoted while it was open.
    pub removed: u32,
    /// How many voters' seats were recovered while it was open.
    pub recovered: u32,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Draw {
    pub picked: OptionIx,
    /// The runoff round in which it eliminated an option; `None` for a tie at the top.
    pub round: Option<u16>,
    pub tied: Vec<OptionIx>,
}

/// The voters who still owed a response when a decision ended, under that decision's number.
#[derive(Serialize, Deserialize)]
pub(crate) struct Absentees(#[serde(with = "packed")] pub IxSet);

impl Record for Absentees {
    const TABLE: Table = Table::Absentees;
}

/// One receipt, stored under its position in the chain.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Link {
    /// `None` for the conclusion.
    pub decision: Option<u32>,
    pub hash: Digest,
}

impl Record for Link {
    const TABLE: Table = Table::Link;
}

/// The hashes of a receipt's pages, and of the tables that say which page holds whom.
#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct PageHashes {
    pub roots: Vec<Digest>,
    pub lookup: Vec<Digest>,
}

impl Record for PageHashes {
    const TABLE: Table = Table::Page;
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}
