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
    /// Reads for [`list_rooms_reply`].
    ListRooms(Vec<Draft>),
    ListOwnRooms(OwnRooms),
    Refused(ApiError),
}

/// A page of the rooms of the person behind these credentials.
pub struct OwnRooms {
    pub credentials: Credentials,
    /// The last slug of the page before.
    pub after: Option<String>,
}

impl OwnRooms {
    pub fn read(&self, slug: &str) -> Draft {
        read(slug, self.credentials.clone())
    }
}

fn read(slug: &str, credentials: Credentials) -> Draft {
    let (slug, arguments) = (slug.to_owned(), Arguments::default());
    Draft { op: Op::Read, slug, target: None, arguments, credentials }
}

impl ToolCall {
    pub fn drafts(&self) -> &[Draft] {
        match self {
            Self::One(draft) => std::slice::from_ref(draft),
            Self::ListRooms(drafts) => drafts,
            Self::ListOwnRooms(_) | Self::Refused(_) => &[],
        }
    }

    pub fn credentials_mut(&mut self) -> Vec<&mut Credentials> {
        match self {
            Self::One(draft) => vec![&mut draft.credentials],
            Self::ListRooms(drafts) => drafts.iter_mut().map(|it| &mut it.credentials).collect(),
            Self::ListOwnRooms(own) => vec![&mut own.credentials],
            Self::Refused(_) => Vec::new(),
        }
    }

    /// Whether a refusal may come only of the caller's being nobody.
    pub fn may_need_sign_in(&self) -> bool {
        match self {
            Self::One(draft) => matches!(draft.op, Op::CreateRoom | Op::Join),
            Self::ListOwnRooms(_) => true,
            Self::ListRooms(_) | Self::Refused(_) => false,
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
            list_rooms(&arguments, credentials)
        }
        None => return None,
    };
    Some(call.unwrap_or_else(ToolCall::Refused))
}

fn list_rooms(arguments: &ToolArguments, shared: Credentials) -> Result<ToolCall> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct ListRooms {
        rooms: Option<Vec<Held>>,
        after: Option<String>,
    }
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields)]
    struct Held {
        slug: String,
        token: Option<String>,
    }
    let ListRooms { rooms, after } = parse_json(&serde_json::to_string(arguments)?)?;
    // A model that is signed in may send an empty list where it means to send none.
    let is_signed_in = shared.access_token().is_some();
    let Some(rooms) = rooms.filter(|rooms| !(rooms.is_empty() && is_signed_in)) else {
        let after = after.filter(|after| !after.is_empty());
        return Ok(ToolCall::ListOwnRooms(OwnRooms { credentials: shared, after }));
    };
    if rooms.len() > MAX_LISTED_ROOMS {
        return Err(invalid(format!("rooms: at most {MAX_LISTED_ROOMS} in one call")));
    }
    let read_held = |Held { slug, token }| {
        let bearer = token.filter(|token| !token.is_empty()).or(shared.bearer.clone());
        read(slug_in(&slug), Credentials { bearer, ..shared.clone() })
    };
    Ok(ToolCall::ListRooms(rooms.into_iter().map(read_held).collect()))
}

/// Cuts each room's agent view, or its error, down to a summary.
pub fn list_rooms_reply(reads: Vec<(String, Value)>, next_after: Option<&String>) -> String {
    const KEPT: [&str; 7] =
        ["status", "about", "role", "brief", "your_status", "current_through", "error"];
    let summarise = |(slug, read): (String, Value)| {
        let kept =
            KEPT.iter().filter_map(|name| Some(((*name).to_owned(), read.get(name)?.clone())));
        kept.chain([("slug".to_owned(), slug.into())]).collect::<Map<_, _>>()
    };
    let rooms: Vec<_> = reads.into_iter().map(summarise).collect();
    match next_after {
        Some(slug) => json!({ "ok": true, "rooms": rooms, "next_after": slug }).to_string(),
        None => json!({ "ok": true, "rooms": rooms }).to_string(),
    }
}
