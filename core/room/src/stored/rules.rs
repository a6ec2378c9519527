//! What a room that has its own rules keeps besides GRP's records.

use quorate_base::time::Instant;
use quorate_store::{Record, Table, packed};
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
    #[serde(with = "packed")]
    pub seats: Weights,
    /// The expected participants who had yet to join.
    #[serde(with = "packed")]
    pub invitees: Weights,
}

impl Record for Roll {
    const TABLE: Table = Table::Roll;
}

impl Roll {
    pub fn weights(&self) -> impl Iterator<Item = Weight> {
        self.seats.iter().chain(self.invitees.iter()).map(|(_, weight)| weight)
    }

    pub fn size(&self) -> RollSize {
        let voters = self.weights().count() as u32;
        RollSize { voters, weight: self.weights().map(u64::from).sum() }
    }

    /// Moves the place that an invitee has, if any, to their seat.
    pub fn seat_invitee(&mut self, invite: InviteIx, seat: SeatIx) {
        let weight = self.invitees.0.get_mut(invite as usize).and_then(Option::take);
        if let Some(weight) = weight.filter(|_| self.seats.get(seat).is_none()) {
            self.seats.set(seat, weight);
        }
    }
}

/// The weights of some seats, or of some invites, by number.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "Vec<u32>", into = "Vec<u32>")]
pub(crate) struct Weights(Vec<Option<Weight>>);

impl Weights {
    pub fn get(&self, ix: u32) -> Option<Weight> {
        *self.0.get(ix as usize)?
    }

    pub fn iter(&self) -> impl Iterator<Item = (u32, Weight)> {
        (0..).zip(&self.0).filter_map(|(ix, weight)| Some((ix, (*weight)?)))
    }

    fn set(&mut self, ix: u32, weight: Weight) {
        self.0.resize(self.0.len().max(ix as usize + 1), None);
        self.0.get_mut(ix as usize).map(|place| place.insert(weight));
    }
}

impl FromIterator<(u32, Weight)> for Weights {
    fn from_iter<I: IntoIterator<Item = (u32, Weight)>>(weights: I) -> Self {
        let mut all = Self::default();
        weights.into_iter().for_each(|(ix, weight)| all.set(ix, weight));
        all
    }
}

impl From<Vec<u32>> for Weights {
    fn from(votes: Vec<u32>) -> Self {
        Self(votes.into_iter().map(Weight::new).collect())
    }
}

impl From<Weights> for Vec<u32> {
    fn from(weights: Weights) -> Self {
        weights.0.into_iter().map(|weight| weight.map_or(0, Weight::get)).collect()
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
