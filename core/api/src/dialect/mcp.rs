//! MCP's responses.

use serde::{Deserialize, Serialize};

use crate::{
    http::{HttpResponse, MediaType},
    jsonrpc::{self, Id},
};

/// The name and version that GRP's clients know a room's server by.
pub(crate) const SERVER_INFO: ServerInfo = ServerInfo { name: "grp-room", version: "0.1" };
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
struct ToolResult<'a> {
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    is_error: bool,
    content: [Content<'a>; 1],
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "snake_case")]
enum Content<'a> {
    Text { text: &'a str },
}

impl Responder {
    fn body(&self, result: impl Serialize) -> String {
        if !self.is_current {
            return jsonrpc::success(&self.id, result);
        }
        let meta = Meta { server_info: SERVER_INFO };
        jsonrpc::success(&self.id, Complete { result_type: "complete", meta, result })
    }

    fn tool_body(&self, text: &str, is_error: bool) -> String {
        self.body(ToolResult { is_error, content: [Content::Text { text }] })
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

    /// Wraps one piece of a reply as the text of a tool result. Working by pieces lets a long chain
    /// of receipts stream.
    pub(crate) fn frame(&self, piece: &str, is_first: bool, is_last: bool) -> String {
        let mut body = self.tool_body(piece, false);
        if is_first && is_last {
            return body;
        }
        // Each piece is written as if it were the whole text, and then loses the opening or the
        // closing that another piece supplies. The text is the response's last string.
        let empty = self.tool_body("", false);
        let opening = empty.rfind('"').unwrap_or_default();
        if !is_last {
            body.truncate(body.len() - (empty.len() - opening));
        }
        if is_first { body } else { body.split_off(opening) }
    }
}
