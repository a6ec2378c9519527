//! A voter's public key.

use std::borrow::Cow;

use base64::Engine;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{self, IgnoredAny},
};

use crate::jose::{BASE64URL, Jwk, KeyError, PublicKey, SigningKey, thumbprint};

/// An Ed25519 public key, written as a JWK with only `crv`, `kty` and `x`. Reading that JWK refuses a
/// weak key. [`Self::stored`] and a stored [`Signature`](super::Signature) do not check again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "Members", into = "Members")]
pub struct VoterKey(pub(super) [u8; 32]);

// Fields stand in JCS order.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, expecting = "a public Ed25519 JWK, an object with kty, crv and x")]
struct Members {
    crv: String,
    #[serde(skip_serializing)]
    d: Option<IgnoredAny>,
    kty: String,
    x: String,
}

impl VoterKey {
    /// The public half of a private key.
    pub fn of(key: &SigningKey) -> Self {
        Self(key.public_bytes())
    }

    /// The JWK's `x`: the key's bytes in base64url.
    pub fn x(&self) -> String {
        BASE64URL.encode(self.0)
    }

    /// As RFC 7638 defines it.
    pub fn thumbprint(&self) -> String {
        thumbprint(&self.x())
    }

    /// From a JWK's `x`, of which only the length is checked.
    pub(super) fn unchecked(x: &str) -> Option<Self> {
        BASE64URL.decode(x).ok()?.try_into().ok().map(Self)
    }

    /// For `#[serde(deserialize_with)]` on a stored key. It was checked when it was given, and
    /// checking it again would take longer than reading the rest of its seat.
    pub fn stored<'de, D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let key = Self::unchecked(&Members::deserialize(from)?.x);
        key.ok_or_else(|| de::Error::custom(KeyError::NotEd25519))
    }

    /// As [`PublicKey::verifies`], for a key that has been checked not to be weak.
    pub fn verifies(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        #[cfg(feature = "fast-signatures")]
        if let Some(verdict) = crate::jose::native::verifies(&self.0, message, signature) {
            return verdict;
        }
        PublicKey::from_bytes(&self.0).is_ok_and(|key| key.verifies(message, signature))
    }
}

impl From<&PublicKey> for VoterKey {
    fn from(key: &PublicKey) -> Self {
        Self(*key.as_bytes())
    }
}

impl TryFrom<Members> for VoterKey {
    type Error = KeyError;

    fn try_from(Members { crv, d, kty, x }: Members) -> Result<Self, KeyError> {
        if d.is_some() {
            return Err(KeyError::Private);
        }
        Ok(Self::from(&Jwk { crv, kty, x, ..Jwk::default() }.public_key()?))
    }
}

impl From<VoterKey> for Members {
    fn from(key: VoterKey) -> Self {
        Self { crv: "Ed25519".into(), d: None, kty: "OKP".into(), x: key.x() }
    }
}

impl JsonSchema for VoterKey {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "VoterKey".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({
            "type": "object",
            "properties": {
                "kty": { "type": "string", "enum": ["OKP"] },
                "crv": { "type": "string", "enum": ["Ed25519"] },
                "x": { "type": "string" },
            },
            "required": ["kty", "crv", "x"],
        })
    }
}
