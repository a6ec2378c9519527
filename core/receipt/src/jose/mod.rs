//! The part of JOSE that GRP uses: compact JWS over Ed25519, and keys as JWKs.

#[cfg(feature = "fast-signatures")]
mod equation;
mod jws;
mod keys;
mod many;
#[cfg(feature = "fast-signatures")]
pub(crate) mod native;

pub use jws::{Jws, JwsError};
pub(crate) use keys::thumbprint;
pub use keys::{Jwk, KeyError, KeySet, PublicKey, SigningKey};
pub use many::{SignedMessage, first_unverified};
#[cfg(feature = "fast-signatures")]
pub use native::{NativeEd25519, NativeSigner, use_native_ed25519, use_native_signer};

/// Unpadded base64url. Decoding refuses any spelling but the canonical one.
pub use base64::engine::general_purpose::URL_SAFE_NO_PAD as BASE64URL;
