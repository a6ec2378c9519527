//! A registry that is too large to fill with real hosts, on a virtual clock.

#![cfg(test)]

use base64::Engine;
use quorate_core::{
    api::discovery,
    receipt::jose::{BASE64URL, SigningKey},
    registry::{Directory, DirectoryReply, DirectoryRequest, Listing, Profile, Search},
    settings::Host,
    site::Site,
    store::{FORMAT, MemoryStorage},
    time::{DAY_SECONDS, Instant},
};
use serde_json::json;

struct Registry {
    host: Host,
    storage: MemoryStorage,
    directory: Directory,
    now: Instant,
}

impl Registry {
    fn of(hosts: u32) -> Self {
        let x = SigningKey::from_seed([1; 32], "").unwrap().public().x.clone();
        let key = json!({ "d": BASE64URL.encode([1; 32]), "x": x }).to_string();
        let host = Host::from_settings([("SIGNING_KEY".into(), key)].into()).unwrap();
        let mut storage = MemoryStorage::default();
        let mut registry = Self {
            directory: Directory::load(&mut storage).unwrap(),
            host,
            storage,
            now: Instant(0),
        };
        (0..hosts).for_each(|n| assert!(matches!(registry.submit(n), DirectoryReply::Listed(_))));
        registry
    }

    fn profile(&self) -> Profile {
        let site = Site { origin: "https://any.example".into(), is_local: false };
        Profile::from_document(
            discovery(&self.host, &site, Default::default()).to_string().as_bytes(),
        )
        .unwrap()
    }

    fn ask(&mut self, request: DirectoryRequest) -> DirectoryReply {
        self.directory.handle(request, &mut self.storage, &self.host, self.now).unwrap()
    }

    fn submit(&mut self, n: u32) -> DirectoryReply {
        let (url, profile) = (format!("https://{n:04}.example"), self.profile());
        let listing =
            Listing { url, profile, conformance: None, last_verified_at: self.now, failures: None };
        self.ask(DirectoryRequest::Submit(listing.into()))
    }

    /// Fires every alarm before `end`, and returns the URLs that were read.
    fn run_until(&mut self, end: Instant, is_up: impl Fn(&str) -> bool) -> Vec<String> {
        let mut read = Vec::new();
        while let Some(now) = self.storage.alarm.take_if(|at| *at < end) {
            let due = self.directory.due(&self.host, now);
            let checks = due.iter().map(|url| (url.clone(), is_up(url).then(|| self.profile())));
            self.directory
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
    registry.directory = Directory::load(&mut registry.storage).unwrap();
    assert!(matches!(registry.submit(1_000), DirectoryReply::Full));
    assert!(matches!(registry.submit(999), DirectoryReply::Listed(_)));

    let site = Site { origin: String::new(), is_local: false };
    let (mut next, mut urls) = (Some("?q=EXAMPLE".to_owned()), Vec::new());
    while let Some(url) = next {
        let search = Search::parse(url.split_once('?').unwrap().1).unwrap();
        let DirectoryReply::Found(page) = registry.ask(DirectoryRequest::Search(search.clone()))
        else {
            panic!()
        };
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
    registry.directory = Directory::load(&mut registry.storage).unwrap();
    assert_eq!(registry.run_until(day(9), is_up), [&all[..5], &all[6..]].concat());

    registry.run_until(day(30), |_| false);
    let format_only = MemoryStorage { rows: [(0, FORMAT.to_string().into())].into(), alarm: None };
    assert_eq!(registry.storage, format_only);
}

#[test]
fn a_shorter_interval_applies_to_existing_listings_and_still_allows_seven_failures() {
    let mut registry = Registry::of(1);
    registry.host.registry_recheck_seconds = 60;
    registry.now = Instant(0).plus_seconds(3_600);
    registry.directory = Directory::load(&mut registry.storage).unwrap();
    registry.ask(DirectoryRequest::Search(Search::default()));
    assert_eq!(registry.run_until(registry.now.plus_seconds(2), |_| false).len(), 1);

    // A visit after a restart does not bring the next recheck forward.
    registry.directory = Directory::load(&mut registry.storage).unwrap();
    registry.ask(DirectoryRequest::Search(Search::default()));
    assert_eq!(registry.storage.alarm, Some(registry.now.plus_seconds(61)));
    assert_eq!(registry.run_until(day(1), |_| false).len(), 6);
}

#[test]
fn format_1_opens_and_a_newer_format_is_refused() {
    let listing = r#"{"url":"https://old.example","profile":{"name":"Old","purpose":"","operator":{"name":"","contact":""}},"conformance":null,"last_verified_at":0}"#;
    let mut registry = Registry::of(0);
    registry.storage.rows = [(0, "1".into()), (83_562_883_710_976, listing.into())].into();
    registry.directory = Directory::load(&mut registry.storage).unwrap();
    let DirectoryReply::Found(page) = registry.ask(DirectoryRequest::Search(Search::default()))
    else {
        panic!()
    };
    assert_eq!(page.listings[0].profile.name, "Old");

    registry.storage.rows.insert(0, "99".into());
    assert!(Directory::load(&mut registry.storage).is_err());
}

#[test]
fn a_host_may_leave_its_administrator_unnamed() {
    let site = Site { origin: "https://any.example".into(), is_local: false };
    let mut document = discovery(&Registry::of(0).host, &site, Default::default());
    document["operator"] = json!({ "name": "Works", "contact": null });
    let profile = Profile::from_document(document.to_string().as_bytes()).unwrap();
    assert_eq!([profile.operator.name, profile.operator.contact], ["Works", ""]);
}
