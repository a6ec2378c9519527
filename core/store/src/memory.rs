//! Storage in memory, for running rooms outside a Worker.

use std::{collections::BTreeMap, ops::Range};

use quorate_base::{error::Result, time::Instant};

use super::{Commit, Order, Storage};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct MemoryStorage {
    pub rows: BTreeMap<u64, Vec<u8>>,
    pub alarm: Option<Instant>,
}

impl Storage for MemoryStorage {
    fn read(&self, keys: Range<u64>, order: Order, limit: u32) -> Result<Vec<(u64, Vec<u8>)>> {
        let rows = self.rows.range(keys.start..keys.end.max(keys.start));
        let rows = rows.map(|(key, bytes)| (*key, bytes.clone()));
        Ok(match order {
            Order::Ascending => rows.take(limit as usize).collect(),
            Order::Descending => rows.rev().take(limit as usize).collect(),
        })
    }

    fn commit(&mut self, commit: &Commit) -> Result<()> {
        for key in commit.deleted_keys() {
            self.rows.remove(&key);
        }
        self.rows.extend(commit.rows().map(|(key, bytes)| (key, bytes.to_vec())));
        self.alarm = commit.alarm.or(self.alarm);
        Ok(())
    }

    fn stored_bytes(&self) -> Result<u64> {
        Ok(self.rows.values().map(|row| row.len() as u64).sum())
    }

    fn erase(&mut self) -> Result<()> {
        *self = Self::default();
        Ok(())
    }
}
