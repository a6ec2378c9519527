//! How a room's reply or refusal is put to its caller, by the transport that the call came by.

pub mod a2a;
pub mod mcp;

use quorate_base::{
    error::{ApiError, Code, Result},
    site::Site,
};
use serde::{Deserialize, Serialize};

use crate::http::{HttpResponse, MediaType};

/// How a room's reply is wrapped for the caller. The room does the wrapping, so that the Worker
/// can pass its response on untouched.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub enum Dialect {
    Rest,
    Mcp(mcp::Responder),
    A2a(Box<a2a::LastCall>),
    /// A call that an A2A request makes on its way. A decision comes back as an [`a2a::Task`], an
    /// event as an [`a2a::TaskEvent`], and a refusal as an [`a2a::RpcError`].
    A2aStep,
}

/// Whether a hint names a call by its REST path or by its MCP tool.
#[derive(Clone, Copy, PartialEq)]
pub enum Wording {
    Paths,
    Tools,
}

impl Dialect {
    /// Wraps one piece of a reply's JSON. The wrapped pieces, in order, are the response's body.
    pub fn frame(&self, piece: String, is_first: bool, is_last: bool) -> Result<String> {
        match self {
            Self::Rest | Self::A2a(_) | Self::A2aStep => Ok(piece),
            Self::Mcp(responder) => responder.frame(&piece, is_first, is_last),
        }
    }

    /// The status and headers of a success.
    pub fn head(&self) -> HttpResponse {
        match self {
            Self::A2a(last) => last.responder.head(MediaType::Json),
            _ => HttpResponse::new(200, MediaType::Json, ""),
        }
    }

    pub fn success(&self, json: String) -> HttpResponse {
        let body =
            if let Self::Mcp(responder) = self { responder.tool_success(&json) } else { json };
        HttpResponse { body, ..self.head() }
    }

    pub fn failure(&self, error: &ApiError, request_id: &str, site: Option<&Site>) -> HttpResponse {
        let envelope = serde_json::to_string(&error.envelope(request_id)).unwrap_or_default();
        let mut response = match self {
            Self::Mcp(responder) => responder.tool_error(&envelope, error.asks_for_sign_in()),
            Self::Rest => HttpResponse::new(error.code.http_status(), MediaType::Json, envelope),
            Self::A2aStep => {
                let refusal = serde_json::to_string(&a2a::RpcError::from(error.clone()));
                let status = error.code.http_status();
                return HttpResponse::new(status, MediaType::Json, refusal.unwrap_or_default());
            }
            Self::A2a(last) => {
                let response = last.failure(error.clone().into());
                return site.into_iter().fold(response, HttpResponse::with_challenge);
            }
        };
        response
            .headers
            .extend(error.retry_after.map(|seconds| ("retry-after", seconds.to_string())));
        let details = error.details.as_ref().filter(|_| error.code == Code::Moved);
        let moved_to = details.and_then(|it| it.get("url")?.as_str());
        response.headers.extend(moved_to.map(|url| ("location", url.to_owned())));
        site.filter(|_| matches!(self, Self::Rest))
            .into_iter()
            .fold(response, HttpResponse::with_challenge)
    }
}
