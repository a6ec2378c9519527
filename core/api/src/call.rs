//! One operation on one room, whichever transport it came by.

use std::collections::BTreeMap;

use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result, invalid},
    fields::{parse_json, parse_query},
    ids,
    site::Site,
    time::{DAY_SECONDS, Instant},
};
use quorate_identity::{Grant, Presented};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::{Dialect, Op};

/// An operation's arguments, still as text. The room parses them, once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Arguments {
    is_query: bool,
    #[serde(skip)]
    text: String,
}

impl Arguments {
    pub fn json(text: impl Into<String>) -> Self {
        Self { is_query: false, text: text.into() }
    }

    pub fn query(text: impl Into<String>) -> Self {
        Self { is_query: true, text: text.into() }
    }

    /// With the members in one order, whichever the transport sent. Anything else stays as it is.
    fn normalised(&self) -> String {
        let text = Some(self.text.trim()).filter(|text| !text.is_empty()).unwrap_or("{}");
        serde_json::from_str::<BTreeMap<String, &RawValue>>(text)
            .and_then(|members| serde_json::to_string(&members))
            .unwrap_or_else(|_| text.to_owned())
    }

    pub fn parse<T: DeserializeOwned>(&self) -> Result<T> {
        if self.is_query { parse_query(&self.text) } else { parse_json(&self.text) }
    }
}

/// The secrets that a request carried.
#[derive(Clone, Default)]
pub struct Credentials {
    /// A participant token, or an OAuth access token.
    pub bearer: Option<String>,
    pub mandate: Option<String>,
    pub password: Option<String>,
    pub idempotency_key: Option<String>,
}

impl Credentials {
    /// The credential that must be verified as a mandate. It wins over a participant token.
    pub fn presented(&self) -> Option<Presented<'_>> {
        let access_token =
            self.bearer.as_deref().filter(|it| it.starts_with("eyJ") && it.contains('.'));
        self.mandate.as_deref().map(Presented::Mandate).or(access_token.map(Presented::AccessToken))
    }
}

/// A request as a transport has read it.
#[derive(Clone)]
pub struct Draft {
    pub op: Op,
    /// Empty when creating a room.
    pub slug: String,
    /// What the operation acts on: an invite's code, a member, a webhook's id, the slug that
    /// confirms a deletion, or the last event that a stream saw.
    pub target: Option<String>,
    pub arguments: Arguments,
    pub credentials: Credentials,
}

/// Who is calling. No variant holds anything that could be presented as a credential.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Pass {
    Anonymous,
    /// Has shown the room's password. Only the room makes this one.
    Password,
    Token(Digest),
    Mandate(Box<Grant>),
}

/// An idempotency key, bound to its credential.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct ReplayKey {
    /// Never stored: it finds the stored reply and decrypts it.
    pub secret: Digest,
    /// Of the operation and its arguments.
    pub fingerprint: Digest,
}

/// What the Worker sends to a room.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub op: Op,
    pub slug: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub arguments: Arguments,
    pub pass: Pass,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub replay: Option<ReplayKey>,
    /// Set when only a replay will do, and no room may be created.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replay_only: bool,
    /// The caller's network address, for counting password guesses.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub client: String,
    pub site: Site,
    pub request_id: String,
    pub dialect: Dialect,
}

impl Draft {
    /// `grant` is the verified form of [`Credentials::presented`].
    pub fn into_call(self, grant: Option<Grant>, site: Site) -> Result<Call> {
        let Credentials { bearer, mandate, password, idempotency_key } = &self.credentials;
        // These two give out a token, so any that the caller holds is beside the point.
        let takes_token = !matches!(self.op, Op::CreateRoom | Op::Join);
        let (pass, credential) = match (grant, bearer) {
            (Some(grant), _) => (Pass::Mandate(grant.into()), mandate.as_ref().or(bearer.as_ref())),
            (None, Some(token)) if takes_token => (Pass::Token(Digest::of(token)), Some(token)),
            _ => (Pass::Anonymous, None),
        };
        let key = idempotency_key.as_deref().filter(|_| self.op.mutates());
        Ok(Call {
            replay: key.map(|key| self.replay_key(key, credential)).transpose()?,
            password: password.clone(),
            op: self.op,
            slug: self.slug,
            target: self.target,
            arguments: self.arguments,
            pass,
            replay_only: false,
            client: String::new(),
            site,
            request_id: String::new(),
            dialect: Dialect::Rest,
        })
    }

    fn replay_key(&self, key: &str, credential: Option<&String>) -> Result<ReplayKey> {
        let shortest = if credential.is_some() { 1 } else { 16 };
        if !(shortest..=255).contains(&key.chars().count()) {
            return Err(invalid(format!(
                "the idempotency key must be {shortest} to 255 characters"
            ))
            .hint(
                "use a random UUID: on a call without a credential, the key alone guards the reply",
            ));
        }
        let secret =
            Digest::keyed(key, format!("replay {}", credential.map_or("", String::as_str)));
        let request =
            serde_json::to_string(&(self.op, &self.target))? + &self.arguments.normalised();
        Ok(ReplayKey { secret, fingerprint: Digest::keyed(secret, request) })
    }
}

impl ReplayKey {
    /// The slugs of a room created under this key yesterday and today. There is no index across
    /// rooms, so a retry finds its room by deriving the name again.
    pub fn creation_slugs(&self, now: Instant) -> [String; 2] {
        [now.minus_seconds(DAY_SECONDS), now].map(|at| {
            let day = at.unix_seconds() / i64::from(DAY_SECONDS);
            ids::slug(Digest::keyed(self.secret, format!("slug {day}")))
        })
    }
}

impl Call {
    /// Leads every encoded call. For some minutes after a deploy, the Worker and a room may run
    /// different releases, so a release that changes what a call holds or means raises it.
    const VERSION: &str = "v2 ";

    /// The call as JSON, followed by its arguments as they came, which saves escaping them.
    pub fn encode(&self) -> Result<String> {
        Ok([Self::VERSION, &serde_json::to_string(self)?, &self.arguments.text].concat())
    }

    pub fn decode(encoded: &str) -> Result<Self> {
        let encoded = encoded.strip_prefix(Self::VERSION).ok_or_else(|| {
            Code::Unavailable.because("the Worker and this room run different releases")
        })?;
        let mut values = serde_json::Deserializer::from_str(encoded).into_iter::<Self>();
        let mut call = values.next().ok_or_else(|| ApiError::fault("the call is empty"))??;
        encoded
            .get(values.byte_offset()..)
            .unwrap_or_default()
            .clone_into(&mut call.arguments.text);
        Ok(call)
    }
}
