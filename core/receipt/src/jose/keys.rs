//! Ed25519 keys.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64URL};
use quorate_base::{digest::Digest, text::quote};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Debug, PartialEq, thiserror::Error)]
pub enum KeyError {
    #[error("no published key has the id {0}")]
    Unknown(String),
    #[error("the key is not an Ed25519 JWK (kty OKP, crv Ed25519, and 32 bytes of base64url in x)")]
    NotEd25519,
    #[error("the key is weak: it would verify signatures that nobody made")]
    Weak,
    #[error(
        "expected an Ed25519 private JWK as JSON, whose d (32 bytes of base64url) matches its x"
    )]
    NotPrivate,
    #[error("the key is private, since it has d: give only its kty, crv and x")]
    Private,
}

/// A public key as published. Every field may be absent, because a set may hold other kinds of key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
#[serde(default)]
pub struct Jwk {
    pub kid: String,
    pub kty: String,
    pub crv: String,
    pub alg: String,
    pub x: String,
}

impl Jwk {
    /// Without a `kid`, the key is named by its RFC 7638 thumbprint.
    fn ed25519(public: &[u8; 32], kid: &str) -> Self {
        let x = BASE64URL.encode(public);
        let kid = match kid {
            "" => thumbprint(&x),
            named => named.to_owned(),
        };
        Self { kid, kty: "OKP".into(), crv: "Ed25519".into(), alg: "EdDSA".into(), x }
    }

    pub fn public_key(&self) -> Result<PublicKey, KeyError> {
        let is_ed25519 = self.kty == "OKP" && self.crv == "Ed25519";
        PublicKey::from_bytes(
            &decode_32(&self.x).filter(|_| is_ed25519).ok_or(KeyError::NotEd25519)?,
        )
    }

    /// The key with every field that GRP's clients require.
    pub fn completed(&self) -> Result<Self, KeyError> {
        Ok(Self::ed25519(self.public_key()?.as_bytes(), &self.kid))
    }
}

pub(crate) fn thumbprint(x: &str) -> String {
    /// The members that RFC 7638 hashes, in its order.
    #[derive(Serialize)]
    struct Required<'a> {
        crv: &'a str,
        kty: &'a str,
        x: &'a str,
    }
    // Three strings always serialise.
    let json = serde_json::to_vec(&Required { crv: "Ed25519", kty: "OKP", x }).unwrap_or_default();
    BASE64URL.encode(Digest::of(json))
}

fn decode_32(text: &str) -> Option<[u8; 32]> {
    BASE64URL.decode(text).ok()?.try_into().ok()
}

/// Anything with `keys`: a JWKS, or a discovery document.
#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
pub struct KeySet {
    pub keys: Vec<Jwk>,
}

impl KeySet {
    pub fn find(&self, kid: &str) -> Result<&Jwk, KeyError> {
        self.keys.iter().find(|key| key.kid == kid).ok_or_else(|| KeyError::Unknown(quote(kid)))
    }
}

/// A valid curve point of full order.
#[derive(Clone, Debug, PartialEq)]
pub struct PublicKey(ed25519_dalek::VerifyingKey);

impl PublicKey {
    pub fn from_bytes(bytes: &[u8; 32]) -> Result<Self, KeyError> {
        let key =
            ed25519_dalek::VerifyingKey::from_bytes(bytes).map_err(|_| KeyError::NotEd25519)?;
        if key.is_weak() { Err(KeyError::Weak) } else { Ok(Self(key)) }
    }

    pub fn as_bytes(&self) -> &[u8; 32] {
        self.0.as_bytes()
    }

    /// Strict verification, which refuses malleable signatures.
    pub fn verifies(&self, message: &[u8], signature: &[u8; 64]) -> bool {
        // The library cannot be given a hash that was made elsewhere.
        #[cfg(feature = "fast-signatures")]
        if quorate_base::digest::is_hashed_natively(message.len()) {
            let equation = super::equation::Equation::of(self.as_bytes(), message, signature);
            return equation.is_some_and(|equation| equation.holds());
        }
        self.0.verify_strict(message, &ed25519_dalek::Signature::from_bytes(signature)).is_ok()
    }
}

pub struct SigningKey {
    secret: ed25519_compact::SecretKey,
    public: Jwk,
}

impl SigningKey {
    /// Reads a private JWK. Errors never repeat any of it.
    pub fn from_jwk(json: &str) -> Result<Self, KeyError> {
        #[derive(Deserialize)]
        struct Private {
            d: String,
            x: String,
            #[serde(default)]
            kid: String,
        }
        let jwk: Private = quorate_base::from_json(json).map_err(|_| KeyError::NotPrivate)?;
        let key = Self::from_seed(decode_32(&jwk.d).ok_or(KeyError::NotPrivate)?, &jwk.kid)?;
        if key.public.x == jwk.x { Ok(key) } else { Err(KeyError::NotPrivate) }
    }

    /// An empty `kid` names the key by its thumbprint.
    pub fn from_seed(seed: [u8; 32], kid: &str) -> Result<Self, KeyError> {
        // The library panics on this one seed.
        if seed == [0; 32] {
            return Err(KeyError::Weak);
        }
        let pair = ed25519_compact::KeyPair::from_seed(ed25519_compact::Seed::new(seed));
        Ok(Self { secret: pair.sk, public: Jwk::ed25519(&pair.pk, kid) })
    }

    pub fn public(&self) -> &Jwk {
        &self.public
    }

    pub(crate) fn public_bytes(&self) -> [u8; 32] {
        *self.secret.public_key()
    }

    /// A secret for another purpose, which tells nothing of the key.
    pub fn derive(&self, purpose: &str) -> quorate_base::digest::Digest {
        quorate_base::digest::Digest::keyed(*self.secret.seed(), purpose)
    }

    pub fn sign(&self, message: &[u8]) -> [u8; 64] {
        #[cfg(feature = "fast-signatures")]
        if let Some(it) =
            super::native::signature(&self.secret.seed(), &self.public_bytes(), message)
        {
            return it;
        }
        *self.secret.sign(message, None)
    }
}
