//! Typed reads from storage, and the writes that one act has gathered.

use std::{collections::HashMap, marker::PhantomData, ops::Range};

use quorate_base::error::{ApiError, Result};

use super::{Commit, MAX_ID, Order, PART_BYTES, Record, Storage, Table, key, part_key};

/// Reads typed records, and gathers writes. Nothing is stored until its [`Commit`] is.
pub struct Transaction<'a> {
    storage: &'a dyn Storage,
    commit: Commit,
}

impl<'a> Transaction<'a> {
    pub fn new(storage: &'a dyn Storage) -> Self {
        Self { storage, commit: Commit::default() }
    }

    pub fn into_commit(self) -> Commit {
        self.commit
    }

    /// The writes so far.
    pub fn commit(&self) -> &Commit {
        &self.commit
    }

    pub fn stored_bytes(&self) -> Result<u64> {
        self.storage.stored_bytes()
    }

    pub fn put<R: Record>(&mut self, id: impl Into<u64>, record: &R) -> Result<()> {
        self.put_bytes(R::TABLE, id.into(), serde_json::to_vec(record)?);
        Ok(())
    }

    pub fn put_bytes(&mut self, table: Table, id: u64, bytes: Vec<u8>) {
        self.commit.records.insert(key(table, id), Some(bytes));
    }

    pub fn delete<R: Record>(&mut self, id: impl Into<u64>) -> Result<()> {
        let key = key(R::TABLE, id.into());
        self.commit.records.insert(key, None);
        for continuation in (1..).map(|part| part_key(key, part)) {
            if self.row(continuation)?.is_none() {
                break;
            }
            self.commit.records.insert(continuation, None);
        }
        Ok(())
    }

    /// Sees this act's own writes.
    pub fn get<R: Record>(&self, id: impl Into<u64>) -> Result<Option<R>> {
        let key = key(R::TABLE, id.into());
        match self.commit.records.get(&key) {
            Some(pending) => Ok(pending.as_deref().map(serde_json::from_slice).transpose()?),
            None => self.row(key)?.map(|first| self.assemble(key, first)).transpose(),
        }
    }

    /// A record that another record refers to.
    pub fn require<R: Record>(&self, id: impl Into<u64>) -> Result<R> {
        let id = id.into();
        self.get(id)?.ok_or_else(|| ApiError::fault(format!("{:?} {id} is missing", R::TABLE)))
    }

    /// Like [`Self::require`], with one request to storage for them all.
    pub fn require_each<R: Record>(&self, ids: impl Iterator<Item = u64>) -> Result<Vec<R>> {
        let keys: Vec<_> = ids.map(|id| key(R::TABLE, id)).collect();
        let rows = match *keys {
            [] => Vec::new(),
            [key] => self.storage.read(key..key + 1, Order::Ascending, 1)?,
            _ => self.storage.read_each(&keys)?,
        };
        let mut rows: HashMap<_, _> = rows.into_iter().collect();
        let record = |key| match rows.remove(&key) {
            Some(first) if !self.commit.records.contains_key(&key) => self.assemble(key, first),
            _ => self.require(key & MAX_ID),
        };
        keys.into_iter().map(record).collect()
    }

    /// One part of a long record, and whether another follows.
    pub fn part(&self, table: Table, id: u64, part: u64) -> Result<(Vec<u8>, bool)> {
        let bytes = self.row(part_key(key(table, id), part))?;
        let bytes =
            bytes.ok_or_else(|| ApiError::fault(format!("{table:?} {id} lacks part {part}")))?;
        let continues = bytes.len() == PART_BYTES;
        Ok((bytes, continues))
    }

    /// Committed records with their ids, read a page at a time.
    pub fn scan<R: Record>(&self, ids: Range<u64>, order: Order) -> Scan<'_, R> {
        let keys = key(R::TABLE, ids.start)..key(R::TABLE, ids.end);
        Scan {
            transaction: self,
            keys,
            order,
            page_size: R::PAGE,
            page: Vec::new().into_iter(),
            record: PhantomData,
        }
    }

    fn row(&self, key: u64) -> Result<Option<Vec<u8>>> {
        Ok(self.storage.read(key..key + 1, Order::Ascending, 1)?.pop().map(|(_, bytes)| bytes))
    }

    fn assemble<R: Record>(&self, key: u64, mut bytes: Vec<u8>) -> Result<R> {
        let mut continues = bytes.len() == PART_BYTES;
        while continues {
            let (part, more) =
                self.part(R::TABLE, key & MAX_ID, (bytes.len() / PART_BYTES) as u64)?;
            bytes.extend(part);
            continues = more;
        }
        Ok(serde_json::from_slice(&bytes)?)
    }
}

pub struct Scan<'a, R> {
    transaction: &'a Transaction<'a>,
    /// What has not been read yet.
    keys: Range<u64>,
    order: Order,
    page_size: u32,
    page: std::vec::IntoIter<(u64, Vec<u8>)>,
    record: PhantomData<R>,
}

impl<R: Record> Scan<'_, R> {
    /// For a caller that expects to need about this many records.
    pub fn in_pages_of(self, records: usize) -> Self {
        Self { page_size: (records as u32).clamp(1, R::PAGE), ..self }
    }

    fn turn_page(&mut self) -> Result<()> {
        let keys = std::mem::take(&mut self.keys);
        let rows = self.transaction.storage.read(keys.clone(), self.order, self.page_size)?;
        if let Some((last, _)) = rows.last().filter(|_| rows.len() == self.page_size as usize) {
            self.keys = match self.order {
                Order::Ascending => last + 1..keys.end,
                Order::Descending => keys.start..*last,
            };
        }
        self.page = rows.into_iter();
        Ok(())
    }
}

impl<R: Record> Iterator for Scan<'_, R> {
    type Item = Result<(u64, R)>;

    fn next(&mut self) -> Option<Self::Item> {
        if self.page.as_slice().is_empty()
            && !self.keys.is_empty()
            && let Err(error) = self.turn_page()
        {
            return Some(Err(error));
        }
        let (key, bytes) = self.page.next()?;
        Some(self.transaction.assemble(key, bytes).map(|record| (key & MAX_ID, record)))
    }
}
