//! The tools' schemas, from the operation table.
//!
//! An agent pays for its catalog on every turn, so a schema keeps only what a model needs to make a
//! call: names, types, the words of each enum and a few notes. A refusal states any limit. The
//! participant's catalog is briefer again, and the host's names every argument.

use std::{collections::BTreeSet, iter};

use quorate_base::{
    error::{Result, invalid},
    text::quote,
};
use schemars::{
    Schema,
    transform::{RecursiveTransform, Transform},
};
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use super::{
    arguments::{REMOVABLE_SETTINGS, target_argument},
    wording,
};
use crate::{Catalog, Op, Verb, openapi};
use quorate_room::access::Access;

pub(super) const LIST_ROOMS: &str = "list_rooms";
/// Each room is a subrequest, of which Cloudflare's free plan allows 50.
pub const MAX_LISTED_ROOMS: usize = 40;

/// The arguments that the participant's catalog leaves out, and its tools still take. They are for
/// programs that sign or draw secrets, for organisers, or say by id what another says by name.
const RARELY_NEEDED: [&str; 7] =
    ["decision_id", "eligible_participant_ids", "key", "rules", "seen", "signature", "tracker"];

pub(super) fn in_catalog(catalog: Catalog) -> impl Iterator<Item = Op> {
    Op::ALL.iter().copied().filter(move |op| op.spec().catalog.is_some_and(|own| own <= catalog))
}

/// The `tools` of a `tools/list` result. Making them takes more CPU time than a request may use, so
/// the build does it, and the Worker passes the text to [`receive`](super::receive).
pub fn tools(catalog: Catalog) -> Vec<Value> {
    in_catalog(catalog)
        .map(|op| describe(op, catalog))
        .chain((catalog == Catalog::Host).then(describe_list_rooms))
        .collect()
}

/// The tools that the address's `?tools=a,b` names, or else all of them.
pub(super) fn selected<'a>(all: Vec<&'a RawValue>, query: &str) -> Result<Vec<&'a RawValue>> {
    #[derive(Deserialize)]
    struct Named<'a> {
        name: &'a str,
    }
    let mut query = url::form_urlencoded::parse(query.as_bytes());
    let Some((_, wanted)) = query.find(|(key, _)| key == "tools") else { return Ok(all) };
    let wanted: BTreeSet<_> = wanted.split(',').map(str::trim).collect();
    let named = all.into_iter().map(|it| Ok((serde_json::from_str::<Named>(it.get())?.name, it)));
    let mut named = named.collect::<Result<Vec<_>>>()?;
    named.retain(|(name, _)| wanted.contains(name));
    match wanted.iter().find(|wanted| named.iter().all(|(name, _)| name != *wanted)) {
        Some(unknown) => {
            Err(invalid(format!("?tools: this address has no tool {}", quote(unknown))))
        }
        None => Ok(named.into_iter().map(|(_, tool)| tool).collect()),
    }
}

fn describe(op: Op, catalog: Catalog) -> Value {
    let spec = op.spec();
    let mut properties = Map::new();
    let mut required = Vec::new();
    let mut add = |name: &str, is_required: bool| {
        properties.insert(name.into(), json!({ "type": "string" }));
        required.extend(is_required.then(|| Value::from(name)));
    };
    if op != Op::CreateRoom {
        add("slug", true);
    }
    if spec.access != Access::Anyone {
        add("token", false);
    }
    if matches!(op, Op::Read | Op::Outcome) {
        add("password", false);
    }
    if let Some(name) = target_argument(op) {
        add(name, true);
    }
    // Every change takes one, but these are the calls whose repetition does harm.
    if matches!(op, Op::CreateRoom | Op::Join) {
        add("idempotency_key", false);
    }
    for op in iter::once(op).chain((op == Op::Outcome).then_some(Op::DecisionResult)) {
        let mut own = lean_schema(op);
        if let Some(Value::Object(members)) = own.remove("properties") {
            properties.extend(members);
        }
        if let Some(Value::Array(names)) = own.remove("required") {
            required.extend(names);
        }
    }
    if op == Op::Choose {
        // It can only be 1, and is there for GRP's clients.
        properties.remove("weight");
    }
    if catalog == Catalog::Participant {
        properties.retain(|name, _| !RARELY_NEEDED.contains(&name.as_str()));
    }
    let mut schema = match required.is_empty() {
        true => {
            json!({ "type": "object", "properties": properties, "additionalProperties": false })
        }
        false => json!({ "type": "object", "properties": properties, "required": required }),
    };
    annotate(op, &mut schema);
    let mut tool = Map::new();
    tool.insert("name".into(), spec.name.into());
    tool.insert("description".into(), wording::description(op).into());
    tool.insert("inputSchema".into(), schema);
    let hints = hints(op, catalog);
    tool.extend((!hints.is_empty()).then(|| ("annotations".into(), hints.into())));
    tool.into()
}

