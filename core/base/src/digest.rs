//! SHA-256 digests and keyed hashes.

use std::fmt;

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256};

/// Thirty-two bytes of hash, written as lower-case hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(#[serde(with = "hex")] pub [u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self(Sha256::digest(bytes).into())
    }

    /// The hash of the parts laid end to end.
    pub fn of_concatenated(parts: &[&[u8]]) -> Self {
        let hasher = parts.iter().fold(Sha256::new(), Sha256::chain_update);
        Self(hasher.finalize().into())
    }

    /// HMAC-SHA256.
    pub fn keyed(key: impl AsRef<[u8]>, message: impl AsRef<[u8]>) -> Self {
        #[expect(clippy::expect_used, reason = "HMAC takes a key of any length")]
        let mac = Hmac::<Sha256>::new_from_slice(key.as_ref()).expect("any key length");
        Self(mac.chain_update(message).finalize().into_bytes().into())
    }

    /// The `sha256:<hex>` form that receipts and their chain use.
    pub fn prefixed(self) -> String {
        format!("sha256:{self}")
    }

    /// From hex, with or without the prefix.
    pub fn parse(text: &str) -> Option<Self> {
        hex::FromHex::from_hex(text.strip_prefix("sha256:").unwrap_or(text)).ok().map(Self)
    }

    /// The first eight bytes, big-endian.
    pub fn leading_u64(self) -> u64 {
        let [a, b, c, d, e, f, g, h, ..] = self.0;
        u64::from_be_bytes([a, b, c, d, e, f, g, h])
    }
}

impl AsRef<[u8]> for Digest {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl fmt::Display for Digest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&hex::encode(self.0))
    }
}
