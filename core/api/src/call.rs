//! One operation on one room, whichever transport it came by.

use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result, invalid},
    ids,
    site::Site,
    time::{DAY_SECONDS, Instant},
};
use quorate_identity::{Grant, Presented};
use quorate_mail::Sponsor;
use quorate_room::{Credential, IdempotencyKey};
use serde::{Deserialize, Serialize};

use crate::{
    arguments::Arguments,
    dialect::{Dialect, Wording},
    operations::Op,
};

/// The secrets that a request carried.
#[derive(Clone, Default)]
pub struct Credentials {
    /// A participant token, or an OAuth access token.
    pub bearer: Option<String>,
    pub mandate: Option<String>,
    pub password: Option<String>,
    pub idempotency_key: Option<String>,
    /// What [`Self::presented`] has proved to be, if this request has verified it already.
    pub verified: Option<Box<Grant>>,
}

impl Credentials {
    /// The credential that must be verified as a mandate. It wins over a participant token.
    pub fn presented(&self) -> Option<Presented<'_>> {
        let access_token =
            self.bearer.as_deref().filter(|it| it.starts_with("eyJ") && it.contains('.'));
        self.mandate.as_deref().map(Presented::Mandate).or(access_token.map(Presented::AccessToken))
    }

    /// What is presented, if that is an access token.
    pub fn access_token(&self) -> Option<&str> {
        match self.presented()? {
            Presented::AccessToken(token) => Some(token),
            Presented::Mandate(_) => None,
        }
    }
}

/// A request as a transport has read it.
#[derive(Clone)]
pub struct Draft {
    pub op: Op,
    /// Empty when creating a room.
    pub slug: String,
    /// What the operation acts on: an invite's code, a member, a webhook's id, the slug that
    /// confirms a deletion, the last event that a stream saw, an invitation's secret, or the
    /// protocol to which a socket upgrades.
    pub target: Option<String>,
    pub arguments: Arguments,
    pub credentials: Credentials,
}

/// What the Worker sends to a room.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Call {
    pub op: Op,
    pub slug: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub target: Option<String>,
    pub arguments: Arguments,
    pub credential: Credential,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub password: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub idempotency: Option<IdempotencyKey>,
    /// Set when only a remembered reply will do, and no room may be created.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub recall_only: bool,
    /// The caller's network address, for counting password guesses.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub client: String,
    /// Who lets the room that is being created send mail.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sponsor: Option<Sponsor>,
    pub site: Site,
    pub request_id: String,
    pub dialect: Dialect,
}

impl Draft {
    /// `grant` is the verified form of [`Credentials::presented`].
    pub fn into_call(self, grant: Option<Grant>, site: Site) -> Result<Call> {
        let Credentials { bearer, mandate, password, idempotency_key, .. } = &self.credentials;
        // These are for callers who have no seat yet, so any token is beside the point.
        let takes_token = !matches!(self.op, Op::CreateRoom | Op::Join | Op::ReadInvitation);
        let (credential, secret) = match (grant, bearer) {
            (Some(grant), _) => {
                (Credential::Mandate(grant.into()), mandate.as_ref().or(bearer.as_ref()))
            }
            (None, Some(token)) if takes_token => {
                (Credential::Token(Digest::of(token)), Some(token))
            }
            _ => (Credential::Anonymous, None),
        };
        let key = idempotency_key.as_deref().filter(|_| self.op.mutates());
        Ok(Call {
            idempotency: key.map(|key| self.idempotency_key(key, secret)).transpose()?,
            password: password.clone(),
            op: self.op,
            slug: self.slug,
            target: self.target,
            arguments: self.arguments,
            credential,
            recall_only: false,
            client: String::new(),
            sponsor: None,
            site,
            request_id: String::new(),
            dialect: Dialect::Rest,
        })
    }

    fn idempotency_key(&self, key: &str, credential: Option<&String>) -> Result<IdempotencyKey> {
        let shortest = if credential.is_some() { 1 } else { 16 };
        if !(shortest..=255).contains(&key.chars().count()) {
            return Err(invalid(format!(
                "the idempotency key must be {shortest} to 255 characters"
            ))
            .hint(
                "use a random UUID: on a call without a credential, the key alone guards the reply",
            ));
        }
        // Stored replies are encrypted under this secret, so its label cannot change.
        let secret =
            Digest::keyed(key, format!("replay {}", credential.map_or("", String::as_str)));
        let request =
            serde_json::to_string(&(self.op, &self.target))? + &self.arguments.normalised();
        Ok(IdempotencyKey { secret, fingerprint: Digest::keyed(secret, request) })
    }
}

/// The slugs of a room created under this key yesterday and today. There is no index across rooms,
/// so a retry finds its room by deriving the name again.
pub fn creation_slugs(key: IdempotencyKey, now: Instant) -> [String; 2] {
    [now.minus_seconds(DAY_SECONDS), now].map(|at| {
        let day = at.unix_seconds() / i64::from(DAY_SECONDS);
        ids::slug(Digest::keyed(key.secret, format!("slug {day}")))
    })
}

impl Call {
    /// Whether it would take a seat as one of the host's own people. A connector sends its person's
    /// token with every call, so a room that takes no mandates seats it as it would a stranger.
    pub(crate) fn enters_as_person(&self) -> bool {
        matches!(self.op, Op::Join | Op::CreateRoom)
            && self.credential.grant().is_some_and(|grant| grant.person.is_some())
    }

    /// The same caller's read of a decision or, without its number, of the current one.
    pub(crate) fn reading_task(&self, seq: Option<u32>, dialect: Dialect) -> Self {
        Self {
            op: Op::Decision,
            slug: self.slug.clone(),
            target: Some(seq.map_or("current".to_owned(), |seq| seq.to_string())),
            arguments: Arguments::default(),
            credential: self.credential.clone(),
            password: None,
            idempotency: None,
            recall_only: false,
            client: String::new(),
            sponsor: None,
            site: self.site.clone(),
            request_id: String::new(),
            dialect,
        }
    }

    pub(crate) fn wording(&self) -> Wording {
        match self.dialect {
            Dialect::Rest | Dialect::A2a(_) | Dialect::A2aStep => Wording::Paths,
            Dialect::Mcp(_) => Wording::Tools,
        }
    }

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
