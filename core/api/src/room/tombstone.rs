//! A slug derived from an idempotency key comes out the same all day. If such a room is deleted,
//! its slug must stay taken until then, or a second room could sign receipts under its URL.

use quorate_base::{
    error::{Code, Result},
    time::Instant,
};
use quorate_store::{Ledger, Record, Storage, Table};
use serde::{Deserialize, Serialize};

#[derive(Serialize, Deserialize)]
struct Tombstone {
    until: Instant,
}

impl Record for Tombstone {
    const TABLE: Table = Table::Tombstone;
}

/// Erases the room, and keeps its slug taken if `reserved_until` is still to come.
pub fn bury(
    storage: &mut impl Storage,
    reserved_until: Option<Instant>,
    now: Instant,
) -> Result<()> {
    storage.erase()?;
    let Some(until) = reserved_until.filter(|until| *until > now) else { return Ok(()) };
    let mut ledger = Ledger::new(storage);
    ledger.put(0_u32, &Tombstone { until })?;
    let mut commit = ledger.into_commit();
    commit.alarm = Some(until);
    storage.commit(&commit)
}

pub fn check_is_free(ledger: &Ledger) -> Result<()> {
    match ledger.get::<Tombstone>(0_u32)? {
        None => Ok(()),
        Some(_) => Err(Code::IdempotencyConflict
            .because("the room that this idempotency key created has been deleted")
            .hint("use a new key")),
    }
}

/// What the alarm does where there is no room.
pub fn tend(storage: &mut impl Storage, now: Instant) -> Result<()> {
    match Ledger::new(storage).get(0_u32)? {
        Some(Tombstone { until }) => bury(storage, Some(until), now),
        None => Ok(()),
    }
}
