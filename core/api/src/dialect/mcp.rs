//! MCP's responses.

use quorate_base::{error::Result, grp_cli};
use serde::{Deserialize, Serialize};

use crate::{
    http::{HttpResponse, MediaType},
    json_stream::{Deferred, text_piece},
    jsonrpc::{self, Id, Success},
};

pub(crate) const SERVER_INFO: ServerInfo =
    ServerInfo { name: grp_cli::MCP_SERVER_NAME, version: "0.1" };
const CATALOG_TTL_MS: u32 = 3_600_000;

#[derive(Serialize)]
pub(crate) struct ServerInfo {
    name: &'static str,
    version: &'static str,
}

/// Writes the response to one request, under its id and in its revision.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Responder {
    pub(crate) id: Id,
    /// The request is of the current revision, and not of one that begins with `initialize`.
    pub(crate) is_current: bool,
    /// The `WWW-Authenticate` with which to refuse a call that only signing in can help. A client
    /// starts OAuth on an HTTP 401, and never on a tool's error.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub challenge: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Revised<T> {
    Current(Complete<T>),
    Earlier(T),
}

/// A result, with the members that the current revision requires of every one.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Complete<T> {
    result_type: &'static str,
    #[serde(rename = "_meta")]
    meta: Meta,
    #[serde(flatten)]
    result: T,
}

#[derive(Serialize)]
struct Meta {
    #[serde(rename = "io.modelcontextprotocol/serverInfo")]
    server_info: ServerInfo,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Cacheable<T> {
    ttl_ms: u32,
    cache_scope: &'static str,
    #[serde(flatten)]
    result: T,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ToolResult<T> {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_error: bool,
    content: [Content<T>; 1],
}

impl<T> ToolResult<T> {
    fn new(text: T, is_error: bool) -> Self {
        Self { is_error, content: [Content::Text { text }] }
    }
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<T> {
    Text { text: T },
}

impl Responder {
    fn revised<T>(&self, result: T) -> Revised<T> {
        let meta = Meta { server_info: SERVER_INFO };
        match self.is_current {
            true => Revised::Current(Complete { result_type: "complete", meta, result }),
            false => Revised::Earlier(result),
        }
    }

    fn body(&self, result: impl Serialize) -> String {
        jsonrpc::success(&self.id, self.revised(result))
    }

    fn tool_body(&self, text: &str, is_error: bool) -> String {
        self.body(ToolResult::new(text, is_error))
    }

    pub(crate) fn result(&self, result: impl Serialize) -> HttpResponse {
        HttpResponse::new(200, MediaType::Json, self.body(result))
    }

    /// A result that is the same for every caller.
    pub(crate) fn cacheable(&self, result: impl Serialize) -> HttpResponse {
        match self.is_current {
            true => {
                self.result(Cacheable { ttl_ms: CATALOG_TTL_MS, cache_scope: "public", result })
            }
            false => self.result(result),
        }
    }

    pub(crate) fn error(&self, status: u16, code: i32, message: impl Into<String>) -> HttpResponse {
        jsonrpc::Error::new(code, message).respond(&self.id, status)
    }

    pub(crate) fn tool_error(&self, envelope: &str, asks_for_sign_in: bool) -> HttpResponse {
        let response = HttpResponse::new(200, MediaType::Json, self.tool_body(envelope, true));
        match self.challenge.as_ref().filter(|_| asks_for_sign_in) {
            Some(challenge) => response.challenging(challenge),
            None => response,
        }
    }

    pub(crate) fn tool_success(&self, reply: &str) -> String {
        self.tool_body(reply, false)
    }

    /// Wraps one piece of a reply as the text of a tool result. Working by pieces lets a long chain
    /// of receipts stream.
    pub(crate) fn frame(&self, piece: &str, is_first: bool, is_last: bool) -> Result<String> {
        let result = ToolResult::new(Deferred::text(&())?, false);
        text_piece(&Success::new(&self.id, self.revised(result)), piece, is_first, is_last)
    }
}
