//! JSON-RPC errors, which carry a room's refusal whole.

use quorate_base::error::{ApiError, Code};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::jsonrpc;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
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

#[derive(Debug, Serialize, Deserialize)]
pub struct RpcError {
    kind: Kind,
    /// The HTTP status, which is where A2A clients look for a refused credential.
    pub(crate) status: u16,
    message: String,
    /// Every value is a string, as `google.rpc.ErrorInfo` requires.
    pub(crate) info: Map<String, Value>,
}

impl RpcError {
    pub fn has_code(&self, code: Code) -> bool {
        self.info.get("grp:code").is_some_and(|own| own == code.name())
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
        let status = error.code.http_status();
        let kind = match error.code {
            Code::RoomNotFound | Code::DecisionNotFound => Kind::TaskNotFound,
            Code::InputInvalid | Code::InputTooLarge | Code::InvalidOption => Kind::InvalidParams,
            _ if status >= 500 => Kind::Internal,
            _ => Kind::Refused,
        };
        let status = if matches!(status, 401 | 403 | 429 | 500..) { status } else { 200 };
        let info = [
            ("grp:code", Some(error.code.name().to_owned())),
            ("grp:hint", error.hint.clone()),
            (RETRY_AFTER, error.retry_after.map(|seconds| seconds.to_string())),
        ];
        let info = info.into_iter().filter_map(|(name, value)| Some((name.into(), value?.into())));
        Self { kind, status, message: error.message.clone(), info: info.collect() }
    }
}
