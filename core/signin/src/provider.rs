//! The host as a client of its OpenID Connect provider, by the authorization code flow with PKCE.

use base64::{Engine, engine::general_purpose::STANDARD};
use quorate_base::{error::Result, text::quote};
use quorate_identity::{Account, email_address, oauth::OAuthError};
use quorate_receipt::jose::BASE64URL;
use quorate_settings::Provider;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::{Value, json};
use url::form_urlencoded::byte_serialize;

use crate::{
    form::{self, Form, challenge_of},
    paths::{CALLBACK_PATH, CODE_GRANT},
    platform::{Fetch, OAuthResult, Platform, Visit},
};

const MAX_REPLY_BYTES: usize = 256 << 10;
const CLOCK_SKEW_SECONDS: f64 = 60.0;

/// The secrets of one sign-in, which its answer must match.
#[derive(Clone, Serialize, Deserialize)]
pub struct Challenge {
    pub nonce: String,
    pub verifier: String,
}

#[derive(Deserialize)]
struct Configuration {
    issuer: String,
    authorization_endpoint: String,
    token_endpoint: String,
    jwks_uri: String,
    userinfo_endpoint: Option<String>,
    token_endpoint_auth_methods_supported: Option<Vec<String>>,
    authorization_response_iss_parameter_supported: Option<bool>,
}

#[derive(Deserialize)]
struct Tokens {
    id_token: String,
    access_token: String,
}

#[derive(Deserialize)]
struct Profile {
    sub: String,
    email: Option<String>,
    /// Some providers send a string.
    #[serde(default)]
    email_verified: Value,
}

#[derive(Deserialize)]
struct IdClaims {
    iss: String,
    aud: Value,
    azp: Option<String>,
    exp: f64,
    nonce: Option<String>,
    #[serde(flatten)]
    profile: Profile,
}

/// Something that the administrator or the provider must mend. It holds no token and no address.
fn failure(why: impl std::fmt::Display) -> OAuthError {
    let why = format!("the sign-in provider could not be used: {why}");
    OAuthError { cause: Some(why.clone()), ..OAuthError::new("server_error", why).with_status(502) }
}

fn segment<T: DeserializeOwned>(encoded: &str) -> Option<T> {
    serde_json::from_slice(&BASE64URL.decode(encoded).ok()?).ok()
}

/// Web Crypto's name for each JWS algorithm that is accepted. None uses a shared secret.
fn web_crypto(alg: &str) -> Option<Value> {
    Some(match alg {
        "RS256" => json!({ "name": "RSASSA-PKCS1-v1_5", "hash": "SHA-256" }),
        "PS256" => json!({ "name": "RSA-PSS", "hash": "SHA-256", "saltLength": 32 }),
        "ES256" => json!({ "name": "ECDSA", "hash": "SHA-256", "namedCurve": "P-256" }),
        "EdDSA" | "Ed25519" => json!({ "name": "Ed25519" }),
        _ => return None,
    })
}

