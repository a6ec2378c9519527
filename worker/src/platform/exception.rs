//! Between JavaScript's exceptions and the host's errors.

use quorate_core::error::ApiError;
use wasm_bindgen::prelude::*;

pub fn describe(exception: &JsValue) -> String {
    let message = exception.dyn_ref::<js_sys::Error>().map(|error| error.message().into());
    message.or_else(|| exception.as_string()).unwrap_or_else(|| "unknown exception".into())
}

pub fn fault(exception: JsValue) -> ApiError {
    ApiError::fault(describe(&exception))
}

/// An object's exception reaches the Worker, which logs it with the request's id.
pub fn throw(error: ApiError) -> JsValue {
    JsError::new(error.cause.as_ref().unwrap_or(&error.message)).into()
}
