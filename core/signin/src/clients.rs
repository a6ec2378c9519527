//! Who a client is: what it registered (RFC 7591), or what the document at its `client_id` says.
//!
//! Every client is public. Anyone can register any name, so all that is known of a client is where
//! its codes are sent.

use quorate_api::HttpResponse;
use quorate_base::{
    error::Result,
    site::is_loopback,
    text::{appearance, clip, quote},
    time::{DAY_SECONDS, Instant},
};
use quorate_identity::oauth::OAuthError;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use crate::{
    form::bad_request,
    paths::{CODE_GRANT, DEVICE_GRANT, REFRESH_GRANT},
    person::IDLE_SECONDS,
    platform::{Fetch, OAuthResult, Platform, Visit},
    records::Kept,
};

const REGISTERED_PREFIX: &str = "client_";
const UNUSED_SECONDS: u32 = 7 * DAY_SECONDS;
const MAX_METADATA_BYTES: usize = 16 << 10;
pub const MAX_URL_BYTES: usize = 512;
const MAX_REDIRECT_URIS: usize = 20;

#[derive(Clone, Serialize, Deserialize)]
pub struct Client {
    pub name: String,
    redirect_uris: Vec<String>,
    expires_at: Instant,
}

impl Kept for Client {
    const KIND: &str = "client";

    fn expires_at(&self) -> Option<Instant> {
        Some(self.expires_at)
    }
}

#[derive(Deserialize)]
struct Metadata {
    client_id: Option<String>,
    client_name: Option<String>,
    redirect_uris: Option<Vec<String>>,
    grant_types: Option<Vec<String>>,
    token_endpoint_auth_method: Option<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
}

impl Metadata {
    /// Redirect URIs that MCP forbids are left out, since a client may list several kinds.
    fn client(&self, expires_at: Instant) -> Client {
        let uris = self.redirect_uris.iter().flatten().filter(|uri| redirect_url(uri).is_some());
        let redirect_uris = uris.take(MAX_REDIRECT_URIS).cloned().collect();
        Client { name: display_name(self.client_name.as_deref()), redirect_uris, expires_at }
    }

    fn can_be_public(&self) -> bool {
        let mut others = self.token_endpoint_auth_methods_supported.iter().flatten();
        self.token_endpoint_auth_method.as_ref().is_none_or(|it| it == "none")
            || others.any(|it| it == "none")
    }
}

/// Short, and without the invisible characters that could reorder the page around it.
pub fn display_name(given: Option<&str>) -> String {
    match appearance(&clip(given.unwrap_or_default(), 80)) {
        name if name.is_empty() => "An unnamed program".into(),
        name => name.into(),
    }
}

/// HTTPS, or HTTP to the person's own machine.
fn redirect_url(uri: &str) -> Option<Url> {
    let url = Url::parse(uri).ok().filter(|_| uri.len() <= MAX_URL_BYTES)?;
    let is_private = url.scheme() == "https" || (url.scheme() == "http" && is_loopback(uri));
    let is_plain =
        url.fragment().is_none() && url.username().is_empty() && url.password().is_none();
    (is_private && is_plain).then_some(url)
}

impl Client {
    /// The URI must be a registered one, letter for letter. Only a loopback port may differ, because
    /// a program takes whichever is free (RFC 8252).
    pub fn redirect<'a>(&'a self, asked: Option<&'a str>) -> OAuthResult<(&'a str, Url)> {
        let asked = match (asked, self.redirect_uris.as_slice()) {
            (Some(asked), _) => asked,
            (None, [only]) => only.as_str(),
            (None, _) => return Err(bad_request("redirect_uri is missing")),
        };
        let portless = |uri: &str| {
            let mut url = redirect_url(uri).filter(|url| url.scheme() == "http")?;
            url.set_port(None).ok().map(|()| url)
        };
        let local = portless(asked);
        let fits = |uri: &String| uri == asked || (local.is_some() && portless(uri) == local);
        match redirect_url(asked).filter(|_| self.redirect_uris.iter().any(fits)) {
            Some(url) => Ok((asked, url)),
            None => Err(bad_request(format!(
                "the program asks to send you to {}, which it has not registered",
                quote(asked)
            ))),
        }
    }
}