impl<P: Platform> Visit<'_, P> {
    pub(crate) fn provider(&self) -> OAuthResult<&Provider> {
        let none = || form::bad_request("this host has no sign-in provider").with_status(404);
        self.host.provider.as_ref().ok_or_else(none)
    }

    /// Where to send the browser.
    pub(crate) async fn provider_url(
        &self,
        state: &str,
        challenge: &Challenge,
    ) -> OAuthResult<String> {
        let endpoint = self.configuration().await?.authorization_endpoint;
        let url = self.host.outbound.check(&endpoint);
        let mut url = url.map_err(|why| failure(format!("its authorization endpoint {why}")))?;
        url.query_pairs_mut().extend_pairs([
            ("response_type", "code"),
            ("scope", "openid email"),
            ("client_id", &self.provider()?.client_id),
            ("redirect_uri", &self.site.url(CALLBACK_PATH)),
            ("state", state),
            ("nonce", &challenge.nonce),
            ("code_challenge", &challenge_of(&challenge.verifier)),
            ("code_challenge_method", "S256"),
        ]);
        Ok(url.into())
    }

    /// Who signed in, given the query with which the provider sent the browser back.
    pub(crate) async fn account_from(
        &self,
        query: &Form,
        challenge: &Challenge,
    ) -> OAuthResult<Account> {
        let configuration = self.configuration().await?;
        let names_itself =
            configuration.authorization_response_iss_parameter_supported == Some(true);
        if query.get("iss").map_or(names_itself, |iss| iss != configuration.issuer) {
            return Err(form::bad_request("this answer is not from the host's sign-in provider"));
        }
        if let Some(error) = query.get("error") {
            let why = format!("the provider did not sign you in, and said {}", quote(error));
            return Err(OAuthError::new("access_denied", why).with_status(403));
        }
        let tokens = self.redeem_at(&configuration, query.require("code")?, challenge).await?;
        let mut profile = self.read_id_token(&configuration, &tokens.id_token, challenge).await?;
        // Some providers put the address in the token, and only here whether it is verified.
        let is_partial = profile.email.is_none() || profile.email_verified.is_null();
        if let Some(url) = configuration.userinfo_endpoint.as_ref().filter(|_| is_partial) {
            let authorization = Some(format!("Bearer {}", tokens.access_token));
            let request = Fetch { url, authorization, ..Fetch::default() };
            let fuller: Profile = self.ask_provider("user info", request).await?;
            if fuller.sub != profile.sub {
                return Err(failure("its user info is about someone else"));
            }
            profile = fuller;
        }
        let is_verified = profile.email_verified == true || profile.email_verified == "true";
        let email = profile.email.as_deref().filter(|_| is_verified).and_then(email_address);
        Ok(Account { subject: profile.sub, email })
    }

    async fn configuration(&self) -> OAuthResult<Configuration> {
        let issuer = &self.provider()?.issuer;
        let url = &format!("{}/.well-known/openid-configuration", issuer.trim_end_matches('/'));
        let found: Configuration =
            self.ask_provider("configuration", Fetch { url, ..Fetch::default() }).await?;
        match found.issuer == *issuer {
            true => Ok(found),
            false => Err(failure(format!("it calls itself {}", quote(&found.issuer)))),
        }
    }

    async fn redeem_at(
        &self,
        configuration: &Configuration,
        code: &str,
        challenge: &Challenge,
    ) -> OAuthResult<Tokens> {
        let Provider { client_id, client_secret, .. } = self.provider()?;
        let redirect_uri = self.site.url(CALLBACK_PATH);
        let mut fields = vec![
            ("grant_type", CODE_GRANT),
            ("code", code),
            ("redirect_uri", &redirect_uri),
            ("code_verifier", &challenge.verifier),
        ];
        let methods = configuration.token_endpoint_auth_methods_supported.as_ref();
        let authorization = if methods
            .is_none_or(|all| all.iter().any(|it| it == "client_secret_basic"))
        {
            let escaped = [client_id, client_secret]
                .map(|it| byte_serialize(it.as_bytes()).collect::<String>());
            Some(format!("Basic {}", STANDARD.encode(escaped.join(":"))))
        } else {
            fields.extend([("client_id", client_id.as_str()), ("client_secret", client_secret)]);
            None
        };
        let (url, form) = (&configuration.token_endpoint, Some(form::encode(fields)));
        self.ask_provider("token endpoint", Fetch { url, authorization, form, ..Fetch::default() })
            .await
    }

    /// The checks of OpenID Connect Core, 3.1.3.7.
    async fn read_id_token(
        &self,
        configuration: &Configuration,
        token: &str,
        challenge: &Challenge,
    ) -> OAuthResult<Profile> {
        let claims: IdClaims = segment(self.signed_payload(configuration, token).await?)
            .ok_or_else(|| failure("its ID token lacks a claim"))?;
        let client_id = &self.provider()?.client_id;
        let is_only_ours = claims.aud == json!(client_id) || claims.aud == json!([client_id]);
        let is_also_ours = claims.aud.as_array().is_some_and(|all| all.contains(&json!(client_id)));
        let is_for_us = match &claims.azp {
            Some(party) => party == client_id && (is_only_ours || is_also_ours),
            None => is_only_ours,
        };
        Err(failure(if claims.iss != configuration.issuer {
            "its ID token names another issuer"
        } else if !is_for_us {
            "its ID token is for another audience"
        } else if claims.exp + CLOCK_SKEW_SECONDS < self.now().unix_seconds() as f64 {
            "its ID token has expired"
        } else if claims.nonce.as_ref() != Some(&challenge.nonce) {
            "its ID token has the nonce of another sign-in"
        } else if !(1..=255).contains(&claims.profile.sub.len()) {
            "its ID token has no usable subject"
        } else {
            return Ok(claims.profile);
        }))
    }

    async fn signed_payload<'t>(
        &self,
        configuration: &Configuration,
        token: &'t str,
    ) -> OAuthResult<&'t str> {
        #[derive(Deserialize)]
        struct Header {
            alg: String,
            kid: Option<String>,
        }
        #[derive(Deserialize)]
        struct Keys {
            keys: Vec<Value>,
        }
        let split = || {
            let (signed, signature) = token.rsplit_once('.')?;
            let (header, payload) = signed.split_once('.')?;
            Some((segment::<Header>(header)?, payload, signed, BASE64URL.decode(signature).ok()?))
        };
        let (Header { alg, kid }, payload, signed, signature) =
            split().ok_or_else(|| failure("its ID token is not a JWS"))?;
        let algorithm = web_crypto(&alg).ok_or_else(|| {
            failure(format!("it signs with {}, not RS256, PS256, ES256 or EdDSA", quote(&alg)))
        })?;
        let request = Fetch { url: &configuration.jwks_uri, ..Fetch::default() };
        let Keys { keys } = self.ask_provider("key set", request).await?;
        let is_named =
            |key: &&Value| kid.as_ref().is_none_or(|kid| key.get("kid") == Some(&json!(kid)));
        for key in keys.iter().filter(is_named) {
            if self.platform.is_signed(&algorithm, key, signed, &signature).await {
                return Ok(payload);
            }
        }
        Err(failure("its ID token has no signature by a key that it publishes"))
    }

    async fn ask_provider<T: DeserializeOwned>(
        &self,
        what: &str,
        request: Fetch<'_>,
    ) -> OAuthResult<T> {
        let fetched = self.platform.fetch(Fetch { max_bytes: MAX_REPLY_BYTES, ..request }).await;
        let read: Result<T, String> = fetched.and_then(|fetched| {
            serde_json::from_slice(&fetched.body)
                .map_err(|_| "its reply is not as specified".into())
        });
        read.map_err(|why| failure(format!("at its {what}, {why}")))
    }
}
