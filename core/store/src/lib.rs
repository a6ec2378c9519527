//! An object's records, kept in one ordered table of integer keys.
//!
//! The platform supplies a [`Storage`]. A [`Transaction`] reads typed records from it and gathers
//! writes into a [`Commit`], which the storage applies whole or not at all.
//!
//! The platform bills each row and each index entry, and a table keyed by its row id has no
//! index. It also lets a whole act be written by one statement.

mod collection;
mod copy;
mod format;
mod memory;
pub mod packed;
mod restore;
mod shared;
mod transaction;

use std::{collections::BTreeMap, ops::Range};

use serde::{Serialize, de::DeserializeOwned};

pub use collection::{Collection, Indexable};
pub use copy::{Copier, Copiers, Segment};
pub use format::{FORMAT, Migrations, migrate, migrate_with};
pub use memory::MemoryStorage;
pub use restore::{Load, Loaded, Restoration};
pub use shared::SharedStorage;
pub use transaction::{Scan, Transaction};

use quorate_base::{error::Result, time::Instant};

/// What an object needs from the platform.
pub trait Storage {
    /// At most `limit` rows whose keys are in the range.
    fn read(&self, keys: Range<u64>, order: Order, limit: u32) -> Result<Vec<(u64, Vec<u8>)>>;

    /// The rows that have these keys, in any order.
    fn read_each(&self, keys: &[u64]) -> Result<Vec<(u64, Vec<u8>)>> {
        let rows = keys.iter().map(|key| self.read(*key..key + 1, Order::Ascending, 1));
        Ok(rows.collect::<Result<Vec<_>>>()?.concat())
    }

    /// Stores all of the commit or none of it. An error does not say which.
    fn commit(&mut self, commit: &Commit) -> Result<()>;

    /// About how much it holds.
    fn stored_bytes(&self) -> Result<u64>;

    /// Removes every row, and the alarm.
    fn erase(&mut self) -> Result<()>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    Ascending,
    Descending,
}

/// Every effect of one act.
#[derive(Debug, Default)]
pub struct Commit {
    /// By key; `None` deletes the row.
    records: BTreeMap<u64, Option<Vec<u8>>>,
    /// Rows of a copy, which are already split into parts.
    copied: Vec<(u64, Option<Vec<u8>>)>,
    pub alarm: Option<Instant>,
}

impl Commit {
    pub fn is_empty(&self) -> bool {
        self.records.is_empty() && self.copied.is_empty() && self.alarm.is_none()
    }

    /// The rows to write, with long records split into parts.
    pub fn rows(&self) -> impl Iterator<Item = (u64, &[u8])> {
        let written =
            self.records.iter().filter_map(|(key, record)| Some((*key, record.as_deref()?)));
        let copied = self.copied.iter().filter_map(|(key, row)| Some((*key, row.as_deref()?)));
        copied.chain(written.flat_map(|(key, record)| {
            let parts = record.chunks_exact(PART_BYTES);
            let last = parts.remainder();
            (0..).map(move |part| part_key(key, part)).zip(parts.chain([last]))
        }))
    }

    pub fn deleted_keys(&self) -> impl Iterator<Item = u64> {
        let all = self.records.iter().chain(self.copied.iter().map(|(key, row)| (key, row)));
        all.filter(|(_, record)| record.is_none()).map(|(key, _)| *key)
    }
}

/// The kinds of record. The numbers are part of the storage format.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Table {
    Format = 0,
    Head = 1,
    Seat = 2,
    Invite = 3,
    Agenda = 4,
    Progress = 5,
    Sealed = 6,
    Link = 7,
    Receipt = 8,
    Message = 9,
    Reply = 10,
    Webhook = 11,
    Guesses = 12,
    Published = 13,
    Response = 14,
    Event = 15,
    /// All that a deleted room can leave.
    Tombstone = 20,
    LastVotes = 21,
    Absentees = 22,
    Roll = 23,
    Parcel = 24,
    /// The pages of large receipts.
    Page = 26,
    Mail = 27,
    Indexed = 31,
    /// Any object may have this one.
    Restorations = 30,
    // The rest are kept by other objects than rooms.
    IndexEntry = 29,
    LogEntry = 16,
    LogBucket = 17,
    LogDay = 18,
    Listing = 19,
    MailLedger = 28,
    SignIn = 25,
}

/// A value stored as JSON under a number.
pub trait Record: Serialize + DeserializeOwned {
    const TABLE: Table;
    /// How many to read at a time, given how large they can be.
    const PAGE: u32 = 512;
}

/// A row of exactly this size continues in the next part. The platform's limit is 2 MB.
pub const PART_BYTES: usize = 1 << 20;

// A key is part (6 bits), table (5) and id (42): 53 bits, which a JavaScript number holds exactly.
// With the part on top, a range of ids meets only first parts.
const ID_BITS: u32 = 42;
const TABLE_BITS: u32 = 5;
pub const MAX_ID: u64 = (1 << ID_BITS) - 1;
pub const ALL_IDS: Range<u64> = 0..MAX_ID;
/// From here on, a table holds records that sum up or index its others.
pub const DERIVED_IDS: u64 = 1 << 41;
const ALL_KEYS: Range<u64> = 0..1 << 53;

fn key(table: Table, id: u64) -> u64 {
    (table as u64) << ID_BITS | id.min(MAX_ID)
}

/// Whether a key is that of a record's first part, in this table.
fn is_in(table: Table, key: u64) -> bool {
    key >> ID_BITS == table as u64
}

fn part_key(key: u64, part: u64) -> u64 {
    part << (ID_BITS + TABLE_BITS) | key
}
