//! From a `tools/call` to the calls that it makes of rooms.

use quorate_base::{
    error::{ApiError, Result, invalid},
    fields::parse_json,
};
use serde::Deserialize;
use serde_json::{Map, Value, json};

use super::{
    arguments::{ToolArguments, draft, slug_in},
    catalog::{LIST_ROOMS, MAX_LISTED_ROOMS, in_catalog},
};
use crate::{Arguments, Catalog, Credentials, Draft, HttpRequest, Op, rest};

/// What the Worker must do for one `tools/call`.
pub enum ToolCall {
    One(Box<Draft>),
    /// Reads for [`list_rooms_reply`]. There is no index across rooms.
    ListRooms(Vec<Draft>),
    Refused(ApiError),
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

/// `None` if the catalog has no such tool.
pub(super) fn call(
    name: &str,
    catalog: Catalog,
    arguments: ToolArguments,
    request: &HttpRequest,
    mandate: Option<String>,
) -> Option<ToolCall> {
    let op = in_catalog(catalog).find(|op| op.spec().name == name);
    let mut credentials = rest::credentials(request, op.is_some_and(Op::mutates));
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

fn room_reads(arguments: &ToolArguments, shared: &Credentials) -> Result<Vec<Draft>> {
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
        let slug = slug_in(&slug).to_owned();
        let bearer = token.filter(|token| !token.is_empty()).or(shared.bearer.clone());
        let credentials = Credentials { bearer, ..shared.clone() };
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
    json!({ "ok": true, "rooms": reads.map(summarise).collect::<Vec<_>>() }).to_string()
}
