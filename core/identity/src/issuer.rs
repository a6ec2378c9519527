//! Who issued a mandate, and where their keys are.

use quorate_base::{
    error::{Code, Result},
    site::{DISCOVERY_PATH, Outbound, Site},
    text::quote,
};
use quorate_receipt::jose::{KeyError, PublicKey, SigningKey};
use url::Url;

use crate::{IssuerDocument, person_id};

/// Which issuers a host accepts, and what it publishes as an issuer itself.
#[derive(Clone, Copy)]
pub struct IssuerPolicy<'a> {
    pub key: &'a SigningKey,
    pub document: &'a IssuerDocument,
    /// The only issuers accepted, if the administrator narrowed them.
    pub issuers: Option<&'a [Issuer]>,
    /// By default, only a local host does.
    pub allow_did_key: Option<bool>,
    pub outbound: &'a Outbound,
    pub access_token_seconds: u32,
}

/// Receipts repeat an issuer beside each of its votes, so its length is part of their budget.
const MAX_ISSUER_BYTES: usize = 254;

/// An `iss` in its one canonical spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Issuer {
    /// Publishes keys and revocations at `<url>/.well-known/grp.json`. The URL may have a path, and
    /// has no trailing slash. Two paths on one origin are unrelated issuers.
    Url(String),
    /// Is its own key, and can revoke nothing.
    DidKey(String),
}

impl Issuer {
    /// Takes a `did:key`, or the URL of an issuer or of its document. A URL with a user name, a
    /// query or a fragment names no issuer.
    pub fn parse(iss: &str) -> Option<Self> {
        let issuer = if iss.starts_with("did:key:") {
            Self::DidKey(iss.to_owned())
        } else {
            let url = Url::parse(iss).ok()?;
            let plain = url.origin().ascii_serialization() + url.path();
            let base = plain.strip_suffix(DISCOVERY_PATH).unwrap_or(&plain).trim_end_matches('/');
            (plain == url.as_str()).then(|| Self::Url(base.to_owned()))?
        };
        (issuer.as_str().len() <= MAX_ISSUER_BYTES).then_some(issuer)
    }

    pub fn as_str(&self) -> &str {
        let (Self::Url(name) | Self::DidKey(name)) = self;
        name
    }

    /// Refuses an issuer that this host does not accept, before anything is fetched.
    pub(super) fn admit(iss: &str, policy: IssuerPolicy, site: &Site) -> Result<Self> {
        let refuse =
            |why: &str| Code::MandateIssuer.because(format!("issuer {} {why}", quote(iss)));
        let issuer = Self::parse(iss)
            .ok_or_else(|| refuse("is neither a did:key nor a short HTTPS URL without a query"))?;
        let listed = policy.issuers.map(|issuers| issuers.contains(&issuer));
        match &issuer {
            Self::Url(url) if is_own(url, site) => {}
            _ if listed == Some(false) => return Err(refuse("is not one that this host trusts")),
            Self::Url(url) => drop(policy.outbound.check(url).map_err(refuse)?),
            Self::DidKey(_)
                if listed == Some(true) || policy.allow_did_key.unwrap_or(site.is_local) => {}
            Self::DidKey(_) => return Err(refuse("is a did:key, which this host does not accept")),
        }
        Ok(issuer)
    }
}

/// Whether the host signs for this issuer: it is the host itself, or a person on it.
pub(super) fn is_own(iss: &str, site: &Site) -> bool {
    iss == site.origin || person_id(iss, site).is_some()
}

/// The key that a `did:key` spells: base58btc of the Ed25519 multicodec prefix and 32 bytes.
pub(super) fn did_public_key(did: &str) -> Result<PublicKey, KeyError> {
    let bytes = did.strip_prefix("did:key:z").and_then(|text| bs58::decode(text).into_vec().ok());
    let key = bytes.and_then(|bytes| <[u8; 32]>::try_from(bytes.strip_prefix(&[0xed, 0x01])?).ok());
    PublicKey::from_bytes(&key.ok_or(KeyError::NotEd25519)?)
}
