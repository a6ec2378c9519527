//! What the host says of itself: its discovery documents, and its health.

use quorate_core::{
    advertisements,
    api::{self, HttpResponse, a2a, openapi},
    error::Result,
    identity::oauth,
    settings::VERSION,
    signin,
};
use serde_json::json;

use crate::{gateway::Gateway, log};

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
        Document::Discovery => {
            let document = api::discovery(host, site, advertisements(host, site));
            cacheable(signin::advertise(document, host, site))
        }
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

fn cacheable(document: impl ToString) -> HttpResponse {
    HttpResponse::json(200, document).with_header("cache-control", "public, max-age=60")
}

/// The reply names the part that fails. The cause goes to the log.
async fn readiness(gateway: &Gateway<'_>) -> HttpResponse {
    let checks = async {
        gateway.probe_storage().await.map_err(|error| ("rooms", error))?;
        gateway.deployment.check_log().await.map_err(|error| ("audit_log", error))
    };
    match checks.await {
        Ok(()) => HttpResponse::json(200, json!({ "status": "ready" })),
        Err((part, error)) => {
            log::failure(&error, gateway.request_id, None, "");
            HttpResponse::json(503, json!({ "status": "not_ready", "failing": part }))
        }
    }
}
