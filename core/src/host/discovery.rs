//! The discovery document, generated from the live configuration.

use serde_json::{Value, json};

use super::{Host, Site};
use crate::{
    a2a,
    api::{MAX_WAIT_SECONDS, mcp},
    audit,
    mandate::{Action, oauth},
    mechanism::Mechanism,
    registry,
    room::RoomConfig,
};

pub const DISCOVERY_PATH: &str = "/.well-known/grp.json";

impl Host {
    pub fn discovery(&self, site: &Site) -> Value {
        let defaults = RoomConfig::default();
        let validation = self.validation.as_ref();
        let mut document = json!({
            "protocol_version": "0.1",
            "issuer_id": site.origin,
            "name": self.name,
            "purpose": self.purpose,
            "operator": { "name": self.operator_name, "contact": self.operator_contact },
            "transports": {
                "rest": site.url("/api/rooms"),
                "mcp": site.url("/mcp"),
                "mcp_protocol_versions": mcp::REVISIONS,
            },
            "auth": {
                "oauth_resource_metadata": site.url(oauth::RESOURCE_METADATA_PATH),
                "auth_modes": ["token", "mandate"],
                "mandate_required": false,
                "mandate_alg": ["EdDSA"],
            },
            "mandate_actions": Action::ALL,
            "mechanisms_supported": Mechanism::ALL,
            "room_kind": "persistent",
            "visibility": if self.creation_keys.is_empty() { "public" } else { "private" },
            "deliberation_modes_supported": ["disabled", "optional"],
            "long_running_pattern": "webhook",
            "supports_long_poll": true,
            "long_poll_max_wait_seconds": MAX_WAIT_SECONDS,
            "supports_sse_upgrade": true,
            "default_voting_window_seconds": defaults.voting_window,
            "room_config_defaults": defaults,
            "max_discussion_chars": self.limits.discussion_chars,
            "room_retention": { "policy": "keep_everything" },
            "keys": self.document.keys,
            "revocations": self.document.revocations,
            "membership_rule": { "kind": "open" },
            "conformance": {
                "self_attested": validation.is_none(),
                "validated": validation.is_some(),
                "validated_at": validation.map(|it| it.validated_at),
                "validated_against": validation.map(|it| &it.validated_against),
            },
        });
        if self.a2a {
            advertise(&mut document, "/transports", "a2a", site.url(a2a::ENDPOINT_PATH).into());
        }
        if self.audit_log {
            advertise(&mut document, "", "audit_log", audit::advertisement(self, site));
        }
        if self.registry {
            advertise(&mut document, "", "registry", registry::advertisement(site));
        }
        document
    }
}

/// Adds a member to the object at `pointer`.
fn advertise(document: &mut Value, pointer: &str, name: &str, value: Value) {
    if let Some(Value::Object(members)) = document.pointer_mut(pointer) {
        members.insert(name.to_owned(), value);
    }
}
