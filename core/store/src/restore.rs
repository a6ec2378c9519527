//! Loading a copy into an object that holds nothing.
//!
//! Until the last segment is in, the row that holds the format's version says so instead, and
//! nothing will open the object. One commit then makes it whole and records the [`Restoration`], so
//! there is no moment at which it works without knowing that it was restored.

use quorate_base::{
    digest::Digest,
    error::{Result, invalid},
    time::{Instant, Iso},
};
use serde::{Deserialize, Serialize};

use super::{
    ALL_KEYS, Order, Record, Segment, Storage, Table, Transaction,
    format::{Format, Loading, check_is_known},
    is_in,
};

/// A time when an object went back to a backup, and so may have lost what it did since.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Restoration {
    pub at: Instant,
    /// When the backup began.
    pub copied_at: Instant,
}

#[derive(Default, Serialize, Deserialize)]
struct Restorations(Vec<Restoration>);

impl Record for Restorations {
    const TABLE: Table = Table::Restorations;
}

impl Transaction<'_> {
    /// Oldest first.
    pub fn restorations(&self) -> Result<Vec<Restoration>> {
        Ok(self.get::<Restorations>(0_u32)?.unwrap_or_default().0)
    }

    pub fn note_restoration(&mut self, restoration: Restoration) -> Result<()> {
        self.put(0_u32, &Restorations([self.restorations()?, vec![restoration]].concat()))
    }
}

/// One step of loading a copy. The steps go in order, and the first starts over.
#[derive(Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Load {
    /// Any digest that tells this copy of the object from others.
    pub copy: Digest,
    /// From zero.
    pub position: u32,
    /// `None` for an object that held nothing.
    pub segment: Option<Segment>,
    pub is_last: bool,
    /// When the backup began. `None` for a room that is moving, which has lost nothing.
    pub copied_at: Option<Iso>,
    /// Whether the copy may take the place of a room that was deleted here, or moved away.
    #[serde(default)]
    pub revives: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Loaded {
    Partly,
    Whole,
    /// The object holds data of its own, which was left as it is.
    Kept,
}

impl Load {
    /// Safe to repeat. Once the object is whole, its alarm goes off, so that it can set its own.
    pub fn apply(&self, storage: &mut dyn Storage, now: Instant) -> Result<Loaded> {
        let rows = self.segment.as_ref().map(Segment::decode).transpose()?.unwrap_or_default();
        let (format_rows, rows): (Vec<_>, Vec<_>) =
            rows.into_iter().partition(|(key, _)| is_in(Table::Format, *key));
        let given = format_rows.into_iter().find_map(|(_, value)| value);
        let given = given.map(|it| serde_json::from_slice(&it)).transpose();
        let given = given.map_err(|_| invalid("segment: it names no storage format"))?;
        given.map(check_is_known).transpose()?;
        let Some(so_far) = self.resume(storage)? else { return Ok(Loaded::Kept) };
        let format = given.or(so_far.format);

        let mut store = Transaction::new(storage);
        store
            .put(0_u32, &Format::Loading(Loading { position: self.position, format, ..so_far }))?;
        let mut commit = store.into_commit();
        commit.copied = rows;
        storage.commit(&commit)?;
        if !self.is_last {
            return Ok(Loaded::Partly);
        }

        let mut store = Transaction::new(storage);
        match format {
            Some(version) => store.put(0_u32, &Format::Version(version))?,
            None => store.delete::<Format>(0_u32)?,
        }
        if let Some(Iso(copied_at)) = self.copied_at {
            store.note_restoration(Restoration { at: now, copied_at })?;
        }
        let mut commit = store.into_commit();
        commit.alarm = Some(Instant(now.0 + 1));
        storage.commit(&commit).map(|()| Loaded::Whole)
    }

    /// What this step follows. `None` if the object holds data of its own.
    fn resume(&self, storage: &mut dyn Storage) -> Result<Option<Loading>> {
        let first_row = storage.read(ALL_KEYS, Order::Ascending, 1)?.pop().map(|(key, _)| key);
        let is_replaceable = |key| self.revives && is_in(Table::Tombstone, key);
        let so_far = match Transaction::new(storage).get(0_u32)? {
            Some(Format::Loading(so_far)) => Some(so_far),
            _ if first_row.is_none_or(is_replaceable) => None,
            _ => return Ok(None),
        };
        if self.position == 0 {
            first_row.map(|_| storage.erase()).transpose()?;
            return Ok(Some(Loading { copy: self.copy, position: 0, format: None }));
        }
        let is_next = |it: &Loading| matches!(self.position.checked_sub(it.position), Some(0 | 1));
        match so_far.filter(|it| it.copy == self.copy && is_next(it)) {
            None => Err(invalid("position: this step does not follow the last; start again at 0")),
            following => Ok(following),
        }
    }
}
