//! Where the host is reached, and which addresses it may reach.

use serde::{Deserialize, Serialize};
use url::Url;

use super::{Host, Runtime};
use crate::error::{Code, Result};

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

pub(super) fn is_loopback(origin: &str) -> bool {
    Url::parse(origin).is_ok_and(|url| match url.host() {
        Some(url::Host::Domain(name)) => name == "localhost",
        Some(url::Host::Ipv4(address)) => address.is_loopback(),
        Some(url::Host::Ipv6(address)) => address.is_loopback(),
        None => false,
    })
}

impl Host {
    /// `requested` is the origin of the request's URL.
    pub fn site(&self, requested: &str) -> Result<Site> {
        if let Some(origin) = &self.public_origin {
            return Ok(Site { origin: origin.clone(), is_local: false });
        }
        let is_local = is_loopback(requested);
        // On workerd, the Host header is whatever the client sent, as in DNS rebinding.
        if !is_local && self.runtime == Runtime::Workerd {
            return Err(Code::OriginRefused
                .because("this host answers only to a loopback address")
                .hint("the operator can give it a public name with --public-url"));
        }
        Ok(Site { origin: requested.to_owned(), is_local })
    }

    /// The guard on every address that a user asks the host to contact. The runtime refuses
    /// public names that resolve to private addresses.
    pub fn outbound_url(&self, text: &str) -> Result<Url, &'static str> {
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
