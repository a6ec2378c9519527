//! SHA-2 digests and keyed hashes.

use std::{fmt, sync::OnceLock};

use hmac::{Hmac, KeyInit, Mac};
use serde::{Deserialize, Serialize};
use sha2::{Digest as _, Sha256, Sha512};

/// A platform's own SHA-2: the hash with this many bits of the parts laid end to end, or `None` if
/// it fails.
pub type NativeSha2 = fn(bits: usize, parts: &[&[u8]]) -> Option<Vec<u8>>;

static NATIVE: OnceLock<(NativeSha2, usize)> = OnceLock::new();

/// Hashes inputs of `least_bytes` or more with `native` from now on. WebAssembly has no SHA
/// instructions, so this is worth more than 15% of verifying a large receipt in the benchmark. Only
/// the first call counts.
pub fn use_native_sha2(native: NativeSha2, least_bytes: usize) {
    NATIVE.get_or_init(|| (native, least_bytes));
}

/// Whether an input of this length is hashed by the platform.
pub fn is_hashed_natively(bytes: usize) -> bool {
    NATIVE.get().is_some_and(|&(_, least_bytes)| bytes >= least_bytes)
}

fn natively<const BYTES: usize>(parts: &[&[u8]]) -> Option<[u8; BYTES]> {
    let is_large = |_: &_| is_hashed_natively(parts.iter().map(|part| part.len()).sum());
    let (hash, _) = NATIVE.get().filter(is_large)?;
    hash(8 * BYTES, parts)?.try_into().ok()
}

/// SHA-512 of the parts laid end to end.
pub fn sha512(parts: &[&[u8]]) -> [u8; 64] {
    let portable = || parts.iter().fold(Sha512::new(), Sha512::chain_update).finalize().into();
    natively(parts).unwrap_or_else(portable)
}

/// A SHA-256 hash, written as lower-case hex.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Digest(#[serde(with = "hex")] pub [u8; 32]);

impl Digest {
    pub fn of(bytes: impl AsRef<[u8]>) -> Self {
        Self::of_concatenated(&[bytes.as_ref()])
    }

    /// The hash of the parts laid end to end.
    pub fn of_concatenated(parts: &[&[u8]]) -> Self {
        let portable = || parts.iter().fold(Sha256::new(), Sha256::chain_update).finalize().into();
        Self(natively(parts).unwrap_or_else(portable))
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
