//! The audit log's checks.

use quorate_receipt::{log::Checkpoint, verify};
use wasm_bindgen::prelude::*;

use crate::boundary::{argument, from_value, to_value};

/// The size that a checkpoint claims, which says what to ask its log for.
#[wasm_bindgen(js_name = checkpointSize)]
pub fn checkpoint_size(note: &str) -> Option<f64> {
    Checkpoint::unverified(note).map(|checkpoint| checkpoint.head.size as f64)
}

#[wasm_bindgen(js_name = verifyLog)]
pub fn verify_log(proofs: &str, jwks: JsValue, since: Option<String>) -> Result<JsValue, JsError> {
    let (proofs, keys) = (argument("proofs", proofs)?, from_value("jwks", jwks)?);
    to_value(&verify::verify_log(proofs, &keys, since.as_deref()))
}
