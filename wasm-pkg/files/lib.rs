//! Ballot files for the command line, and the encoding of a member list. This is a module of its own
//! so that a browser that only verifies never downloads its CSV parser and tables of encodings.

use quorate_ballot_files::{MAX_BYTES, Request, count};
use wasm_bindgen::prelude::*;

/// The size of the largest file that [`count_file`] reads.
#[wasm_bindgen(js_name = maxBytes)]
pub fn max_bytes() -> usize {
    MAX_BYTES
}

/// A label for `TextDecoder`.
#[wasm_bindgen(js_name = encodingOf)]
pub fn encoding_of(bytes: &[u8]) -> String {
    quorate_ballot_files::encoding_of(bytes).name().into()
}

/// Takes a [`Request`] as JSON, and returns the count as JSON.
#[wasm_bindgen(js_name = countFile)]
pub fn count_file(bytes: &[u8], request: &str) -> Result<String, JsError> {
    // Errors in a parsed value have no line and column, which would mean nothing to the user.
    let request: serde_json::Value = serde_json::from_str(request)?;
    let request: Request = serde_path_to_error::deserialize(request)?;
    Ok(serde_json::to_string(&count(bytes, &request)?)?)
}
