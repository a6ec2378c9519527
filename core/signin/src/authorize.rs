//! The authorization endpoint. Showing its page stores nothing: the form posts to the same URL, whose
//! query is checked again.

use base64::Engine;
use quorate_base::{digest::Digest, site::is_loopback};
use quorate_identity::oauth::{OAuthError, check_resources};
use quorate_receipt::jose::BASE64URL;
use url::Url;

use crate::{
    consent::Wish,
    form::{Form, bad_request},
    pages::{self, ConsentPage, MessagePage, domain_of},
    person::{Agent, Proof},
    platform::{OAuthResult, Platform, Visit},
};

const CODE_SECONDS: u32 = 120;

/// Where a client takes its answer.
struct Callback<'a> {
    url: Url,
    state: Option<&'a str>,
    issuer: &'a str,
}

impl Callback<'_> {
    /// Every answer names its issuer (RFC 9207), so that a client cannot mix two servers up.
    fn with(&self, answer: &[(&str, &str)]) -> String {
        let mut url = self.url.clone();
        url.query_pairs_mut()
            .extend_pairs(answer)
            .extend_pairs(self.state.map(|state| ("state", state)))
            .append_pair("iss", self.issuer);
        url.into()
    }
}

impl<P: Platform> Visit<'_, P> {
    pub(crate) async fn authorize(&self) -> OAuthResult {
        let query = Form::parse(self.request.query)?;
        let client_id = query.require("client_id")?;
        let client = self.client(client_id).await?;
        let (redirect_uri, url) = client.redirect(query.get("redirect_uri"))?;
        let callback = Callback { url, state: query.get("state"), issuer: &self.site.origin };
        let challenge = match self.check_request(&query) {
            Ok(challenge) => challenge.to_owned(),
            Err(error) => return self.offer_way_back(&error, &callback),
        };
        let destination = Some(callback.url.authority().to_owned());
        let agent = Agent { client_id: client_id.into(), name: client.name.clone(), destination };
        let (agent, actions) = (&agent, &query.actions());
        if self.request.method != "POST" {
            let visitor = self.visitor().await?;
            let page = ConsentPage {
                frame: self.frame(visitor.as_ref()),
                agent,
                actions,
                publisher: domain_of(client_id),
                returns_to_own_machine: is_loopback(redirect_uri),
                user_code: None,
            };
            return pages::render(200, &page);
        }
        let (secret, expires_at) = (self.secret()?, self.now().plus_seconds(CODE_SECONDS));
        let proof =
            Proof::Code { code: Digest::of(&secret), challenge, redirect_uri: redirect_uri.into() };
        Ok(match self.take_answer(Wish { agent, actions, proof, expires_at }).await? {
            None => pages::redirect(callback.with(&[("error", "access_denied")])),
            Some(approved) => {
                let code = format!("{}.{secret}", approved.person_id);
                self.after_approval(pages::redirect(callback.with(&[("code", &code)])), &approved)
            }
        })
    }

    /// Returns the PKCE challenge, without which no code is given.
    fn check_request<'a>(&self, query: &'a Form) -> OAuthResult<&'a str> {
        if query.require("response_type")? != "code" {
            return Err(OAuthError::new("unsupported_response_type", "response_type must be code"));
        }
        check_resources(query.all("resource"), self.site)?;
        let challenge = query.require("code_challenge")?;
        let is_hash = BASE64URL.decode(challenge).is_ok_and(|bytes| bytes.len() == 32);
        match query.get("code_challenge_method") {
            Some("S256") if is_hash => Ok(challenge),
            _ => Err(bad_request("code_challenge must be made with code_challenge_method S256")),
        }
    }

    /// Anyone can register any address, so redirecting there unasked would make the host an open
    /// redirector (RFC 9700, 4.11.2).
    fn offer_way_back(&self, error: &OAuthError, callback: &Callback) -> OAuthResult {
        self.platform.log(error);
        let back = format!("Go back to {}", callback.url.authority());
        let page = MessagePage {
            frame: self.frame(None),
            title: "The program’s request is not valid",
            text: &error.error_description,
            is_error: true,
            link: Some((back, callback.with(&[("error", error.error)]))),
        };
        pages::render(400, &page)
    }
}
