//! One JSON line for each failure, each milestone of a room, and each call by the administrator.

use quorate_core::{
    api::{HttpResponse, Op},
    error::ApiError,
    identity::oauth::OAuthError,
    room::Milestone,
};
use serde_json::{Value, json};
use web_sys::console;

use crate::{metrics, platform};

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
        print(status, line);
    }
}

pub fn oauth_failure(error: &OAuthError, request_id: &str) {
    let status = error.status;
    print(
        status,
        json!({ "request_id": request_id, "operation": "oauth", "status": status, "code": error.error, "cause": error.cause }),
    );
}

/// For a JSON-RPC request that was answered before any room was called, if that was a refusal.
pub fn protocol_failure(transport: &str, response: &HttpResponse, request_id: &str) {
    let HttpResponse { status, rpc_error: Some(code), .. } = *response else { return };
    print(
        status,
        json!({ "request_id": request_id, "operation": transport, "status": status, "code": code }),
    );
}

/// For something that the administrator should mend, though no request has failed.
pub fn warning(event: &str, message: &str) {
    console::warn_1(&stamped(json!({ "event": event, "message": message })).into());
}

pub fn milestone(milestone: Milestone, slug: &str) {
    let room = slug.get(..4);
    let line = match milestone {
        Milestone::Loaded => return metrics::count_load(),
        Milestone::Created => json!({ "event": "room_created", "room": room }),
        Milestone::Erased => json!({ "event": "room_erased", "room": room }),
        Milestone::Sealed { decision, late_ms } => {
            metrics::count_seal(late_ms);
            json!({ "event": "decision_sealed", "room": room, "decision": decision, "late_ms": late_ms })
        }
    };
    print(200, line);
}

pub fn administration(
    operation: &str,
    room: &str,
    client: &str,
    request_id: &str,
    refusal: Option<&ApiError>,
) {
    let status = refusal.map_or(200, |it| it.code.http_status());
    let line = json!({
        "event": "admin",
        "request_id": request_id,
        "operation": operation,
        "room": room.get(..4),
        "client": client,
        "status": status,
        "code": refusal.map(|it| it.code.name()),
        "cause": refusal.filter(|_| status >= 500).map(|it| it.cause.as_ref().unwrap_or(&it.message)),
    });
    print(status, line);
}

fn print(status: u16, line: Value) {
    match line.get("code") {
        Some(Value::String(code)) => metrics::count_refusal(code),
        Some(Value::Number(code)) => metrics::count_refusal(&code.to_string()),
        _ => {}
    }
    let print = if status >= 500 { console::error_1 } else { console::log_1 };
    print(&stamped(line).into());
}

fn stamped(mut line: Value) -> String {
    line.as_object_mut().map(|it| it.insert("time".into(), json!(platform::now().iso())));
    line.to_string()
}

/// For work that no request is waiting on.
pub fn background_failure(task: &str, error: &ApiError, slug: &str) {
    failure(error, task, None, slug);
}
