//! The runtime, behind types that return errors: an exception that crosses an import without
//! `catch` would take down every room in the isolate.
//!
//! The paths that every request takes bind the runtime directly. `worker`'s wrappers parse the
//! URL, copy the headers and read `cf` for each request, which costs more than the act itself.

pub mod http;
pub mod objects;
mod password;
mod storage;
mod timer;

use quorate_core::{
    error::{ApiError, Result},
    ids::Entropy,
    time::Instant,
};
use wasm_bindgen::{JsCast, JsValue};

pub use password::stretch;
pub use storage::SqliteStorage;
pub use timer::{sleep, sleep_until};

pub fn now() -> Instant {
    Instant(js_sys::Date::now() as i64)
}

pub struct SystemEntropy;

impl Entropy for SystemEntropy {
    fn bytes(&mut self) -> Result<[u8; 32]> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(ApiError::fault)?;
        Ok(bytes)
    }
}

pub fn describe(exception: &JsValue) -> String {
    let message = exception.dyn_ref::<js_sys::Error>().map(|error| error.message().into());
    message.or_else(|| exception.as_string()).unwrap_or_else(|| "unknown exception".into())
}

pub fn fault(exception: JsValue) -> ApiError {
    ApiError::fault(describe(&exception))
}
