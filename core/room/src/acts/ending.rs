//! Canceling a decision, and closing the room.

use crate::{
    refusal::{DecisionRefusal, Refusal},
    room::{Change, Room},
    sealing::{self, Ending},
    vocabulary::SeatIx,
};

/// Yields the decision's number.
pub fn cancel(
    room: &Room,
    by: SeatIx,
    selector: Option<u32>,
    reason: String,
) -> Result<Change<u32>, Refusal> {
    let seq = room.decisions.select(selector)?.seq();
    Ok(Change::new(move |room, turn| {
        sealing::seal(room, seq, Ending::Canceled { by: Some(by), reason }, turn).map(|()| seq)
    }))
}

pub fn close(room: &Room, by: SeatIx, statement: Option<String>) -> Result<Change<()>, Refusal> {
    if !room.decisions.open().is_empty() {
        return Err(DecisionRefusal::StillOpen { open: room.decisions.mentions() }.into());
    }
    Ok(Change::new(move |room, turn| sealing::conclude(room, by, statement, turn)))
}
