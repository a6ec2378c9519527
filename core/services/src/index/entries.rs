//! The entries in storage.

use std::collections::BTreeMap;

use quorate_api::admin::{Notice, Standing, Summary};
use quorate_base::{digest::Digest, error::Result, time::Instant};
use quorate_store::{MAX_ID, Order, Record, Storage, Table, Transaction, migrate};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    /// The platform's name for the room's object, which a damaged room still has.
    pub id: String,
    #[serde(flatten)]
    pub notice: Notice,
}

/// The entries whose ids hash to one key: nearly always one.
#[derive(Default, Serialize, Deserialize)]
struct Bucket(Vec<Entry>);

impl Record for Bucket {
    const TABLE: Table = Table::IndexEntry;
}

/// Kept up with every notice, so that metrics cost one row however many rooms there are.
#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Totals {
    /// By status.
    pub rooms: BTreeMap<String, u64>,
    pub members: u64,
    pub bytes: u64,
    pub open_decisions: u64,
    pub sealed_decisions: u64,
    pub webhook_backlog: u64,
    pub audit_backlog: u64,
    /// When expired rooms were last looked for.
    pub swept_at: Instant,
    /// When the last backup that succeeded began.
    pub backed_up_at: Option<Instant>,
}

impl Record for Totals {
    const TABLE: Table = Table::Head;
}

impl Totals {
    fn count(&mut self, standing: &Standing, change: fn(u64, u64) -> u64) {
        let rooms = self.rooms.entry(standing.name().into()).or_default();
        *rooms = change(*rooms, 1);
        let Some(it) = standing.summary() else { return };
        for (total, amount) in [
            (&mut self.members, it.members),
            (&mut self.bytes, it.bytes),
            (&mut self.open_decisions, it.open_decisions),
            (&mut self.sealed_decisions, it.sealed_decisions),
            (&mut self.webhook_backlog, it.webhook_backlog),
            (&mut self.audit_backlog, it.audit_backlog),
        ] {
            *total = change(*total, amount);
        }
    }
}

/// The index over its storage. It keeps nothing in memory, and each change is one commit that is
/// safe to repeat.
pub struct Index<'a>(&'a mut dyn Storage);

impl<'a> Index<'a> {
    pub fn open(storage: &'a mut dyn Storage) -> Result<Self> {
        migrate(storage).map(|()| Self(storage))
    }

    pub fn totals(&self) -> Result<Totals> {
        Ok(Transaction::new(self.0).get(0_u32)?.unwrap_or_default())
    }

    pub fn update_totals(&mut self, change: impl FnOnce(&mut Totals)) -> Result<()> {
        self.write(|_, totals| {
            change(totals);
            Ok(())
        })
    }

    pub fn find(&self, id: &str) -> Result<Option<Entry>> {
        let Bucket(entries) = Transaction::new(self.0).get(bucket_of(id))?.unwrap_or_default();
        Ok(entries.into_iter().find(|entry| entry.id == id))
    }

    /// Notices can overtake each other, so one that is older than the entry is passed over.
    pub fn note(&mut self, mut entry: Entry) -> Result<()> {
        self.write(|store, totals| {
            let key = bucket_of(&entry.id);
            let Bucket(mut entries) = store.get(key)?.unwrap_or_default();
            if let Some(old) = entries.extract_if(.., |it| it.id == entry.id).next() {
                let order = |it: &Notice| (it.as_of.0, it.standing.summary().is_none());
                if order(&entry.notice) < order(&old.notice) {
                    return Ok(());
                }
                totals.count(&old.notice.standing, u64::saturating_sub);
                entry.notice.slug = entry.notice.slug.take().or(old.notice.slug);
            }
            totals.count(&entry.notice.standing, u64::saturating_add);
            entries.push(entry);
            store.put(key, &Bucket(entries))
        })
    }

    /// The slugs of up to `limit` rooms that a retention applies to, idle since before `since`.
    pub fn idle(&self, since: Instant, limit: usize) -> Result<Vec<String>> {
        let is_idle = |it: &Summary| it.can_expire && it.last_activity_at.0 <= since;
        let mut slugs = Vec::new();
        self.visit(0, |_, Entry { notice, .. }| {
            slugs.extend(notice.slug.filter(|_| notice.standing.summary().is_some_and(is_idle)));
            slugs.len() < limit
        })?;
        Ok(slugs)
    }

    /// Shows `visitor` each entry with its key, from the key `from` on, while it returns true.
    pub fn visit(&self, from: u64, mut visitor: impl FnMut(u64, Entry) -> bool) -> Result<()> {
        for row in Transaction::new(self.0).scan(from..MAX_ID, Order::Ascending) {
            let (key, Bucket(entries)) = row?;
            // A bucket is shown whole, since its entries stand in no order.
            if entries.into_iter().map(|entry| visitor(key, entry)).filter(|it| !it).count() > 0 {
                break;
            }
        }
        Ok(())
    }

    fn write(
        &mut self,
        change: impl FnOnce(&mut Transaction, &mut Totals) -> Result<()>,
    ) -> Result<()> {
        let mut store = Transaction::new(self.0);
        let stored: Option<Totals> = store.get(0_u32)?;
        if stored.is_none() {
            store.stamp_format();
        }
        let mut totals = stored.unwrap_or_default();
        change(&mut store, &mut totals)?;
        store.put(0_u32, &totals)?;
        let commit = store.into_commit();
        self.0.commit(&commit)
    }
}

fn bucket_of(id: &str) -> u64 {
    Digest::of(id).leading_u64() % MAX_ID
}
