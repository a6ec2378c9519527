//! The registry's requests and its JSON.

use quorate_api::Arguments;
use quorate_base::{
    error::{Code, Result, invalid},
    fields::{Text, parse_json},
    site::Site,
    time::Instant,
};
use quorate_identity::Issuer;
use quorate_settings::Host;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Answer, Conformance, Listing, Profile, catalog::MAX_LISTINGS};

pub const PAGE_PATH: &str = "/registry";
pub const HOSTS_PATH: &str = "/registry/hosts";
const MAX_QUERY_CHARS: usize = 200;

/// The discovery document's `registry`.
pub fn advertisement(site: &Site) -> Value {
    json!({ "url": site.url(PAGE_PATH), "hosts_url": site.url(HOSTS_PATH) })
}

#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Search {
    /// Words that must all appear in a host's name, purpose, operator or URL.
    pub q: String,
    /// Only hosts with the badge.
    pub verified: bool,
    pub offset: u32,
}

impl Search {
    pub fn parse(query: &str) -> Result<Self> {
        let search: Self = Arguments::query(query).parse()?;
        match search.q.chars().count() {
            0..=MAX_QUERY_CHARS => Ok(search),
            _ => Err(invalid(format!("query parameter q: at most {MAX_QUERY_CHARS} characters"))),
        }
    }
}

/// One page of a search.
#[derive(Serialize, Deserialize)]
pub struct Results {
    pub total: usize,
    pub listings: Vec<Listing>,
}

impl Results {
    pub(super) fn next_query(&self, search: &Search) -> Option<String> {
        let offset = search.offset.saturating_add(self.listings.len() as u32);
        let next = ((offset as usize) < self.total).then(|| Search { offset, ..search.clone() });
        serde_urlencoded::to_string(next?).ok()
    }

    pub fn to_json(&self, search: &Search, host: &Host, site: &Site) -> Value {
        let hosts = self.listings.iter().map(|listing| listing.to_json(&host.registry_keys));
        json!({
            "hosts": hosts.collect::<Vec<_>>(),
            "total": self.total,
            "next_url": self.next_query(search).map(|it| site.url(&format!("{HOSTS_PATH}?{it}"))),
        })
    }
}

/// A host that someone asks to have listed, whose address has passed the guard.
pub struct Submission {
    pub origin: String,
    /// The report's result, or why it does not count.
    report: Option<Result<Conformance, String>>,
}

impl Submission {
    pub fn parse(body: &str, host: &Host) -> Result<Self> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Body {
            url: Text<1, 2_000>,
            report: Option<Value>,
        }
        let Body { url, report } = parse_json(body)?;
        host.outbound.check(&url).map_err(|why| invalid(format!("url: the address {why}")))?;
        let Some(Issuer::Origin(origin)) = Issuer::parse(&url) else {
            return Err(invalid("url: expected a host's origin, like https://rooms.example.com"));
        };
        let report = report.map(|it| Conformance::from_report(&it, &origin, &host.registry_keys));
        Ok(Self { origin, report })
    }

    /// `read` is the result of fetching the host's discovery document.
    pub fn listing(&self, read: Result<Profile, String>, now: Instant) -> Result<Listing> {
        let url = Listing::document_url(&self.origin);
        Ok(Listing {
            url: self.origin.clone(),
            profile: read.map_err(|why| invalid(format!("{url} cannot be used: {why}")))?,
            conformance: self.report.clone().and_then(Result::ok),
            last_verified_at: now,
        })
    }

    pub fn reply(&self, answer: Answer, host: &Host) -> Result<Value> {
        let Answer::Listed(listing) = answer else {
            return Err(Code::AtCapacity
                .because(format!("this registry is full, with {MAX_LISTINGS} hosts")));
        };
        let note = self.report.as_ref().and_then(|report| match report {
            Err(why) => Some(format!("The report was not accepted: {why}.")),
            Ok(result) if !result.passed => Some("The report does not show a pass.".to_owned()),
            Ok(_) if listing.is_verified(&host.registry_keys) => None,
            Ok(_) => Some("A newer report on this host does not show a pass.".to_owned()),
        });
        Ok(json!({ "host": listing.to_json(&host.registry_keys), "note": note }))
    }
}
