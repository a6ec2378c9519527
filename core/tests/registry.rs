//! A registry that is too large to fill with real hosts, on a virtual clock.

#![cfg(test)]

use base64::Engine;
use quorate_core::{
    host::{Host, Site},
    jose::{BASE64URL, SigningKey},
    registry::{Answer, Catalog, Listing, Profile, Question, Search},
    store::MemoryStorage,
    time::{DAY_SECONDS, Instant},
};
use serde_json::json;

struct Registry {
    host: Host,
    storage: MemoryStorage,
    catalog: Catalog,
}

impl Registry {
    fn of(hosts: u32) -> Self {
        let x = SigningKey::from_seed([1; 32], "").unwrap().public().x.clone();
        let key = json!({ "d": BASE64URL.encode([1; 32]), "x": x }).to_string();
        let host = Host::from_settings([("SIGNING_KEY".into(), key)].into()).unwrap();
        let storage = MemoryStorage::default();
        let mut registry = Self { catalog: Catalog::load(&storage).unwrap(), host, storage };
        (0..hosts).for_each(|n| assert!(matches!(registry.submit(n), Answer::Listed(_))));
        registry
    }

    fn profile(&self) -> Profile {
        let site = Site { origin: "https://any.example".into(), is_local: false };
        Profile::from_document(self.host.discovery(&site).to_string().as_bytes()).unwrap()
    }

    fn ask(&mut self, question: Question) -> Answer {
        self.catalog.answer(question, &mut self.storage, &self.host).unwrap()
    }

    fn submit(&mut self, n: u32) -> Answer {
        let (url, profile) = (format!("https://{n:04}.example"), self.profile());
        let listing = Listing { url, profile, conformance: None, last_verified_at: Instant(0) };
        self.ask(Question::Submit(listing.into()))
    }

    /// Rings every alarm before `end`, and returns the URLs that were read.
    fn run_until(&mut self, end: Instant, is_up: impl Fn(&str) -> bool) -> Vec<String> {
        let mut read = Vec::new();
        while let Some(now) = self.storage.alarm.take_if(|at| *at < end) {
            let due = self.catalog.due();
            let checks = due.iter().map(|url| (url.clone(), is_up(url).then(|| self.profile())));
            self.catalog
                .record_checks(checks.collect(), &mut self.storage, &self.host, now)
                .unwrap();
            assert!(due.len() <= 6);
            read.extend(due);
        }
        read
    }
}

fn day(number: u32) -> Instant {
    Instant(0).plus_seconds(number * DAY_SECONDS)
}

#[test]
fn a_full_registry_takes_no_new_host_and_pages_through_all_that_it_has() {
    let mut registry = Registry::of(1_000);
    registry.catalog = Catalog::load(&registry.storage).unwrap();
    assert!(matches!(registry.submit(1_000), Answer::Full));
    assert!(matches!(registry.submit(999), Answer::Listed(_)));

    let site = Site { origin: String::new(), is_local: false };
    let (mut next, mut urls) = (Some("?q=EXAMPLE".to_owned()), Vec::new());
    while let Some(url) = next {
        let search = Search::parse(url.split_once('?').unwrap().1).unwrap();
        let Answer::Found(page) = registry.ask(Question::Search(search.clone())) else { panic!() };
        next = page.to_json(&search, &registry.host, &site)["next_url"].as_str().map(Into::into);
        urls.extend(page.listings.into_iter().map(|listing| listing.url));
    }
    assert_eq!(urls.len(), 1_000);
    assert!(urls.is_sorted_by(|a, b| a < b));
}

#[test]
fn each_round_reads_every_host_once_and_a_week_of_silence_drops_one() {
    let mut registry = Registry::of(20);
    let all: Vec<_> = (0..20).map(|n| format!("https://{n:04}.example")).collect();
    let is_up = |url: &str| url != all[5];
    assert!(registry.run_until(day(1), is_up).is_empty());
    for round in 1..=7 {
        assert_eq!(registry.run_until(day(round + 1), is_up), all);
    }
    registry.catalog = Catalog::load(&registry.storage).unwrap();
    assert_eq!(registry.run_until(day(9), is_up), [&all[..5], &all[6..]].concat());

    registry.run_until(day(30), |_| false);
    assert_eq!(registry.storage, MemoryStorage::default());
}
