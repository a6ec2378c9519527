//! The host as its administrator configured it. `docs/settings.md` describes each setting.
//!
//! [`Host::from_settings`] checks every variable at once and refuses an unknown one, so code that
//! holds a [`Host`] never meets a bad value.

mod mail;

use std::{collections::BTreeMap, ops::RangeInclusive};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result},
    site::{Outbound, Site, is_loopback},
};
use quorate_identity::{Issuer, IssuerDocument, IssuerPolicy, People};
use quorate_mail::Mailer;
use quorate_receipt::jose::{Jwk, KeySet, SigningKey};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use url::Url;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
pub const SETTING_PREFIX: &str = "QUORATE_";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runtime {
    Cloudflare,
    Workerd,
}

/// How the launcher shares out workerd's limit of open files.
#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct DescriptorBudget {
    /// For the objects that requests open, and for long-polls and streams.
    pub for_requests: usize,
    pub alarms_per_second: u32,
}

/// Every setting, checked. Only [`Host::from_settings`] reads the variables.
pub struct Host {
    pub key: SigningKey,
    /// The signing key, retired keys, and the administrator's own revocations.
    pub document: IssuerDocument,
    pub runtime: Runtime,
    /// `None` on Cloudflare, which has no such limit.
    pub descriptors: Option<DescriptorBudget>,
    pub public_origin: Option<String>,
    pub name: String,
    pub purpose: String,
    pub operator_name: String,
    pub operator_contact: String,
    pub validation: Option<Validation>,
    /// Hashes of the keys that may create rooms.
    pub creation_keys: Vec<Digest>,
    /// The signed-in people who may create rooms, besides the holders of those keys.
    pub creators: People,
    pub provider: Option<Provider>,
    pub mail: Option<Mailer>,
    /// Hashes of the administrator's keys; without any, nothing below `/admin` exists.
    pub admin_keys: Vec<Digest>,
    /// After this many idle days, a room that no principal organises is erased.
    pub retention_days: Option<u32>,
    /// The only issuers accepted, if the administrator narrowed them.
    pub issuers: Option<Vec<Issuer>>,
    pub allow_did_key: Option<bool>,
    pub outbound: Outbound,
    pub trusted_proxy_header: Option<String>,
    pub audit_log: bool,
    pub a2a: bool,
    pub registry: bool,
    /// Keys whose conformance reports earn a registry listing its badge.
    pub registry_keys: KeySet,
    pub registry_recheck_seconds: u32,
    pub limits: Limits,
}

/// The OpenID Connect provider at which people sign in, and the host's registration there.
pub struct Provider {
    pub issuer: String,
    pub client_id: String,
    pub client_secret: String,
}

/// When, and against what, the administrator ran GRP's conformance suite.
#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Validation {
    pub validated_at: quorate_base::time::Iso,
    pub validated_against: String,
}

