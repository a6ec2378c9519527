//! The WebAssembly half of the npm package `quorate`.
//!
//! Arguments arrive and results leave as JSON text, because one large copy crosses the
//! boundary far faster than many small values. The modules in `src/` wrap these functions.

mod issuer;
mod log;
mod packed;

use quorate_base::text::clip;
use quorate_receipt::{
    jose::KeySet,
    verify::{self, OutcomeRecord},
};
use quorate_tally::TallySettings;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;

/// `votes` and `amounts` are laid out as [`packed`] describes.
#[wasm_bindgen]
pub fn tally(
    settings: &str,
    votes: &[u16],
    amounts: &[f64],
    revotes: &str,
) -> Result<String, JsError> {
    let settings: TallySettings = argument("", settings)?;
    let mut votes = packed::Votes { words: votes, amounts };
    result(&settings.tally(&mut votes, argument("votes", revotes)?)?)
}

#[wasm_bindgen(js_name = verifyReceipt)]
pub fn verify_receipt(jws: &[u8], jwks: &str) -> Result<String, JsError> {
    let keys: KeySet = argument("jwks", jwks)?;
    result(&verify::verify_receipt(str::from_utf8(jws)?, &keys))
}

#[wasm_bindgen(js_name = verifyOutcome)]
pub fn verify_outcome(outcome: &str, jwks: &str, room: Option<String>) -> Result<String, JsError> {
    let record: OutcomeRecord = argument("outcome", outcome)?;
    let keys: KeySet = argument("jwks", jwks)?;
    result(&verify::verify_outcome(&record, &keys, room.as_deref()))
}

#[wasm_bindgen(js_name = readReceipt)]
pub fn read_receipt(jws: &[u8]) -> Result<String, JsError> {
    let receipt = verify::read_receipt(str::from_utf8(jws)?);
    result(&receipt.map_err(|error| JsError::new(&format!("jws: {error}")))?)
}

/// The encoding that a file's first bytes declare, as a label for `TextDecoder`.
#[wasm_bindgen(js_name = encodingOf)]
pub fn encoding_of(head: &[u8]) -> String {
    let declared = encoding_rs::Encoding::for_bom(head);
    declared.map_or(encoding_rs::UTF_8, |(encoding, _)| encoding).name().into()
}

/// Parses an argument. An error names the field, starting from `name`.
fn argument<T: DeserializeOwned>(name: &str, json: &str) -> Result<T, JsError> {
    let mut parser = serde_json::Deserializer::from_str(json);
    serde_path_to_error::deserialize(&mut parser).map_err(|error| field_error(name, &error))
}

fn field_error(name: &str, error: &serde_path_to_error::Error<serde_json::Error>) -> JsError {
    let path = format!("{name}.{}", error.path());
    let problem = error.inner().to_string();
    // The caller passed a value, so a position in its JSON would mean nothing.
    let problem = problem.rsplit_once(" at line ").map_or(&*problem, |(problem, _)| problem);
    JsError::new(&match path.trim_matches('.') {
        "" => clip(problem, 300).into_owned(),
        field => format!("{}: {}", clip(field, 100), clip(problem, 300)),
    })
}

fn result(value: &impl Serialize) -> Result<String, JsError> {
    Ok(serde_json::to_string(value)?)
}
