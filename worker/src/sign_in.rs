//! Gives the authorization server its platform.

use quorate_core::{
    api::HttpResponse,
    error::Result,
    identity::{Fetched, Grant, Presented, oauth::OAuthError},
    ids::Entropy,
    signin::{
        self, Fetch, Platform, Records, Visit,
        shard::{self, Command},
    },
    time::Instant,
};
use serde_json::Value;

use crate::{
    gateway::Gateway,
    log, outbound,
    platform::{self, SystemEntropy, http::Headers},
};

pub async fn serve(gateway: &Gateway<'_>) -> HttpResponse {
    let Gateway { deployment, site, request, raw, .. } = *gateway;
    let cookies = &Headers::of(raw).named(&"cookie".into()).unwrap_or_default();
    let visit = Visit { platform: gateway, host: &deployment.host, site, request, cookies };
    // Boxed, or its large future would be copied for every request to the Worker.
    Box::pin(signin::serve(&visit)).await
}

impl Records for Gateway<'_> {
    async fn run(&self, command: Command) -> Result<Option<shard::Value>> {
        self.deployment.run(command).await
    }
}

impl Platform for Gateway<'_> {
    fn now(&self) -> Instant {
        platform::now()
    }

    fn entropy(&self) -> impl Entropy {
        SystemEntropy
    }

    async fn fetch(&self, request: Fetch<'_>) -> Result<Fetched, String> {
        outbound::fetch_document(&self.deployment.host, request).await
    }

    async fn throttle(&self, acts: &str, per_hour: u32) -> Result<()> {
        Gateway::throttle(self, acts, per_hour).await
    }

    async fn verify(&self, mandate: &str) -> Result<Grant> {
        self.deployment.verify(Presented::Mandate(mandate), self.site).await
    }

    async fn is_signed(
        &self,
        algorithm: &Value,
        key: &Value,
        message: &str,
        signature: &[u8],
    ) -> bool {
        platform::is_signed(algorithm, key, message, signature).await
    }

    fn log(&self, refusal: &OAuthError) {
        log::oauth_failure(refusal, self.request_id);
    }
}
