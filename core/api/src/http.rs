//! HTTP requests and responses, free of any runtime's types.

use quorate_base::{error::ApiError, site::Site};
use quorate_identity::oauth::RESOURCE_METADATA_PATH;
use serde::{Deserialize, Serialize};

use super::{Credentials, mcp};

macro_rules! headers {
    ($($variant:ident $name:literal,)*) => {
        /// The request headers that the host reads, or that clients may send.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Header { $($variant),* }

        impl Header {
            /// Indexed by `Header as usize`.
            pub const NAMES: &[&str] = &[$($name),*];
        }
    };
}

headers! {
    A2aExtensions "a2a-extensions",
    A2aVersion "a2a-version",
    Accept "accept",
    Authorization "authorization",
    ContentType "content-type",
    IdempotencyKey "idempotency-key",
    LastEventId "last-event-id",
    McpMethod "mcp-method",
    McpName "mcp-name",
    McpProtocolVersion "mcp-protocol-version",
    Origin "origin",
    BodySignature "x-body-signature",
    ConfirmDelete "x-confirm-delete",
    CorrelationId "x-correlation-id",
    CreationKey "x-creation-key",
    Mandate "x-mandate",
    RoomPassword "x-room-password",
    Timestamp "x-timestamp",
}

pub struct HttpRequest<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub body: &'a str,
    /// Headers are looked up on demand, because each look-up crosses into JavaScript.
    pub headers: &'a dyn Fn(Header) -> Option<String>,
}

impl HttpRequest<'_> {
    pub fn header(&self, header: Header) -> Option<String> {
        (self.headers)(header).filter(|value| !value.is_empty())
    }

    pub fn bearer(&self) -> Option<String> {
        let authorization = self.header(Header::Authorization)?;
        let (scheme, token) = authorization.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
    }

    pub(crate) fn credentials(&self, mutates: bool) -> Credentials {
        let only_if = |wanted: bool, header| wanted.then(|| self.header(header)).flatten();
        Credentials {
            bearer: self.bearer(),
            mandate: self.header(Header::Mandate),
            password: self.header(Header::RoomPassword),
            idempotency_key: only_if(mutates, Header::IdempotencyKey),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MediaType {
    Json,
    EventStream,
    Other(&'static str),
}

impl MediaType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::EventStream => "text/event-stream",
            Self::Other(name) => name,
        }
    }
}

#[derive(Debug)]
pub struct HttpResponse {
    pub status: u16,
    pub media_type: MediaType,
    pub headers: Vec<(&'static str, String)>,
    pub body: String,
    /// The code of the JSON-RPC error in the body, for the log.
    pub rpc_error: Option<i32>,
}

impl HttpResponse {
    pub fn new(status: u16, media_type: MediaType, body: impl Into<String>) -> Self {
        Self { status, media_type, headers: Vec::new(), body: body.into(), rpc_error: None }
    }

    pub fn json(status: u16, body: impl ToString) -> Self {
        Self::new(status, MediaType::Json, body.to_string())
    }

    /// Tells a refused client where to learn how to get a token.
    pub fn with_challenge(self, site: &Site) -> Self {
        if self.status != 401 {
            return self;
        }
        let challenge =
            format!("Bearer resource_metadata=\"{}\"", site.url(RESOURCE_METADATA_PATH));
        self.with_header("www-authenticate", challenge)
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}

/// How a room's reply is wrapped for the caller. The room does the wrapping, so that the Worker
/// can pass its response on untouched.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Dialect {
    Rest,
    Mcp(mcp::Exchange),
}

impl Dialect {
    /// Wraps one piece of a reply's JSON.
    pub fn frame(&self, piece: String, is_first: bool, is_last: bool) -> String {
        match self {
            Self::Rest => piece,
            Self::Mcp(exchange) => exchange.frame(&piece, is_first, is_last),
        }
    }

    pub fn success(&self, json: String) -> HttpResponse {
        HttpResponse::new(200, MediaType::Json, self.frame(json, true, true))
    }

    pub fn failure(&self, error: &ApiError, request_id: &str, site: Option<&Site>) -> HttpResponse {
        let envelope = serde_json::to_string(&error.envelope(request_id)).unwrap_or_default();
        if let Self::Mcp(exchange) = self {
            return exchange.tool_error(&envelope);
        }
        let mut response = HttpResponse::new(error.code.http_status(), MediaType::Json, envelope);
        response
            .headers
            .extend(error.retry_after.map(|seconds| ("retry-after", seconds.to_string())));
        site.into_iter().fold(response, HttpResponse::with_challenge)
    }
}
