//! MCP over Streamable HTTP, with no session and no stream.
//!
//! [`receive`] reads a request, and answers whatever needs no room. For a tool call it returns the
//! calls to make, and the [`Responder`] that wraps their reply.

mod arguments;
mod catalog;
mod tools;
mod wording;

use base64::{Engine, engine::general_purpose::STANDARD};
use quorate_base::{error::Result, text::quote};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{json, value::RawValue};

use arguments::ToolArguments;
pub(crate) use arguments::{draft, slug_in};
pub use catalog::{MAX_LISTED_ROOMS, tools};
pub use tools::{OwnRooms, ToolCall, list_rooms_reply};
use wording::INSTRUCTIONS;

pub use crate::dialect::mcp::Responder;
use crate::{
    Catalog, Draft, Header, HttpRequest, HttpResponse, MediaType,
    dialect::mcp::SERVER_INFO,
    jsonrpc::{
        self, INTERNAL_ERROR, INVALID_PARAMS, INVALID_REQUEST, Id, METHOD_NOT_FOUND, Message,
    },
};

const CURRENT: &str = "2026-07-28";
const PREVIOUS: &str = "2025-11-25";
/// The only revision with batches, and that of a request which names none.
const BATCHING: &str = "2025-03-26";
/// Those that GRP names, and that discovery therefore advertises.
pub const REVISIONS: [&str; 2] = [CURRENT, PREVIOUS];
/// Those that begin with `initialize`. They list and call tools in the same way.
const HANDSHAKE_REVISIONS: [&str; 3] = [PREVIOUS, "2025-06-18", BATCHING];

/// A tool call can take four subrequests, of which Cloudflare's free plan allows 50.
const MAX_BATCH_MESSAGES: usize = 10;
/// A batch's results are held in memory, where a lone call's result streams.
pub const MAX_BATCHED_RESULT_BYTES: usize = 1 << 20;

const HEADER_MISMATCH: i32 = -32020;
const UNSUPPORTED_VERSION: i32 = -32022;

#[derive(Default, Deserialize)]
struct Params<'a> {
    #[serde(default, rename = "_meta")]
    meta: Meta,
    name: Option<String>,
    #[serde(borrow)]
    arguments: Option<ToolArguments<'a>>,
    #[serde(rename = "protocolVersion")]
    protocol_version: Option<String>,
}

#[derive(Default, Deserialize)]
struct Meta {
    #[serde(rename = "io.modelcontextprotocol/protocolVersion")]
    protocol_version: Option<String>,
    #[serde(rename = "io.modelcontextprotocol/clientCapabilities")]
    client_capabilities: Option<IgnoredAny>,
    mandate: Option<String>,
}

/// One of the host's MCP addresses.
#[derive(Clone, Copy)]
pub struct Endpoint<'a> {
    pub catalog: Catalog,
    /// What [`tools()`] returns for that catalog, as JSON.
    pub tools: &'a str,
}

/// What a request's body holds.
pub enum Received {
    One(Work),
    /// Do these in order, and pass their responses to [`batch_response`].
    Batch(Vec<Work>),
}

/// What is left to do for one message.
pub enum Work {
    Answered(HttpResponse),
    Call(Responder, ToolCall),
}

impl Received {
    pub fn work(&self) -> &[Work] {
        match self {
            Self::One(work) => std::slice::from_ref(work),
            Self::Batch(all) => all,
        }
    }
}

impl Work {
    /// The calls that it will make of rooms.
    pub fn drafts(&self) -> &[Draft] {
        match self {
            Self::Answered(_) => &[],
            Self::Call(_, call) => call.drafts(),
        }
    }
}

/// Whether the address is one for clients that should sign in as they connect.
pub fn wants_sign_in(request: &HttpRequest) -> bool {
    url::form_urlencoded::parse(request.query.as_bytes()).any(|(name, _)| name == "sign_in")
}

pub fn receive(request: &HttpRequest, endpoint: Endpoint) -> Received {
    let received = check_http(request).and_then(|()| match request.body.trim_start() {
        batch if batch.starts_with('[') => read_batch(request, endpoint).map(Received::Batch),
        message => read_message(message, request, endpoint, false).map(Received::One),
    });
    received.unwrap_or_else(|refusal| Received::One(Work::Answered(refusal)))
}

