//! Copying an object's rows while it goes on changing.
//!
//! A [`Copier`] reads the table in order, a [`Segment`] at a time, and is told of every commit
//! meanwhile. After the last row it reads again those that changed behind it, until none is left.
//! So its segments, applied in order, are the object exactly as it stood at the last one.
//!
//! Where a segment ends depends only on the rows near it. A run of rows that has not changed
//! therefore has the digest that it had in an earlier copy, and need not be sent again.

use std::{
    cell::RefCell,
    collections::BTreeSet,
    rc::{Rc, Weak},
};

use base64::{Engine, engine::general_purpose::STANDARD as BASE64};
use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result, invalid},
};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::value::{RawValue, to_raw_value};

use super::{ALL_KEYS, Commit, MAX_ID, Order, PART_BYTES, Storage, Table, format, is_in};

/// A segment ends with the row that takes it to this size, so it fits in a request.
const SEGMENT_BYTES: usize = 256 << 10;
/// It also ends at one key in this many.
const SEGMENT_ROWS: u64 = 256;
/// How many rows are read at once, unless the last was large.
const PAGE: u32 = 16;
/// A client that has gone is not always noticed, so what is kept for it must have a limit.
const MOST_CHANGES: usize = 200_000;

/// These say how far the services of one host have been fed, which is untrue of any other.
const LOCAL: [Table; 2] = [Table::Published, Table::Indexed];
/// Records of these kinds are numbered in turn and never deleted.
const GAPLESS: [Table; 3] = [Table::Event, Table::Link, Table::LogEntry];

/// A key, and its value or `None` for a row that was deleted.
pub(crate) type Row = (u64, Option<Vec<u8>>);

/// Some rows, as a copy holds them.
#[derive(Debug, Serialize, Deserialize)]
pub struct Segment {
    /// Of the text of `rows`.
    pub digest: Digest,
    /// A JSON array of pairs: a key, and its value in base64 or null.
    pub rows: Box<RawValue>,
}

impl Segment {
    fn of(rows: Vec<Row>) -> Result<Self> {
        let encode = |(key, value): Row| (key, value.map(|it| BASE64.encode(it)));
        let rows = to_raw_value(&rows.into_iter().map(encode).collect::<Vec<_>>())?;
        Ok(Self { digest: Digest::of(rows.get()), rows })
    }

    pub(crate) fn decode(&self) -> Result<Vec<Row>> {
        let decode = |(key, value): (u64, Option<&str>)| {
            let value = value.map(|it| BASE64.decode(it)).transpose().ok()?;
            let fits = value.as_ref().is_none_or(|it| it.len() <= PART_BYTES);
            (fits && ALL_KEYS.contains(&key)).then_some((key, value))
        };
        let is_intact = Digest::of(self.rows.get()) == self.digest;
        let pairs = serde_json::from_str::<Vec<_>>(self.rows.get()).ok().filter(|_| is_intact);
        let rows = pairs.and_then(|pairs| pairs.into_iter().map(decode).collect());
        rows.ok_or_else(|| invalid("segment: its rows are malformed, or do not match its digest"))
    }
}

/// The copies of one object that are under way. Its storage must tell them of every write.
#[derive(Default)]
pub struct Copiers(RefCell<Vec<Weak<RefCell<Progress>>>>);

#[derive(Default)]
struct Progress {
    /// The first key that has not been read.
    next: u64,
    /// The keys before `next` that have been written since they were read.
    changed: BTreeSet<u64>,
    is_lost: bool,
}

impl Copiers {
    pub fn start(&self, storage: &dyn Storage) -> Result<Copier> {
        format::check_is_whole(storage)?;
        let progress = Rc::default();
        self.0.borrow_mut().push(Rc::downgrade(&progress));
        Ok(Copier { progress, is_done: false })
    }

    /// Call it before the write, since one that reports failure may yet have been stored.
    pub fn note(&self, commit: &Commit) {
        self.update(|progress| {
            let keys = commit.rows().map(|(key, _)| key).chain(commit.deleted_keys());
            let next = progress.next;
            progress.changed.extend(keys.filter(|key| *key < next && !is_local(*key)));
            progress.is_lost = progress.changed.len() > MOST_CHANGES;
        });
    }

