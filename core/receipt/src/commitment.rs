//! Commitments to what a receipt must bind but not reveal: a decision's context, and voters' names.
//!
//! Each is the HMAC-SHA256, keyed with the decision's salt, of a JCS object with one member.

use hmac::{Hmac, KeyInit, Mac};
use quorate_base::digest::Digest;
use serde::{Deserialize, Serialize};
use sha2::Sha256;

/// A decision's random key. The room shows it to its readers; a receipt never holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Salt(#[serde(with = "hex")] pub [u8; 32]);

/// With only a string in it, this serialises as JCS.
#[derive(Serialize)]
struct Context<'a> {
    context: Option<&'a str>,
}

impl Salt {
    pub fn to_hex(self) -> String {
        hex::encode(self.0)
    }

    pub fn commit_to_context(self, context: Option<&str>) -> serde_json::Result<String> {
        Ok(Digest::keyed(self.0, serde_json::to_vec(&Context { context })?).to_string())
    }

    pub(crate) fn commit_to_names(self) -> NamesCommitment {
        #[expect(clippy::expect_used, reason = "HMAC takes a key of any length")]
        let mac = Hmac::<Sha256>::new_from_slice(&self.0).expect("any key length");
        NamesCommitment { mac: mac.chain_update(br#"{"names":["#), separator: b"" }
    }
}

/// Takes the display names of a receipt's voters and then of those removed, and keeps none.
/// It hashes the JSON `{"names":[…]}` a name at a time, so that no list of them is ever in memory.
pub(crate) struct NamesCommitment {
    mac: Hmac<Sha256>,
    separator: &'static [u8],
}

impl NamesCommitment {
    pub fn add(&mut self, name: &str) {
        self.mac.update(std::mem::replace(&mut self.separator, b","));
        // A string always serialises.
        self.mac.update(&serde_json::to_vec(name).unwrap_or_default());
    }

    pub fn finish(&self) -> String {
        Digest(self.mac.clone().chain_update(b"]}").finalize().into_bytes().into()).to_string()
    }
}
