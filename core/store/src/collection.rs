//! Records that are too many to hold in memory, or to read when their object wakes.
//!
//! Each record has a row of its own. For every full block of them, one further row holds their
//! summaries, and one for each index holds their keys. So waking reads a few hundred rows where
//! there are 100,000 records, and a record costs one row to add, amortised.

use std::{
    borrow::Cow,
    cell::{Cell, OnceCell, RefCell},
    collections::{BTreeSet, VecDeque},
    marker::PhantomData,
    ops::Range,
};

use hashbrown::HashTable;
use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{DERIVED_IDS, Order, Record, SharedStorage, Table, Transaction, packed};

/// Records in a block. This is part of the storage format.
const BLOCK: u32 = 256;
/// The most to read at once, for a caller who goes through them in order.
const READ_AHEAD: u32 = 64;

/// A record that can be kept in a [`Collection`].
pub trait Indexable: Record + Clone {
    /// What is known of a record without reading it.
    type Summary: Copy + PartialEq + Serialize + DeserializeOwned;
    /// A way to find it. The numbers, from zero, are part of the storage format.
    type Index: Copy + Into<usize> + 'static;
    const INDEXES: &[Self::Index];
    /// How many records of full blocks stay in memory between steps.
    const KEPT: usize;

    fn summary(&self) -> Self::Summary;

    fn keys(&self, index: Self::Index) -> Vec<Digest>;
}

/// The start of a key. Records are told apart by reading them.
type Fingerprint = [u8; 4];
type Lookup = HashTable<(Fingerprint, u32)>;

/// What one block has in one series of rows: that of the summaries, or of an index.
#[derive(Serialize, Deserialize)]
#[serde(bound(serialize = "T: Serialize", deserialize = "T: DeserializeOwned"))]
struct Block<R, T> {
    #[serde(with = "packed")]
    entries: Vec<T>,
    #[serde(skip)]
    record: PhantomData<R>,
}

impl<R: Record, T: Serialize + DeserializeOwned> Record for Block<R, T> {
    const TABLE: Table = R::TABLE;
}

impl<R, T> From<Vec<T>> for Block<R, T> {
    fn from(entries: Vec<T>) -> Self {
        Self { entries, record: PhantomData }
    }
}

/// Each key, with its record's place in the block.
type Keys<R> = Block<R, (Fingerprint, u8)>;

/// Records numbered from zero in the order in which they were added. A step that changes any must
/// end with [`Self::save_blocks`].
pub struct Collection<R: Indexable> {
    storage: SharedStorage,
    summaries: Vec<R::Summary>,
    records: Vec<OnceCell<Box<R>>>,
    /// How many records are in stored blocks. The rest are always in memory.
    in_blocks: u32,
    /// The blocks whose stored summaries are out of date.
    stale: BTreeSet<u32>,
    /// The records that this step has changed, of which storage still has the old form.
    changed: BTreeSet<u32>,
    /// Those records of stored blocks that are in memory, in the order in which they were read.
    read: RefCell<VecDeque<u32>>,
    /// The first and the last of the records that have just been asked for, one after another.
    run: Cell<(u32, u32)>,
    lookups: Vec<OnceCell<Lookup>>,
}

