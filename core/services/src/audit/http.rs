//! The log's public routes. None of them can append.

use quorate_api::{Arguments, HttpResponse, MediaType};
use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result, invalid},
    site::Site,
    time::{Instant, Iso},
};
use quorate_receipt::log::{Checkpoint, verifier_key};
use quorate_settings::Host;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{DailyRoot, LogReply, LogRequest};

pub const BASE_PATH: &str = "/log";

/// The discovery document's `audit_log`.
pub fn advertisement(host: &Host, site: &Site) -> Value {
    let keys = host.document.keys.iter().filter_map(|key| key.public_key().ok());
    json!({
        "kind": "rfc6962",
        "log_url": site.url(BASE_PATH),
        "note_keys": keys.map(|key| verifier_key(&origin(site), &key)).collect::<Vec<_>>(),
    })
}

/// By convention, the log's URL without its scheme.
fn origin(site: &Site) -> String {
    let url = site.url(BASE_PATH);
    url.split_once("://").map_or(url.as_str(), |(_, rest)| rest).to_owned()
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct AtSize {
    size: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Between {
    from: u64,
    to: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Before {
    before: Option<String>,
}

impl LogRequest {
    pub fn from_route(path: &str, query: &str) -> Result<Self> {
        let route = path.strip_prefix(BASE_PATH).unwrap_or_default();
        let query = Arguments::query(query);
        if let Some(hash) = route.strip_prefix("/inclusion/") {
            let AtSize { size } = query.parse()?;
            return Ok(Self::Inclusion { receipt: receipt_hash(hash)?, size });
        }
        match route {
            "/checkpoint" => query.parse().map(|AtSize { size }| Self::Head { size }),
            "/consistency" => query.parse().map(|Between { from, to }| Self::Consistency { from, to }),
            "/roots" => {
                let Before { before } = query.parse()?;
                Ok(Self::DailyRoots { before: before.as_deref().map(start_of).transpose()? })
            }
            _ => Err(Code::NotFound.because("nothing is served at this path").hint(
                "the log serves /checkpoint, /roots, /inclusion/<receipt hash> and /consistency?from=<size>",
            )),
        }
    }
}

fn receipt_hash(text: &str) -> Result<Digest> {
    let text = percent_encoding::percent_decode_str(text).decode_utf8_lossy();
    Digest::parse(&text)
        .ok_or_else(|| invalid("a receipt's hash is sha256: followed by 64 hexadecimal digits"))
}

fn start_of(date: &str) -> Result<Instant> {
    serde_json::from_value(format!("{date}T00:00:00Z").into())
        .map(|Iso(start)| start)
        .map_err(|_| invalid("query parameter before: expected a date, like 2030-01-31"))
}

fn date_of(root: &DailyRoot) -> String {
    root.start.iso().to_string().chars().take_while(|it| *it != 'T').collect()
}

impl LogReply {
    /// A checkpoint is signed as it is served, so it always bears the current key.
    pub fn into_response(self, host: &Host, site: &Site) -> Result<HttpResponse> {
        let url = |route: String| site.url(&format!("{BASE_PATH}{route}"));
        let body = match self {
            Self::Head(head, restorations) => {
                let lines = restorations.iter().map(|it| {
                    format!("restored {} from a backup of {}\n", it.at.iso(), it.copied_at.iso())
                });
                let extension = lines.collect();
                let note = Checkpoint { origin: origin(site), head, extension }.sign(&host.key);
                let text = MediaType::Other("text/plain; charset=utf-8");
                return Ok(HttpResponse::new(200, text, note.map_err(ApiError::fault)?));
            }
            Self::Inclusion(proof) => json!(proof),
            Self::Consistency(proof) => json!(proof),
            Self::DailyRoots { roots, has_more } => {
                let show = |day: &DailyRoot| {
                    json!({
                        "date": date_of(day),
                        "first_index": day.first_index,
                        "size": day.head.size,
                        "root": day.head.root,
                        "checkpoint_url": url(format!("/checkpoint?size={}", day.head.size)),
                    })
                };
                let oldest = roots.last().filter(|_| has_more);
                json!({
                    "roots": roots.iter().map(show).collect::<Vec<_>>(),
                    "next_url": oldest.map(|day| url(format!("/roots?before={}", date_of(day)))),
                })
            }
            Self::NotLogged => {
                return Err(Code::NotFound
                    .because("this receipt is not logged yet")
                    .hint("a receipt enters the log moments after its seal: ask again"));
            }
            Self::Beyond { size } => {
                return Err(invalid(format!("a size is too large: that tree has {size} entries")));
            }
            Self::Appended(_) => return Err(ApiError::fault("a read appended to the log")),
        };
        Ok(HttpResponse::json(200, body))
    }
}
