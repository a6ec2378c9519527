//! The tools' descriptions and schemas, from the operation table.

use schemars::{
    Schema,
    transform::{RecursiveTransform, Transform},
};
use serde_json::{Map, Value, json};

use super::arguments::{REMOVABLE_SETTINGS, target_argument};
use crate::{Catalog, Op, Verb, openapi};
use quorate_room::access::Access;

pub(super) const LIST_ROOMS: &str = "list_rooms";
/// Each room is a subrequest, of which Cloudflare's free plan allows 50.
pub(super) const MAX_LISTED_ROOMS: usize = 40;

pub(super) fn in_catalog(catalog: Catalog) -> impl Iterator<Item = Op> {
    Op::ALL.iter().copied().filter(move |op| op.spec().catalog.is_some_and(|own| own <= catalog))
}

/// The `tools` of a `tools/list` result. Making them takes more CPU time than a request may use, so
/// the build does it, and the Worker passes the text to [`receive`](super::receive).
pub fn tools(catalog: Catalog) -> Vec<Value> {
    in_catalog(catalog)
        .map(describe)
        .chain((catalog == Catalog::Host).then(describe_list_rooms))
        .collect()
}

fn describe(op: Op) -> Value {
    let spec = op.spec();
    let mut schema = portable_schema(op);
    let mut add = |name: &str, is_required: bool, description: &str| {
        if let Some(Value::Object(properties)) = schema.get_mut("properties") {
            properties.insert(name.into(), json!({ "type": "string", "description": description }));
        }
        if is_required
            && let Value::Array(required) = schema.entry("required").or_insert_with(|| json!([]))
        {
            required.push(name.into());
        }
    };
    if op != Op::CreateRoom {
        add("slug", true, "The room: its slug, or its /r/<slug> link.");
    }
    if spec.access != Access::Anyone {
        add(
            "token",
            false,
            "Your token from join_room or create_room. Not needed under a mandate.",
        );
    }
    if spec.access == Access::Reader {
        add("password", false, "A private room's password, to read without joining.");
    }
    if let Some(name) = target_argument(op) {
        add(
            name,
            true,
            if op == Op::DeleteRoom { "The room's slug, again." } else { "Which one to act on." },
        );
    }
    if op.mutates() {
        add(
            "idempotency_key",
            false,
            "A random UUID. Repeating the call with it does not act twice.",
        );
    }
    let destroys =
        spec.verb == Verb::Delete || matches!(op, Op::Cancel | Op::Close | Op::Leave | Op::SetRole);
    let converges = spec.verb != Verb::Post
        || matches!(op, Op::Choose | Op::Abstain | Op::Propose | Op::StartChoosing);
    json!({
        "name": spec.name,
        "description": spec.description.trim(),
        "inputSchema": schema,
        "annotations": {
            "readOnlyHint": !op.mutates(),
            "destructiveHint": destroys,
            "idempotentHint": converges,
            "openWorldHint": op == Op::RegisterWebhook,
        },
    })
}

/// Some model providers reject a whole catalog for one array of types or one null in an enum. An
/// optional argument can be left out instead, so its schema need not mention null.
fn portable_schema(op: Op) -> Map<String, Value> {
    let mut schema = Schema::from(openapi::arguments_schema(op));
    RecursiveTransform(remove_null).transform(&mut schema);
    let mut schema = schema.to_value();
    for name in REMOVABLE_SETTINGS {
        let pointer = format!("/properties/settings/properties/{name}");
        if let Some(setting) = schema.pointer_mut(&pointer) {
            *setting =
                json!({ "anyOf": [setting, { "type": "null", "description": "Removes it." }] });
        }
    }
    if let Value::Object(members) = schema { members } else { Map::new() }
}

fn remove_null(schema: &mut Schema) {
    let Some(members) = schema.as_object_mut() else { return };
    members.retain(|keyword, value| keyword != "default" || !value.is_null());
    if let Some(Value::Array(values)) = members.get_mut("enum") {
        values.retain(|value| !value.is_null());
    }
    if let Some(Value::Array(choices)) = members.get_mut("anyOf") {
        choices.retain(|choice| choice.get("type").is_none_or(|it| it != "null"));
        if let [Value::Object(only)] = choices.as_mut_slice() {
            let mut only = std::mem::take(only);
            members.remove("anyOf");
            only.append(members);
            *members = only;
        }
    }
    if let Some(Value::Array(types)) = members.get("type") {
        let types: Vec<_> = types.iter().filter(|it| *it != "null").cloned().collect();
        members.remove("type");
        match types.as_slice() {
            [only] => members.insert("type".into(), only.clone()),
            _ => members
                .insert("anyOf".into(), types.iter().map(|it| json!({ "type": it })).collect()),
        };
    }
}

fn describe_list_rooms() -> Value {
    let text = json!({ "type": "string" });
    let room = json!({ "type": "object", "properties": { "slug": text, "token": text }, "required": ["slug"] });
    json!({
        "name": LIST_ROOMS,
        "description": "Summarise the rooms whose slugs and tokens you hold: where each stands, and \
            whether it needs you. The host keeps no list of your rooms.",
        "inputSchema": {
            "type": "object",
            "properties": { "rooms": { "type": "array", "items": room, "maxItems": MAX_LISTED_ROOMS } },
            "required": ["rooms"],
            "additionalProperties": false,
        },
        "annotations": { "readOnlyHint": true, "openWorldHint": false },
    })
}