impl<R: Indexable> Collection<R> {
    pub fn new(storage: SharedStorage) -> Self {
        Self {
            storage,
            summaries: Vec::new(),
            records: Vec::new(),
            in_blocks: 0,
            stale: BTreeSet::new(),
            changed: BTreeSet::new(),
            read: RefCell::default(),
            run: Cell::default(),
            lookups: R::INDEXES.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    pub fn load(storage: SharedStorage) -> Result<Self> {
        let (store, mut all) = (Transaction::new(&storage), Self::new(storage.clone()));
        for row in store.scan::<Block<R, R::Summary>>(series(0), Order::Ascending) {
            let (id, block) = row?;
            all.check_is_next(id - series(0).start, all.len() / BLOCK)?;
            all.summaries.extend(block.entries);
        }
        all.in_blocks = all.len();
        all.records.resize_with(all.summaries.len(), OnceCell::new);
        for row in store.scan::<R>(all.in_blocks.into()..DERIVED_IDS, Order::Ascending) {
            let (id, record) = row?;
            all.check_is_next(id, all.len())?;
            all.remember(record);
        }
        Ok(all)
    }

    pub fn len(&self) -> u32 {
        self.summaries.len() as u32
    }

    pub fn is_empty(&self) -> bool {
        self.summaries.is_empty()
    }

    pub fn summary(&self, ix: u32) -> Option<R::Summary> {
        self.summaries.get(ix as usize).copied()
    }

    pub fn summaries(&self) -> impl Iterator<Item = (u32, R::Summary)> {
        (0..).zip(self.summaries.iter().copied())
    }

    pub fn get(&self, ix: u32) -> Result<&R> {
        let cell = self.records.get(ix as usize).ok_or_else(|| missing::<R>(ix))?;
        let (first, last) = self.run.get();
        let first = if (last..=last + 1).contains(&ix) { first } else { ix };
        self.run.set((first, ix));
        if let Some(record) = cell.get() {
            return Ok(record);
        }
        // Reading no further ahead than the run is long wastes at most half of the reads.
        let read = self
            .read(ix, (ix - first).clamp(1, READ_AHEAD))
            .and_then(|()| cell.get().ok_or_else(|| missing::<R>(ix)));
        self.storage.noting_fault(read).map(Box::as_ref)
    }

    /// For a pass over many records, which must not all stay in memory.
    pub fn peek(&self, ixs: &[u32]) -> Result<Vec<Cow<'_, R>>> {
        let held = |ix: &u32| self.records.get(*ix as usize)?.get().map(Box::as_ref);
        let absent = ixs.iter().filter(|ix| held(ix).is_none()).map(|ix| u64::from(*ix));
        let mut read = Transaction::new(&self.storage).require_each(absent)?.into_iter();
        let record = |ix| held(ix).map(Cow::Borrowed).or_else(|| read.next().map(Cow::Owned));
        Ok(ixs.iter().filter_map(record).collect())
    }

    /// The records that may have this key, oldest first. The caller must compare them with it.
    pub fn candidates(&self, index: R::Index, key: Digest) -> Vec<(u32, &R)> {
        let (Ok(lookup), wanted) = (self.lookup(index), fingerprint(key)) else {
            return Vec::new();
        };
        let alike = lookup.iter_hash(hash(wanted)).filter(|(it, _)| *it == wanted);
        let mut found: Vec<_> =
            alike.filter_map(|(_, ix)| Some((*ix, self.get(*ix).ok()?))).collect();
        found.sort_unstable_by_key(|(ix, _)| *ix);
        found
    }

    /// Yields the record's number.
    pub fn add(&mut self, record: R, store: &mut Transaction) -> Result<u32> {
        let ix = self.len();
        store.put(ix, &record)?;
        for (index, lookup) in R::INDEXES.iter().zip(&mut self.lookups) {
            let Some(lookup) = lookup.get_mut() else { continue };
            fingerprints(&record, *index).into_iter().for_each(|it| enter(lookup, it, ix));
        }
        self.remember(record);
        Ok(ix)
    }

    pub fn update(
        &mut self,
        ix: u32,
        store: &mut Transaction,
        change: impl FnOnce(&mut R),
    ) -> Result<()> {
        let (old, mut new) = self.get(ix).map(|it| (it.clone(), it.clone()))?;
        change(&mut new);
        store.put(ix, &new)?;
        self.changed.insert(ix);
        for index in R::INDEXES {
            let (before, after) = (fingerprints(&old, *index), fingerprints(&new, *index));
            if before != after {
                self.replace_keys(ix, *index, (&before, &after), store)?;
            }
        }
        if old.summary() != new.summary() && ix < self.in_blocks {
            self.stale.insert(ix / BLOCK);
        }
        let places = self.summaries.get_mut(ix as usize).zip(self.records.get_mut(ix as usize));
        let (summary, record) = places.ok_or_else(|| missing::<R>(ix))?;
        (*summary, *record) = (new.summary(), Box::new(new).into());
        Ok(())
    }

    /// Writes the blocks that have filled up or changed.
    pub fn save_blocks(&mut self, store: &mut Transaction) -> Result<()> {
        while self.in_blocks + BLOCK <= self.len() {
            let (block, members) = (self.in_blocks / BLOCK, self.in_blocks..self.in_blocks + BLOCK);
            for index in R::INDEXES {
                let mut keys = Vec::new();
                for ix in members.clone() {
                    let own = fingerprints(self.get(ix)?, *index);
                    keys.extend(own.into_iter().map(|key| (key, place(ix))));
                }
                store.put(keys_id::<R>(*index, block), &Keys::<R>::from(keys))?;
            }
            self.in_blocks = members.end;
            self.read.get_mut().extend(members);
            self.stale.insert(block);
        }
        std::mem::take(&mut self.stale).into_iter().try_for_each(|block| {
            let summaries = self.summaries.chunks(BLOCK as usize).nth(block as usize);
            let summaries = Block::<R, _>::from(summaries.unwrap_or_default().to_vec());
            store.put(series(0).start + u64::from(block), &summaries)
        })
    }

    /// Drops the records that were read longest ago. Their changes must have been stored.
    pub fn trim(&mut self) {
        self.changed.clear();
        let read = self.read.get_mut();
        for ix in read.drain(..read.len().saturating_sub(R::KEPT)) {
            self.records.get_mut(ix as usize).map(OnceCell::take);
        }
        read.shrink_to(2 * R::KEPT);
    }

    /// Drops all that storage can give again, even in the middle of a step.
    pub fn shed(&mut self) {
        let (changed, unchanged) =
            self.read.take().into_iter().partition(|ix| self.changed.contains(ix));
        *self.read.get_mut() = changed;
        for ix in unchanged {
            self.records.get_mut(ix as usize).map(OnceCell::take);
        }
        // A changed record may have new keys.
        if self.changed.is_empty() {
            self.lookups.iter_mut().for_each(|lookup| drop(lookup.take()));
        }
    }

    fn remember(&mut self, record: R) {
        self.summaries.push(record.summary());
        self.records.push(Box::new(record).into());
    }

    fn check_is_next(&self, id: u64, expected: u32) -> Result<()> {
        if id == u64::from(expected) { Ok(()) } else { Err(missing::<R>(self.len())) }
    }

    fn read(&self, first: u32, count: u32) -> Result<()> {
        let ids = first.into()..u64::from(first + count);
        for row in Transaction::new(&self.storage).scan::<R>(ids, Order::Ascending) {
            let (id, record) = row?;
            if self.records.get(id as usize).is_some_and(|it| it.set(Box::new(record)).is_ok()) {
                self.read.borrow_mut().push_back(id as u32);
            }
        }
        Ok(())
    }

    fn lookup(&self, index: R::Index) -> Result<&Lookup> {
        let cell =
            self.lookups.get(index.into()).ok_or_else(|| ApiError::fault("no such index"))?;
        if let Some(lookup) = cell.get() {
            return Ok(lookup);
        }
        let lookup = self.storage.noting_fault(self.read_lookup(index))?;
        Ok(cell.get_or_init(|| lookup))
    }

    fn read_lookup(&self, index: R::Index) -> Result<Lookup> {
        let (store, mut first) = (Transaction::new(&self.storage), 0);
        let mut lookup = Lookup::with_capacity(self.summaries.len());
        let ids = keys_id::<R>(index, 0)..keys_id::<R>(index, self.in_blocks / BLOCK);
        for row in store.scan::<Keys<R>>(ids, Order::Ascending) {
            for (key, place) in row?.1.entries {
                enter(&mut lookup, key, first + u32::from(place));
            }
            first += BLOCK;
        }
        if first != self.in_blocks {
            return Err(ApiError::fault(format!("an index of {:?} lacks a row", R::TABLE)));
        }
        for ix in self.in_blocks..self.len() {
            fingerprints(self.get(ix)?, index)
                .into_iter()
                .for_each(|it| enter(&mut lookup, it, ix));
        }
        Ok(lookup)
    }

    fn replace_keys(
        &mut self,
        ix: u32,
        index: R::Index,
        (before, after): (&[Fingerprint], &[Fingerprint]),
        store: &mut Transaction,
    ) -> Result<()> {
        // An index that was read later in this step would miss the row that is written below.
        self.lookup(index)?;
        if let Some(lookup) = self.lookups.get_mut(index.into()).and_then(OnceCell::get_mut) {
            for key in before {
                let entry = lookup.find_entry(hash(*key), |it| *it == (*key, ix));
                entry.ok().map(|it| it.remove());
            }
            after.iter().for_each(|key| enter(lookup, *key, ix));
        }
        if ix >= self.in_blocks {
            return Ok(());
        }
        let id = keys_id::<R>(index, ix / BLOCK);
        let mut keys: Keys<R> = store.require(id)?;
        keys.entries.retain(|(_, of)| *of != place(ix));
        keys.entries.extend(after.iter().map(|key| (*key, place(ix))));
        store.put(id, &keys)
    }
}

fn series(number: u64) -> Range<u64> {
    DERIVED_IDS + (number << 32)..DERIVED_IDS + ((number + 1) << 32)
}

fn keys_id<R: Indexable>(index: R::Index, block: u32) -> u64 {
    series(1 + index.into() as u64).start + u64::from(block)
}

fn place(ix: u32) -> u8 {
    (ix % BLOCK) as u8
}

fn fingerprint(Digest([a, b, c, d, ..]): Digest) -> Fingerprint {
    [a, b, c, d]
}

fn fingerprints<R: Indexable>(record: &R, index: R::Index) -> Vec<Fingerprint> {
    record.keys(index).into_iter().map(fingerprint).collect()
}

/// The table takes bits from both ends of a hash.
fn hash(key: Fingerprint) -> u64 {
    u64::from(u32::from_le_bytes(key)) * 0x1_0000_0001
}

fn enter(lookup: &mut Lookup, key: Fingerprint, ix: u32) {
    lookup.insert_unique(hash(key), (key, ix), |(key, _)| hash(*key));
}

fn missing<R: Record>(ix: u32) -> ApiError {
    ApiError::fault(format!("{:?} {ix} is missing", R::TABLE))
}
