//! The fixed roll of a decision that has rules, and the weight of its responses so far.

use std::collections::HashSet;

use quorate_base::digest::Digest;
use quorate_tally::{Ballot, OptionIx, RuledElection, RuledStandings, Rules, Slate, Weight};

use crate::{
    stored::{Response, Roll, RollSize},
    vocabulary::{InviteIx, SeatIx},
};

/// Nobody is added to it or taken off it. An invitee who joins moves to a seat, and a member who
/// leaves stays on as an absentee, so that no act can change what a share of the roll amounts to.
pub(crate) struct FixedRoll {
    rules: Rules,
    roll: Roll,
    size: RollSize,
    responded: u64,
    standings: RuledStandings,
    trackers: HashSet<Digest>,
}

impl FixedRoll {
    pub fn new(rules: Rules, roll: Roll) -> Self {
        let (size, standings) = (roll.size(), RuledStandings::new(rules));
        Self { rules, roll, size, responded: 0, standings, trackers: HashSet::new() }
    }

    pub fn size(&self) -> RollSize {
        self.size
    }

    /// The weight of the ballots and the abstentions.
    pub fn responded(&self) -> u64 {
        self.responded
    }

    pub fn weight_of(&self, seat: SeatIx) -> Option<Weight> {
        self.roll.seats.get(&seat).copied()
    }

    /// In order of joining.
    pub fn seats(&self) -> impl Iterator<Item = (SeatIx, Weight)> {
        self.roll.seats.iter().map(|(seat, weight)| (*seat, *weight))
    }

    /// Those who have not joined, in order of invitation.
    pub fn invitees(&self) -> impl ExactSizeIterator<Item = (InviteIx, Weight)> {
        self.roll.invitees.iter().map(|(invite, weight)| (*invite, *weight))
    }

    pub fn expects(&self, invite: InviteIx) -> bool {
        self.roll.invitees.contains_key(&invite)
    }

    pub fn has_tracker(&self, tracker: &Digest) -> bool {
        self.trackers.contains(tracker)
    }

    /// Returns whether the invitee was on the roll.
    pub fn seat_invitee(&mut self, invite: InviteIx, seat: SeatIx) -> bool {
        let Some(weight) = self.roll.invitees.remove(&invite) else { return false };
        self.roll.seats.entry(seat).or_insert(weight);
        true
    }

    pub fn count_in(&mut self, seat: SeatIx, response: &Response) {
        let weight = self.weight_of(seat).unwrap_or_default();
        self.responded += u64::from(weight);
        response.ballot().inspect(|ballot| self.standings.add(ballot, weight));
        self.trackers.extend(response.tracker());
    }

    pub fn count_out(&mut self, seat: SeatIx, response: &Response) {
        let weight = self.weight_of(seat).unwrap_or_default();
        self.responded -= u64::from(weight);
        response.ballot().inspect(|ballot| self.standings.withdraw(ballot, weight));
        response.tracker().map(|tracker| self.trackers.remove(&tracker));
    }

    /// The first winner, or `Some(None)` for a lost motion, whatever the rest of the roll does.
    pub fn certain_winner(&self) -> Option<Option<OptionIx>> {
        let winners = self.standings.certain_winners(self.size.weight, self.responded)?;
        Some(winners.first().copied())
    }

    pub fn is_complete(&self) -> bool {
        self.responded == self.size.weight
    }

    pub fn winner<'a>(
        &self,
        ballots: impl Iterator<Item = (SeatIx, &'a Ballot)>,
        slate: &Slate,
        seed: &str,
    ) -> Option<OptionIx> {
        let weighed = |(seat, ballot)| (ballot, self.weight_of(seat).unwrap_or_default());
        let ballots: Vec<_> = ballots.map(weighed).collect();
        let (rules, roll, responded) = (self.rules, self.size.weight, self.responded);
        RuledElection { rules, slate, ballots: &ballots, roll, responded, seed }.count().winner
    }
}
