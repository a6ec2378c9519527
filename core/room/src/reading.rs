//! What a member's reading leaves behind. It writes only when the seat has something to forget.

use quorate_base::error::Result;

use crate::{room::Room, turn::Turn, vocabulary::SeatIx};

/// The seat has been shown the room as it stands: its results, and any open question.
pub fn note_read(room: &mut Room, seat: SeatIx, turn: &mut Turn) -> Result<()> {
    let at = room.settings().read_receipts.then_some(turn.now);
    room.roster.note_read(seat, at, &mut turn.store)?;
    room.decisions.current().map_or(Ok(()), |seq| note_shown(room, seat, seq, turn))
}

/// The seat has been shown one decision's question. If that is the one to which a call with no
/// selector goes, a response from the seat can no longer be meant for an earlier one.
pub fn note_shown(room: &mut Room, seat: SeatIx, seq: u32, turn: &mut Turn) -> Result<()> {
    let is_present = room.decisions.open().first().is_some_and(|oldest| oldest.seq() == seq);
    if !is_present
        || room.decisions.missed_by(seat, room.roster.seat(seat)?, &turn.store)?.is_empty()
    {
        return Ok(());
    }
    room.roster.note_caught_up(seat, seq, &mut turn.store)
}
