//! The log in storage. An entry takes two rows, and a proof reads a logarithmic number.

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
    time::{DAY_SECONDS, Instant},
};
use quorate_receipt::log::{ConsistencyProof, Head, InclusionProof, Tree, leaf_hash};
use quorate_store::{
    ALL_IDS, MAX_ID, Order, Record, Restoration, Storage, Table, Transaction, migrate,
};
use serde::{Deserialize, Serialize};

const DAYS_PER_PAGE: usize = 100;

/// What the log can be asked. A size that is left out is the present one.
#[derive(Debug, Serialize, Deserialize)]
pub enum LogRequest {
    /// Hashes that are already in the log are passed over.
    Append(Vec<Digest>),
    /// Rooms were restored beside this log, which is not the one that their backup held.
    NoteRestoration {
        copied_at: Instant,
    },
    Head {
        size: Option<u64>,
    },
    Inclusion {
        receipt: Digest,
        size: Option<u64>,
    },
    Consistency {
        from: u64,
        to: Option<u64>,
    },
    /// Of days that ended by this time, and by now.
    DailyRoots {
        before: Option<Instant>,
    },
}

/// What the log replies to a [`LogRequest`].
#[derive(Debug, Serialize, Deserialize)]
pub enum LogReply {
    /// With the size that the log now has.
    Appended(u64),
    Head(Head, Vec<Restoration>),
    Inclusion(InclusionProof),
    Consistency(ConsistencyProof),
    /// Newest first.
    DailyRoots {
        roots: Vec<DailyRoot>,
        has_more: bool,
    },
    NotLogged,
    /// A size was asked for that is above this one.
    Beyond {
        size: u64,
    },
}

/// The log at the end of a UTC day on which it grew.
#[derive(Debug, PartialEq, Serialize, Deserialize)]
pub struct DailyRoot {
    pub start: Instant,
    pub first_index: u64,
    pub head: Head,
}

/// Stored under its index.
#[derive(Serialize, Deserialize)]
struct Entry {
    receipt: Digest,
    /// Of the subtrees that this entry completes: two leaves, then four, and so on.
    completes: Vec<Digest>,
}

impl Record for Entry {
    const TABLE: Table = Table::LogEntry;
}

/// The indices of the entries whose hashes share the bits that it is stored under.
#[derive(Default, Serialize, Deserialize)]
struct Bucket(Vec<u64>);

impl Record for Bucket {
    const TABLE: Table = Table::LogBucket;
}

/// Stored under the day's number.
#[derive(Serialize, Deserialize)]
struct Day {
    first_index: u64,
}

impl Record for Day {
    const TABLE: Table = Table::LogDay;
}

impl LogRequest {
    /// Everything is read from storage and written in one commit, so a write that failed, or
    /// that only seemed to, can simply be repeated.
    pub fn answer(self, storage: &mut dyn Storage, now: Instant) -> Result<LogReply> {
        migrate(storage)?;
        let mut log = Log::open(storage)?;
        let answer = log.answer(self, now)?;
        let commit = log.store.into_commit();
        if !commit.is_empty() {
            storage.commit(&commit)?;
        }
        Ok(answer)
    }
}

/// How many entries the log has.
pub fn size(storage: &mut dyn Storage) -> Result<u64> {
    migrate(storage)?;
    Ok(Log::open(storage)?.size)
}

struct Log<'a> {
    store: Transaction<'a>,
    size: u64,
}

impl<'a> Log<'a> {
    fn open(storage: &'a dyn Storage) -> Result<Self> {
        let store = Transaction::new(storage);
        let size = last_id::<Entry>(&store)?.map_or(0, |index| index + 1);
        Ok(Self { store, size })
    }

