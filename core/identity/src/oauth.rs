//! Access tokens, which carry a mandate's authority for a short time and only to this host (RFC 8707).
//! A client that can only set `Authorization` exchanges its mandate for one (RFC 8693).

use quorate_base::{
    error::{ApiError, Code, Result},
    grp_cli,
    site::Site,
    text::quote,
    time::Instant,
};
use quorate_receipt::jose::Jws;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

pub use crate::paths::{RESOURCE_METADATA_PATH, SERVER_METADATA_PATH, TOKEN_PATH};
use crate::{Action, Grant, IssuerPolicy};

pub const TOKEN_EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";
const JWT_TOKEN_TYPE: &str = "urn:ietf:params:oauth:token-type:jwt";
const ACCESS_TOKEN_TYPE: &str = "urn:ietf:params:oauth:token-type:access_token";
const ACCESS_TOKEN_JWS_TYPE: &str = "at+jwt";
/// The paths under which a client may think of this host as the resource.
const RESOURCE_PATHS: [&str; 6] = ["", "/", "/api/rooms", "/mcp", "/mcp/host", "/a2a"];

/// OAuth's errors are flat, unlike GRP's.
#[derive(Debug, Serialize)]
pub struct OAuthError {
    pub error: &'static str,
    pub error_description: String,
    #[serde(skip)]
    pub status: u16,
    #[serde(skip)]
    pub retry_after: Option<u64>,
    /// What broke, for the log.
    #[serde(skip)]
    pub cause: Option<String>,
}

impl OAuthError {
    pub fn new(error: &'static str, description: impl Into<String>) -> Self {
        let error_description = description.into();
        Self { error, error_description, status: 400, retry_after: None, cause: None }
    }

    pub fn with_status(self, status: u16) -> Self {
        Self { status, ..self }
    }
}

impl From<ApiError> for OAuthError {
    fn from(error: ApiError) -> Self {
        let passing =
            |status, why: &str| Self::new("temporarily_unavailable", why).with_status(status);
        let refusal = match error.code.http_status() {
            429 => passing(429, &error.message),
            500.. => passing(503, &error.message),
            // RFC 8693 reports an unacceptable subject token as an invalid request.
            _ => Self::new("invalid_request", error.to_string()),
        };
        Self { retry_after: error.retry_after, cause: error.cause.clone(), ..refusal }
    }
}

pub fn scopes(actions: &[Action]) -> Vec<String> {
    actions.iter().map(|action| format!("grp:{action}")).collect()
}

/// RFC 9728 metadata for the resource at `path`, if it is one of this host's.
pub fn resource_metadata(site: &Site, path: &str) -> Option<Value> {
    RESOURCE_PATHS.contains(&path).then(|| {
        json!({
            "resource": site.url(path),
            "authorization_servers": [site.origin],
            "scopes_supported": scopes(&Action::ALL),
            "bearer_methods_supported": ["header"],
        })
    })
}

/// Refuses to make a token for anything but this host, which is one resource under several paths.
pub fn check_resources<'a>(
    mut resources: impl Iterator<Item = &'a str>,
    site: &Site,
) -> Result<(), OAuthError> {
    let is_ours = |url: Url| {
        url.origin().ascii_serialization() == site.origin
            && RESOURCE_PATHS.contains(&url.path().trim_end_matches('/'))
            && url.fragment().is_none()
    };
    let Some(other) = resources.find(|it| !Url::parse(it).is_ok_and(is_ours)) else {
        return Ok(());
    };
    let why = format!("{} is not this host; the resource is {}", quote(other), site.origin);
    Err(OAuthError::new("invalid_target", why))
}

/// A well-formed request to exchange a mandate.
pub struct TokenRequest {
    pub mandate: String,
    scope: Option<String>,
}

#[derive(Serialize, Deserialize)]
struct AccessClaims {
    iss: String,
    aud: String,
    sub: String,
    iat: i64,
    exp: i64,
    scope: String,
    grant: Grant,
}