/// Joins the bodies of the responses to a batch's messages. Those of notifications are empty.
pub fn batch_response(bodies: &[String]) -> Result<HttpResponse> {
    let responses =
        bodies.iter().filter(|body| !body.is_empty()).map(|it| serde_json::from_str(it));
    let responses: Vec<&RawValue> = responses.collect::<Result<_, _>>()?;
    Ok(match responses.is_empty() {
        true => accepted(),
        false => HttpResponse::new(200, MediaType::Json, serde_json::to_string(&responses)?),
    })
}

fn accepted() -> HttpResponse {
    HttpResponse::new(202, MediaType::Json, "")
}

fn refuse(status: u16, why: impl Into<String>) -> HttpResponse {
    Responder::default().error(status, INVALID_REQUEST, why)
}

fn check_http(request: &HttpRequest) -> Result<(), HttpResponse> {
    if request.method != "POST" {
        let why = "this server is stateless and offers no stream: POST each message";
        return Err(refuse(405, why).with_header("allow", "POST"));
    }
    let lower_case = |header| request.header(header).map(|value| value.to_ascii_lowercase());
    if !lower_case(Header::ContentType).is_some_and(|it| it.starts_with("application/json")) {
        return Err(refuse(415, "Content-Type must be application/json"));
    }
    let takes_json = |accept: String| {
        ["application/json", "application/*", "*/*"].iter().any(|it| accept.contains(it))
    };
    match lower_case(Header::Accept).is_none_or(takes_json) {
        true => Ok(()),
        false => Err(refuse(406, "Accept must include application/json")),
    }
}

fn read_batch(request: &HttpRequest, endpoint: Endpoint) -> Result<Vec<Work>, HttpResponse> {
    let not_json = |error| jsonrpc::Error::not_json(&error).respond(&Id::Null, 400);
    let messages: Vec<&RawValue> = serde_json::from_str(request.body).map_err(not_json)?;
    if request.header(Header::McpProtocolVersion).is_some_and(|revision| revision != BATCHING) {
        return Err(refuse(
            400,
            format!("only revision {BATCHING} has batches: POST each message"),
        ));
    }
    if !(1..=MAX_BATCH_MESSAGES).contains(&messages.len()) {
        return Err(refuse(400, format!("a batch must hold 1 to {MAX_BATCH_MESSAGES} messages")));
    }
    if request.header(Header::IdempotencyKey).is_some() {
        return Err(refuse(400, "in a batch, give each call its own idempotency_key argument"));
    }
    let read = |message: &RawValue| read_message(message.get(), request, endpoint, true);
    let all: Vec<_> =
        messages.into_iter().map(|it| read(it).unwrap_or_else(Work::Answered)).collect();
    let rooms_called = |work: &Work| match work {
        Work::Call(_, ToolCall::ListOwnRooms(_)) => MAX_LISTED_ROOMS,
        work => work.drafts().len(),
    };
    match all.iter().map(rooms_called).sum() {
        0..=MAX_LISTED_ROOMS => Ok(all),
        _ => Err(refuse(400, format!("a batch may call at most {MAX_LISTED_ROOMS} rooms"))),
    }
}

