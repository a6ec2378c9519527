//! The OpenAPI 3.1 document, generated from the operation table.

use std::collections::BTreeMap;

use quorate_base::{
    error::{ErrorEnvelope, Result},
    site::{DISCOVERY_PATH, Site},
};
use quorate_identity::oauth;
use quorate_settings::VERSION;
use schemars::{Schema, SchemaGenerator, generate::SchemaSettings, transform::RecursiveTransform};
use serde_json::{
    Map, Value, json,
    value::{RawValue, to_raw_value},
};

use super::{MediaType, Op, Verb, rest::BASE_PATH};
use quorate_room::access::Access;

/// Removes the formats that name Rust's integer types, which validators refuse as unknown, and the
/// line breaks of doc comments.
fn tidy(schema: &mut Schema) {
    if schema.get("format").is_some_and(|format| format != "date-time") {
        schema.remove("format");
    }
    if let Some(Value::String(description)) = schema.get_mut("description") {
        *description = description.replace('\n', " ");
    }
}

/// An operation's arguments as one self-contained schema.
pub(super) fn arguments_schema(op: Op) -> Map<String, Value> {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.inline_subschemas = true);
    let mut schema = op.request_schema(&mut settings.into_generator());
    schemars::transform::Transform::transform(&mut RecursiveTransform(tidy), &mut schema);
    schema.ensure_object().entry("properties").or_insert_with(|| json!({}));
    std::mem::take(schema.ensure_object())
}

/// The [`document`], given as JSON, with this host as its server.
pub fn served_at(document: &str, site: &Site) -> Result<String> {
    let servers = to_raw_value(&json!([{ "url": site.origin }]))?;
    let mut members: BTreeMap<&str, &RawValue> = serde_json::from_str(document)?;
    members.insert("servers", &servers);
    Ok(serde_json::to_string(&members)?)
}

fn reply_generator(definitions_path: &'static str) -> SchemaGenerator {
    SchemaSettings::draft2020_12()
        .for_serialize()
        .with_transform(RecursiveTransform(tidy))
        .with(|settings| settings.definitions_path = definitions_path.into())
        .into_generator()
}

/// Every public operation with the schemas of its request and reply, from which the build makes
/// the npm package's table and types. Replies refer to `$defs`.
pub fn operation_table() -> Value {
    let mut generator = reply_generator("/$defs");
    let public =
        Op::ALL.iter().filter(|op| op.spec().path.is_some() || op.spec().catalog.is_some());
    let describe = |op: &Op| {
        let spec = op.spec();
        json!({
            "name": spec.name,
            "description": spec.description.trim(),
            "verb": spec.verb.name(),
            "path": spec.path.map(|path| [BASE_PATH, path].concat()),
            "target": op.target_name(),
            "request": arguments_schema(*op),
            "reply": op.reply_schema(&mut generator),
        })
    };
    let operations: Vec<_> = public.map(describe).collect();
    generator.subschema_for::<ErrorEnvelope>();
    json!({ "operations": operations, "$defs": generator.take_definitions(true) })
}

/// The document, less its `servers`. Making it takes more CPU time than a request may use, so the
/// build does it, and the Worker passes the text to [`served_at`].
pub fn document() -> Value {
    let mut generator = reply_generator("/components/schemas");
    let mut paths = host_paths();
    for op in Op::ALL {
        let Some(path) = op.spec().path else { continue };
        if let Value::Object(verbs) =
            paths.entry(format!("{BASE_PATH}{path}")).or_insert_with(|| json!({}))
        {
            verbs.insert(op.spec().verb.name().to_lowercase(), operation(*op, &mut generator));
        }
    }
    let header = |name| json!({ "type": "apiKey", "in": "header", "name": name });
    json!({
        "openapi": "3.1.0",
        "info": {
            "title": "Quorate",
            "summary": "A host for the Group Resolution Protocol, v0.1",
            "version": VERSION,
            "license": { "name": "Apache-2.0", "identifier": "Apache-2.0" },
        },
        "paths": paths,
        "components": {
            "schemas": generator.take_definitions(true),
            "securitySchemes": {
                "token": { "type": "http", "scheme": "bearer", "description": "A participant token or an OAuth access token." },
                "mandate": header("X-Mandate"),
                "password": header("X-Room-Password"),
            },
        },
    })
}

fn operation(op: Op, generator: &mut SchemaGenerator) -> Value {
    let spec = op.spec();
    let arguments = arguments_schema(op);
    let fields =
        arguments.get("properties").and_then(Value::as_object).cloned().unwrap_or_default();
    let text = |place: &str, name: &str, required: bool| json!({ "in": place, "name": name, "required": required, "schema": { "type": "string" } });
    let mut parameters = Vec::new();
    parameters.extend((op != Op::CreateRoom).then(|| text("path", "slug", true)));
    parameters.extend(op.target_name().map(|name| text("path", name, true)));
    parameters.extend(op.mutates().then(|| text("header", "Idempotency-Key", false)));
    parameters.extend((op == Op::DeleteRoom).then(|| text("header", "X-Confirm-Delete", true)));
    parameters.extend((op == Op::StreamEvents).then(|| text("header", "Last-Event-ID", false)));
    if spec.verb == Verb::Get {
        parameters.extend(
            fields
                .iter()
                .map(|(name, schema)| json!({ "in": "query", "name": name, "schema": schema })),
        );
    }
    let media_type = if op == Op::StreamEvents { MediaType::EventStream } else { MediaType::Json };
    let mut operation = json!({
        "operationId": spec.name,
        "description": spec.description.trim(),
        "parameters": parameters,
        "security": match spec.access {
            Access::Anyone => json!([{}, { "mandate": [] }]),
            Access::Reader => json!([{}, { "token": [] }, { "mandate": [] }, { "password": [] }]),
            _ => json!([{ "token": [] }, { "mandate": [] }]),
        },
        "responses": {
            "200": response("Done.", media_type, op.reply_schema(generator).to_value()),
            "default": response("Refused.", MediaType::Json, generator.subschema_for::<ErrorEnvelope>().to_value()),
        },
    });
    if let (Value::Object(operation), true) = (&mut operation, op.mutates() && !fields.is_empty()) {
        let required = arguments.contains_key("required");
        let body = json!({ "required": required, "content": { "application/json": { "schema": arguments } } });
        operation.insert("requestBody".into(), body);
    }
    operation
}

fn response(description: &str, media_type: MediaType, schema: Value) -> Value {
    json!({ "description": description, "content": { media_type.name(): { "schema": schema } } })
}

fn host_paths() -> Map<String, Value> {
    let documents = [
        (DISCOVERY_PATH, "discovery", "The host's capabilities and public keys.", "keys"),
        (oauth::RESOURCE_METADATA_PATH, "resource_metadata", "RFC 9728 metadata.", "resource"),
        (oauth::SERVER_METADATA_PATH, "server_metadata", "RFC 8414 metadata.", "token_endpoint"),
        ("/healthz", "health", "The Worker runs, and its settings are valid.", "status"),
        ("/readyz", "readiness", "Rooms' storage answers too.", "status"),
    ];
    let item = |(path, id, description, field): (&str, &str, &str, &str)| {
        let ok = response(
            description,
            MediaType::Json,
            json!({ "type": "object", "required": [field] }),
        );
        (path.to_owned(), json!({ "get": { "operationId": id, "responses": { "200": ok } } }))
    };
    documents.into_iter().map(item).collect()
}
