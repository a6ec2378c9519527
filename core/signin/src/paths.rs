//! Where the endpoints are, and the documents that say so.

use quorate_base::site::Site;
use quorate_identity::{
    Action,
    oauth::{TOKEN_EXCHANGE, TOKEN_PATH, scopes},
};
use quorate_settings::Host;
use serde_json::{Value, json};

pub const AUTHORIZE_PATH: &str = "/oauth/authorize";
pub const REGISTER_PATH: &str = "/oauth/register";
pub const DEVICE_AUTHORIZATION_PATH: &str = "/oauth/device_authorization";
pub const DEVICE_PATH: &str = "/oauth/device";
pub const ACCOUNT_PATH: &str = "/account";
pub const REVOKE_PATH: &str = "/account/revoke";
pub const PAGE_TOKEN_PATH: &str = "/account/token";
pub const SIGN_IN_PATH: &str = "/account/sign-in";
pub const CALLBACK_PATH: &str = "/account/callback";
pub const SIGN_OUT_PATH: &str = "/account/sign-out";

pub const CODE_GRANT: &str = "authorization_code";
pub const REFRESH_GRANT: &str = "refresh_token";
pub const DEVICE_GRANT: &str = "urn:ietf:params:oauth:grant-type:device_code";

/// RFC 8414 metadata.
pub fn server_metadata(site: &Site) -> Value {
    json!({
        "issuer": site.origin,
        "authorization_endpoint": site.url(AUTHORIZE_PATH),
        "token_endpoint": site.url(TOKEN_PATH),
        "registration_endpoint": site.url(REGISTER_PATH),
        "device_authorization_endpoint": site.url(DEVICE_AUTHORIZATION_PATH),
        "grant_types_supported": [TOKEN_EXCHANGE, CODE_GRANT, REFRESH_GRANT, DEVICE_GRANT],
        "response_types_supported": ["code"],
        "response_modes_supported": ["query"],
        "code_challenge_methods_supported": ["S256"],
        "token_endpoint_auth_methods_supported": ["none"],
        "client_id_metadata_document_supported": true,
        "authorization_response_iss_parameter_supported": true,
        "scopes_supported": scopes(&Action::ALL),
    })
}

/// Adds `quorate.sign_in` to GRP's discovery document.
pub fn advertise(mut discovery: Value, host: &Host, site: &Site) -> Value {
    if let Some(Value::Object(additions)) = discovery.get_mut("quorate") {
        additions.insert("sign_in".into(), advertisement(host, site));
    }
    discovery
}

fn advertisement(host: &Host, site: &Site) -> Value {
    let mut bindings = vec!["token", "principal"];
    bindings.extend((host.provider.is_some() || host.mail.is_some()).then_some("email"));
    bindings.extend(host.provider.iter().flat_map(|_| ["sso_subject", "account"]));
    json!({
        "account_url": site.url(ACCOUNT_PATH),
        "guests": host.issuers.is_none(),
        "provider": host.provider.as_ref().map(|provider| &provider.issuer),
        "invite_bindings": bindings,
        "creators_sign_in": !host.creators.is_empty(),
    })
}
