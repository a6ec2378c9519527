//! Each member's rate of acts on a public host, by the generic cell rate algorithm.

use std::collections::HashMap;

use quorate_base::time::Instant;

use crate::{refusal::LimitRefusal, vocabulary::SeatIx};

const MINUTE_MICROS: i64 = 60_000_000;
// An act that stores or counts a great deal is charged as several, up to a bound.
const BYTES_PER_ACT: u64 = 16 << 10;
const COUNTING_WORK_PER_ACT: u64 = 1_000_000;
const MOST_PER_ACT: u64 = 60;

/// For each seat, the microsecond at which its allowance is whole again. This is not stored: a room
/// that has left memory has been quiet for a while.
#[derive(Default)]
pub struct Allowances(HashMap<SeatIx, i64>);

impl Allowances {
    pub fn check(&self, seat: SeatIx, per_minute: u32, now: Instant) -> Result<(), LimitRefusal> {
        let used = self.0.get(&seat).map_or(0, |whole_at| whole_at - micros(now));
        match u64::try_from(used + price(per_minute) - MINUTE_MICROS) {
            Ok(0) | Err(_) => Ok(()),
            Ok(excess) => {
                Err(LimitRefusal::Acts { per_minute, retry_after: excess.div_ceil(1_000_000) })
            }
        }
    }

    pub fn charge(
        &mut self,
        seat: SeatIx,
        bytes: u64,
        counting: u64,
        per_minute: u32,
        now: Instant,
    ) {
        let acts = (1 + bytes / BYTES_PER_ACT + counting / COUNTING_WORK_PER_ACT).min(MOST_PER_ACT);
        let whole_at = self.0.entry(seat).or_default();
        *whole_at = micros(now).max(*whole_at) + acts as i64 * price(per_minute);
    }
}

fn price(per_minute: u32) -> i64 {
    MINUTE_MICROS / i64::from(per_minute.max(1))
}

fn micros(at: Instant) -> i64 {
    at.0.saturating_mul(1_000)
}
