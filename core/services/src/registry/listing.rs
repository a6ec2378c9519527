//! All that is kept of a host.

use quorate_base::{site::DISCOVERY_PATH, text::clip, time::Instant};
use quorate_receipt::jose::{Jwk, KeySet};
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Value, json};

use super::Conformance;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Listing {
    /// The host's origin.
    pub url: String,
    pub profile: Profile,
    pub conformance: Option<Conformance>,
    /// When its discovery document was last read.
    pub last_verified_at: Instant,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failures: Option<Failures>,
}

/// The rechecks that have failed since a host's document was last read.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Failures {
    pub count: u32,
    pub last_at: Instant,
}

/// What a host says of itself: short, and on one line.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Profile {
    pub name: String,
    pub purpose: String,
    pub operator: Operator,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Operator {
    pub name: String,
    pub contact: String,
}

impl Profile {
    /// Reads a discovery document. The error says why it is not that of a usable host.
    pub fn from_document(body: &[u8]) -> Result<Self, String> {
        #[derive(Deserialize)]
        struct Document {
            protocol_version: String,
            transports: Transports,
            keys: Vec<Jwk>,
            name: Option<String>,
            purpose: Option<String>,
            operator: Option<Named>,
        }
        #[derive(Default, Deserialize)]
        struct Named {
            name: Option<String>,
            contact: Option<String>,
        }
        #[derive(Deserialize)]
        struct Transports {
            rest: Option<IgnoredAny>,
            mcp: Option<IgnoredAny>,
        }
        let document: Document = serde_json::from_slice(body).map_err(|error| {
            format!("it is not a GRP host's: {}", line(&error.to_string(), 200))
        })?;
        if document.protocol_version.is_empty() {
            return Err("it names no protocol version".into());
        }
        if document.transports.rest.and(document.transports.mcp).is_none() {
            return Err("it does not offer both REST and MCP".into());
        }
        if !document.keys.iter().any(|key| key.public_key().is_ok()) {
            return Err("it publishes no Ed25519 key".into());
        }
        let Named { name, contact } = document.operator.unwrap_or_default();
        let (name, contact) = (name.unwrap_or_default(), contact.unwrap_or_default());
        Ok(Self {
            name: line(&document.name.unwrap_or_default(), 100),
            purpose: line(&document.purpose.unwrap_or_default(), 500),
            operator: Operator { name: line(&name, 100), contact: line(&contact, 200) },
        })
    }
}

fn line(text: &str, most: usize) -> String {
    clip(text.trim(), most).replace(char::is_control, " ")
}

impl Listing {
    pub fn document_url(origin: &str) -> String {
        format!("{origin}{DISCOVERY_PATH}")
    }

    /// Judged at each showing, so that a badge goes when its signer is no longer trusted.
    pub fn is_verified(&self, trusted: &KeySet) -> bool {
        self.conformance.as_ref().is_some_and(|result| result.earns_badge(trusted))
    }

    /// When its document was last asked for, with or without success.
    pub(super) fn checked_at(&self) -> Instant {
        self.failures.map_or(self.last_verified_at, |failures| failures.last_at)
    }

    pub fn to_json(&self, trusted: &KeySet) -> Value {
        json!({
            "url": self.url,
            "discovery_url": Self::document_url(&self.url),
            "name": self.profile.name,
            "purpose": self.profile.purpose,
            "operator": self.profile.operator,
            "status": if self.is_verified(trusted) { "verified" } else { "self_attested" },
            "conformance": self.conformance,
            "last_verified_at": self.last_verified_at.iso(),
        })
    }
}
