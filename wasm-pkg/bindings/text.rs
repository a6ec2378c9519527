//! What reading a saved file needs.

use serde::de::IgnoredAny;
use wasm_bindgen::prelude::*;

/// The encoding that a file's first bytes declare, as a label for `TextDecoder`.
#[wasm_bindgen(js_name = encodingOf)]
pub fn encoding_of(head: &[u8]) -> String {
    let declared = encoding_rs::Encoding::for_bom(head);
    declared.map_or(encoding_rs::UTF_8, |(encoding, _)| encoding).name().into()
}

/// What is wrong with some JSON, and at which line and column. It repeats none of the text.
#[wasm_bindgen(js_name = syntaxError)]
pub fn syntax_error(json: &str) -> Option<String> {
    serde_json::from_str::<IgnoredAny>(json).err().map(|error| error.to_string())
}
