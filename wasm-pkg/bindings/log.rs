//! The audit log's checks. Proofs cross as words between spaces, because parsing them from JSON
//! would take more of the module's size limit than checking them does.

use quorate_base::digest::Digest;
use quorate_receipt::{
    jose::KeySet,
    log::Checkpoint,
    verify::{self, LogProofs, LoggedReceipt},
};
use wasm_bindgen::prelude::*;

use crate::{argument, result};

/// The size that a checkpoint claims, which says what to ask its log for.
#[wasm_bindgen(js_name = checkpointSize)]
pub fn checkpoint_size(note: &str) -> Option<f64> {
    Checkpoint::unverified(note).map(|checkpoint| checkpoint.head.size as f64)
}

/// `receipts` is a JSON array with a text for each: its hash, then any index and proof.
#[wasm_bindgen(js_name = verifyLog)]
pub fn verify_log(
    checkpoint: &str,
    receipts: &str,
    consistency: &str,
    jwks: &str,
    since: Option<String>,
) -> Result<String, JsError> {
    let keys: KeySet = argument("jwks", jwks)?;
    let mut proofs =
        LogProofs { checkpoint, receipts: Vec::new(), consistency: hashes(consistency)? };
    for words in argument::<Vec<String>>("receipts", receipts)? {
        let (hash, rest) = first_word(&words);
        let place = match first_word(rest) {
            ("", _) => None,
            (index, proof) => Some((index.parse().map_err(|_| malformed())?, hashes(proof)?)),
        };
        proofs
            .receipts
            .push(LoggedReceipt { hash: Digest::parse(hash).ok_or_else(malformed)?, place });
    }
    result(&verify::verify_log(proofs, &keys, since.as_deref()))
}

fn first_word(words: &str) -> (&str, &str) {
    words.split_once(' ').unwrap_or((words, ""))
}

fn hashes(mut words: &str) -> Result<Vec<Digest>, JsError> {
    let mut hashes = Vec::new();
    while !words.is_empty() {
        let (word, rest) = first_word(words);
        hashes.push(Digest::parse(word).ok_or_else(malformed)?);
        words = rest;
    }
    Ok(hashes)
}

fn malformed() -> JsError {
    JsError::new("expected each hash as 64 hexadecimal digits, and each index as a whole number")
}
