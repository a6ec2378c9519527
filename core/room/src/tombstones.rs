//! What is left of an erased room, and when that goes too.

use quorate_base::{error::Result, time::Instant};
use quorate_store::{Commit, Storage, Transaction};

use crate::stored::{IndexMark, Indexed, Tombstone};

const RETRY_SECONDS: u32 = 60;

/// The tombstone stays at least until the administrator's index has been told.
pub fn erase(storage: &mut dyn Storage, tombstone: &Tombstone, now: Instant) -> Result<()> {
    storage.erase()?;
    let mut store = Transaction::new(storage);
    store.put(0_u32, tombstone)?;
    let commit = with_alarm(store, Some(Instant(now.0 + 1)));
    storage.commit(&commit)
}

/// Returns whether the index has yet to be told.
pub fn handle_alarm(storage: &mut dyn Storage, now: Instant) -> Result<bool> {
    let store = Transaction::new(storage);
    if store.get::<Tombstone>(0_u32)?.is_none() || store.get::<Indexed>(0_u32)?.is_some() {
        return confirm_indexed(storage, now).map(|()| false);
    }
    let commit = with_alarm(store, Some(now.plus_seconds(RETRY_SECONDS)));
    storage.commit(&commit).map(|()| true)
}

pub fn confirm_indexed(storage: &mut dyn Storage, now: Instant) -> Result<()> {
    let mut store = Transaction::new(storage);
    let Some(Tombstone { until, moved_to, .. }) = store.get(0_u32)? else { return Ok(()) };
    if moved_to.is_none() && until <= now {
        return storage.erase();
    }
    store.put(0_u32, &Indexed { mark: IndexMark::default(), at: now })?;
    let commit = with_alarm(store, moved_to.is_none().then_some(until));
    storage.commit(&commit)
}

fn with_alarm(store: Transaction, alarm: Option<Instant>) -> Commit {
    let mut commit = store.into_commit();
    commit.alarm = alarm;
    commit
}
