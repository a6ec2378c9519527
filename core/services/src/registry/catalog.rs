//! The listings in storage, and the round in which each is checked again.

use std::collections::BTreeMap;

use quorate_base::{error::Result, text::fold, time::Instant};
use quorate_settings::Host;
use quorate_store::{ALL_IDS, Ledger, Order, Record, Storage, Table, migrate};
use serde::{Deserialize, Serialize};

use super::{Listing, Profile, Results, Search};

/// Few enough to search in memory.
pub(super) const MAX_LISTINGS: usize = 1_000;
const PAGE_SIZE: usize = 50;
/// The platform opens six connections at a time, and a queued fetch would use up its time limit.
const RECHECK_BATCH: usize = 6;
/// A host that cannot be read for this many rounds is dropped.
const ROUNDS_OF_GRACE: u32 = 7;

#[derive(Serialize, Deserialize)]
pub enum Question {
    Search(Search),
    Submit(Box<Listing>),
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Found(Results),
    Listed(Box<Listing>),
    Full,
}

impl Record for Listing {
    const TABLE: Table = Table::Listing;
}

/// A cache of storage, which its holder drops after any error.
pub struct Catalog {
    /// By URL, with each one's id in storage.
    listings: BTreeMap<String, (u64, Listing)>,
    /// The last URL checked in this round. If it is forgotten, the round only starts again.
    checked_through: String,
}

impl Catalog {
    pub fn load(storage: &mut dyn Storage) -> Result<Self> {
        migrate(storage)?;
        let ledger = Ledger::new(storage);
        let rows = ledger.scan::<Listing>(ALL_IDS, Order::Ascending);
        let listings = rows.map(|row| row.map(|row| (row.1.url.clone(), row)));
        Ok(Self { listings: listings.collect::<Result<_>>()?, checked_through: String::new() })
    }

    pub fn answer(
        &mut self,
        question: Question,
        storage: &mut dyn Storage,
        host: &Host,
    ) -> Result<Answer> {
        match question {
            Question::Search(search) => Ok(Answer::Found(self.search(&search, host))),
            Question::Submit(listing) => self.submit(*listing, storage, host),
        }
    }

    /// Verified hosts first, and then by URL.
    fn search(&self, search: &Search, host: &Host) -> Results {
        let text = fold(&search.q);
        let words: Vec<_> = text.split_whitespace().collect();
        let listings = self.listings.values().map(|(_, listing)| listing);
        let (verified, others): (Vec<_>, Vec<_>) = listings
            .filter(|listing| listing.mentions_all(&words))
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
    ) -> Result<Answer> {
        let id = match self.listings.get(&listing.url) {
            Some((id, known)) => {
                let offered = listing.conformance.take();
                let kept = known.conformance.clone().filter(|known| {
                    offered.as_ref().is_none_or(|it| known.outranks(it, &host.registry_keys))
                });
                listing.conformance = kept.or(offered);
                *id
            }
            None if self.listings.len() >= MAX_LISTINGS => return Ok(Answer::Full),
            None => self.listings.values().map(|(id, _)| id + 1).max().unwrap_or(0),
        };
        let mut ledger = Ledger::new(storage);
        ledger.put(id, &listing)?;
        if self.listings.is_empty() {
            ledger.stamp_format();
        }
        let mut commit = ledger.into_commit();
        // The rounds start with the first listing, and go on for as long as there is any.
        let first_round = listing.last_verified_at.plus_seconds(host.registry_recheck_seconds);
        commit.alarm = self.listings.is_empty().then_some(first_round);
        storage.commit(&commit)?;
        self.listings.insert(listing.url.clone(), (id, listing.clone()));
        Ok(Answer::Listed(listing.into()))
    }

    /// The URLs of the next few hosts in this round.
    pub fn due(&self) -> Vec<String> {
        let unchecked = self.listings.keys().filter(|url| **url > self.checked_through);
        unchecked.take(RECHECK_BATCH).cloned().collect()
    }

    /// Stores what was read from the hosts that were [`Self::due`], and arms the alarm for the
    /// rest of the round, or for the next.
    pub fn record_checks(
        &mut self,
        checks: Vec<(String, Option<Profile>)>,
        storage: &mut dyn Storage,
        host: &Host,
        now: Instant,
    ) -> Result<()> {
        let interval = host.registry_recheck_seconds;
        let mut ledger = Ledger::new(storage);
        for (url, profile) in checks {
            match (self.listings.get_mut(&url), profile) {
                (Some((id, listing)), Some(profile)) => {
                    (listing.profile, listing.last_verified_at) = (profile, now);
                    ledger.put(*id, listing)?;
                }
                (Some((id, listing)), None)
                    if listing.last_verified_at.plus_seconds(interval * ROUNDS_OF_GRACE) <= now =>
                {
                    ledger.delete::<Listing>(*id)?;
                    self.listings.remove(&url);
                }
                _ => {}
            }
            self.checked_through = url;
        }
        let mut commit = ledger.into_commit();
        let round_is_over = self.due().is_empty();
        if round_is_over {
            self.checked_through.clear();
        }
        let pause = if round_is_over { interval } else { 1 };
        commit.alarm = (!self.listings.is_empty()).then(|| now.plus_seconds(pause));
        storage.commit(&commit)
    }
}
