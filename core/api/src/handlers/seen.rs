//! Refusing an act whose sender has not seen what others have said since.

use quorate_base::{
    error::{ApiError, Code, Result, invalid},
    text::json_len,
};
use serde_json::{Value, json};

use super::context::Context;
use crate::present::events;

/// What one refusal tells; a read with `since` has the rest.
const MISSED_SHOWN: usize = 10;
const MISSED_BYTES: usize = 16 << 10;

impl Context<'_, '_> {
    /// `seen` is the seq of the last event that the caller says it knows of.
    pub(super) fn check_seen(&self, seen: Option<u64>) -> Result<()> {
        let (Some(seen), head) = (seen, self.room.last_seq()) else { return Ok(()) };
        if seen > head {
            return Err(invalid(format!("seen: the room's newest event is {head}, not {seen}")));
        }
        let (presenter, seat) = (self.presenter(), self.seat()?);
        let (mut missed, mut through, mut bytes) = (Vec::<Value>::new(), seen, 0);
        while let Some((seq, event)) = presenter.reader.next_speech(through, seat)? {
            if missed.len() == MISSED_SHOWN || bytes > MISSED_BYTES {
                return Err(stale(seen, missed, through));
            }
            let decision = events::decision_of(&presenter, &event)?;
            let entry = events::entry(&presenter, (seq, &event), decision.as_ref())?;
            bytes += json_len(&entry);
            missed.push(serde_json::to_value(entry)?);
            through = seq;
        }
        if missed.is_empty() { Ok(()) } else { Err(stale(seen, missed, head)) }
    }
}

/// `missed` is complete up to the event `through`.
fn stale(seen: u64, missed: Vec<Value>, through: u64) -> ApiError {
    Code::Stale
        .because(format!(
            "nothing was recorded: others have asked, proposed or discussed since event {seen}"
        ))
        .hint(format!("read what you missed, then act again with seen: {through}"))
        .details(json!({ "missed": missed, "current_through": through }))
}
