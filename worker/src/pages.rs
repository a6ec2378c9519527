//! The pages that people and agents open, and the files that they load.

use js_sys::Uint8Array;
use quorate_core::{
    api::{HttpResponse, MediaType, Op},
    error::{ApiError, Result},
};

use crate::{
    front::Answer,
    gateway::Gateway,
    platform::{
        fault,
        http::{self, Headers},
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

/// Pages by address. The verifier is the index, so that a static server opens on it.
const PAGES: [(&str, &str); 2] = [("/", "/home.html"), ("/receipt", "/index.html")];

/// The only script that may reach other hosts, to read their rooms and keys.
const CHECKER_THREAD: &str = "/js/checker/thread.js";

/// The only page that submits a form, to search without scripts.
const REGISTRY_PAGE: &str = "/registry.html";

/// Where `room.html` takes the room's state.
const STATE_SLOT: &str = "<!-- room state -->";

pub async fn serve(gateway: &Gateway<'_>) -> Result<Option<Answer>> {
    let path = gateway.request.path;
    if let Some(slug) = path.strip_prefix("/r/") {
        return Ok(Some(room_page(gateway, slug.trim_end_matches('/')).await?.into()));
    }
    let file = match PAGES.iter().find(|(address, _)| *address == path) {
        Some((_, page)) => File::at(page),
        None => File::at(path).filter(|file| !file.path.ends_with(".html")),
    };
    file.map(|file| file.send(gateway)).transpose()
}

async fn room_page(gateway: &Gateway<'_>, slug: &str) -> Result<HttpResponse> {
    let (status, mut state) = gateway.call_anonymously(Op::Embed, slug).await?;
    let path = match status {
        200 => "/room.html",
        404 => "/missing.html",
        _ => return Ok(HttpResponse::json(status, state)),
    };
    quorate_core::api::a2a::extend_embed(&mut state, &gateway.deployment.host, gateway.site);
    // Without `<`, members' text cannot end the script element.
    let state = state.to_string().replace('<', "\\u003c");
    let script = format!("<script type=\"application/grp+json\">{state}</script>");
    // The link to an unlisted room is all that it takes to join.
    Ok(filled(path, status, STATE_SLOT, &script)?.with_header("x-robots-tag", "noindex"))
}

pub fn registry_page(listings: &str) -> Result<HttpResponse> {
    filled(REGISTRY_PAGE, 200, "<!-- listings -->", listings)
}

fn filled(path: &str, status: u16, slot: &str, html: &str) -> Result<HttpResponse> {
    let file = File::at(path).ok_or_else(|| ApiError::fault(format!("{path} is not embedded")))?;
    let body = String::from_utf8_lossy(file.bytes).replacen(slot, html, 1);
    Ok(HttpResponse { body, ..file.head(status) })
}

impl File {
    fn at(path: &str) -> Option<&'static Self> {
        FILES.iter().find(|file| file.path == path)
    }

    /// Browsers revalidate every time, so a page never mixes the modules of two releases.
    fn send(&self, gateway: &Gateway) -> Result<Answer> {
        let held = Headers::of(gateway.raw).named(&"if-none-match".into());
        let (status, body) = match held.is_some_and(|tags| tags.contains(self.etag)) {
            true => (304, wasm_bindgen::JsValue::NULL),
            false => (200, Uint8Array::from(self.bytes).into()),
        };
        let head = self.head(status).with_header("cache-control", "no-cache");
        http::respond_with(&body, &head.with_header("etag", self.etag), gateway.request_id)
            .map(Answer::Ready)
            .map_err(fault)
    }

    fn head(&self, status: u16) -> HttpResponse {
        let reach = if self.path == CHECKER_THREAD { "https: http:" } else { "'self'" };
        let forms = if self.path == REGISTRY_PAGE { "'self'" } else { "'none'" };
        let policy = format!(
            "default-src 'none'; script-src 'self' 'wasm-unsafe-eval'; style-src 'self'; \
             img-src 'self'; connect-src {reach}; base-uri 'none'; form-action {forms}; \
             frame-ancestors 'none'"
        );
        HttpResponse::new(status, MediaType::Other(self.media_type), "")
            .with_header("content-security-policy", policy)
            .with_header("x-content-type-options", "nosniff")
            .with_header("referrer-policy", "no-referrer")
            .with_header("cross-origin-opener-policy", "same-origin")
    }
}
