//! HTTP requests and responses, free of any runtime's types.

use quorate_base::site::Site;
use quorate_identity::oauth::RESOURCE_METADATA_PATH;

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
    Subprotocols "sec-websocket-protocol",
    Upgrade "upgrade",
    BodySignature "x-body-signature",
    ConfirmDelete "x-confirm-delete",
    CorrelationId "x-correlation-id",
    CreationKey "x-creation-key",
    Mandate "x-mandate",
    RoomPassword "x-room-password",
    Timestamp "x-timestamp",
}

/// A request whose body has been read whole. `path` and `query` are still percent-encoded.
pub struct HttpRequest<'a> {
    pub method: &'a str,
    pub path: &'a str,
    pub query: &'a str,
    pub body: &'a str,
    /// Headers are looked up on demand, because each look-up crosses into JavaScript.
    pub headers: &'a dyn Fn(Header) -> Option<String>,
}

impl HttpRequest<'_> {
    /// An empty header counts as absent.
    pub fn header(&self, header: Header) -> Option<String> {
        (self.headers)(header).filter(|value| !value.is_empty())
    }

    pub fn bearer(&self) -> Option<String> {
        let authorization = self.header(Header::Authorization)?;
        let (scheme, token) = authorization.split_once(' ')?;
        scheme.eq_ignore_ascii_case("bearer").then(|| token.trim().to_owned())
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

/// The `WWW-Authenticate` of the resource at `path`, which leads to its metadata (RFC 9728).
pub fn challenge(site: &Site, path: &str) -> String {
    format!("Bearer resource_metadata=\"{}{path}\"", site.url(RESOURCE_METADATA_PATH))
}

/// A whole response. The Worker adds the headers that all responses share.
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
        self.challenging(&challenge(site, ""))
    }

    pub fn challenging(self, challenge: &str) -> Self {
        Self { status: 401, ..self }.with_header("www-authenticate", challenge)
    }

    pub fn with_header(mut self, name: &'static str, value: impl Into<String>) -> Self {
        self.headers.push((name, value.into()));
        self
    }
}
