//! The administrator's routes, and the checks that come before all of them.

use matchit::Router;
use quorate_core::{
    api::{Dialect, Header, HttpResponse},
    digest::Digest,
    error::{ApiError, Code, Result},
};
use serde_json::json;
use wasm_bindgen::JsValue;

use super::{host, objects, rooms};
use crate::{
    gateway::Gateway,
    log,
    platform::{
        fault,
        http::{self, Outgoing},
    },
};

pub const BASE_PATH: &str = "/admin";

#[derive(Clone, Copy)]
enum Action {
    Host,
    Metrics,
    Probe,
    AdoptKeys,
    WithdrawKey,
    NoteBackup,
    NoteRestoration,
    ListRooms,
    Room(rooms::Act),
    Copy,
    Load,
}

/// A method, the name by which the log knows it, and what it does.
type Endpoint = (&'static str, &'static str, Action);

const ROUTES: &[(&str, &[Endpoint])] = {
    use {Action::*, rooms::Act::*};
    &[
        ("/host", &[("GET", "read_host", Host)]),
        ("/metrics", &[("GET", "read_metrics", Metrics)]),
        ("/probe", &[("GET", "probe", Probe)]),
        ("/keys", &[("POST", "adopt_keys", AdoptKeys)]),
        ("/keys/{name}", &[("DELETE", "withdraw_key", WithdrawKey)]),
        ("/backups", &[("POST", "note_backup", NoteBackup)]),
        ("/restorations", &[("POST", "note_restoration", NoteRestoration)]),
        ("/rooms", &[("GET", "list_rooms", ListRooms)]),
        (
            "/rooms/{name}",
            &[("GET", "read_room", Room(Read)), ("DELETE", "delete_room", Room(Delete))],
        ),
        ("/rooms/{name}/suspend", &[("POST", "suspend_room", Room(Suspend))]),
        ("/rooms/{name}/resume", &[("POST", "resume_room", Room(Resume))]),
        ("/rooms/{name}/token", &[("POST", "reissue_token", Room(ReissueToken))]),
        ("/rooms/{name}/readdress", &[("POST", "readdress_room", Room(Readdress))]),
        ("/rooms/{name}/depart", &[("POST", "depart_room", Room(Depart))]),
        ("/rooms/{name}/arrive", &[("POST", "arrive_room", Room(Arrive))]),
        ("/rooms/{name}/forward", &[("POST", "forward_room", Room(Forward))]),
        ("/objects/{class}/{name}/copy", &[("POST", "copy_object", Copy)]),
        ("/objects/{class}/{name}/load", &[("POST", "load_object", Load)]),
    ]
};

thread_local! {
    static ROUTER: Result<Router<&'static [Endpoint]>> = {
        let mut router = Router::new();
        let inserted = ROUTES.iter().try_for_each(|(path, endpoints)| router.insert(*path, *endpoints));
        inserted.map(|()| router).map_err(ApiError::fault)
    };
}

/// A request that has found its endpoint.
struct Routed {
    operation: &'static str,
    action: Action,
    class: String,
    name: String,
}

/// `origin` is that of the request's URL. Every call is logged, whether or not it is refused.
pub async fn serve(gateway: &Gateway<'_>, origin: &str) -> Result<Outgoing> {
    let routed = admit(gateway, origin).and_then(|()| route(gateway));
    let (operation, room) = match &routed {
        Ok(it)
            if matches!(it.action, Action::Room(_))
                || it.class == gateway.deployment.rooms.class() =>
        {
            (it.operation, it.name.as_str())
        }
        Ok(it) => (it.operation, ""),
        Err(_) => ("admin", ""),
    };
    let result = match &routed {
        Ok(routed) => perform(gateway, routed).await,
        Err(error) => Err(error.clone()),
    };
    log::administration(
        operation,
        room,
        &gateway.client(),
        gateway.request_id,
        result.as_ref().err(),
    );
    let (head, body) = result.unwrap_or_else(|error| http::split(refusal(gateway, error)));
    let response = http::respond_with(&body, &head, gateway.request_id).map_err(fault)?;
    // Every other response may be read by any site.
    for name in ["access-control-allow-origin", "access-control-expose-headers"] {
        response.headers().delete(name).map_err(fault)?;
    }
    Ok(Outgoing::Ready(response))
}

