//! OAuth's parameters, in a query or a form.

use base64::Engine;
use quorate_base::{digest::Digest, text::quote};
use quorate_identity::{Action, oauth::OAuthError};
use quorate_receipt::jose::BASE64URL;
use url::form_urlencoded;

/// Of the parameters together. Some are stored, and a state comes back in a header.
const MAX_BYTES: usize = 8 << 10;
/// The only ones that may be sent more than once.
const LISTS: [&str; 2] = ["resource", "action"];

pub struct Form(Vec<(String, String)>);

impl Form {
    pub fn parse(encoded: &str) -> Result<Self, OAuthError> {
        if encoded.len() > MAX_BYTES {
            return Err(bad_request(format!("the parameters are longer than {MAX_BYTES} bytes")));
        }
        let mut form = Self(Vec::new());
        // To OAuth, an empty parameter is an absent one.
        let pairs = form_urlencoded::parse(encoded.as_bytes()).filter(|(_, it)| !it.is_empty());
        for (name, value) in pairs {
            if form.get(&name).is_some() && !LISTS.contains(&&*name) {
                return Err(bad_request(format!("{} is given twice", quote(&name))));
            }
            form.0.push((name.into(), value.into()));
        }
        Ok(form)
    }

    pub fn all(&self, name: &str) -> impl Iterator<Item = &str> {
        self.0.iter().filter(move |(key, _)| key == name).map(|(_, value)| value.as_str())
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.all(name).next()
    }

    pub fn require(&self, name: &str) -> Result<&str, OAuthError> {
        self.get(name).ok_or_else(|| bad_request(format!("{name} is missing")))
    }

    /// The actions that `scope` asks for. Clients add scopes of their own, which are ignored, and
    /// one that names none of this host's asks for all.
    pub fn actions(&self) -> Vec<Action> {
        let scopes: Vec<_> = self.get("scope").unwrap_or_default().split_whitespace().collect();
        let is_ours = |scope: &&str| scope.starts_with("grp:") || scope.starts_with("decision:");
        let asks_all = scopes.contains(&"decision:write") || !scopes.iter().any(is_ours);
        let is_asked = |action: &Action| asks_all || scopes.contains(&&*format!("grp:{action}"));
        Action::ALL.into_iter().filter(is_asked).collect()
    }
}

pub fn bad_request(why: impl Into<String>) -> OAuthError {
    OAuthError::new("invalid_request", why)
}

pub fn bad_grant(why: impl Into<String>) -> OAuthError {
    OAuthError::new("invalid_grant", why)
}

pub fn encode<'a>(pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish()
}

/// PKCE's S256.
pub fn challenge_of(verifier: &str) -> String {
    BASE64URL.encode(Digest::of(verifier))
}
