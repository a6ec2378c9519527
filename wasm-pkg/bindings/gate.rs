//! The gate's verdict.

use quorate_receipt::verify;
use wasm_bindgen::prelude::*;

use crate::boundary::{argument, from_value, result};

#[wasm_bindgen(js_name = checkGate)]
pub fn check_gate(
    outcome: &str,
    keys: JsValue,
    room: Option<String>,
    gate: &str,
) -> Result<String, JsError> {
    let (record, keys) = (argument("outcome", outcome)?, from_value("keys", keys)?);
    result(&verify::check_gate(&record, &keys, room.as_deref(), &argument("", gate)?))
}
