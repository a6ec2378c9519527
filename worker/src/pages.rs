//! The pages that people and agents open, and the files that they load.

use futures_util::{StreamExt, TryStreamExt, stream};
use js_sys::Uint8Array;
use quorate_core::{
    api::{HttpResponse, MediaType},
    error::{ApiError, Code, Result},
};

use crate::{
    gateway::Gateway,
    platform::{
        body::chunks_of,
        fault,
        http::{self, Headers, Outgoing},
    },
};

struct File {
    /// Below `www/`.
    path: &'static str,
    media_type: &'static str,
    etag: &'static str,
    bytes: &'static [u8],
}

static FILES: &[File] = include!(concat!(env!("OUT_DIR"), "/www.rs"));

/// The only scripts that may reach other hosts, to read their rooms, keys and logs.
const CHECKER_THREADS: [&str; 3] =
    ["/pkg/verifier-thread.js", "/pkg/paged-verifier-thread.js", "/pkg/room-thread.js"];

/// Its library unpacks a large spreadsheet in threads of its own making.
const FILE_THREAD: &str = "/pkg/file-thread.js";

/// The only page that submits a form, to search without scripts.
const REGISTRY_PAGE: &str = "/registry.html";

/// Where `room.html` takes the room's state.
const STATE_SLOT: &str = "<!-- room state -->";

const STATE_OPENING: &[u8] = b"<script type=\"application/grp+json\">";
const STATE_CLOSING: &[u8] = b"</script>";

pub fn page(gateway: &Gateway, file: &str) -> Result<Outgoing> {
    File::required(file)?.send(gateway)
}

/// A script, a style sheet or an image. Pages are served only at their own addresses.
pub fn asset(gateway: &Gateway) -> Result<Option<Outgoing>> {
    let file = File::at(gateway.request.path).filter(|file| !file.path.ends_with(".html"));
    file.map(|file| file.send(gateway)).transpose()
}

/// The room's page. Its state can run to megabytes, so it is streamed through, unparsed.
pub async fn room(gateway: &Gateway<'_>) -> Result<Outgoing> {
    let slug = gateway.request.path.strip_prefix("/r/").unwrap_or_default().trim_end_matches('/');
    let embed = match gateway.fetch_embed(slug).await {
        Ok(embed) if embed.ok() => embed,
        Ok(refusal) if refusal.status() == 410 => return lead_on(&refusal).map(Into::into),
        Ok(refusal) if refusal.status() == 403 => return notice("/suspended.html", 403),
        Ok(refusal) if refusal.status() != 404 => return Ok(Outgoing::Ready(refusal)),
        Err(error) if error.code != Code::RoomNotFound => return Err(error),
        _ => return notice("/missing.html", 404),
    };
    let state = chunks_of(embed.body()).map_err(fault)?.map_err(fault);
    let file = File::required("/room.html")?;
    let html = str::from_utf8(file.bytes).map_err(ApiError::fault)?;
    let (before, after) = html
        .split_once(STATE_SLOT)
        .ok_or_else(|| ApiError::fault(format!("{} has no place for the state", file.path)))?;
    let body = stream::iter([Ok([before.as_bytes(), STATE_OPENING].concat())])
        .chain(state.map_ok(|json| escape_for_script(&json)))
        .chain(stream::iter([Ok([STATE_CLOSING, after.as_bytes()].concat())]));
    // The link to an unlisted room is all that it takes to join.
    let head = file.head(200).with_header("x-robots-tag", "noindex");
    let response = http::respond_with(&http::streamed(body), &head, gateway.request_id);
    response.map(Outgoing::Ready).map_err(fault)
}

/// To the new address of a room that has moved. It is never cached, since the room can move back.
fn lead_on(refusal: &web_sys::Response) -> Result<HttpResponse> {
    let location = refusal.headers().get("location").map_err(fault)?.unwrap_or_default();
    Ok(HttpResponse::new(308, MediaType::Json, "").with_header("location", location))
}

/// A page that stands in for a room's.
fn notice(path: &str, status: u16) -> Result<Outgoing> {
    let file = File::required(path)?;
    let body = String::from_utf8_lossy(file.bytes).into_owned();
    Ok(HttpResponse { body, ..file.head(status) }.with_header("x-robots-tag", "noindex").into())
}

/// Without `<`, members' text cannot end the script element. In JSON it occurs only inside
/// strings, and in UTF-8 its byte is part of no other character, so any chunk can be escaped alone.
fn escape_for_script(json: &[u8]) -> Vec<u8> {
    json.split(|byte| *byte == b'<').collect::<Vec<_>>().join(b"\\u003c".as_slice())
}

pub fn registry_page(listings: &str) -> Result<HttpResponse> {
    let file = File::required(REGISTRY_PAGE)?;
    let body = String::from_utf8_lossy(file.bytes).replacen("<!-- listings -->", listings, 1);
    Ok(HttpResponse { body, ..file.head(200) })
}

impl File {
    fn at(path: &str) -> Option<&'static Self> {
        FILES.iter().find(|file| file.path == path)
    }

    fn required(path: &str) -> Result<&'static Self> {
        Self::at(path).ok_or_else(|| ApiError::fault(format!("{path} is not embedded")))
    }

    /// Browsers revalidate every time, so a page never mixes the modules of two releases.
    fn send(&self, gateway: &Gateway) -> Result<Outgoing> {
        let held = Headers::of(gateway.raw).named(&"if-none-match".into());
        let (status, body) = match held.is_some_and(|tags| tags.contains(self.etag)) {
            true => (304, wasm_bindgen::JsValue::NULL),
            false => (200, Uint8Array::from(self.bytes).into()),
        };
        let head = self.head(status).with_header("cache-control", "no-cache");
        http::respond_with(&body, &head.with_header("etag", self.etag), gateway.request_id)
            .map(Outgoing::Ready)
            .map_err(fault)
    }

    fn head(&self, status: u16) -> HttpResponse {
        let reach = if CHECKER_THREADS.contains(&self.path) { "https: http:" } else { "'self'" };
        let forms = if self.path == REGISTRY_PAGE { "'self'" } else { "'none'" };
        let threads = if self.path == FILE_THREAD { "blob:" } else { "'self'" };
        let policy = format!(
            "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
             img-src 'self'; worker-src {threads}; connect-src {reach}; base-uri 'none'; \
             form-action {forms}; frame-ancestors 'none'"
        );
        HttpResponse::new(status, MediaType::Other(self.media_type), "")
            .with_header("content-security-policy", policy)
            .with_header("x-content-type-options", "nosniff")
            .with_header("referrer-policy", "no-referrer")
            .with_header("cross-origin-opener-policy", "same-origin")
    }
}
