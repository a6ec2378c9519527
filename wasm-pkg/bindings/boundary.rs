//! How values cross between JavaScript and Rust. An error names the field at fault.
//!
//! Keys and the log's report cross as JavaScript values, through `serde-wasm-bindgen`. The rest
//! cross as JSON text, because that library would lose something: it drops the tally of an option
//! named `__proto__`, never sees a misspelt field of a struct, and is slow on a proof's many strings.

use std::fmt::Display;

use quorate_base::text::clip;
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;

pub fn from_value<T: DeserializeOwned>(name: &str, value: JsValue) -> Result<T, JsError> {
    let reader = serde_wasm_bindgen::Deserializer::from(value);
    serde_path_to_error::deserialize(reader).map_err(|error| field_error(name, &error))
}

pub fn to_value(value: &impl Serialize) -> Result<JsValue, JsError> {
    Ok(serde_wasm_bindgen::to_value(value)?)
}

/// Parses an argument from JSON text.
pub fn argument<T: DeserializeOwned>(name: &str, json: &str) -> Result<T, JsError> {
    let mut parser = serde_json::Deserializer::from_str(json);
    serde_path_to_error::deserialize(&mut parser).map_err(|error| field_error(name, &error))
}

/// Writes a result as JSON text.
pub fn result(value: &impl Serialize) -> Result<String, JsError> {
    Ok(serde_json::to_string(value)?)
}

fn field_error(name: &str, error: &serde_path_to_error::Error<impl Display>) -> JsError {
    let path = format!("{name}.{}", error.path());
    let problem = error.inner().to_string().replace("unit value", "null");
    let problem = problem.trim_start_matches("Error: ");
    // The caller passed a value, so a position in its JSON would mean nothing.
    let problem = problem.rsplit_once(" at line ").map_or(problem, |(problem, _)| problem);
    JsError::new(&match path.trim_matches('.') {
        "" => clip(problem, 300).into_owned(),
        field => format!("{}: {}", clip(field, 100), clip(problem, 300)),
    })
}