/// MCP takes a tool to change things, and destructively, unless it says otherwise.
fn hints(op: Op, catalog: Catalog) -> Map<String, Value> {
    let destroys = op.spec().verb == Verb::Delete
        || matches!(op, Op::Cancel | Op::Close | Op::Leave | Op::SetRole | Op::EndRecovery);
    let mut hints = Map::new();
    if !op.mutates() || catalog == Catalog::Host {
        hints.insert("readOnlyHint".into(), (!op.mutates()).into());
    }
    if op.mutates() && !destroys {
        hints.insert("destructiveHint".into(), false.into());
    }
    hints
}

/// Adds the notes, and replaces what another part of the catalog already spells out.
fn annotate(op: Op, schema: &mut Value) {
    let mut edit = |path: &str, change: &dyn Fn(&mut Map<String, Value>)| {
        let pointer: String = path.split('.').flat_map(|name| ["/properties/", name]).collect();
        schema.pointer_mut(&pointer).and_then(Value::as_object_mut).map(change);
    };
    if op == Op::UpdateSettings {
        let removable = json!({ "anyOf": [{ "type": "integer" }, { "type": "null" }] });
        let settings: Map<_, _> =
            REMOVABLE_SETTINGS.iter().map(|name| ((*name).into(), removable.clone())).collect();
        edit("settings", &|it| drop(it.insert("properties".into(), settings.clone().into())));
    }
    if op == Op::CreateRoom {
        edit("config.rules", &|it| drop(it.remove("properties")));
        // The kind `designated` needs members' ids, which do not exist yet.
        for power in ["invite", "option_proposal", "decision_opening", "conclusion"] {
            let kinds = ["none", "operator", "any_participant"];
            let kind = json!({ "kind": { "type": "string", "enum": kinds } });
            let authority = json!({ "type": "object", "properties": kind });
            edit(&format!("config.{power}_authority"), &|it| {
                *it = authority.as_object().cloned().unwrap_or_default()
            });
        }
    }
    for (path, note) in wording::notes(op) {
        edit(path, &|it| drop(it.insert("description".into(), (*note).into())));
    }
}

/// Some model providers reject a whole catalog for one array of types or one null in an enum. An
/// optional argument can be left out instead, so its schema need not mention null.
fn lean_schema(op: Op) -> Map<String, Value> {
    let mut schema = Schema::from(openapi::arguments_schema(op));
    RecursiveTransform(remove_null).transform(&mut schema);
    RecursiveTransform(keep_shape).transform(&mut schema);
    std::mem::take(schema.ensure_object())
}

fn keep_shape(schema: &mut Schema) {
    const SHAPE: [&str; 6] = ["type", "enum", "properties", "required", "items", "anyOf"];
    let Some(members) = schema.as_object_mut() else { return };
    if let Some(Value::Array(choices)) = members.get_mut("anyOf") {
        let inner = |it: &Value| it.get("anyOf").and_then(Value::as_array).cloned();
        *choices = choices.iter().flat_map(|it| inner(it).unwrap_or(vec![it.clone()])).collect();
    }
    members.retain(|keyword, value| {
        SHAPE.contains(&keyword.as_str())
            || (keyword == "additionalProperties" && value.is_object())
    });
}

fn remove_null(schema: &mut Schema) {
    let Some(members) = schema.as_object_mut() else { return };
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
        "description": "Say where each of these rooms stands, and whether it needs you. Signed in, omit rooms to list your own.",
        "inputSchema": {
            "type": "object",
            "properties": { "rooms": { "type": "array", "items": room, "maxItems": MAX_LISTED_ROOMS }, "after": text },
            "additionalProperties": false,
        },
        "annotations": { "readOnlyHint": true },
    })
}
