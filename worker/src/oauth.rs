//! The OAuth endpoints, which exchange a mandate for an access token.

use quorate_core::{
    api::HttpResponse,
    identity::{
        Presented,
        oauth::{OAuthError, TOKEN_PATH, TokenRequest},
    },
};
use serde_json::{Value, json};

use crate::{gateway::Gateway, log, platform};

pub async fn serve(gateway: &Gateway<'_>) -> HttpResponse {
    let result = match (gateway.request.method, gateway.request.path) {
        ("POST", TOKEN_PATH) => exchange_token(gateway).await,
        _ => Err(OAuthError::no_accounts()),
    };
    match result {
        Ok(token) => HttpResponse::json(200, token),
        Err(error) => {
            log::oauth_failure(&error, gateway.request_id);
            HttpResponse::json(error.http_status(), json!(error))
        }
    }
}

async fn exchange_token(gateway: &Gateway<'_>) -> Result<Value, OAuthError> {
    let Gateway { deployment, site, request, .. } = *gateway;
    let asked = TokenRequest::parse(request.body, site)?;
    let grant = deployment.verify(Presented::Mandate(&asked.mandate), site).await?;
    asked.issue(grant, deployment.host.issuer_policy(), site, platform::now())
}