fn read_message(
    text: &str,
    request: &HttpRequest,
    endpoint: Endpoint,
    is_batched: bool,
) -> Result<Work, HttpResponse> {
    let message = Message::<Params>::read(text).map_err(|(id, error)| error.respond(&id, 400))?;
    let Some(method) = message.method.filter(|_| message.id != Id::Null) else {
        // A stateless server acts on neither a notification nor a response.
        return Ok(Work::Answered(accepted()));
    };
    let params = message.params.unwrap_or_default();
    let responder = negotiate(request, message.id, &method, &params)?;
    let capabilities = || json!({ "tools": { "listChanged": false } });
    Ok(Work::Answered(match (method.as_str(), responder.is_current) {
        ("tools/call", _) => {
            let name = params.name.unwrap_or_default();
            let arguments = params.arguments.unwrap_or_default();
            match tools::call(&name, endpoint.catalog, arguments, request, params.meta.mandate) {
                Some(call) => return Ok(Work::Call(responder, call)),
                None => {
                    responder.error(200, INVALID_PARAMS, format!("unknown tool {}", quote(&name)))
                }
            }
        }
        ("tools/list", _) => list_tools(&responder, endpoint, request.query),
        ("server/discover", true) => responder.cacheable(json!({
            "supportedVersions": REVISIONS,
            "capabilities": capabilities(),
            "instructions": INSTRUCTIONS,
        })),
        ("initialize", false) if is_batched => {
            responder.error(400, INVALID_REQUEST, "initialize must not be part of a batch")
        }
        ("initialize", false) => {
            let asked =
                params.protocol_version.as_deref().filter(|it| HANDSHAKE_REVISIONS.contains(it));
            responder.result(json!({
                "protocolVersion": asked.unwrap_or(PREVIOUS),
                "capabilities": capabilities(),
                "serverInfo": SERVER_INFO,
                "instructions": INSTRUCTIONS,
            }))
        }
        ("ping", false) => responder.result(json!({})),
        (_, is_current) => {
            let status = if is_current { 404 } else { 200 };
            responder.error(status, METHOD_NOT_FOUND, format!("unknown method {}", quote(&method)))
        }
    }))
}

fn list_tools(responder: &Responder, endpoint: Endpoint, query: &str) -> HttpResponse {
    #[derive(Serialize)]
    struct List<'a> {
        tools: Vec<&'a RawValue>,
    }
    let Ok(all) = serde_json::from_str(endpoint.tools) else {
        return responder.error(500, INTERNAL_ERROR, "the host was built without its tools");
    };
    match catalog::selected(all, query) {
        Ok(tools) => responder.cacheable(List { tools }),
        Err(error) => responder.error(400, INVALID_PARAMS, &error.message),
    }
}

/// Works out the request's revision, and holds it to that revision's rules on headers.
fn negotiate(
    request: &HttpRequest,
    id: Id,
    method: &str,
    params: &Params,
) -> Result<Responder, HttpResponse> {
    let in_header = request.header(Header::McpProtocolVersion);
    let in_body = params.meta.protocol_version.as_deref();
    let is_handshake = in_body.is_none()
        && in_header.as_deref().is_none_or(|it| HANDSHAKE_REVISIONS.contains(&it));
    let responder = Responder { id, is_current: !is_handshake, challenge: None };
    if is_handshake {
        return Ok(responder);
    }
    let mismatch = |header| {
        Err(responder.error(
            400,
            HEADER_MISMATCH,
            format!("{header} is missing, or differs from the body"),
        ))
    };
    if in_body.is_some() && in_body != in_header.as_deref() {
        return mismatch("MCP-Protocol-Version");
    }
    if in_header.as_deref() != Some(CURRENT) {
        let data = json!({ "supported": REVISIONS, "requested": in_header });
        let error = jsonrpc::Error::new(UNSUPPORTED_VERSION, "unsupported protocol version");
        return Err(error.with_data(data).respond(&responder.id, 400));
    }
    if in_body.is_none() || params.meta.client_capabilities.is_none() {
        let why = "params._meta must hold io.modelcontextprotocol/protocolVersion and io.modelcontextprotocol/clientCapabilities";
        return Err(responder.error(400, INVALID_PARAMS, why));
    }
    if request.header(Header::McpMethod).as_deref() != Some(method) {
        return mismatch("Mcp-Method");
    }
    if method == "tools/call"
        && request.header(Header::McpName).and_then(decode_header) != params.name
    {
        return mismatch("Mcp-Name");
    }
    Ok(responder)
}

fn decode_header(value: String) -> Option<String> {
    match value.strip_prefix("=?base64?").and_then(|rest| rest.strip_suffix("?=")) {
        Some(encoded) => String::from_utf8(STANDARD.decode(encoded).ok()?).ok(),
        None => Some(value),
    }
}
