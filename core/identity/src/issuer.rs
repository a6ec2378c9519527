//! Who issued a mandate, and where their keys are.

use quorate_base::{
    error::{Code, Result},
    site::{DISCOVERY_PATH, Outbound, Site},
    text::quote,
};
use quorate_receipt::jose::{KeyError, PublicKey, SigningKey};
use url::Url;

use crate::IssuerDocument;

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
}

/// An `iss` in its one canonical spelling.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Issuer {
    /// Publishes keys and revocations under its origin.
    Origin(String),
    /// Is its own key, and can revoke nothing.
    DidKey(String),
}

impl Issuer {
    /// Takes an origin, with or without the path of its document, or a `did:key`.
    pub fn parse(iss: &str) -> Option<Self> {
        if iss.len() > 254 {
            return None;
        }
        if iss.starts_with("did:key:") {
            return Some(Self::DidKey(iss.to_owned()));
        }
        let url = Url::parse(iss).ok()?;
        let origin = url.origin().ascii_serialization();
        let rest = url.as_str().strip_prefix(&origin)?;
        matches!(rest, "/" | DISCOVERY_PATH).then_some(Self::Origin(origin))
    }

    pub fn as_str(&self) -> &str {
        let (Self::Origin(name) | Self::DidKey(name)) = self;
        name
    }

    /// Refuses an issuer that this host does not accept, before anything is fetched.
    pub(super) fn admit(iss: &str, policy: IssuerPolicy, site: &Site) -> Result<Self> {
        let refuse =
            |why: &str| Code::MandateIssuer.because(format!("issuer {} {why}", quote(iss)));
        let issuer =
            Self::parse(iss).ok_or_else(|| refuse("is not an HTTPS origin or a did:key"))?;
        let listed = policy.issuers.map(|issuers| issuers.contains(&issuer));
        match &issuer {
            Self::Origin(origin) if *origin == site.origin => {}
            _ if listed == Some(false) => return Err(refuse("is not one that this host trusts")),
            Self::Origin(origin) => drop(policy.outbound.check(origin).map_err(refuse)?),
            Self::DidKey(_)
                if listed == Some(true) || policy.allow_did_key.unwrap_or(site.is_local) => {}
            Self::DidKey(_) => return Err(refuse("is a did:key, which this host does not accept")),
        }
        Ok(issuer)
    }
}

/// The key that a `did:key` spells: base58btc of the Ed25519 multicodec prefix and 32 bytes.
pub(super) fn did_public_key(did: &str) -> Result<PublicKey, KeyError> {
    let bytes = did.strip_prefix("did:key:z").and_then(|text| bs58::decode(text).into_vec().ok());
    let key = bytes.and_then(|bytes| <[u8; 32]>::try_from(bytes.strip_prefix(&[0xed, 0x01])?).ok());
    PublicKey::from_bytes(&key.ok_or(KeyError::NotEd25519)?)
}
