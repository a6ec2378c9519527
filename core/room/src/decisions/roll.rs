//! The fixed roll of a decision that has rules.

use quorate_tally::Weight;

use crate::{
    stored::{Roll, RollSize},
    vocabulary::{InviteIx, SeatIx},
};

/// Nobody is added to it or taken off it. An invitee who joins moves to a seat, and a member who
/// leaves stays on as an absentee, so that no act can change what a share of the roll amounts to.
pub(crate) struct FixedRoll {
    roll: Roll,
    size: RollSize,
}

impl FixedRoll {
    pub fn new(roll: Roll) -> Self {
        Self { size: roll.size(), roll }
    }

    pub fn size(&self) -> RollSize {
        self.size
    }

    pub fn weight_of(&self, seat: SeatIx) -> Option<Weight> {
        self.roll.seats.get(seat)
    }

    /// In order of joining.
    pub fn seats(&self) -> impl Iterator<Item = (SeatIx, Weight)> {
        self.roll.seats.iter()
    }

    /// Those who have not joined, in order of invitation.
    pub fn invitees(&self) -> impl Iterator<Item = (InviteIx, Weight)> {
        self.roll.invitees.iter()
    }

    pub fn expects(&self, invite: InviteIx) -> bool {
        self.roll.invitees.get(invite).is_some()
    }

    pub fn seat_invitee(&mut self, invite: InviteIx, seat: SeatIx) {
        self.roll.seat_invitee(invite, seat);
    }
}