    fn answer(&mut self, request: LogRequest, now: Instant) -> Result<LogReply> {
        Ok(match request {
            LogRequest::Head { size: Some(size) }
            | LogRequest::Inclusion { size: Some(size), .. }
            | LogRequest::Consistency { to: Some(size), .. }
                if size > self.size =>
            {
                LogReply::Beyond { size: self.size }
            }
            LogRequest::Append(receipts) => self.append(&receipts, now)?,
            LogRequest::NoteRestoration { copied_at } => {
                if self.store.restorations()?.iter().all(|it| it.copied_at != copied_at) {
                    self.store.note_restoration(Restoration { at: now, copied_at })?;
                }
                LogReply::Appended(self.size)
            }
            LogRequest::Head { size } => {
                LogReply::Head(self.head(size.unwrap_or(self.size))?, self.store.restorations()?)
            }
            LogRequest::Inclusion { receipt, size } => {
                let size = size.unwrap_or(self.size);
                match self.find(receipt, &self.bucket(receipt)?)?.filter(|index| *index < size) {
                    Some(index) => LogReply::Inclusion(self.prove_inclusion(index, size)?),
                    None => LogReply::NotLogged,
                }
            }
            LogRequest::Consistency { from, to } => match to.unwrap_or(self.size) {
                to if from > to => LogReply::Beyond { size: to },
                to => LogReply::Consistency(self.prove_consistency(from, to)?),
            },
            LogRequest::DailyRoots { before } => {
                self.daily_roots(day_of(before.map_or(now, |before| before.min(now))))?
            }
        })
    }

    fn append(&mut self, receipts: &[Digest], now: Instant) -> Result<LogReply> {
        let first_index = self.size;
        for &receipt in receipts {
            let mut bucket = self.bucket(receipt)?;
            if self.find(receipt, &bucket)?.is_none() {
                bucket.0.push(self.size);
                self.store.put(bucket_id(receipt), &bucket)?;
                self.push(receipt)?;
            }
        }
        // If the clock has run back, the entries count toward the latest day.
        if self.size > first_index && last_id::<Day>(&self.store)? < Some(day_of(now)) {
            self.store.put(day_of(now), &Day { first_index })?;
        }
        Ok(LogReply::Appended(self.size))
    }

    fn push(&mut self, receipt: Digest) -> Result<()> {
        let (index, completes) = (self.size, self.completed_by(self.size, receipt)?);
        if index == 0 {
            self.store.stamp_format();
        }
        self.size += 1;
        self.store.put(index, &Entry { receipt, completes })
    }

    fn bucket(&self, receipt: Digest) -> Result<Bucket> {
        Ok(self.store.get(bucket_id(receipt))?.unwrap_or_default())
    }

    fn find(&self, receipt: Digest, bucket: &Bucket) -> Result<Option<u64>> {
        for &index in &bucket.0 {
            if self.store.require::<Entry>(index)?.receipt == receipt {
                return Ok(Some(index));
            }
        }
        Ok(None)
    }

    fn daily_roots(&self, before: u64) -> Result<LogReply> {
        let mut later = self.store.scan::<Day>(before..MAX_ID, Order::Ascending).in_pages_of(1);
        let mut end = later.next().transpose()?.map_or(self.size, |(_, day)| day.first_index);
        let mut roots = Vec::new();
        let days = self.store.scan::<Day>(0..before, Order::Descending);
        for row in days.in_pages_of(DAYS_PER_PAGE).take(DAYS_PER_PAGE) {
            let (number, Day { first_index }) = row?;
            let start = Instant::from_unix_seconds(number as i64 * i64::from(DAY_SECONDS));
            roots.push(DailyRoot { start, first_index, head: self.head(end)? });
            end = first_index;
        }
        Ok(LogReply::DailyRoots { roots, has_more: end > 0 })
    }
}

impl Tree for Log<'_> {
    fn subtree(&self, level: u32, end: u64) -> Result<Digest> {
        let Entry { receipt, completes } = self.store.require(end.saturating_sub(1))?;
        let hash = match level.checked_sub(1) {
            None => Some(leaf_hash(receipt)),
            Some(position) => completes.get(position as usize).copied(),
        };
        hash.ok_or_else(|| ApiError::fault(format!("no subtree of level {level} ends at {end}")))
    }
}

fn last_id<R: Record>(store: &Transaction) -> Result<Option<u64>> {
    let last = store.scan::<R>(ALL_IDS, Order::Descending).in_pages_of(1).next();
    Ok(last.transpose()?.map(|(id, _)| id))
}

fn bucket_id(receipt: Digest) -> u64 {
    receipt.leading_u64() & MAX_ID
}

fn day_of(at: Instant) -> u64 {
    u64::try_from(at.unix_seconds()).unwrap_or(0) / u64::from(DAY_SECONDS)
}
