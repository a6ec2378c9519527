//! Email addresses.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};

const MAX_BYTES: usize = 254;
const MAX_LOCAL_BYTES: usize = 64;

/// An address that can stand as it is in an SMTP command and in a header: ASCII, with no space,
/// quote or bracket. It has no `Display`, and `Debug` hides it, so that it cannot slip into a log.
#[derive(Clone, PartialEq, Eq, Serialize, Deserialize)]
#[serde(try_from = "String")]
pub struct Address(String);

impl Address {
    /// An international domain is kept in its ASCII form.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        const MALFORMED: &str = "must be an email address, like ana@example.org";
        let (local, domain) = text.trim().split_once('@').ok_or(MALFORMED)?;
        let made_of = |text: &str, signs: &str| {
            let is_allowed = |it: char| it.is_ascii_alphanumeric() || signs.contains(it);
            text.split('.').all(|part| !part.is_empty() && part.chars().all(is_allowed))
        };
        if !local.is_ascii() {
            return Err("must have only ASCII characters before the @");
        }
        let Ok(url::Host::Domain(domain)) = url::Host::parse(domain) else { return Err(MALFORMED) };
        // A relay could take `%` and `!` for a route to another domain.
        let is_sound = made_of(local, "#$&'*+-/=?^_`{|}~")
            && made_of(&domain, "-")
            && domain.contains('.')
            && local.len() <= MAX_LOCAL_BYTES
            && local.len() + domain.len() < MAX_BYTES;
        is_sound.then(|| Self(format!("{local}@{domain}"))).ok_or(MALFORMED)
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }

    pub fn domain(&self) -> &str {
        self.0.split_once('@').map_or("", |(_, domain)| domain)
    }

    /// The form in which addresses are compared.
    pub fn folded(&self) -> String {
        self.0.to_ascii_lowercase()
    }
}

impl TryFrom<String> for Address {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, &'static str> {
        Self::parse(&text)
    }
}

impl std::fmt::Debug for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Address")
    }
}

impl JsonSchema for Address {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        "Address".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({ "type": "string", "format": "email" })
    }
}
