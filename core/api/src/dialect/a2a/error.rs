//! JSON-RPC errors, which carry a room's refusal whole.

use quorate_base::error::{ApiError, Code};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::jsonrpc;

#[derive(Clone, Copy, Debug, PartialEq)]
#[repr(i32)]
pub(crate) enum Kind {
    Parse = jsonrpc::PARSE_ERROR,
    InvalidRequest = jsonrpc::INVALID_REQUEST,
    MethodNotFound = jsonrpc::METHOD_NOT_FOUND,
    InvalidParams = jsonrpc::INVALID_PARAMS,
    Internal = jsonrpc::INTERNAL_ERROR,
    /// A rule of the room refused the call. A2A has no code for that.
    Refused = -32000,
    TaskNotFound = -32001,
    TaskNotCancelable = -32002,
    NoPushNotifications = -32003,
    Unsupported = -32004,
    ContentType = -32005,
    Version = -32009,
}

impl Kind {
    pub(crate) fn because(self, message: impl Into<String>) -> RpcError {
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
    /// The HTTP status, which is where A2A clients look for a refused credential.
    pub(crate) status: u16,
    message: String,
    /// Every value is a string, as `google.rpc.ErrorInfo` requires.
    pub(crate) info: Map<String, Value>,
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

    pub fn has_code(&self, code: Code) -> bool {
        self.info.get("grp:code").is_some_and(|own| own == code.name())
    }

    pub fn retry_after(self, seconds: Option<impl ToString>) -> Self {
        seconds.into_iter().fold(self, |error, it| error.with(RETRY_AFTER, it.to_string()))
    }

    pub(crate) fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub(crate) fn with(mut self, name: &str, value: String) -> Self {
        self.info.insert(name.to_owned(), value.into());
        self
    }

    pub(crate) fn to_jsonrpc(&self) -> jsonrpc::Error {
        let info = json!({
            "@type": "type.googleapis.com/google.rpc.ErrorInfo",
            "reason": self.kind.reason(),
            "domain": "a2a-protocol.org",
            "metadata": self.info,
        });
        jsonrpc::Error::new(self.kind as i32, &self.message).with_data(json!([info]))
    }
}

pub(crate) fn no_push_notifications() -> RpcError {
    Kind::NoPushNotifications.because(
        "there are no push notifications: subscribe, or use the register_webhook operation",
    )
}

/// From the envelope's own errors.
impl From<jsonrpc::Error> for RpcError {
    fn from(error: jsonrpc::Error) -> Self {
        let kind = match error.code {
            jsonrpc::PARSE_ERROR => Kind::Parse,
            jsonrpc::INVALID_PARAMS => Kind::InvalidParams,
            _ => Kind::InvalidRequest,
        };
        kind.because(error.message)
    }
}

pub(crate) const RETRY_AFTER: &str = "grp:retry_after";

impl From<ApiError> for RpcError {
    fn from(error: ApiError) -> Self {
        Self::from_envelope(error.code.http_status(), &json!(error.envelope("")))
            .retry_after(error.retry_after)
    }
}
