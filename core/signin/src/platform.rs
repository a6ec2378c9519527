//! What the authorization server needs of the world, and one request to it.

use quorate_api::HttpRequest;
use quorate_base::{error::Result, ids::Entropy, site::Site, time::Instant};
use quorate_identity::{Fetched, Grant, oauth::OAuthError};
use quorate_settings::Host;
use serde_json::Value;

use crate::records::Records;

pub(crate) type OAuthResult<T = quorate_api::HttpResponse> = Result<T, OAuthError>;

pub trait Platform: Records {
    fn now(&self) -> Instant;

    fn entropy(&self) -> impl Entropy;

    /// Goes through the host's guard on addresses. The error says why, in words for the user.
    async fn fetch(&self, request: Fetch<'_>) -> Result<Fetched, String>;

    /// Counts one of the client's `acts`, or refuses it.
    async fn throttle(&self, acts: &str, per_hour: u32) -> Result<()>;

    /// Verifies a mandate, and looks up its standing.
    async fn verify(&self, mandate: &str) -> Result<Grant>;

    /// Whether a JWK signed the message. `algorithm` has Web Crypto's parameters.
    async fn is_signed(
        &self,
        algorithm: &Value,
        key: &Value,
        message: &str,
        signature: &[u8],
    ) -> bool;

    fn log(&self, refusal: &OAuthError);
}

/// A request for a JSON document.
#[derive(Default)]
pub struct Fetch<'a> {
    pub url: &'a str,
    pub authorization: Option<String>,
    /// An encoded form, which makes it a POST.
    pub form: Option<String>,
    pub max_bytes: usize,
}

/// One request, with what is needed to answer it.
pub struct Visit<'a, P> {
    pub platform: &'a P,
    pub host: &'a Host,
    pub site: &'a Site,
    pub request: &'a HttpRequest<'a>,
    /// The `Cookie` header, which nothing else on the host reads.
    pub cookies: &'a str,
}

impl<P: Platform> Visit<'_, P> {
    pub(crate) fn now(&self) -> Instant {
        self.platform.now()
    }

    pub(crate) fn secret(&self) -> Result<String> {
        self.platform.entropy().secret("")
    }

    pub(crate) fn new_id(&self) -> Result<String> {
        self.platform.entropy().name("")
    }

    pub(crate) fn new_jti(&self) -> Result<String> {
        Ok(format!("urn:uuid:{}", self.platform.entropy().uuid()?))
    }

    /// Each kind of step that stores, fetches or could be a guess has an allowance of its own.
    pub(crate) async fn throttle(&self, steps: &str) -> Result<()> {
        self.platform.throttle(steps, self.host.limits.sign_ins_per_hour).await
    }
}
