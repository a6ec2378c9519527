//! Erasing remembered replies and uncollected parcels once they have expired. A sweep runs daily
//! while any is stored, which spares each an index entry.

use quorate_base::{error::Result, time::DAY_SECONDS};
use quorate_store::{ALL_IDS, Order, Record};

use crate::{
    room::Room,
    stored::{Parcel, ReplyBucket},
    turn::Turn,
};

/// The most records of one kind that a sweep drops, which bounds its commit.
const BATCH: usize = 2_000;

/// Follows the storing of a record that expires within a day.
pub fn schedule(room: &mut Room, turn: &mut Turn) -> Result<()> {
    let at = turn.now.plus_seconds(DAY_SECONDS);
    match room.head.sweep_at {
        Some(_) => Ok(()),
        None => room.update_head(turn, |head| head.sweep_at = Some(at)),
    }
}

pub fn sweep(room: &mut Room, turn: &mut Turn) -> Result<()> {
    let now = turn.clock;
    let replies = erase(turn, |ReplyBucket(all)| all.iter().all(|it| it.expires_at <= now))?;
    let parcels = erase(turn, |parcel: &Parcel| parcel.until <= now)?;
    let sweep_at = replies.into_iter().chain(parcels).min().map(|it| now.plus_seconds(it));
    room.update_head(turn, |head| head.sweep_at = sweep_at)
}

/// Returns the seconds until the records that remain need another sweep, if any remain.
fn erase<R: Record>(turn: &mut Turn, has_expired: impl Fn(&R) -> bool) -> Result<Option<u32>> {
    let (mut expired, mut again_in) = (Vec::new(), None);
    for row in turn.store.scan(ALL_IDS, Order::Ascending) {
        let (id, record) = row?;
        if expired.len() == BATCH {
            again_in = Some(1);
            break;
        } else if has_expired(&record) {
            expired.push(id);
        } else {
            again_in = Some(DAY_SECONDS);
        }
    }
    expired.into_iter().try_for_each(|id| turn.store.delete::<R>(id))?;
    Ok(again_in)
}
