//! OAuth without accounts: a mandate is exchanged (RFC 8693) for a short-lived access token that
//! is bound to this host (RFC 8707), so a client that can only set `Authorization` can use it.

use quorate_base::{
    error::{ApiError, Code, Result},
    site::Site,
    text::quote,
    time::Instant,
};
use quorate_receipt::jose::Jws;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

pub use crate::paths::{RESOURCE_METADATA_PATH, SERVER_METADATA_PATH, TOKEN_PATH};
use crate::{Action, Grant, IssuerPolicy};

const TOKEN_EXCHANGE: &str = "urn:ietf:params:oauth:grant-type:token-exchange";
const JWT_TOKEN_TYPE: &str = "urn:ietf:params:oauth:token-type:jwt";
const ACCESS_TOKEN_TYPE: &str = "urn:ietf:params:oauth:token-type:access_token";
const ACCESS_TOKEN_JWS_TYPE: &str = "at+jwt";
const ACCESS_TOKEN_SECONDS: i64 = 900;
/// The paths under which a client may think of this host as the resource.
const RESOURCE_PATHS: [&str; 6] = ["", "/", "/api/rooms", "/mcp", "/mcp/host", "/a2a"];

/// OAuth's errors are flat, unlike GRP's.
#[derive(Debug, Serialize)]
pub struct OAuthError {
    pub error: &'static str,
    pub error_description: String,
}

impl OAuthError {
    fn new(error: &'static str, description: impl Into<String>) -> Self {
        Self { error, error_description: description.into() }
    }

    /// The answer to `grp login`, which needs accounts.
    pub fn no_accounts() -> Self {
        let instead = "This host has no accounts, so there is nothing to log in to. Create and join \
            rooms without logging in, or issue a mandate with `npx quorate` and send it as X-Mandate \
            or exchange it at /oauth/token (RFC 8693).";
        Self::new("unsupported_grant_type", instead)
    }

    pub fn http_status(&self) -> u16 {
        if self.error == "temporarily_unavailable" { 503 } else { 400 }
    }
}

impl From<ApiError> for OAuthError {
    fn from(error: ApiError) -> Self {
        // RFC 8693 reports an unacceptable subject token as an invalid request.
        let name = if error.code.http_status() >= 500 {
            "temporarily_unavailable"
        } else {
            "invalid_request"
        };
        Self::new(name, error.to_string())
    }
}

fn scopes(actions: &[Action]) -> Vec<String> {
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

/// RFC 8414 metadata.
pub fn server_metadata(site: &Site) -> Value {
    json!({
        "issuer": site.origin,
        "token_endpoint": site.url(TOKEN_PATH),
        "grant_types_supported": [TOKEN_EXCHANGE],
        "response_types_supported": [],
        "token_endpoint_auth_methods_supported": ["none"],
        "scopes_supported": scopes(&Action::ALL),
    })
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
        match first("grant_type") {
            Some(TOKEN_EXCHANGE) => {}
            Some(_) => return Err(OAuthError::no_accounts()),
            None => return bad_request(format!("send a form with grant_type={TOKEN_EXCHANGE}")),
        }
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
        let is_ours = |target: &str| {
            target.strip_prefix(&site.origin).is_some_and(|path| RESOURCE_PATHS.contains(&path))
        };
        if let Some(other) = all("resource").chain(all("audience")).find(|target| !is_ours(target))
        {
            let why = format!("{} is not this host; the resource is {}", quote(other), site.origin);
            return Err(OAuthError::new("invalid_target", why));
        }
        Ok(Self { mandate: mandate.trim().to_owned(), scope: first("scope").map(str::to_owned) })
    }

    /// The token response for the verified mandate.
    pub fn issue(
        &self,
        mut grant: Grant,
        policy: IssuerPolicy,
        site: &Site,
        now: Instant,
    ) -> Result<Value, OAuthError> {
        grant.check_validity(now)?;
        grant.check_revocation()?;
        if let Some(asked) = self.scope.as_deref().filter(|asked| !asked.trim().is_empty()) {
            grant.actions = narrow(&grant.actions, asked)?;
        }
        let iat = now.unix_seconds();
        grant.exp = grant.exp.min(iat + ACCESS_TOKEN_SECONDS);
        grant.exchanged = true;
        let claims = AccessClaims {
            iss: site.origin.clone(),
            aud: site.origin.clone(),
            sub: grant.identity.subject.clone(),
            iat,
            exp: grant.exp,
            scope: scopes(&grant.actions).join(" "),
            grant,
        };
        let token = policy.key.sign_jws(ACCESS_TOKEN_JWS_TYPE, &claims).map_err(ApiError::from)?;
        Ok(json!({
            "access_token": token,
            "issued_token_type": ACCESS_TOKEN_TYPE,
            "token_type": "Bearer",
            "expires_in": claims.exp - iat,
            "scope": claims.scope,
        }))
    }
}

fn narrow(granted: &[Action], asked: &str) -> Result<Vec<Action>, OAuthError> {
    let mut wanted = Vec::new();
    for scope in asked.split_whitespace() {
        let action = scope.strip_prefix("grp:").and_then(Action::named);
        match (scope, action.filter(|action| granted.contains(action))) {
            (_, Some(action)) => wanted.push(action),
            // The two scopes that GRP's CLI asks for.
            ("decision:read", _) => {}
            ("decision:write", _) => wanted.extend(granted),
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
