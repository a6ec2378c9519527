//! The discovery document, generated from the live configuration.

use quorate_base::site::Site;
use quorate_identity::{Action, oauth};
use quorate_settings::Host;
use quorate_tally::{Mechanism, System};
use serde_json::{Map, Value, json};

use crate::{MAX_WAIT_SECONDS, a2a, config::RoomConfig, mcp, rules_config::RULES};

/// `services` are the members that the services beside rooms add or replace.
pub fn discovery(host: &Host, site: &Site, services: Map<String, Value>) -> Value {
    let defaults = RoomConfig::default();
    let validation = host.validation.as_ref();
    let mut features = vec!["weights", "proxies", "anonymous_ballots", "signed_ballots", "seen"];
    features.extend(host.mail.as_ref().map(|_| "mail"));
    let mut document = json!({
        "protocol_version": "0.1",
        "issuer_id": site.origin,
        "name": host.name,
        "purpose": host.purpose,
        "operator": { "name": host.operator_name, "contact": host.operator_contact },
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
        "quorate": {
            "rules": RULES,
            "mechanisms": [System::Stv],
            "features": features,
        },
        "room_kind": "persistent",
        "visibility": if host.lets_anyone_create() { "public" } else { "private" },
        "deliberation_modes_supported": ["disabled", "optional"],
        "long_running_pattern": "webhook",
        "supports_long_poll": true,
        "long_poll_max_wait_seconds": MAX_WAIT_SECONDS,
        "supports_sse_upgrade": true,
        "default_voting_window_seconds": defaults.voting_window,
        "room_config_defaults": defaults,
        "max_discussion_chars": host.limits.discussion_chars,
        "room_retention": match host.retention_days {
            Some(days) => json!({ "policy": "expire_anonymous", "days": days }),
            None => json!({ "policy": "keep_everything" }),
        },
        "keys": host.document.keys,
        "revocations": host.document.revocations,
        "membership_rule": { "kind": "open" },
        "conformance": {
            "self_attested": validation.is_none(),
            "validated": validation.is_some(),
            "validated_at": validation.map(|it| it.validated_at),
            "validated_against": validation.map(|it| &it.validated_against),
        },
    });
    if host.a2a {
        advertise(&mut document, "/transports", "a2a", site.url(a2a::ENDPOINT_PATH).into());
    }
    for (name, value) in services {
        advertise(&mut document, "", &name, value);
    }
    document
}

/// Adds a member to the object at `pointer`.
fn advertise(document: &mut Value, pointer: &str, name: &str, value: Value) {
    if let Some(Value::Object(members)) = document.pointer_mut(pointer) {
        members.insert(name.to_owned(), value);
    }
}