pub struct Limits {
    pub discussion_chars: u32,
    pub creations_per_hour: u32,
    pub joins_per_hour: u32,
    pub mail_requests_per_hour: u32,
    pub password_guesses_per_hour: u32,
    pub sign_ins_per_hour: u32,
    pub tokens_per_hour: u32,
    pub access_token_seconds: u32,
    pub acts_per_minute: u32,
    pub room_storage_megabytes: u32,
    pub waiters: u32,
    pub streams: u32,
    pub sockets: u32,
    pub stream_seconds: u32,
    pub body_seconds: u32,
    pub room_cache_megabytes: u32,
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
                .hint("the administrator can give it a public name with --public-url"));
        }
        Ok(Site { origin: requested.to_owned(), is_local })
    }

    pub fn lets_anyone_create(&self) -> bool {
        self.creation_keys.is_empty() && self.creators.is_empty()
    }

    pub fn issuer_policy(&self) -> IssuerPolicy<'_> {
        IssuerPolicy {
            key: &self.key,
            document: &self.document,
            issuers: self.issuers.as_deref(),
            allow_did_key: self.allow_did_key,
            outbound: &self.outbound,
            access_token_seconds: self.limits.access_token_seconds,
        }
    }

    /// Takes every variable whose name starts with [`SETTING_PREFIX`], keyed by the rest of it.
    pub fn from_settings(settings: BTreeMap<String, String>) -> Result<Self> {
        let mut settings = Settings(settings);
        let key = settings.parse("SIGNING_KEY", SigningKey::from_jwk)?.ok_or_else(|| {
            let how = "make one with `npx quorate-host keygen` and store it as a secret";
            bad_setting("SIGNING_KEY", format!("it is not set; {how}"))
        })?;
        let mut keys = settings.continued("RETIRED_KEYS", public_keys)?;
        keys.retain(|retired| retired != key.public());
        keys.insert(0, key.public().clone());
        if keys
            .iter()
            .enumerate()
            .any(|(n, key)| keys.iter().take(n).any(|other| other.kid == key.kid))
        {
            return Err(bad_setting("RETIRED_KEYS", "two keys have the same kid"));
        }
        let revocations = settings.continued("REVOCATIONS", json)?;
        let runtime = settings.parse("RUNTIME", runtime)?.unwrap_or(Runtime::Cloudflare);
        // Cloudflare gives an isolate 128 MB in all.
        let cache_megabytes = if runtime == Runtime::Cloudflare { 40 } else { 256 };
        let loopback_origins = settings.list("LOOPBACK_ORIGINS", loopback_origin)?;
        let outbound = Outbound { loopback_origins: loopback_origins.unwrap_or_default() };
        let provider = settings.provider(&outbound)?;
        let creators = settings.parse("CREATORS", |list| match provider {
            Some(_) => People::parse(list),
            None => Err("nobody can sign in without QUORATE_OIDC_ISSUER"),
        })?;
        let mut host = Self {
            key,
            document: IssuerDocument { keys, revocations },
            runtime,
            descriptors: settings.parse("DESCRIPTORS", json)?,
            public_origin: settings.parse("PUBLIC_URL", origin)?,
            name: settings.text("NAME", "Quorate"),
            purpose: settings
                .text("PURPOSE", "A GRP host, where agents and people decide together."),
            operator_name: settings.text("OPERATOR_NAME", "Unnamed operator"),
            operator_contact: settings.text("OPERATOR_CONTACT", ""),
            validation: settings.parse("CONFORMANCE", json)?,
            creation_keys: settings.list("CREATION_KEYS", bearer_key)?.unwrap_or_default(),
            admin_keys: settings.list("ADMIN_KEYS", bearer_key)?.unwrap_or_default(),
            retention_days: Some(settings.number("RETENTION_DAYS", 1..=36_500, 0)?)
                .filter(|days| *days > 0),
            issuers: settings.list("ISSUERS", |iss| {
                Issuer::parse(iss).ok_or("expected URLs or did:key names")
            })?,
            allow_did_key: settings.flag("ALLOW_DID_KEY")?,
            creators: creators.unwrap_or_default(),
            mail: settings.mailer(provider.is_some())?,
            provider,
            outbound,
            trusted_proxy_header: settings.parse("TRUSTED_PROXY_HEADER", header_name)?,
            audit_log: settings.flag("AUDIT_LOG")?.unwrap_or(true),
            a2a: settings.flag("A2A")?.unwrap_or(true),
            registry: settings.flag("REGISTRY")?.unwrap_or(false),
            registry_keys: KeySet {
                keys: settings.parse("REGISTRY_KEYS", public_keys)?.unwrap_or_default(),
            },
            registry_recheck_seconds: settings.number(
                "REGISTRY_RECHECK_SECONDS",
                1..=604_800,
                86_400,
            )?,
            limits: Limits {
                discussion_chars: settings.number(
                    "MAX_DISCUSSION_CHARS",
                    4_000..=100_000,
                    4_000,
                )?,
                creations_per_hour: settings.number("CREATIONS_PER_HOUR", 1..=1_000_000, 120)?,
                joins_per_hour: settings.number("JOINS_PER_HOUR", 1..=1_000_000, 1_200)?,
                mail_requests_per_hour: settings.number(
                    "MAIL_REQUESTS_PER_HOUR",
                    1..=1_000_000,
                    120,
                )?,
                password_guesses_per_hour: settings.number(
                    "PASSWORD_GUESSES_PER_HOUR",
                    1..=1_000_000,
                    20,
                )?,
                sign_ins_per_hour: settings.number("SIGN_INS_PER_HOUR", 1..=1_000_000, 1_200)?,
                tokens_per_hour: settings.number("TOKENS_PER_HOUR", 1..=1_000_000, 12_000)?,
                access_token_seconds: settings.number("ACCESS_TOKEN_SECONDS", 1..=3_600, 900)?,
                acts_per_minute: settings.number("ACTS_PER_MINUTE", 1..=1_000_000, 600)?,
                room_storage_megabytes: settings.number("ROOM_STORAGE_MB", 1..=1_000_000, 1_000)?,
                // Each may hold a timer while an issuer answers, and an object may have 10,000.
                waiters: settings.number("MAX_WAITERS", 1..=7_000, 5_000)?,
                streams: settings.number("MAX_STREAMS", 1..=2_000, 1_000)?,
                sockets: settings.number("MAX_SOCKETS", 1..=30_000, 5_000)?,
                stream_seconds: settings.number("STREAM_SECONDS", 1..=900, 300)?,
                body_seconds: settings.number("BODY_SECONDS", 1..=600, 30)?,
                room_cache_megabytes: settings.number(
                    "ROOM_CACHE_MB",
                    1..=2_000,
                    cache_megabytes,
                )?,
            },
        };
        let mail_keys = host.mail.as_ref().map_or(&[][..], |mailer| &mailer.keys);
        if host.creation_keys.iter().chain(mail_keys).any(|it| host.admin_keys.contains(it)) {
            return Err(bad_setting("ADMIN_KEYS", "one of them is also a creation key"));
        }
        // A request carries one key, so a mail key must also open a host that restricts creation.
        if !host.lets_anyone_create() {
            host.creation_keys.extend(mail_keys);
        }
        match settings.0.into_keys().next() {
            Some(unknown) => Err(bad_setting(&unknown, "there is no such setting")),
            None => Ok(host),
        }
    }
}

