//! The storage format's version, and the path from older versions to this one.

use std::num::NonZeroU32;

use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result},
};
use serde::{Deserialize, Serialize};

use super::{Record, Storage, Table, Transaction};

type Migration = fn(&mut Transaction) -> Result<()>;

pub const FORMAT: u32 = 2;

/// One kind of object's steps. That at index `n` turns format `n + 1` into format `n + 2`.
pub type Migrations = [Migration; FORMAT as usize - 1];

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
pub(crate) enum Format {
    Version(NonZeroU32),
    Loading(Loading),
}

/// How far a copy has been loaded.
#[derive(Serialize, Deserialize)]
pub(crate) struct Loading {
    pub copy: Digest,
    /// Of the last segment that is in.
    pub position: u32,
    /// The copy's version, which takes this row at the end.
    pub format: Option<NonZeroU32>,
}

impl Record for Format {
    const TABLE: Table = Table::Format;
}

/// Brings an object to the current format, one commit for each step.
pub fn migrate_with(storage: &mut dyn Storage, steps: Migrations) -> Result<()> {
    migrate_fully(storage, &steps)
}

/// For an object whose records mean the same in every format so far.
pub fn migrate(storage: &mut dyn Storage) -> Result<()> {
    migrate_with(storage, [|_| Ok(())])
}

pub(crate) fn check_is_whole(storage: &dyn Storage) -> Result<()> {
    Transaction::new(storage).version().map(drop)
}

pub(crate) fn check_is_known(version: NonZeroU32) -> Result<()> {
    if version.get() > FORMAT { Err(too_new(version, FORMAT as usize)) } else { Ok(()) }
}

fn too_new(stored: NonZeroU32, current: usize) -> ApiError {
    Code::Unavailable
        .because(format!(
            "this data is stored in format {stored}, and this release reads up to {current}"
        ))
        .hint("the administrator must run the newer release; the data is untouched")
}

fn migrate_fully(storage: &mut dyn Storage, steps: &[Migration]) -> Result<()> {
    loop {
        let mut transaction = Transaction::new(storage);
        if !transaction.migrate_through(steps)? {
            return Ok(());
        }
        let commit = transaction.into_commit();
        storage.commit(&commit)?;
    }
}

impl Transaction<'_> {
    pub fn stamp_format(&mut self) {
        self.put_bytes(Table::Format, 0, FORMAT.to_string().into_bytes());
    }

    fn version(&self) -> Result<Option<NonZeroU32>> {
        match self.get(0_u32)? {
            Some(Format::Loading(_)) => Err(Code::Unavailable
                .because("this data is being restored or moved here, and is not whole yet")
                .hint("if that was interrupted, the administrator must run it again")
                .retry_after(5)),
            Some(Format::Version(version)) => Ok(Some(version)),
            None => Ok(None),
        }
    }

    /// Takes stored data one format forward, if it is behind.
    fn migrate_through(&mut self, steps: &[Migration]) -> Result<bool> {
        let Some(stored) = self.version()? else { return Ok(false) };
        let current = steps.len() + 1;
        if stored.get() as usize > current {
            return Err(too_new(stored, current));
        }
        let Some(step) = steps.get(stored.get() as usize - 1) else { return Ok(false) };
        step(self)?;
        self.put(0_u32, &Format::Version(stored.saturating_add(1)))?;
        Ok(true)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::MemoryStorage;

    fn append_mark(transaction: &mut Transaction) -> Result<()> {
        let marks = transaction.part(Table::Head, 0, 0).map(|(marks, _)| marks).unwrap_or_default();
        transaction.put_bytes(Table::Head, 0, [marks, b"x".to_vec()].concat());
        Ok(())
    }

    #[test]
    fn each_step_runs_once_and_a_newer_format_is_left_untouched() {
        let mut storage = MemoryStorage::default();
        storage.rows.insert(0, b"1".to_vec());
        migrate_fully(&mut storage, &[append_mark]).unwrap();
        migrate_fully(&mut storage, &[append_mark, append_mark, append_mark]).unwrap();
        assert_eq!(storage.rows.values().collect::<Vec<_>>(), [&b"4".to_vec(), &b"xxx".to_vec()]);

        let before = storage.clone();
        let refusal = migrate_fully(&mut storage, &[append_mark]).unwrap_err();
        assert!(refusal.message.contains("format 4"));
        assert_eq!(storage, before);
    }
}
