//! One JSON line per failure.

use quorate_core::{
    api::{HttpResponse, Op},
    error::ApiError,
    identity::oauth::OAuthError,
};
use serde_json::{Value, json};
use web_sys::console;

/// The request id of a probe whose refusal is expected. No caller's id is empty.
pub const UNLOGGED: &str = "";

/// A refusal's message may quote a ballot, so only its code is logged. Of the slug, which admits
/// its holder to an unlisted room, just enough is kept to tell rooms apart.
pub fn failure(error: &ApiError, request_id: &str, op: Option<Op>, slug: &str) {
    let status = error.code.http_status();
    let line = json!({
        "request_id": request_id,
        "operation": op.map(|op| op.spec().name),
        "room": slug.get(..4),
        "status": status,
        "code": error.code.name(),
        "cause": error.cause.as_ref().or((status >= 500).then_some(&error.message)),
    });
    if request_id != UNLOGGED || status >= 500 {
        print(status, &line);
    }
}

pub fn oauth_failure(error: &OAuthError, request_id: &str) {
    let status = error.status;
    print(
        status,
        &json!({ "request_id": request_id, "operation": "oauth", "status": status, "code": error.error, "cause": error.cause }),
    );
}

/// For a JSON-RPC request that was answered before any room was called, if that was a refusal.
pub fn protocol_failure(transport: &str, response: &HttpResponse, request_id: &str) {
    let HttpResponse { status, rpc_error: Some(code), .. } = *response else { return };
    print(
        status,
        &json!({ "request_id": request_id, "operation": transport, "status": status, "code": code }),
    );
}

/// For something that the administrator should mend, though no request has failed.
pub fn warning(event: &str, message: &str) {
    console::warn_1(&json!({ "event": event, "message": message }).to_string().into());
}

fn print(status: u16, line: &Value) {
    let print = if status >= 500 { console::error_1 } else { console::log_1 };
    print(&line.to_string().into());
}

/// For work that no request is waiting on.
pub fn background_failure(task: &str, error: &ApiError, slug: &str) {
    failure(error, task, None, slug);
}
