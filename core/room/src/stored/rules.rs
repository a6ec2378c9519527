//! What a room that has its own rules keeps besides GRP's records.

use std::collections::BTreeMap;

use quorate_base::time::Instant;
use quorate_store::{Record, Table};
use quorate_tally::{OptionIx, RuleSet, Rules, Weight};
use serde::{Deserialize, Serialize};

use crate::vocabulary::{ChoiceVisibility, InviteIx, SeatIx};

/// Rules as an organiser writes them, for a room or for one question.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct WrittenRules {
    pub counting: RuleSet,
    pub choice_visibility: Option<ChoiceVisibility>,
    pub signed: Option<bool>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub one_vote_each: Option<bool>,
}

/// The rules of one decision, which were checked when it was asked and never change.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct DecisionRules {
    pub counting: Rules,
    /// Whether it takes only signed responses.
    pub signed: bool,
    /// Whether its roll leaves the members' weights aside.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub one_vote_each: bool,
    pub closes_at: Option<Instant>,
    /// `None` until choices open.
    pub roll: Option<RollSize>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct RollSize {
    pub voters: u32,
    pub weight: u64,
}

impl DecisionRules {
    /// What a member who has this weight weighs on its roll.
    pub(crate) fn weigh(self, weight: Weight) -> Weight {
        if self.one_vote_each { Weight::ONE } else { weight }
    }
}

/// Who may vote in an open decision, as fixed when its choices opened. The seal deletes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Roll {
    pub seats: BTreeMap<SeatIx, Weight>,
    /// The expected participants who had yet to join.
    pub invitees: BTreeMap<InviteIx, Weight>,
}

impl Record for Roll {
    const TABLE: Table = Table::Roll;
}

impl Roll {
    pub fn weights(&self) -> impl Iterator<Item = Weight> {
        self.seats.values().chain(self.invitees.values()).copied()
    }

    pub fn size(&self) -> RollSize {
        let voters = (self.seats.len() + self.invitees.len()) as u32;
        RollSize { voters, weight: self.weights().map(u64::from).sum() }
    }
}

/// An invite that was revoked while its holder was on the roll, where they stay as an absentee.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct RevokedInvite {
    pub invite: InviteIx,
    pub by: SeatIx,
    pub at: Instant,
}

/// What a count under rules adds to a sealed decision.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct RuledResult {
    /// In order of election.
    pub winners: Vec<OptionIx>,
    /// How many of the winners a draw picked.
    #[serde(default)]
    pub drawn: u32,
    /// `None` unless it was a motion.
    pub carried: Option<bool>,
    /// The weight of the ballots and the abstentions.
    pub responded: u64,
    /// The weight that a motion's first option needed.
    pub needed_to_carry: Option<u64>,
}
