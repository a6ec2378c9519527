//! Being an issuer: making a key, signing mandates, and keeping the document that is published.

use base64::Engine;
use quorate_base::{
    text::quote,
    time::{DAY_SECONDS, Instant},
};
use quorate_receipt::{
    ballot::{Confirmation, VoterKey},
    jose::{BASE64URL, Jwk, KeyError, SigningKey},
};
use serde::{Deserialize, Serialize};

use super::{Action, IssuerDocument, MANDATE_TYPE, MandateClaims, RateCaps, Revocation, Scope};

#[derive(Debug, thiserror::Error)]
pub enum IssueError {
    #[error("{0}")]
    Invalid(&'static str),
    #[error("actions: {0} is not one of {all}", all = Action::ALL.map(|it| it.to_string()).join(", "))]
    UnknownAction(String),
    #[error("key: another key with the id {0} is already published")]
    KidTaken(String),
    #[error("key: {0}")]
    Key(#[from] KeyError),
    #[error(transparent)]
    Json(#[from] serde_json::Error),
}

/// An Ed25519 private JWK. Whoever holds it can issue mandates, or respond for a seat, with it.
#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct PrivateJwk {
    #[serde(flatten)]
    pub public: Jwk,
    pub d: String,
}

impl PrivateJwk {
    /// An empty `kid` names the key by its thumbprint.
    pub fn from_seed(seed: [u8; 32], kid: &str) -> Result<Self, KeyError> {
        let public = SigningKey::from_seed(seed, kid)?.public().clone();
        Ok(Self { public, d: BASE64URL.encode(seed) })
    }
}

/// What a principal grants.
#[derive(Deserialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(deny_unknown_fields)]
pub struct MandateTerms {
    /// The HTTPS URL, with or without a path, below which `/.well-known/grp.json` publishes the key.
    pub issuer: String,
    /// The agent: a DID, or any name that the issuer gives to one agent only.
    pub subject: String,
    /// Slugs or room URLs, or `["*"]`.
    pub rooms: Vec<String>,
    pub actions: Vec<String>,
    /// By default, a day.
    #[serde(default)]
    pub valid_for_seconds: Option<u32>,
    /// By default 1. A quadratic ballot weighs as much as the credits that it spends.
    #[serde(default)]
    pub weight_cap: Option<u32>,
    #[serde(default)]
    pub rate_caps: Option<RateCaps>,
    /// The public key with which the agent must sign its responses.
    #[serde(default)]
    #[cfg_attr(feature = "typescript", tsify(type = "{ kty: string; crv: string; x: string }"))]
    pub agent_key: Option<VoterKey>,
}

#[derive(Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct IssuedMandate {
    /// The compact JWS. It is a credential.
    pub mandate: String,
    /// The id by which to revoke it.
    pub jti: String,
    /// Seconds since the Unix epoch.
    pub expires_at: i64,
}

/// A mandate starts this long before it is issued, so that a host whose clock lags accepts it.
const CLOCK_SKEW_SECONDS: u32 = 60;
/// GRP's stage for a key that the principal holds.
const DEVICE_HELD: u8 = 2;

impl MandateTerms {
    pub fn issue(
        self,
        key: &SigningKey,
        jti: String,
        now: Instant,
    ) -> Result<IssuedMandate, IssueError> {
        self.check()?;
        let mut claims = MandateClaims {
            cnf: self.agent_key.map(|jwk| Confirmation { jwk }),
            voucher: None,
            iss: self.issuer,
            sub: self.subject,
            jti,
            nbf: now.minus_seconds(CLOCK_SKEW_SECONDS).unix_seconds(),
            exp: now.plus_seconds(self.valid_for_seconds.unwrap_or(DAY_SECONDS)).unix_seconds(),
            grp: Scope {
                rooms: self.rooms,
                actions: self.actions,
                weight_cap: self.weight_cap.unwrap_or(1).into(),
                rate_caps: self.rate_caps,
                trust_stage: DEVICE_HELD,
            },
        };
        claims.voucher = claims.voucher_by(VoterKey::of(key)).map(|voucher| voucher.to_jws(key));
        if let Some(defect) = claims.defect() {
            return Err(IssueError::Invalid(defect));
        }
        let mandate = key.sign_jws(MANDATE_TYPE, &claims)?;
        Ok(IssuedMandate { mandate, jti: claims.jti, expires_at: claims.exp })
    }

    /// Refuses terms that a host would accept, but that grant less than they seem to.
    fn check(&self) -> Result<(), IssueError> {
        if let Some(unknown) = self.actions.iter().find(|name| Action::named(name).is_none()) {
            return Err(IssueError::UnknownAction(quote(unknown)));
        }
        Err(IssueError::Invalid(if self.actions.is_empty() {
            "actions: expected at least one"
        } else if self.rooms.is_empty() || self.rooms.iter().any(String::is_empty) {
            r#"rooms: expected slugs or room URLs, or ["*"]"#
        } else if self.valid_for_seconds == Some(0) {
            "valid_for_seconds: expected at least 1"
        } else {
            return Ok(());
        }))
    }
}

/// Each change is returned as the entry to append, or `None` when it has been made already. The
/// published file may hold more than this type does, and is never rewritten from it.
impl IssuerDocument {
    /// Only the public half of a key survives parsing as a [`Jwk`].
    pub fn key_to_add(&self, key: &Jwk) -> Result<Option<Jwk>, IssueError> {
        let key = key.completed()?;
        match self.keys.iter().find(|published| published.kid == key.kid) {
            None => Ok(Some(key)),
            Some(published) if published.x == key.x => Ok(None),
            Some(_) => Err(IssueError::KidTaken(quote(&key.kid))),
        }
    }

    pub fn revocation_to_add(&self, entry: Revocation) -> Result<Option<Revocation>, IssueError> {
        // A whole mandate is longer than this, and publishing one would give it away.
        if entry.jti.is_empty() || entry.jti.len() > MandateClaims::MAX_ID_BYTES {
            return Err(IssueError::Invalid("jti: expected a mandate's id, not the mandate"));
        }
        Ok(self.revocations.iter().all(|known| known.jti != entry.jti).then_some(entry))
    }
}
