//! The people for whom this host issues mandates, and how settings name them.

use quorate_base::site::Site;
use serde::{Deserialize, Serialize};

/// A person's issuer URL is this path on the host, followed by their id.
pub const PEOPLE_PATH: &str = "/people/";

/// What the host knows of the person behind a mandate that it issued.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Person {
    /// A pseudonym that a browser keeps. Anyone can have any number of them.
    Guest,
    SignedIn(Account),
}

impl Person {
    pub fn account(&self) -> Option<&Account> {
        match self {
            Self::SignedIn(account) => Some(account),
            Self::Guest => None,
        }
    }
}

/// What the host's OpenID Connect provider said of a person when they last signed in.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Account {
    /// The provider's `sub`.
    pub subject: String,
    /// As [`email_address`] spells it, and only if the provider has verified it.
    pub email: Option<String>,
}

pub fn issuer_of(person_id: &str, site: &Site) -> String {
    [&site.origin, PEOPLE_PATH, person_id].concat()
}

/// The id in an issuer's URL, if that is a person's on this host.
pub fn person_id<'a>(issuer: &'a str, site: &Site) -> Option<&'a str> {
    issuer.strip_prefix(&site.origin)?.strip_prefix(PEOPLE_PATH)
}

/// The address in the form in which it is compared, if it is one. Only ASCII letters lose their
/// case, because Unicode's rules would make one address of two, as with the Kelvin sign and `k`.
pub fn email_address(text: &str) -> Option<String> {
    let text = text.trim();
    let (local, domain) = text.split_once('@')?;
    let is_plain = |part: &str| {
        let is_foreign = |it: char| it.is_whitespace() || it.is_control() || "@<>,;\"".contains(it);
        !part.is_empty() && !part.contains(is_foreign)
    };
    (text.len() <= 254 && is_plain(local) && is_plain(domain)).then(|| text.to_ascii_lowercase())
}

/// People whom the administrator has listed, by address or by domain.
#[derive(Clone, Debug, Default)]
pub struct People(Vec<String>);

impl People {
    /// Takes addresses and domains, separated by commas. A domain may start with `@`.
    pub fn parse(list: &str) -> Result<Self, &'static str> {
        let entry = |text: &str| match text.trim().trim_start_matches('@') {
            address if address.contains('@') => email_address(address),
            domain => email_address(&format!("x@{domain}")).map(|_| domain.to_ascii_lowercase()),
        };
        let entries = list.split(',').map(entry).collect::<Option<_>>();
        entries.map(Self).ok_or("expected addresses and domains, like ana@example.org, example.com")
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// A domain does not cover its subdomains.
    pub fn include(&self, account: &Account) -> bool {
        let Some(email) = &account.email else { return false };
        let domain = email.split_once('@').map(|(_, domain)| domain);
        self.0.iter().any(|entry| entry == email || Some(entry.as_str()) == domain)
    }
}