impl TokenRequest {
    pub fn parse(form: &str, site: &Site) -> Result<Self, OAuthError> {
        let fields: Vec<_> = url::form_urlencoded::parse(form.as_bytes()).collect();
        let all = |name| {
            fields.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_ref())
        };
        let first = |name| all(name).next();
        let bad_request = |why: String| Err(OAuthError::new("invalid_request", why));
        let (Some(mandate), Some(JWT_TOKEN_TYPE)) =
            (first("subject_token"), first("subject_token_type"))
        else {
            return bad_request(format!(
                "send the mandate as subject_token, with subject_token_type={JWT_TOKEN_TYPE}"
            ));
        };
        if first("actor_token").is_some()
            || first("requested_token_type").is_some_and(|it| it != ACCESS_TOKEN_TYPE)
        {
            return bad_request(
                "this host issues access tokens only, and takes no actor_token".into(),
            );
        }
        check_resources(all("resource").chain(all("audience")), site)?;
        Ok(Self { mandate: mandate.trim().to_owned(), scope: first("scope").map(str::to_owned) })
    }

    /// The token response for the verified mandate.
    pub fn issue(
        &self,
        mut grant: Grant,
        policy: IssuerPolicy,
        site: &Site,
        now: Instant,
    ) -> Result<TokenResponse, OAuthError> {
        grant.check_validity(now)?;
        grant.check_revocation()?;
        if let Some(asked) = self.scope.as_deref().filter(|asked| !asked.trim().is_empty()) {
            grant.actions = narrow(&grant.actions, asked)?;
        }
        let response = TokenResponse::new(grant, policy, site, now)?;
        Ok(TokenResponse { issued_token_type: Some(ACCESS_TOKEN_TYPE), ..response })
    }
}

/// An access token, as the token endpoint gives it.
#[derive(Serialize)]
pub struct TokenResponse {
    access_token: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    issued_token_type: Option<&'static str>,
    token_type: &'static str,
    expires_in: i64,
    scope: String,
}

impl TokenResponse {
    pub fn new(grant: Grant, policy: IssuerPolicy, site: &Site, now: Instant) -> Result<Self> {
        let iat = now.unix_seconds();
        let exp = grant.exp.min(iat + i64::from(policy.access_token_seconds));
        let claims = AccessClaims {
            iss: site.origin.clone(),
            aud: site.origin.clone(),
            sub: grant.identity.subject.clone(),
            iat,
            exp,
            scope: scopes(&grant.actions).join(" "),
            // A client can read its token, and is not told who the person is.
            grant: Grant { exp, exchanged: true, person: None, ..grant },
        };
        Ok(Self {
            access_token: policy.key.sign_jws(ACCESS_TOKEN_JWS_TYPE, &claims)?,
            issued_token_type: None,
            token_type: "Bearer",
            expires_in: exp - iat,
            scope: claims.scope,
        })
    }
}

/// An access token that lasts as long as its grant, for a holder who cannot refresh one.
pub fn lasting_token(
    grant: Grant,
    policy: IssuerPolicy,
    site: &Site,
    now: Instant,
) -> Result<String> {
    let policy = IssuerPolicy { access_token_seconds: u32::MAX, ..policy };
    Ok(TokenResponse::new(grant, policy, site, now)?.access_token)
}

fn narrow(granted: &[Action], asked: &str) -> Result<Vec<Action>, OAuthError> {
    let mut wanted = Vec::new();
    for scope in asked.split_whitespace() {
        let action = scope.strip_prefix("grp:").and_then(Action::named);
        match (scope, action.filter(|action| granted.contains(action))) {
            (_, Some(action)) => wanted.push(action),
            (grp_cli::READ_SCOPE, _) => {}
            (grp_cli::WRITE_SCOPE, _) => wanted.extend(granted),
            _ => {
                let why = format!(
                    "the mandate does not grant {}; it grants: {}",
                    quote(scope),
                    scopes(granted).join(" ")
                );
                return Err(OAuthError::new("invalid_scope", why));
            }
        }
    }
    Ok(granted.iter().copied().filter(|action| wanted.contains(action)).collect())
}

pub(super) fn read_access_token(token: &str, policy: IssuerPolicy, site: &Site) -> Result<Grant> {
    let refuse = |why: &dyn std::fmt::Display| {
        Code::InvalidToken
            .because(format!("the bearer token is not an access token of this host: {why}"))
            .hint(format!(
                "send a mandate as X-Mandate, or exchange it at {}",
                site.url(TOKEN_PATH)
            ))
    };
    let key = policy.key.public().public_key().map_err(ApiError::fault)?;
    let payload = Jws::parse(token)
        .and_then(|jws| jws.of_type(ACCESS_TOKEN_JWS_TYPE))
        .and_then(|jws| jws.verify(&key).and_then(|()| jws.payload()))
        .map_err(|error| refuse(&error))?;
    let claims: AccessClaims =
        serde_json::from_slice(&payload).map_err(|_| refuse(&"its claims are malformed"))?;
    if claims.aud == site.origin {
        Ok(claims.grant)
    } else {
        Err(refuse(&"it was issued for another host"))
    }
}
