//! Telling the administrator's index how the room stands.

use quorate_base::{error::Result, time::Instant};
use quorate_store::Transaction;

use crate::stored::{IndexMark, Indexed};

/// A room that keeps changing tells the index again after four times its age, within these bounds.
/// So a new room's members soon show, and a long ballot costs a few rows a minute.
const PAUSE_MS: (i64, i64) = (2_000, 60_000);
const FIRST_RETRY_SECONDS: u32 = 2;
const MOST_DOUBLINGS: u32 = 7;

/// What the index was last told.
#[derive(Default)]
pub struct IndexFeed {
    told: Option<Indexed>,
    attempts: u32,
    retry_at: Instant,
}

impl IndexFeed {
    pub fn load(store: &Transaction) -> Result<Self> {
        Ok(Self { told: store.get(0_u32)?, ..Self::default() })
    }

    pub fn due_at(&self, present: IndexMark, created_at: Instant) -> Option<Instant> {
        let Some(Indexed { mark, at }) = self.told else { return Some(self.retry_at) };
        let pause = (at.0 - created_at.0).saturating_mul(4).clamp(PAUSE_MS.0, PAUSE_MS.1);
        (mark != present).then(|| self.retry_at.max(Instant(at.0 + pause)))
    }

    /// Marks an attempt. Without a confirmation, the notice falls due again.
    pub fn lease(&mut self, now: Instant) {
        self.retry_at = now.plus_seconds(FIRST_RETRY_SECONDS << self.attempts);
        self.attempts = MOST_DOUBLINGS.min(self.attempts + 1);
    }

    pub fn confirm(
        &mut self,
        mark: IndexMark,
        now: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        let told = Indexed { mark, at: now };
        *self = Self { told: Some(told), ..Self::default() };
        store.put(0_u32, &told)
    }
}