impl<P: Platform> Visit<'_, P> {
    pub(crate) async fn register(&self) -> OAuthResult {
        self.throttle("client registrations").await?;
        let refuse = |why: String| OAuthError::new("invalid_client_metadata", why);
        if self.request.body.len() > MAX_METADATA_BYTES {
            return Err(refuse(format!("it is longer than {MAX_METADATA_BYTES} bytes")));
        }
        let metadata: Metadata = quorate_base::fields::parse_json(self.request.body)
            .map_err(|error| refuse(error.message.clone()))?;
        let client = metadata.client(self.now().plus_seconds(UNUSED_SECONDS));
        let is_device = metadata.grant_types.iter().flatten().any(|it| it == DEVICE_GRANT);
        if client.redirect_uris.is_empty() && !is_device {
            let why =
                "redirect_uris needs an https URL, or an http one on loopback, with no fragment";
            return Err(OAuthError::new("invalid_redirect_uri", why));
        }
        let id = [REGISTERED_PREFIX, &self.new_id()?].concat();
        client.put(self.platform, &id).await?;
        let grant_types = [CODE_GRANT, REFRESH_GRANT].into_iter();
        let registered = json!({
            "client_id": id,
            "client_id_issued_at": self.now().unix_seconds(),
            "client_name": client.name,
            "redirect_uris": client.redirect_uris,
            "grant_types": grant_types.chain(is_device.then_some(DEVICE_GRANT)).collect::<Vec<_>>(),
            "response_types": ["code"],
            "token_endpoint_auth_method": "none",
        });
        Ok(HttpResponse::json(201, registered))
    }

    pub(crate) async fn client(&self, id: &str) -> OAuthResult<Client> {
        if let Some(known) = Client::get(self.platform, id).await? {
            return Ok(known);
        }
        if !id.contains("://") {
            let why = "this program is not registered here, or its registration has expired; \
                remove this host from it, and add it again";
            return Err(OAuthError::new("invalid_client", why));
        }
        self.throttle("fetches of a client's document").await?;
        let client = self.fetch_client(id).await.map_err(|why| {
            let why = format!("the program's description at {} cannot be used: {why}", quote(id));
            OAuthError::new("invalid_client", why)
        })?;
        client.put(self.platform, id).await?;
        Ok(client)
    }

    async fn fetch_client(&self, url: &str) -> Result<Client, String> {
        let is_plain = |it: Url| it.as_str() == url && it.path() != "/" && it.fragment().is_none();
        if url.len() > MAX_URL_BYTES || !Url::parse(url).is_ok_and(is_plain) {
            return Err("its URL must be short, with a path, and no fragment or dot segment".into());
        }
        let request = Fetch { url, max_bytes: MAX_METADATA_BYTES, ..Fetch::default() };
        let fetched = self.platform.fetch(request).await?;
        let metadata: Metadata = serde_json::from_slice(&fetched.body)
            .map_err(|_| "it is not a client ID metadata document")?;
        Err(if metadata.client_id.as_deref() != Some(url) {
            "its client_id is not its own URL"
        } else if metadata.client_name.is_none() || metadata.redirect_uris.is_none() {
            "it lacks client_name or redirect_uris"
        } else if !metadata.can_be_public() {
            "it needs client authentication, and this host has only public clients"
        } else {
            return Ok(metadata.client(self.now().plus_seconds(fetched.lifetime_seconds())));
        }
        .into())
    }

    /// A registration that someone has approved is worth keeping.
    pub(crate) async fn keep_registration(&self, id: &str) -> Result<()> {
        if !id.starts_with(REGISTERED_PREFIX) {
            return Ok(());
        }
        Client::update(self.platform, id, |client| {
            client.iter_mut().for_each(|it| it.expires_at = self.now().plus_seconds(IDLE_SECONDS));
            Ok(())
        })
        .await
    }
}
