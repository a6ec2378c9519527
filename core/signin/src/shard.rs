//! One of the objects that hold the sign-in records. It knows nothing of what they mean.
//!
//! Records are spread over a fixed number of shards, and not given an object each. So a made-up id
//! opens nothing new, and a backup knows every name.

use quorate_base::{
    digest::Digest,
    error::Result,
    time::{DAY_SECONDS, Instant},
};
use quorate_store::{MAX_ID, Order, Record, Storage, Table, Transaction, migrate};
use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

/// Part of the storage format, since it decides where each record is.
const SHARDS: u8 = 16;
/// The most rows that one alarm reads.
const SWEEP_ROWS: usize = 2_000;
/// Alarms are often a little late. One that is later than this has been lost, as in a restored backup.
const LOST_ALARM_SECONDS: u32 = 3_600;

pub fn shard_names() -> impl Iterator<Item = String> {
    (0..SHARDS).map(name)
}

fn name(number: u8) -> String {
    format!("sign-in {number}")
}

/// A record, as JSON.
pub type Value = Box<RawValue>;

/// Reads the record under `key`, after making `swap` if there is one. It is safe to repeat.
#[derive(Serialize, Deserialize)]
pub struct Command {
    pub(crate) key: Digest,
    pub(crate) swap: Option<Swap>,
}

/// Takes effect only if the record is still the one that its sender read.
#[derive(Serialize, Deserialize)]
pub(crate) struct Swap {
    pub read: Option<Digest>,
    pub value: Option<Value>,
    pub expires_at: Option<Instant>,
}

pub(crate) fn fingerprint(value: Option<&Value>) -> Option<Digest> {
    value.map(|value| Digest::of(value.get()))
}

/// The records whose keys begin alike, of which there is nearly always one.
#[derive(Default, Serialize, Deserialize)]
struct Bucket(Vec<Entry>);

impl Record for Bucket {
    const TABLE: Table = Table::SignIn;
    const PAGE: u32 = 64;
}

#[derive(Serialize, Deserialize)]
struct Entry {
    key: Digest,
    value: Value,
    expires_at: Option<Instant>,
}

impl Bucket {
    /// Says whether any had expired.
    fn drop_expired(&mut self, now: Instant) -> bool {
        let before = self.0.len();
        self.0.retain(|entry| entry.expires_at.is_none_or(|at| at > now));
        self.0.len() < before
    }

    fn write(&self, id: u64, store: &mut Transaction) -> Result<()> {
        if self.0.is_empty() { store.delete::<Self>(id) } else { store.put(id, self) }
    }
}

/// When the next sweep is due, and the row at which it starts.
#[derive(Default, Serialize, Deserialize)]
struct Sweep {
    at: Instant,
    from: u64,
}

impl Record for Sweep {
    const TABLE: Table = Table::Head;
}

impl Command {
    /// The name of the object that must run it.
    pub fn shard(&self) -> String {
        let [.., last] = self.key.0;
        name(last % SHARDS)
    }

    pub fn run(self, storage: &mut dyn Storage, now: Instant) -> Result<Option<Value>> {
        migrate(storage)?;
        let Self { key, swap } = self;
        let (id, mut store) = (key.leading_u64() % MAX_ID, Transaction::new(storage));
        let mut bucket: Bucket = store.get(id)?.unwrap_or_default();
        bucket.drop_expired(now);
        let found = bucket.0.iter().position(|entry| entry.key == key);
        let held = found.map(|at| bucket.0.swap_remove(at).value);
        let Some(Swap { value, expires_at, .. }) =
            swap.filter(|swap| swap.read == fingerprint(held.as_ref()))
        else {
            return Ok(held);
        };
        bucket.0.extend(value.clone().map(|value| Entry { key, value, expires_at }));
        bucket.write(id, &mut store)?;
        let sweep: Sweep = store.get(0_u32)?.unwrap_or_default();
        let is_lost = sweep.at.plus_seconds(LOST_ALARM_SECONDS) <= now;
        let next = is_lost.then(|| Sweep { at: now.plus_seconds(DAY_SECONDS), ..sweep });
        let commit = finish(store, next)?;
        storage.commit(&commit).map(|()| value)
    }
}

/// Deletes what has expired, which no command could see anyway. Call it when the alarm goes off.
pub fn sweep(storage: &mut dyn Storage, now: Instant) -> Result<()> {
    migrate(storage)?;
    let mut store = Transaction::new(storage);
    let Sweep { from, .. } = store.get(0_u32)?.unwrap_or_default();
    let (mut changed, mut next) =
        (Vec::new(), Sweep { at: now.plus_seconds(DAY_SECONDS), from: 0 });
    for (count, row) in store.scan::<Bucket>(from..MAX_ID, Order::Ascending).enumerate() {
        let (id, mut bucket) = row?;
        if count == SWEEP_ROWS {
            next = Sweep { at: now.plus_seconds(1), from: id };
            break;
        }
        changed.extend(bucket.drop_expired(now).then_some((id, bucket)));
    }
    changed.into_iter().try_for_each(|(id, bucket)| bucket.write(id, &mut store))?;
    let commit = finish(store, Some(next))?;
    storage.commit(&commit)
}

fn finish(mut store: Transaction, sweep: Option<Sweep>) -> Result<quorate_store::Commit> {
    if let Some(sweep) = &sweep {
        store.stamp_format();
        store.put(0_u32, sweep)?;
    }
    let mut commit = store.into_commit();
    commit.alarm = sweep.map(|sweep| sweep.at);
    Ok(commit)
}
