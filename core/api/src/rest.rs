//! REST routing, from the operation table.

use percent_encoding::percent_decode_str;
use quorate_base::error::{Code, Result, invalid};

use super::{Arguments, Draft, Header, HttpRequest, Op, Verb};

pub const BASE_PATH: &str = "/api/rooms";

/// A path's slug and second parameter, if it fits the pattern.
fn fit<'a>(pattern: &str, path: &'a str) -> Option<(&'a str, Option<&'a str>)> {
    let (mut slug, mut target) = ("", None);
    let mut segments = path.split('/');
    for expected in pattern.split('/') {
        match (expected, segments.next()?) {
            ("{slug}", segment) => slug = segment,
            (_, segment) if expected.starts_with('{') => target = Some(segment),
            (_, segment) if segment == expected => {}
            _ => return None,
        }
    }
    segments.next().is_none().then_some((slug, target))
}

/// The operations at a path below [`BASE_PATH`], whatever their verb.
fn routes(path: &str) -> impl Iterator<Item = (Op, (&str, Option<&str>))> {
    let path = path.strip_prefix(BASE_PATH).map(|path| path.trim_end_matches('/'));
    Op::ALL.iter().filter_map(move |op| Some((*op, fit(op.spec().path?, path?)?)))
}

/// The value of `Allow` for a path.
pub fn allowed_methods(path: &str) -> String {
    routes(path).map(|(op, _)| op.spec().verb.name()).collect::<Vec<_>>().join(", ")
}

pub fn route(request: &HttpRequest) -> Result<Draft> {
    let found = routes(request.path).find(|(op, _)| op.spec().verb.name() == request.method);
    let Some((op, (slug, target))) = found else {
        return Err(match allowed_methods(request.path).as_str() {
            "" => Code::NotFound
                .because("nothing is served at this path")
                .hint("see /v1/openapi.json"),
            allowed => Code::MethodNotAllowed.because(format!("this path takes {allowed}")),
        });
    };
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
        _ => target.map(|target| percent_decode_str(target).decode_utf8_lossy().into_owned()),
    };
    Ok(Draft {
        op,
        slug: slug.to_owned(),
        target,
        arguments,
        credentials: request.credentials(op.mutates()),
    })
}
