//! The administrator's set-up for mail.

use percent_encoding::percent_decode_str;
use quorate_base::{digest::Digest, site::is_loopback};
use quorate_identity::{Account, People};
use serde::{Deserialize, Serialize};
use url::Url;

use crate::Address;

pub struct Mailer {
    pub server: Server,
    pub from: Address,
    /// Hashes of the keys whose rooms may send mail.
    pub keys: Vec<Digest>,
    /// The signed-in people whose rooms may.
    pub senders: People,
    /// For the whole host, from midnight UTC.
    pub per_day: u32,
    /// How long the server may take over one answer.
    pub answer_seconds: u32,
}

/// The key or the person by whose right a room sends mail. A room keeps it from its creation, so
/// that taking it out of the settings stops that room's mail.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Sponsor {
    Key(Digest),
    Person(Account),
}

impl Mailer {
    pub fn allows(&self, sponsor: &Sponsor) -> bool {
        match sponsor {
            Sponsor::Key(key) => self.keys.contains(key),
            Sponsor::Person(account) => self.senders.include(account),
        }
    }
}

pub struct Server {
    pub host: String,
    pub port: u16,
    pub security: Security,
    /// A user name and its password.
    pub login: Option<(String, String)>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Security {
    Tls,
    /// A server that does not offer it is sent nothing.
    StartTls,
    /// Only on loopback.
    None,
}

impl Server {
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const EXPECTED: &str = "expected a URL like smtps://user:password@mail.example.org, with any sign in the user or the password percent-encoded";
        let url = Url::parse(text).map_err(|_| EXPECTED)?;
        let is_bare = matches!(url.path(), "" | "/") && url.fragment().is_none();
        let host = url.host_str().filter(|it| is_bare && !it.is_empty()).ok_or(EXPECTED)?;
        let (security, usual_port) = match (url.scheme(), url.query()) {
            ("smtps", None) => (Security::Tls, 465),
            ("smtp", None) => (Security::StartTls, 587),
            ("smtp", Some("tls=none")) if is_loopback(&format!("http://{host}")) => {
                (Security::None, 25)
            }
            ("smtp", Some("tls=none")) => return Err("tls=none is only for a server on loopback"),
            _ => return Err(EXPECTED),
        };
        let decoded = |it| percent_decode_str(it).decode_utf8().map(String::from).or(Err(EXPECTED));
        let login = match (url.username(), url.password()) {
            ("", None) => None,
            ("", Some(_)) | (_, None) => return Err("give both a user and a password, or neither"),
            (user, Some(password)) => Some((decoded(user)?, decoded(password)?)),
        };
        Ok(Self { host: host.to_owned(), port: url.port().unwrap_or(usual_port), security, login })
    }
}