/// Only the administrator's key counts here, and of web pages only the host's own.
fn admit(gateway: &Gateway, origin: &str) -> Result<()> {
    let Gateway { deployment, site, request, .. } = *gateway;
    if request.header(Header::Origin).is_some_and(|it| it != site.origin && it != origin) {
        return Err(Code::OriginRefused.because("no other site's page may administer this host"));
    }
    let how = "send one of QUORATE_ADMIN_KEYS as Authorization: Bearer <key>";
    match request.bearer() {
        Some(key) if deployment.host.admin_keys.contains(&Digest::of(&key)) => Ok(()),
        Some(_) => Err(Code::InvalidToken.because("that is not an administrator's key").hint(how)),
        None => Err(Code::AuthRequired.because("this call needs an administrator's key").hint(how)),
    }
}

fn route(gateway: &Gateway) -> Result<Routed> {
    let request = gateway.request;
    let path = request.path.strip_prefix(BASE_PATH).unwrap_or_default().trim_end_matches('/');
    ROUTER.with(|router| {
        let found = router.as_ref().map_err(Clone::clone)?.at(path).map_err(|_| {
            Code::NotFound
                .because("nothing is served at this path")
                .hint("see docs/administration.md")
        })?;
        let Some(&(_, operation, action)) = found.value.iter().find(|it| it.0 == request.method)
        else {
            let allowed: Vec<_> = found.value.iter().map(|it| it.0).collect();
            let why = format!("this path takes {}", allowed.join(", "));
            return Err(Code::MethodNotAllowed
                .because(why)
                .details(json!({ "allow": allowed.join(", ") })));
        };
        let parameter = |name| {
            let text = found.params.get(name).unwrap_or_default();
            percent_encoding::percent_decode_str(text).decode_utf8_lossy().into_owned()
        };
        Ok(Routed { operation, action, class: parameter("class"), name: parameter("name") })
    })
}

async fn perform(gateway: &Gateway<'_>, routed: &Routed) -> Result<(HttpResponse, JsValue)> {
    let Routed { action, class, name, .. } = routed;
    let reply = match *action {
        Action::Metrics => return host::metrics(gateway).await.map(http::split),
        Action::Probe => return Ok(host::probe(gateway)),
        Action::Copy => return objects::copy(gateway, class, name).await,
        Action::Load => objects::load(gateway, class, name).await?,
        Action::Host => host::describe(gateway).await?,
        Action::AdoptKeys => host::adopt_keys(gateway).await?,
        Action::WithdrawKey => host::withdraw_key(gateway, name).await?,
        Action::NoteBackup => host::note_backup(gateway).await?,
        Action::NoteRestoration => host::note_restoration(gateway).await?,
        Action::ListRooms => rooms::list(gateway).await?,
        Action::Room(act) => rooms::perform(gateway, act, name).await?,
    };
    Ok(http::split(HttpResponse::json(200, reply)))
}

/// The administrator is told the cause that a member would be spared.
fn refusal(gateway: &Gateway, error: ApiError) -> HttpResponse {
    let cause = error.cause.clone();
    let error = cause.into_iter().fold(error, ApiError::hint);
    let response = Dialect::Rest.failure(&error, gateway.request_id, None);
    match (response.status, error.details.as_ref().and_then(|it| it.get("allow")?.as_str())) {
        (401, _) => response.with_header("www-authenticate", "Bearer"),
        (405, Some(allowed)) => response.with_header("allow", allowed),
        _ => response,
    }
}
