//! Commitments to what a receipt must bind but not reveal: a decision's context, and voters' names.
//!
//! Each is the HMAC-SHA256, keyed with the decision's salt, of a JCS object with one member.

use quorate_base::digest::Digest;
use serde::{Deserialize, Serialize};

/// A decision's random key. The room shows it to its readers; a receipt never holds it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Salt(#[serde(with = "hex")] pub [u8; 32]);

/// With only strings in it, this serialises as JCS.
#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Committed<'a> {
    Context(Option<&'a str>),
    Names(&'a [&'a str]),
}

impl Salt {
    pub fn to_hex(self) -> String {
        hex::encode(self.0)
    }

    pub fn commit_to_context(self, context: Option<&str>) -> serde_json::Result<String> {
        self.commit(&Committed::Context(context))
    }

    /// Takes the display names of a receipt's voters and then of those removed, in its order.
    pub fn commit_to_names(self, names: &[&str]) -> serde_json::Result<String> {
        self.commit(&Committed::Names(names))
    }

    fn commit(self, value: &Committed) -> serde_json::Result<String> {
        Ok(Digest::keyed(self.0, serde_json::to_vec(value)?).to_string())
    }
}
