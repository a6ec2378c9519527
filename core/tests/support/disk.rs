//! Storage that counts its traffic, and fails on request.

use std::{cell::Cell, ops::Range};

use quorate_core::{
    error::{ApiError, Result},
    store::{Commit, MAX_ID, MemoryStorage, Order, Storage},
};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Lost,
    StoredButReportedFailed,
}

#[derive(Default)]
pub struct Disk {
    pub memory: MemoryStorage,
    /// Strikes once, after this many commits have passed.
    pub fault: Option<(Fault, usize)>,
    /// Deletions included.
    pub rows_written: usize,
    pub rows_read: Cell<usize>,
}

/// The number of the table that a row's key lies in.
pub fn table_of(key: u64) -> u64 {
    key / (MAX_ID + 1) % 32
}

impl Storage for Disk {
    fn read(&self, keys: Range<u64>, order: Order, limit: u32) -> Result<Vec<(u64, Vec<u8>)>> {
        let rows = self.memory.read(keys, order, limit)?;
        self.rows_read.set(self.rows_read.get() + rows.len());
        Ok(rows)
    }

    fn commit(&mut self, commit: &Commit) -> Result<()> {
        let fault = self.fault.take_if(|(_, spared)| *spared == 0).map(|(fault, _)| fault);
        self.fault = self.fault.map(|(fault, spared)| (fault, spared - 1));
        if fault != Some(Fault::Lost) {
            self.rows_written += commit.rows().count() + commit.deleted_keys().count();
            self.memory.commit(commit)?;
        }
        fault.map_or(Ok(()), |fault| Err(ApiError::fault(format!("{fault:?}"))))
    }

    fn stored_bytes(&self) -> Result<u64> {
        self.memory.stored_bytes()
    }

    fn erase(&mut self) -> Result<()> {
        self.memory.erase()
    }
}
