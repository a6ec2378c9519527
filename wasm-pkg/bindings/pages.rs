//! Reading a large receipt's pages, and the proof of one entry. This would make the verifier's own
//! module a sixth larger, so its page loads the whole package for a record that has pages.

use quorate_base::digest::Digest;
use quorate_receipt::pages::{EntryProof, Sought};
use wasm_bindgen::prelude::*;

use crate::{boundary::argument, verify::Recounts};

#[wasm_bindgen]
impl Recounts {
    pub fn begin(&mut self, jws: &str) {
        self.0.begin(jws);
    }

    /// What is not text is a damaged page like any other.
    pub fn add(&mut self, page: &[u8]) -> bool {
        self.0.add(str::from_utf8(page).unwrap_or_default())
    }

    pub fn end(&mut self) {
        self.0.end();
    }
}

/// `pages` is what the receipt signs. The entry must be `voter`'s, or else the ballot with `tag`.
#[wasm_bindgen(js_name = provesEntry)]
pub fn proves_entry(
    proof: &str,
    pages: &str,
    voter: Option<String>,
    tag: Option<String>,
) -> Result<bool, JsError> {
    let (proof, pages): (EntryProof, _) = (argument("proof", proof)?, argument("pages", pages)?);
    let ballot = tag.as_deref().and_then(Digest::parse).map(Sought::Ballot);
    Ok(voter.as_deref().map(Sought::Voter).or(ballot).is_some_and(|it| proof.proves(it, &pages)))
}
