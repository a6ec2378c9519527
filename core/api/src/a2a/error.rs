//! JSON-RPC errors, which carry a room's refusal whole.

use quorate_base::error::{ApiError, Code};
use serde::Deserialize;
use serde_json::{Map, Value, json};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Kind {
    Parse = -32700,
    InvalidRequest = -32600,
    MethodNotFound = -32601,
    InvalidParams = -32602,
    Internal = -32603,
    /// By a rule of the room, for which A2A has no code.
    Refused = -32000,
    TaskNotFound = -32001,
    TaskNotCancelable = -32002,
    NoPushNotifications = -32003,
    Unsupported = -32004,
    ContentType = -32005,
    Version = -32009,
}

impl Kind {
    pub(super) fn because(self, message: impl Into<String>) -> RpcError {
        RpcError { kind: self, status: 200, message: message.into(), info: Map::new() }
    }

    fn reason(self) -> &'static str {
        match self {
            Self::Parse | Self::InvalidRequest => "INVALID_REQUEST",
            Self::MethodNotFound => "METHOD_NOT_FOUND",
            Self::InvalidParams => "INVALID_PARAMS",
            Self::Internal => "INTERNAL_ERROR",
            Self::Refused => "REFUSED",
            Self::TaskNotFound => "TASK_NOT_FOUND",
            Self::TaskNotCancelable => "TASK_NOT_CANCELABLE",
            Self::NoPushNotifications => "PUSH_NOTIFICATION_NOT_SUPPORTED",
            Self::Unsupported => "UNSUPPORTED_OPERATION",
            Self::ContentType => "CONTENT_TYPE_NOT_SUPPORTED",
            Self::Version => "VERSION_NOT_SUPPORTED",
        }
    }
}

#[derive(Debug)]
pub struct RpcError {
    kind: Kind,
    /// Of HTTP, which is where A2A clients look for a refused credential.
    pub(super) status: u16,
    message: String,
    /// Every value is a string, as `google.rpc.ErrorInfo` requires.
    pub(super) info: Map<String, Value>,
}

impl RpcError {
    /// From a room's refusal, as REST would send it.
    pub fn from_envelope(status: u16, envelope: &Value) -> Self {
        #[derive(Default, Deserialize)]
        struct Body {
            code: String,
            message: String,
            hint: Option<String>,
        }
        let body = envelope.get("error").and_then(|body| Body::deserialize(body).ok());
        let Body { code, message, hint } = body.unwrap_or_default();
        let is = |known: Code| known.name() == code;
        let kind = match status {
            _ if is(Code::RoomNotFound) || is(Code::DecisionNotFound) => Kind::TaskNotFound,
            _ if is(Code::InputInvalid) || is(Code::InvalidOption) => Kind::InvalidParams,
            500.. => Kind::Internal,
            _ => Kind::Refused,
        };
        let status = if matches!(status, 401 | 403 | 429 | 500..) { status } else { 200 };
        let error = kind.because(message).with_status(status).with("grp:code", code);
        hint.into_iter().fold(error, |error, hint| error.with("grp:hint", hint))
    }

    pub fn retry_after(self, seconds: Option<impl ToString>) -> Self {
        seconds.into_iter().fold(self, |error, it| error.with(RETRY_AFTER, it.to_string()))
    }

    pub(super) fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    fn with(mut self, name: &str, value: String) -> Self {
        self.info.insert(name.to_owned(), value.into());
        self
    }

    pub(super) fn code(&self) -> i32 {
        self.kind as i32
    }

    pub(super) fn to_json(&self) -> Value {
        let info = json!({
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": self.kind.reason(),
            "domain": "a2a-protocol.org",
            "metadata": self.info,
        });
        json!({ "code": self.code(), "message": self.message, "data": [info] })
    }
}

pub(super) const RETRY_AFTER: &str = "grp:retry_after";

impl From<ApiError> for RpcError {
    fn from(error: ApiError) -> Self {
        Self::from_envelope(error.code.http_status(), &json!(error.envelope("")))
            .retry_after(error.retry_after)
    }
}
