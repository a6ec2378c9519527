//! Commitments to what a receipt must bind but not reveal: a decision's context, and voters' names.
//!
//! Each is the HMAC-SHA256, keyed with the decision's salt, of a JCS object with one member.

use std::io;

use hmac::{Hmac, KeyInit, Mac};
use quorate_base::digest::Digest;
use serde::{Deserialize, Serialize};
use serde_json::ser::{CompactFormatter, Formatter};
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
        let mut names = NamesCommitment { mac: Hashing(mac), is_first: true };
        names.write(|json, out| {
            json.begin_object(out)?;
            serde_json::to_writer(&mut *out, "names")?;
            json.begin_object_value(out)?;
            json.begin_array(out)
        });
        names
    }
}

/// Takes the display names of a receipt's voters and then of those removed, and keeps none.
/// It hashes the JSON `{"names":[…]}` a name at a time, so that no list of them is ever in memory.
#[derive(Clone)]
pub(crate) struct NamesCommitment {
    mac: Hashing,
    is_first: bool,
}

impl NamesCommitment {
    pub fn add(&mut self, name: &str) {
        let is_first = std::mem::take(&mut self.is_first);
        self.write(|json, out| {
            json.begin_array_value(out, is_first)?;
            Ok(serde_json::to_writer(out, name)?)
        });
    }

    pub fn finish(&self) -> String {
        let mut ended = self.clone();
        ended.write(|json, out| json.end_array(out).and_then(|()| json.end_object(out)));
        Digest(ended.mac.0.finalize().into_bytes().into()).to_string()
    }

    fn write(&mut self, work: impl FnOnce(&mut CompactFormatter, &mut Hashing) -> io::Result<()>) {
        // A string always serialises, and a hash takes any bytes.
        let _ = work(&mut CompactFormatter, &mut self.mac);
    }
}

#[derive(Clone)]
struct Hashing(Hmac<Sha256>);

impl io::Write for Hashing {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
