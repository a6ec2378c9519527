//! Handing receipts' hashes to the audit log.

use quorate_base::{digest::Digest, error::Result, time::Instant};
use quorate_store::{Order, Transaction};

use crate::stored::{Link, Published};

const RETRY_SECONDS: u32 = 10;
const BATCH: usize = 100;

/// How much of the chain the log has taken. Each method is told the chain's present length.
#[derive(Default)]
pub struct AuditFeed {
    published: u32,
    retry_at: Instant,
}

impl AuditFeed {
    pub fn load(store: &Transaction) -> Result<Self> {
        let published = store.get(0_u32)?.map_or(0, |Published(count)| count);
        Ok(Self { published, ..Self::default() })
    }

    pub fn backlog(&self, length: u32) -> u32 {
        length.saturating_sub(self.published)
    }

    pub fn due_at(&self, length: u32) -> Option<Instant> {
        (self.published < length).then_some(self.retry_at)
    }

    /// Marks an attempt. Without a confirmation, the hashes fall due again.
    pub fn lease(&mut self, now: Instant) {
        self.retry_at = now.plus_seconds(RETRY_SECONDS);
    }

    /// The next hashes to hand on, and the count to confirm once they have been.
    pub fn unpublished(&self, length: u32, store: &Transaction) -> Result<(Vec<Digest>, u32)> {
        let links = store.scan::<Link>(self.published.into()..length.into(), Order::Ascending);
        let hashes = links.take(BATCH).map(|row| Ok(row?.1.hash)).collect::<Result<Vec<_>>>()?;
        let count = self.published + hashes.len() as u32;
        Ok((hashes, count))
    }

    pub fn confirm(&mut self, count: u32, length: u32, store: &mut Transaction) -> Result<()> {
        self.retry_at = Instant::default();
        if count <= self.published || count > length {
            return Ok(());
        }
        self.published = count;
        store.put(0_u32, &Published(count))
    }
}