/// The settings that have not been read yet.
struct Settings(BTreeMap<String, String>);

impl Settings {
    fn parse<T, E: ToString>(
        &mut self,
        name: &str,
        parse: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<T>> {
        let value = self.0.remove(name).filter(|value| !value.trim().is_empty());
        value.map(|value| parse(value.trim()).map_err(|why| bad_setting(name, why))).transpose()
    }

    /// A JSON array that goes on in `NAME_2`, `NAME_3` and so on, because a variable on Cloudflare
    /// holds only 5 KB.
    fn continued<T>(
        &mut self,
        name: &str,
        parse: fn(&str) -> Result<Vec<T>, String>,
    ) -> Result<Vec<T>> {
        let mut all = self.parse(name, parse)?.unwrap_or_default();
        for next in (2..).map(|number| format!("{name}_{number}")) {
            if !self.0.contains_key(&next) {
                break;
            }
            all.extend(self.parse(&next, parse)?.unwrap_or_default());
        }
        Ok(all)
    }

    fn provider(&mut self, outbound: &Outbound) -> Result<Option<Provider>> {
        let text = |text: &str| Ok::<_, &str>(text.to_owned());
        let url = |url: &str| match outbound.check(url) {
            Ok(_) => Ok(url.to_owned()),
            Err(why) => Err(format!("it {why}")),
        };
        let missing = |name| Err(bad_setting(name, "it is not set, though another OIDC_ one is"));
        match (
            self.parse("OIDC_ISSUER", url)?,
            self.parse("OIDC_CLIENT_ID", text)?,
            self.parse("OIDC_CLIENT_SECRET", text)?,
        ) {
            (None, None, None) => Ok(None),
            (Some(issuer), Some(client_id), Some(client_secret)) => {
                Ok(Some(Provider { issuer, client_id, client_secret }))
            }
            (None, ..) => missing("OIDC_ISSUER"),
            (_, None, _) => missing("OIDC_CLIENT_ID"),
            (.., None) => missing("OIDC_CLIENT_SECRET"),
        }
    }

    fn text(&mut self, name: &str, default: &str) -> String {
        self.0.remove(name).filter(|text| !text.is_empty()).unwrap_or_else(|| default.to_owned())
    }

    fn flag(&mut self, name: &str) -> Result<Option<bool>> {
        self.parse(name, |text| text.parse().map_err(|_| "expected true or false"))
    }

    fn number(&mut self, name: &str, range: RangeInclusive<u32>, default: u32) -> Result<u32> {
        let expected =
            || format!("expected a whole number from {} to {}", range.start(), range.end());
        let parse = |text: &str| {
            text.parse().ok().filter(|number| range.contains(number)).ok_or_else(expected)
        };
        Ok(self.parse(name, parse)?.unwrap_or(default))
    }

    fn list<T, E: ToString>(
        &mut self,
        name: &str,
        item: impl Fn(&str) -> Result<T, E>,
    ) -> Result<Option<Vec<T>>> {
        self.parse(name, |text| text.split(',').map(|text| item(text.trim())).collect())
    }
}

/// The public sees this message, so it never repeats the value.
fn bad_setting(name: &str, why: impl ToString) -> ApiError {
    Code::Unavailable.because(format!("bad setting {SETTING_PREFIX}{name}: {}", why.to_string()))
}

fn json<T: DeserializeOwned>(text: &str) -> Result<T, String> {
    serde_json::from_str(text).map_err(|error| {
        format!(
            "it is not JSON of the documented shape (line {}, column {})",
            error.line(),
            error.column()
        )
    })
}

fn public_keys(text: &str) -> Result<Vec<Jwk>, String> {
    json::<Vec<Jwk>>(text)?
        .iter()
        .map(|key| key.completed().map_err(|error| error.to_string()))
        .collect()
}

fn runtime(text: &str) -> Result<Runtime, &'static str> {
    (text == "workerd").then_some(Runtime::Workerd).ok_or("only the launcher sets it")
}

/// An origin as a setting gives it, in its usual form.
pub fn origin(text: &str) -> Result<String, &'static str> {
    let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let origin = url.and_then(|url| {
        let origin = url.origin().ascii_serialization();
        (url.as_str().strip_prefix(&origin) == Some("/")).then_some(origin)
    });
    origin.ok_or("expected an origin with no path, like https://rooms.example.com")
}

fn loopback_origin(text: &str) -> Result<String, &'static str> {
    origin(text)
        .ok()
        .filter(|origin| is_loopback(origin))
        .ok_or("expected origins like http://127.0.0.1:8080")
}

fn bearer_key(text: &str) -> Result<Digest, &'static str> {
    (text.len() >= 16).then(|| Digest::of(text)).ok_or("each key needs at least 16 characters")
}

fn header_name(text: &str) -> Result<String, &'static str> {
    let is_name = text.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'-');
    is_name.then(|| text.to_ascii_lowercase()).ok_or("expected a header name, like X-Forwarded-For")
}