    pub fn note_erasure(&self) {
        self.update(|progress| progress.is_lost = true);
    }

    fn update(&self, change: impl Fn(&mut Progress)) {
        self.0.borrow_mut().retain(|progress| {
            let Some(progress) = progress.upgrade() else { return false };
            let mut progress = progress.borrow_mut();
            change(&mut progress);
            if progress.is_lost {
                progress.changed.clear();
            }
            !progress.is_lost
        });
    }
}

/// One copy. Call [`Self::read`] until [`Self::is_done`]; any commit may come between two calls.
pub struct Copier {
    progress: Rc<RefCell<Progress>>,
    is_done: bool,
}

impl Copier {
    pub fn is_done(&self) -> bool {
        self.is_done
    }

    /// The next segment, if there are rows for one. Fails on a row that is damaged or missing.
    pub fn read(&mut self, storage: &dyn Storage) -> Result<Option<Segment>> {
        let mut progress = self.progress.borrow_mut();
        if progress.is_lost {
            let why = "the object was erased, or changed faster than it was copied";
            return Err(Code::Unavailable.because(why).retry_after(1));
        }
        let rows = match progress.next < ALL_KEYS.end {
            true => progress.read_onward(storage)?,
            false => progress.read_changed(storage)?,
        };
        self.is_done = progress.next == ALL_KEYS.end && progress.changed.is_empty();
        (!rows.is_empty()).then(|| Segment::of(rows)).transpose()
    }
}

impl Progress {
    fn read_onward(&mut self, storage: &dyn Storage) -> Result<Vec<Row>> {
        let (mut rows, mut bytes, mut limit) = (Vec::new(), 0, 1);
        loop {
            let page = storage.read(self.next..ALL_KEYS.end, Order::Ascending, limit)?;
            let is_last_page = page.len() < limit as usize;
            for (key, value) in page {
                check(key, &value, self.next)?;
                self.next = key + 1;
                limit = if value.len() > SEGMENT_BYTES / PAGE as usize { 1 } else { PAGE };
                if is_local(key) {
                    continue;
                }
                bytes += value.len();
                rows.push((key, Some(value)));
                if bytes >= SEGMENT_BYTES || ends_segment(key) {
                    return Ok(rows);
                }
            }
            if is_last_page {
                self.next = ALL_KEYS.end;
                return Ok(rows);
            }
        }
    }

    fn read_changed(&mut self, storage: &dyn Storage) -> Result<Vec<Row>> {
        let (mut rows, mut bytes) = (Vec::new(), 0);
        while bytes < SEGMENT_BYTES
            && let Some(key) = self.changed.pop_first()
        {
            let value = storage.read(key..key + 1, Order::Ascending, 1)?.pop().map(|(_, it)| it);
            bytes += size_of::<Row>() + value.as_ref().map_or(0, Vec::len);
            rows.push((key, value));
        }
        Ok(rows)
    }
}

fn is_local(key: u64) -> bool {
    LOCAL.iter().any(|table| is_in(*table, key))
}

/// Keys come in runs, and multiplying by the golden ratio spreads any run evenly.
fn ends_segment(key: u64) -> bool {
    (key + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15) < u64::MAX / SEGMENT_ROWS
}

/// SQLite keeps no checksums, so it returns a row whose bytes were overwritten as it is.
/// `expected` is the key that follows the previous row's.
fn check(key: u64, value: &[u8], expected: u64) -> Result<()> {
    let is_gapless = GAPLESS.iter().any(|table| is_in(*table, key));
    if is_gapless && key != expected && (2..super::DERIVED_IDS).contains(&(key & MAX_ID)) {
        return Err(ApiError::fault(format!("the row before {key} is missing")));
    }
    let is_whole_record = key < super::part_key(0, 1) && value.len() < PART_BYTES;
    let is_json =
        || str::from_utf8(value).is_ok_and(|it| serde_json::from_str::<IgnoredAny>(it).is_ok());
    let is_hashed = is_in(Table::Receipt, key) || is_in(Table::Page, key);
    match is_whole_record && !is_hashed && !is_json() {
        true => Err(ApiError::fault(format!("row {key} is not a record"))),
        false => Ok(()),
    }
}
