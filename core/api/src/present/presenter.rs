//! A room as one caller sees it, for the length of one reply.

use quorate_base::time::Instant;
use quorate_room::{Power, Reader, Role, Room, SeatIx, Turn};
use quorate_settings::Host;

use super::hints::Hints;
use crate::dialect::Wording;

/// It reaches ballots only through the room's [`Reader`], so nothing built from it can leak one.
pub struct Presenter<'a> {
    pub room: &'a Room,
    pub reader: Reader<'a>,
    pub host: &'a Host,
    pub now: Instant,
    pub viewer: Option<SeatIx>,
    pub hints: Hints<'a>,
}

impl<'a> Presenter<'a> {
    pub fn new(room: &'a Room, turn: &'a Turn, viewer: Option<SeatIx>) -> Self {
        let reader = Reader::new(room, turn);
        let hints = Hints { slug: &room.head().slug, wording: Wording::Paths };
        Self { room, reader, host: turn.host(), now: turn.now(), viewer, hints }
    }

    pub fn worded(self, wording: Wording) -> Self {
        Self { hints: Hints { wording, ..self.hints }, ..self }
    }

    pub fn slug(&self) -> &'a str {
        &self.room.head().slug
    }

    pub fn name(&self, seat: SeatIx) -> &'a str {
        self.room.roster().name(seat)
    }

    pub fn role(&self) -> Option<Role> {
        Some(self.room.roster().seat(self.viewer?).ok()?.role)
    }

    /// Whether the viewer can use a power now.
    pub fn may(&self, power: Power) -> bool {
        !self.room.head().is_concluded()
            && self.viewer.is_some_and(|seat| self.room.holds(seat, power))
    }
}
