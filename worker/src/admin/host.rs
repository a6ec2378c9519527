//! The host as a whole: what it is, how it fares, and what a restore leaves with it.

use futures_util::{StreamExt, stream};
use quorate_core::{
    api::{HttpResponse, MediaType},
    error::Result,
    fields::parse_json,
    index::Totals,
    receipt::jose::Jwk,
    settings::{Runtime, VERSION},
    store::FORMAT,
    time::{Instant, Iso},
};
use serde::Deserialize;
use serde_json::{Value, json};
use wasm_bindgen::JsValue;

use super::objects::services;
use crate::{
    gateway::Gateway,
    index_calls::IndexRequest,
    log, metrics,
    platform::{
        self,
        http::{self, Headers},
    },
};

const PROBE_MILLISECONDS: i64 = 1_500;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Backup {
    began_at: Iso,
}

pub async fn describe(gateway: &Gateway<'_>) -> Result<Value> {
    let Gateway { deployment, site, .. } = *gateway;
    let host = &deployment.host;
    let totals: Totals = deployment.ask_index(&IndexRequest::Totals).await?;
    let services = services(deployment).into_iter();
    let services = services.map(|(it, name)| json!({ "class": it.class(), "name": name }));
    Ok(json!({
        "url": site.origin,
        "has_public_url": host.public_origin.is_some(),
        "version": VERSION,
        "storage_format": FORMAT,
        "runtime": if host.runtime == Runtime::Workerd { "workerd" } else { "cloudflare" },
        "time": platform::now().iso(),
        "client": gateway.client(),
        "is_forwarded": Headers::of(gateway.raw).named(&"x-forwarded-for".into()).is_some(),
        "trusted_proxy_header": host.trusted_proxy_header,
        "descriptors": host.descriptors.map(|it| it.for_requests),
        "retention_days": host.retention_days,
        "keys": deployment.published_keys().await?,
        "services": services.collect::<Vec<_>>(),
        "rooms": totals.rooms,
        "members": totals.members,
        "bytes": totals.bytes,
        "open_decisions": totals.open_decisions,
        "webhook_backlog": totals.webhook_backlog,
        "audit_backlog": totals.audit_backlog,
        "backed_up_at": totals.backed_up_at.map(Instant::iso),
    }))
}

/// The isolate's own counts matter most when the index is down, so they are served without it.
pub async fn metrics(gateway: &Gateway<'_>) -> Result<HttpResponse> {
    let totals = gateway.deployment.ask_index(&IndexRequest::Totals).await;
    let totals = totals.inspect_err(|error| log::background_failure("index", error, "")).ok();
    let media_type = MediaType::Other("text/plain; version=0.0.4; charset=utf-8");
    Ok(HttpResponse::new(200, media_type, metrics::text(totals.as_ref())?))
}

/// Two events with a pause between, which a proxy that buffers delivers together. The first says
/// whether a request to open a WebSocket would have got here.
pub fn probe(gateway: &Gateway) -> (HttpResponse, JsValue) {
    let upgrade = Headers::of(gateway.raw).named(&"upgrade".into());
    let event = |data: Value| Ok(format!("data: {data}\n\n"));
    let last = stream::once(async move {
        platform::sleep(PROBE_MILLISECONDS).await;
        event(json!({ "pause_ms": PROBE_MILLISECONDS }))
    });
    let events = stream::iter([event(json!({ "upgrade": upgrade }))]).chain(last);
    (HttpResponse::new(200, MediaType::EventStream, ""), http::streamed(events))
}

pub async fn adopt_keys(gateway: &Gateway<'_>) -> Result<Value> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Body {
        keys: Vec<Jwk>,
    }
    let Body { keys } = parse_json(gateway.request.body)?;
    Ok(json!({ "adopted": gateway.deployment.update_keys(&IndexRequest::AdoptKeys(keys)).await? }))
}

pub async fn withdraw_key(gateway: &Gateway<'_>, kid: &str) -> Result<Value> {
    let request = IndexRequest::WithdrawKey { kid: kid.into() };
    Ok(json!({ "adopted": gateway.deployment.update_keys(&request).await? }))
}

pub async fn note_backup(gateway: &Gateway<'_>) -> Result<Value> {
    let Backup { began_at } = parse_json(gateway.request.body)?;
    let request = IndexRequest::NoteBackup { began_at: began_at.0 };
    gateway.deployment.ask_index::<()>(&request).await.map(|()| json!({}))
}

pub async fn note_restoration(gateway: &Gateway<'_>) -> Result<Value> {
    let Backup { began_at } = parse_json(gateway.request.body)?;
    gateway.deployment.note_restoration_in_log(began_at.0).await.map(|()| json!({}))
}
