//! The listings in storage, and when each is checked again.

use std::collections::BTreeMap;

use quorate_base::{error::Result, time::Instant};
use quorate_settings::Host;
use quorate_store::{ALL_IDS, Commit, Order, Record, Storage, Table, Transaction, migrate};
use serde::{Deserialize, Serialize};

use super::{Failures, Listing, Profile, Results, Search};

/// Few enough to search in memory.
pub(super) const MAX_LISTINGS: usize = 1_000;
const PAGE_SIZE: usize = 50;
/// The platform opens six connections at a time, and a queued fetch would use up its time limit.
const RECHECK_BATCH: usize = 6;
/// A host that cannot be read this many times in a row is dropped.
const MAX_FAILURES: u32 = 7;

#[derive(Serialize, Deserialize)]
pub enum DirectoryRequest {
    Search(Search),
    Submit(Box<Listing>),
}

#[derive(Serialize, Deserialize)]
pub enum DirectoryReply {
    Found(Results),
    Listed(Box<Listing>),
    Full,
}

impl Record for Listing {
    const TABLE: Table = Table::Listing;
}

/// Every listing, as a copy of what storage holds.
///
/// Pass each request to [`handle`](Self::handle). When the alarm fires, fetch the documents of the
/// hosts that are [`due`](Self::due), and pass the results to [`record_checks`](Self::record_checks).
/// After any error the copy may differ from storage: drop it, and [`load`](Self::load) again.
pub struct Directory {
    /// By URL, with each one's id in storage.
    listings: BTreeMap<String, (u64, Listing)>,
    /// Whether the alarm has been set since loading. One from before may follow another interval.
    is_scheduled: bool,
}

impl Directory {
    pub fn load(storage: &mut dyn Storage) -> Result<Self> {
        migrate(storage)?;
        let store = Transaction::new(storage);
        let rows = store.scan::<Listing>(ALL_IDS, Order::Ascending);
        let listings = rows.map(|row| row.map(|row| (row.1.url.clone(), row)));
        Ok(Self { listings: listings.collect::<Result<_>>()?, is_scheduled: false })
    }

    pub fn handle(
        &mut self,
        request: DirectoryRequest,
        storage: &mut dyn Storage,
        host: &Host,
        now: Instant,
    ) -> Result<DirectoryReply> {
        let reply = match request {
            DirectoryRequest::Search(search) => DirectoryReply::Found(self.search(&search, host)),
            DirectoryRequest::Submit(listing) => self.submit(*listing, storage, host, now)?,
        };
        if !self.is_scheduled && !self.listings.is_empty() {
            storage.commit(&self.schedule(Commit::default(), host, now))?;
        }
        Ok(reply)
    }

    /// Adds to a commit the alarm for the next recheck, if there is any listing.
    fn schedule(&mut self, mut commit: Commit, host: &Host, now: Instant) -> Commit {
        let oldest = self.listings.values().map(|(_, listing)| listing.checked_at()).min();
        let due = oldest.map(|at| at.plus_seconds(host.registry_recheck_seconds));
        // An alarm that is set for the present from within an alarm may never fire.
        commit.alarm = due.map(|at| at.max(now.plus_seconds(1)));
        self.is_scheduled = due.is_some();
        commit
    }

    /// Verified hosts first, and then by URL.
    fn search(&self, search: &Search, host: &Host) -> Results {
        let matches = search.matcher();
        let listings = self.listings.values().map(|(_, listing)| listing);
        let (verified, others): (Vec<_>, Vec<_>) = listings
            .filter(|listing| matches(listing))
            .partition(|listing| listing.is_verified(&host.registry_keys));
        let found = if search.verified { verified } else { [verified, others].concat() };
        let page = found.iter().skip(search.offset as usize).take(PAGE_SIZE);
        Results { total: found.len(), listings: page.copied().cloned().collect() }
    }

    fn submit(
        &mut self,
        mut listing: Listing,
        storage: &mut dyn Storage,
        host: &Host,
        now: Instant,
    ) -> Result<DirectoryReply> {
        let id = match self.listings.get(&listing.url) {
            Some((id, known)) => {
                let offered = listing.conformance.take();
                let kept = known.conformance.clone().filter(|known| {
                    offered.as_ref().is_none_or(|it| known.outranks(it, &host.registry_keys))
                });
                listing.conformance = kept.or(offered);
                *id
            }
            None if self.listings.len() >= MAX_LISTINGS => return Ok(DirectoryReply::Full),
            None => self.listings.values().map(|(id, _)| id + 1).max().unwrap_or(0),
        };
        let mut store = Transaction::new(storage);
        store.put(id, &listing)?;
        if self.listings.is_empty() {
            store.stamp_format();
        }
        self.listings.insert(listing.url.clone(), (id, listing.clone()));
        let commit = store.into_commit();
        storage.commit(&if self.is_scheduled {
            commit
        } else {
            self.schedule(commit, host, now)
        })?;
        Ok(DirectoryReply::Listed(listing.into()))
    }

    /// The URLs of a few hosts whose recheck is due, those that have waited longest first.
    pub fn due(&self, host: &Host, now: Instant) -> Vec<String> {
        let latest = now.minus_seconds(host.registry_recheck_seconds);
        let listings = self.listings.values().map(|(_, listing)| listing);
        let mut due: Vec<_> = listings.filter(|listing| listing.checked_at() <= latest).collect();
        due.sort_by_key(|listing| listing.checked_at());
        due.into_iter().take(RECHECK_BATCH).map(|listing| listing.url.clone()).collect()
    }

    /// Stores what was read from each host, `None` for a failure, and sets the next alarm.
    pub fn record_checks(
        &mut self,
        checks: Vec<(String, Option<Profile>)>,
        storage: &mut dyn Storage,
        host: &Host,
        now: Instant,
    ) -> Result<()> {
        let mut store = Transaction::new(storage);
        for (url, profile) in checks {
            let Some((id, listing)) = self.listings.get_mut(&url) else { continue };
            if let Some(profile) = profile {
                (listing.profile, listing.last_verified_at, listing.failures) =
                    (profile, now, None);
            } else {
                let count = listing.failures.map_or(1, |failures| failures.count + 1);
                listing.failures = Some(Failures { count, last_at: now });
            }
            if listing.failures.is_some_and(|failures| failures.count >= MAX_FAILURES) {
                store.delete::<Listing>(*id)?;
                self.listings.remove(&url);
            } else {
                store.put(*id, listing)?;
            }
        }
        let commit = store.into_commit();
        storage.commit(&self.schedule(commit, host, now))
    }
}
