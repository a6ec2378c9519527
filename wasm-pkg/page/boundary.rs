//! How values cross between JavaScript and Rust, as in the package. An error names the argument, but
//! not the field within it: tracking that would make this module several per cent larger.

use std::fmt::Display;

use quorate_base::text::clip;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;

/// By way of JSON, since a second deserialiser would also be several per cent.
pub fn from_value<T: DeserializeOwned>(name: &str, value: JsValue) -> Result<T, JsError> {
    let json = js_sys::JSON::stringify(&value).ok().and_then(|json| json.as_string());
    argument(name, &json.unwrap_or_default())
}

pub fn argument<T: DeserializeOwned>(name: &str, json: &str) -> Result<T, JsError> {
    quorate_base::from_json(json).map_err(|error| refusal(name, &error))
}

pub fn result(value: &impl Serialize) -> Result<String, JsError> {
    Ok(serde_json::to_string(value)?)
}

fn refusal(name: &str, error: &dyn Display) -> JsError {
    let problem = error.to_string();
    // The caller passed a value, so a position in its JSON would mean nothing.
    let problem = problem.rsplit_once(" at line ").map_or(&*problem, |(problem, _)| problem);
    JsError::new(&format!("{name}: {}", clip(problem.trim_start_matches("Error: "), 300)))
}
