//! The registry's requests and its JSON.

use quorate_base::{
    error::{Code, Result, invalid},
    fields::{Text, parse_json},
    site::{DISCOVERY_PATH, Site},
    time::Instant,
};
use quorate_settings::Host;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{
    Conformance, DirectoryReply, Listing, Profile, Results, Search, directory::MAX_LISTINGS,
};

pub const PAGE_PATH: &str = "/registry";
pub const HOSTS_PATH: &str = "/registry/hosts";
const MAX_ORIGIN_BYTES: usize = 254;

/// The discovery document's `registry`.
pub fn advertisement(site: &Site) -> Value {
    json!({ "url": site.url(PAGE_PATH), "hosts_url": site.url(HOSTS_PATH) })
}

impl Results {
    pub fn to_json(&self, search: &Search, host: &Host, site: &Site) -> Value {
        let hosts = self.listings.iter().map(|listing| listing.to_json(&host.registry_keys));
        json!({
            "hosts": hosts.collect::<Vec<_>>(),
            "total": self.total,
            "next_url": self.next_query(search).map(|it| site.url(&format!("{HOSTS_PATH}?{it}"))),
        })
    }
}

/// A host that someone asks to have listed, whose address this host is allowed to contact.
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
        let url =
            host.outbound.check(&url).map_err(|why| invalid(format!("url: the address {why}")))?;
        let origin = url.origin().ascii_serialization();
        let is_origin = matches!(url.as_str().strip_prefix(&origin), Some("/" | DISCOVERY_PATH));
        if !is_origin || origin.len() > MAX_ORIGIN_BYTES {
            return Err(invalid("url: expected a host's origin, like https://rooms.example.com"));
        }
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
            failures: None,
        })
    }

    pub fn reply(&self, reply: DirectoryReply, host: &Host) -> Result<Value> {
        let DirectoryReply::Listed(listing) = reply else {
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
