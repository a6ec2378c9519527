//! What the host says of itself: its discovery documents, and its health.

use quorate_core::{
    advertisements,
    api::{self, HttpResponse, a2a, admin::AdminCall, openapi},
    error::{ApiError, Result},
    identity::oauth,
    ids,
    settings::VERSION,
    signin,
};
use serde_json::{Value, json};

use crate::{gateway::Gateway, index_calls::IndexRequest, log, platform::management::Address};

#[derive(Clone, Copy)]
pub enum Document {
    Discovery,
    OpenApi,
    AgentCard,
    OAuthServer,
    OAuthResource,
    Health,
    Readiness,
}

/// `None` if this host has no such document.
pub async fn serve(gateway: &Gateway<'_>, document: Document) -> Result<Option<HttpResponse>> {
    let Gateway { deployment, site, request, .. } = *gateway;
    let host = &deployment.host;
    Ok(Some(match document {
        Document::Discovery => discovery(gateway).await?,
        Document::OpenApi => {
            cacheable(openapi::served_at(include_str!("../generated/openapi.json"), site)?)
        }
        Document::AgentCard => return Ok(host.a2a.then(|| cacheable(a2a::agent_card(host, site)))),
        Document::OAuthServer => cacheable(signin::server_metadata(site)),
        Document::OAuthResource => {
            let resource = request.path.strip_prefix(oauth::RESOURCE_METADATA_PATH);
            return Ok(resource.and_then(|it| oauth::resource_metadata(site, it)).map(cacheable));
        }
        Document::Health => HttpResponse::json(200, json!({ "status": "ok", "version": VERSION })),
        Document::Readiness => readiness(gateway).await,
    }))
}

/// With `?room=`, it also has the keys of that room's earlier hosts.
async fn discovery(gateway: &Gateway<'_>) -> Result<HttpResponse> {
    let Gateway { deployment, site, request, .. } = *gateway;
    let mut members = advertisements(&deployment.host, site);
    // Agents need this document to do anything, so it is served even without the adopted keys.
    let keys = deployment.published_keys().await;
    let keys = keys.inspect_err(|error| log::background_failure("index", error, "")).ok();
    let mut listed: Vec<_> = keys.iter().flatten().map(|key| json!(key)).collect();
    if let Some(slug) = request.query.strip_prefix("room=").filter(|it| ids::is_slug(it)) {
        let room = deployment.administer(Address::Name(slug), AdminCall::Describe).await;
        let room = room.map_err(|error| ApiError::fault(&error.message))?.details;
        listed.extend(
            room.get("earlier_keys").and_then(Value::as_array).into_iter().flatten().cloned(),
        );
    }
    members.extend(keys.is_some().then(|| ("keys".into(), listed.into())));
    let document = api::discovery(&deployment.host, site, members);
    let document = signin::advertise(document, &deployment.host, site);
    Ok(if keys.is_some() { cacheable(document) } else { HttpResponse::json(200, document) })
}

fn cacheable(document: impl ToString) -> HttpResponse {
    HttpResponse::json(200, document).with_header("cache-control", "public, max-age=60")
}

/// The reply names the part that fails. The cause goes to the log.
async fn readiness(gateway: &Gateway<'_>) -> HttpResponse {
    let checks = async {
        gateway.probe_storage().await.map_err(|error| ("rooms", error))?;
        gateway.deployment.check_log().await.map_err(|error| ("audit_log", error))?;
        let index = gateway.deployment.ask_index::<()>(&IndexRequest::Check).await;
        index.map_err(|error| ("index", error))
    };
    match checks.await {
        Ok(()) => HttpResponse::json(200, json!({ "status": "ready" })),
        Err((part, error)) => {
            log::failure(&error, gateway.request_id, None, "");
            HttpResponse::json(503, json!({ "status": "not_ready", "failing": part }))
        }
    }
}
