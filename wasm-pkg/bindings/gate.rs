//! The gate's verdict.

use quorate_receipt::verify::Gate;
use wasm_bindgen::prelude::*;

use crate::boundary::{argument, from_value, result};

#[wasm_bindgen(js_name = checkGate)]
pub fn check_gate(
    outcome: &str,
    jwks: JsValue,
    room: Option<String>,
    gate: &str,
) -> Result<String, JsError> {
    let (record, keys) = (argument("record", outcome)?, from_value("jwks", jwks)?);
    result(&argument::<Gate>("", gate)?.check(&record, &keys, room.as_deref()))
}

#[wasm_bindgen(js_name = checkGateOnReceipt)]
pub fn check_gate_on_receipt(
    jws: &str,
    jwks: JsValue,
    room: Option<String>,
    gate: &str,
) -> Result<String, JsError> {
    result(&argument::<Gate>("", gate)?.check_receipt(
        jws,
        &from_value("jwks", jwks)?,
        room.as_deref(),
    ))
}
