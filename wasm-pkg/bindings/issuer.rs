//! Keys, mandates and revocations. Time and randomness come from JavaScript.

use quorate_base::time::Instant;
use quorate_identity::{IssueError, IssuerDocument, MandateTerms, PrivateJwk};
use quorate_receipt::jose::SigningKey;
use wasm_bindgen::prelude::*;

use crate::boundary::{argument, result};

#[wasm_bindgen(js_name = createKey)]
pub fn create_key(seed: &[u8], kid: &str) -> Result<String, JsError> {
    result(&PrivateJwk::from_seed(seed.try_into()?, kid)?)
}

#[wasm_bindgen(js_name = issueMandate)]
pub fn issue_mandate(key: &str, terms: &str, jti: String, now: f64) -> Result<String, JsError> {
    let key = SigningKey::from_jwk(key).map_err(IssueError::Key)?;
    let terms: MandateTerms = argument("", terms)?;
    result(&terms.issue(&key, jti, Instant(now as i64))?)
}

#[wasm_bindgen(js_name = keyToAdd)]
pub fn key_to_add(document: &str, key: &str) -> Result<String, JsError> {
    let document: IssuerDocument = argument("document", document)?;
    result(&document.key_to_add(&argument("key", key)?)?)
}

#[wasm_bindgen(js_name = revocationToAdd)]
pub fn revocation_to_add(document: &str, entry: &str) -> Result<String, JsError> {
    let document: IssuerDocument = argument("document", document)?;
    result(&document.revocation_to_add(argument("", entry)?)?)
}
