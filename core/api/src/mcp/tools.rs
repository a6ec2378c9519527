//! MCP tools, from the operation table. A tool's arguments are those of its REST call, beside
//! what REST carries in the path and the headers.

use std::collections::BTreeMap;

use quorate_base::{
    error::{Result, invalid},
    fields::parse_json,
};
use serde::Deserialize;
use serde_json::{Map, Value, json, value::RawValue};

use crate::{Access, Arguments, Catalog, Credentials, Draft, HttpRequest, Op, Verb, openapi};

const LIST_ROOMS: &str = "list_rooms";
/// Within the free plan's 50 subrequests.
const MAX_LISTED_ROOMS: usize = 40;

pub enum ToolCall {
    One(Box<Draft>),
    /// Reads for [`list_rooms_reply`]. There is no index across rooms.
    ListRooms(Vec<Draft>),
    Refused(quorate_base::error::ApiError),
}

impl ToolCall {
    pub fn drafts(&self) -> &[Draft] {
        match self {
            Self::One(draft) => std::slice::from_ref(draft),
            Self::ListRooms(drafts) => drafts,
            Self::Refused(_) => &[],
        }
    }
}

fn in_catalog(catalog: Catalog) -> impl Iterator<Item = Op> {
    Op::ALL.iter().copied().filter(move |op| op.spec().catalog.is_some_and(|own| own <= catalog))
}

fn target_argument(op: Op) -> Option<&'static str> {
    op.target_name().or((op == Op::DeleteRoom).then_some("confirm"))
}

pub(super) fn list(catalog: Catalog) -> Vec<Value> {
    in_catalog(catalog)
        .map(describe)
        .chain((catalog == Catalog::Host).then(describe_list_rooms))
        .collect()
}

fn describe(op: Op) -> Value {
    let spec = op.spec();
    let mut schema = openapi::arguments_schema(op);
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
        add("slug", true, "The room: the last part of its /r/<slug> link.");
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

/// `None` if the catalog has no such tool.
pub(super) fn call(
    name: &str,
    catalog: Catalog,
    arguments: BTreeMap<String, &RawValue>,
    request: &HttpRequest,
    mandate: Option<String>,
) -> Option<ToolCall> {
    let op = in_catalog(catalog).find(|op| op.spec().name == name);
    let mut credentials = request.credentials(op.is_some_and(Op::mutates));
    credentials.mandate = mandate.or(credentials.mandate);
    let call = match op {
        Some(op) => draft(op, arguments, credentials).map(|draft| ToolCall::One(draft.into())),
        None if name == LIST_ROOMS && catalog == Catalog::Host => {
            room_reads(&arguments, &credentials).map(ToolCall::ListRooms)
        }
        None => return None,
    };
    Some(call.unwrap_or_else(ToolCall::Refused))
}

pub(crate) fn draft(
    op: Op,
    mut arguments: BTreeMap<String, &RawValue>,
    mut credentials: Credentials,
) -> Result<Draft> {
    let mut take = |name: &str| match arguments.remove(name) {
        Some(value) => serde_json::from_str::<Option<String>>(value.get())
            .map_err(|_| invalid(format!("{name}: must be a string"))),
        None => Ok(None),
    };
    let missing = |name| invalid(format!("missing field `{name}`"));
    let slug = match op {
        Op::CreateRoom => String::new(),
        _ => take("slug")?.ok_or_else(|| missing("slug"))?,
    };
    let target =
        target_argument(op).map(|name| take(name)?.ok_or_else(|| missing(name))).transpose()?;
    credentials.bearer = take("token")?.filter(|token| !token.is_empty()).or(credentials.bearer);
    credentials.idempotency_key = take("idempotency_key")?.or(credentials.idempotency_key);
    if op.spec().access == Access::Reader {
        credentials.password = take("password")?.or(credentials.password);
    }
    Ok(Draft {
        op,
        slug,
        target,
        arguments: Arguments::json(serde_json::to_string(&arguments)?),
        credentials,
    })
}

fn room_reads(arguments: &BTreeMap<String, &RawValue>, shared: &Credentials) -> Result<Vec<Draft>> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct ListRooms {
        rooms: Vec<Held>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Held {
        slug: String,
        token: Option<String>,
    }
    let ListRooms { rooms } = parse_json(&serde_json::to_string(arguments)?)?;
    if rooms.len() > MAX_LISTED_ROOMS {
        return Err(invalid(format!("rooms: at most {MAX_LISTED_ROOMS} in one call")));
    }
    let read = |Held { slug, token }| {
        let credentials = Credentials { bearer: token.or(shared.bearer.clone()), ..shared.clone() };
        Draft { op: Op::Read, slug, target: None, arguments: Arguments::default(), credentials }
    };
    Ok(rooms.into_iter().map(read).collect())
}

/// Cuts each room's agent view, or its error, down to a summary.
pub fn list_rooms_reply(reads: impl Iterator<Item = (String, Value)>) -> String {
    const KEPT: [&str; 7] =
        ["status", "about", "role", "brief", "your_status", "current_through", "error"];
    let summarise = |(slug, read): (String, Value)| {
        let kept =
            KEPT.iter().filter_map(|name| Some(((*name).to_owned(), read.get(name)?.clone())));
        kept.chain([("slug".to_owned(), slug.into())]).collect::<Map<_, _>>()
    };
    json!({ "rooms": reads.map(summarise).collect::<Vec<_>>() }).to_string()
}
