//! The part of JOSE that GRP uses: compact JWS over Ed25519, and keys as JWKs.

#[cfg(feature = "fast-signatures")]
mod equation;
mod jws;
mod keys;
mod many;

pub use jws::{Jws, JwsError};
pub(crate) use keys::thumbprint;
pub use keys::{Jwk, KeyError, KeySet, PublicKey, SigningKey};
pub use many::{SignedMessage, first_unverified};

/// Unpadded base64url. Decoding refuses any spelling but the canonical one.
pub use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64URL;
