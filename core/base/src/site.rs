//! Where the host is reached, and which addresses it may reach.

use serde::{Deserialize, Serialize};
use url::Url;

pub const DISCOVERY_PATH: &str = "/.well-known/grp.json";

/// The host as one request sees it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Site {
    pub origin: String,
    /// On loopback, with no public URL.
    pub is_local: bool,
}

impl Site {
    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.origin)
    }

    /// Whether a page from this `Origin` may make changes. No credential here is ambient, so a
    /// public host accepts every site; a local one must not be driven by whatever page is open.
    pub fn accepts_web_origin(&self, origin: &str) -> bool {
        !self.is_local || is_loopback(origin)
    }
}

pub fn is_loopback(origin: &str) -> bool {
    Url::parse(origin).is_ok_and(|url| match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}

/// The addresses that the host may contact for a user.
#[derive(Clone, Debug, Default)]
pub struct Outbound {
    /// Reachable besides public HTTPS, for tests and local work.
    pub loopback_origins: Vec<String>,
}

impl Outbound {
    /// The guard on every address that a user asks the host to contact. The runtime refuses
    /// public names that resolve to private addresses.
    pub fn check(&self, text: &str) -> Result<Url, &'static str> {
        const PRIVATE_SUFFIXES: [&str; 5] =
            [".localhost", ".local", ".internal", ".lan", ".home.arpa"];
        let url = Url::parse(text).map_err(|_| "is not a URL")?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err("must not hold a user name or password");
        }
        if self.loopback_origins.contains(&url.origin().ascii_serialization()) {
            return Ok(url);
        }
        let is_public = url.domain().map(|name| name.trim_end_matches('.')).is_some_and(|name| {
            name.contains('.') && !PRIVATE_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
        });
        match url.scheme() == "https" && is_public {
            true => Ok(url),
            false => Err("is not a public HTTPS address: it needs https and a public domain name"),
        }
    }
}
