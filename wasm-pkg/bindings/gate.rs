//! The gate's verdict.

use quorate_receipt::verify::Gate;
use wasm_bindgen::prelude::*;

use crate::{
    boundary::{argument, from_value, result},
    verify::Recounts,
};

#[wasm_bindgen(js_name = checkGate)]
pub fn check_gate(
    outcome: &str,
    jwks: JsValue,
    room: Option<String>,
    gate: &str,
    recounts: &Recounts,
) -> Result<String, JsError> {
    let (record, keys) = (argument("record", outcome)?, from_value("jwks", jwks)?);
    result(&argument::<Gate>("", gate)?.check(&record, &keys, room.as_deref(), &recounts.0))
}

#[wasm_bindgen(js_name = checkGateOnReceipt)]
pub fn check_gate_on_receipt(
    jws: &str,
    jwks: JsValue,
    room: Option<String>,
    gate: &str,
    recounts: &Recounts,
) -> Result<String, JsError> {
    let (gate, keys): (Gate, _) = (argument("", gate)?, from_value("jwks", jwks)?);
    result(&gate.check_receipt(jws, &keys, room.as_deref(), &recounts.0))
}
