//! The checks of receipts and records.

use quorate_receipt::verify::{self, Row};
use wasm_bindgen::prelude::*;

use crate::boundary::{argument, from_value, result};

/// What the pages of some receipts showed, through which those receipts are verified.
#[wasm_bindgen]
pub struct Recounts(pub(crate) verify::Recounts);

#[wasm_bindgen]
impl Recounts {
    /// A gate names its question.
    #[wasm_bindgen(constructor)]
    pub fn new(question: Option<String>) -> Self {
        Self(question.map(verify::Recounts::for_gate).unwrap_or_default())
    }

    #[wasm_bindgen(js_name = verifyReceipt)]
    pub fn verify_receipt(&self, jws: &[u8], jwks: JsValue) -> Result<String, JsError> {
        result(&self.0.verify_receipt(str::from_utf8(jws)?, &from_value("jwks", jwks)?))
    }

    #[wasm_bindgen(js_name = verifyOutcome)]
    pub fn verify_outcome(
        &self,
        outcome: &str,
        jwks: JsValue,
        room: Option<String>,
    ) -> Result<String, JsError> {
        let (record, keys) = (argument("outcome", outcome)?, from_value("jwks", jwks)?);
        result(&self.0.verify_outcome(&record, &keys, room.as_deref()))
    }

    /// `shown` is an array of the rows that stand beside the receipt.
    #[wasm_bindgen(js_name = verifyLoneReceipt)]
    pub fn verify_lone_receipt(
        &self,
        jws: &[u8],
        shown: &str,
        jwks: JsValue,
        room: Option<String>,
    ) -> Result<String, JsError> {
        let (shown, keys): (Vec<Row>, _) = (argument("shown", shown)?, from_value("jwks", jwks)?);
        result(&self.0.verify_lone_receipt(str::from_utf8(jws)?, &shown, &keys, room.as_deref()))
    }
}

#[wasm_bindgen(js_name = readReceipt)]
pub fn read_receipt(jws: &[u8]) -> Result<String, JsError> {
    let receipt = verify::read_receipt(str::from_utf8(jws)?);
    result(&receipt.map_err(|error| JsError::new(&format!("jws: {error}")))?)
}

#[wasm_bindgen(js_name = issuerOf)]
pub fn issuer_of(jws: &[u8]) -> Option<String> {
    verify::issuer_of(str::from_utf8(jws).ok()?)
}

#[wasm_bindgen(js_name = trackerTag)]
pub fn tracker_tag(decision_id: &str, tracker: &str) -> String {
    quorate_receipt::tracker_tag(decision_id, tracker).to_string()
}
