//! Counting a resource that requests hold. The runtime may abandon a canceled request without
//! dropping its values, so each share also lapses at a stated time.

use std::{cell::RefCell, collections::BTreeMap, thread::LocalKey};

use quorate_core::time::Instant;

#[derive(Default)]
pub struct Leases {
    /// The amounts, by when each lapses.
    held: BTreeMap<(Instant, u64), usize>,
    total: usize,
    issued: u64,
}

/// A share of the resource, given back when dropped.
pub struct Lease {
    pool: &'static LocalKey<RefCell<Leases>>,
    key: (Instant, u64),
}

impl Leases {
    pub fn total(&mut self, now: Instant) -> usize {
        while let Some(lapsed) = self.held.first_entry().filter(|it| it.key().0 < now) {
            self.total -= lapsed.remove();
        }
        self.total
    }
}

impl Lease {
    /// A share of nothing yet.
    pub fn new(pool: &'static LocalKey<RefCell<Leases>>, until: Instant) -> Self {
        let number = pool.with_borrow_mut(|leases| {
            leases.issued += 1;
            leases.issued
        });
        Self { pool, key: (until, number) }
    }

    /// Takes `amount` more, unless all shares together would then pass `limit`.
    pub fn grow(&self, amount: usize, limit: usize, now: Instant) -> bool {
        self.pool.with_borrow_mut(|leases| {
            let fits = leases.total(now) + amount <= limit;
            if fits {
                leases.total += amount;
                *leases.held.entry(self.key).or_default() += amount;
            }
            fits
        })
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.pool.with_borrow_mut(|it| it.total -= it.held.remove(&self.key).unwrap_or_default());
    }
}
