//! REST routing, from the operation table.

use std::{collections::BTreeMap, sync::LazyLock};

use matchit::{InsertError, Match, Router};
use percent_encoding::percent_decode_str;
use quorate_base::error::{ApiError, Code, Result, invalid};

pub use crate::operations::BASE_PATH;
use crate::{Arguments, Credentials, Draft, Header, HttpRequest, Op, Verb};

pub const SOCKET_PROTOCOL: &str = "quorate.v1";

/// The operations at each path. A path may have `{slug}` and one more parameter, the target.
static ROUTER: LazyLock<Result<Router<Vec<Op>>, InsertError>> = LazyLock::new(|| {
    let mut by_path = BTreeMap::<_, Vec<Op>>::new();
    for (path, op) in Op::ALL.iter().filter_map(|op| Some((op.spec().path?, *op))) {
        by_path.entry(path).or_default().push(op);
    }
    let mut router = Router::new();
    for (path, ops) in by_path {
        router.insert([BASE_PATH, path].concat(), ops)?;
    }
    Ok(router)
});

fn find(path: &str) -> Result<Match<'static, '_, &'static Vec<Op>>> {
    let router = ROUTER.as_ref().map_err(ApiError::fault)?;
    router.at(path.trim_end_matches('/')).map_err(|_| {
        Code::NotFound.because("nothing is served at this path").hint("see /v1/openapi.json")
    })
}

/// The value of `Allow` for a path, which is empty where there is no operation.
pub fn allowed_methods(path: &str) -> String {
    let ops = find(path).into_iter().flat_map(|found| found.value);
    ops.map(|op| op.spec().verb.name()).collect::<Vec<_>>().join(", ")
}

/// The credentials in a request's headers, which MCP and A2A accept too.
pub(crate) fn credentials(request: &HttpRequest, mutates: bool) -> Credentials {
    Credentials {
        bearer: request.bearer(),
        mandate: request.header(Header::Mandate),
        password: request.header(Header::RoomPassword),
        idempotency_key: mutates.then(|| request.header(Header::IdempotencyKey)).flatten(),
        verified: None,
    }
}

/// A browser can set no header on a WebSocket but its subprotocols, so those may carry a credential.
fn socket_credentials(request: &HttpRequest) -> Credentials {
    let (given, offered) = (credentials(request, false), request.header(Header::Subprotocols));
    let named = |prefix: &str| {
        let value = offered.as_deref()?.split(',').find_map(|it| it.trim().strip_prefix(prefix))?;
        Some(percent_decode_str(value).decode_utf8_lossy().into_owned())
    };
    Credentials {
        bearer: given.bearer.or_else(|| named("token.")),
        mandate: given.mandate.or_else(|| named("mandate.")),
        password: given.password.or_else(|| named("password.")),
        ..Credentials::default()
    }
}

/// Finds the operation that a request asks for. Its arguments stay unparsed, for the room.
pub fn route(request: &HttpRequest) -> Result<Draft> {
    let Match { value: ops, params } = find(request.path)?;
    let Some(&op) = ops.iter().find(|op| op.spec().verb.name() == request.method) else {
        let allowed = allowed_methods(request.path);
        return Err(Code::MethodNotAllowed.because(format!("this path takes {allowed}")));
    };
    let slug = params.get("slug").unwrap_or_default();
    let target = params.iter().find_map(|(name, value)| (name != "slug").then_some(value));
    let arguments = match op.spec().verb {
        Verb::Get => Arguments::query(request.query),
        _ if request.query.is_empty() => Arguments::json(request.body),
        _ => {
            return Err(invalid("this call takes no query parameters").hint(
                "send arguments as a JSON body, and a token as Authorization: Bearer <token>",
            ));
        }
    };
    let target = match op {
        Op::DeleteRoom => request.header(Header::ConfirmDelete),
        Op::StreamEvents => request.header(Header::LastEventId),
        Op::ReadInvitation => request.bearer(),
        Op::Watch => request.header(Header::Upgrade),
        _ => target.map(|target| percent_decode_str(target).decode_utf8_lossy().into_owned()),
    };
    Ok(Draft {
        op,
        slug: slug.to_owned(),
        target,
        arguments,
        credentials: match op {
            Op::Watch => socket_credentials(request),
            _ => credentials(request, op.mutates()),
        },
    })
}
