//! The MCP endpoints. They keep no state: a tool call is a call to a room.

use futures_util::future::try_join_all;
use quorate_core::{
    api::{
        self, Catalog, Credentials, Dialect, Draft, Header, HttpResponse,
        mcp::{self, OwnRooms, Received, ToolCall, Work},
    },
    error::{ApiError, Code, Result, invalid},
    identity::{Action, Presented, oauth},
    signin::rooms::RoomsOf,
};
use serde_json::Value;
use web_sys::Response;

use crate::{
    gateway::Gateway,
    log,
    platform::{self, body::read_up_to, http::Outgoing},
};

pub async fn serve(gateway: &Gateway<'_>, catalog: Catalog) -> Result<Outgoing> {
    let tools = match catalog {
        Catalog::Participant => include_str!("../generated/participant-tools.json"),
        Catalog::Host => include_str!("../generated/host-tools.json"),
    };
    let mut received = mcp::receive(gateway.request, mcp::Endpoint { catalog, tools });
    if let Err(error) = authenticate(gateway, &mut received).await {
        log::failure(&error, gateway.request_id, None, "");
        let response = Dialect::Rest.failure(&error, gateway.request_id, None);
        let reason = if error.asks_for_sign_in() { "" } else { r#", error="invalid_token""# };
        return Ok(match response.status {
            401 => response.challenging(&(challenge(gateway, &Action::ALL) + reason)).into(),
            _ => response.into(),
        });
    }
    if let Some(refusal) = ask_for_scope(gateway, &received) {
        return Ok(refusal.into());
    }
    match received {
        Received::One(work) => Ok(perform(gateway, work).await),
        Received::Batch(all) => {
            let mut bodies = Vec::new();
            for work in all {
                bodies.push(batched_body(gateway, work).await);
            }
            Ok(mcp::batch_response(&bodies)?.into())
        }
    }
}

/// A client checks that the metadata is that of the very address which it called.
fn challenge(gateway: &Gateway, actions: &[Action]) -> String {
    let metadata = api::challenge(gateway.site, gateway.request.path.trim_end_matches('/'));
    format!(r#"{metadata}, scope="{}""#, oauth::scopes(actions).join(" "))
}

/// MCP clients get or renew an access token only on an HTTP 401, not on a tool's error. So a token is
/// checked before anything is done, and a lone call with no credential is readied to answer with one.
async fn authenticate(gateway: &Gateway<'_>, received: &mut Received) -> Result<()> {
    let check = async |token: String| {
        let grant = gateway.deployment.verify(Presented::AccessToken(&token), gateway.site).await?;
        grant.check_validity(platform::now()).and(grant.check_revocation()).map(|()| grant)
    };
    let is_anonymous = |it: &Credentials| it.bearer.is_none() && it.mandate.is_none();
    let in_header = Credentials { bearer: gateway.request.bearer(), ..Credentials::default() };
    let has_mandate = || gateway.request.header(Header::Mandate).is_some();
    if mcp::wants_sign_in(gateway.request) && is_anonymous(&in_header) && !has_mandate() {
        return Err(Code::AuthRequired
            .because("this address asks you to sign in")
            .until_signed_in());
    }
    let shared = in_header.access_token().filter(|_| !has_mandate());
    let grant = match shared {
        Some(token) => Some(check(token.to_owned()).await?),
        None => None,
    };
    for draft in received.work().iter().flat_map(Work::drafts) {
        if let Some(own) = draft.credentials.access_token().filter(|own| Some(*own) != shared) {
            check(own.to_owned()).await?;
        }
    }
    // A batch's calls may be minutes apart, so each looks its token up again.
    let Received::One(Work::Call(responder, call)) = received else { return Ok(()) };
    let host = &gateway.deployment.host;
    let can_help = call.may_need_sign_in() && (host.provider.is_some() || host.issuers.is_none());
    for credentials in call.credentials_mut() {
        if can_help && is_anonymous(credentials) {
            responder.challenge = Some(challenge(gateway, &Action::ALL));
        } else if credentials.access_token() == shared {
            credentials.verified = grant.clone().map(Box::new);
        }
    }
    Ok(())
}

/// A 403 that names the missing scope lets a client ask its person for more. It names those held
/// too, or the new approval would lack them.
fn ask_for_scope(gateway: &Gateway, received: &Received) -> Option<HttpResponse> {
    let Received::One(Work::Call(_, ToolCall::One(draft))) = received else { return None };
    let grant = draft.credentials.verified.as_ref().filter(|grant| grant.person.is_some())?;
    let needed = draft.op.spec().action?;
    let error = grant.check_action(needed).err()?;
    let actions = [grant.actions.as_slice(), &[needed]].concat();
    let challenge = challenge(gateway, &actions) + r#", error="insufficient_scope""#;
    Some(refusal(gateway, &Dialect::Rest, &error).with_header("www-authenticate", challenge))
}

/// Each room's slug, with its view or its refusal.
async fn read_all(gateway: &Gateway<'_>, drafts: Vec<Draft>) -> Result<Vec<(String, Value)>> {
    let read = async |draft: Draft| Ok((draft.slug.clone(), gateway.call(draft).await?.1));
    try_join_all(drafts.into_iter().map(read)).await
}

async fn list_own_rooms(gateway: &Gateway<'_>, mut own: OwnRooms) -> Result<String> {
    let grant = gateway.grant_of(&mut own.credentials).await?;
    let rooms =
        grant.as_ref().and_then(|it| RoomsOf::person(it, gateway.site)).ok_or_else(|| {
            let why = "the host keeps a list of rooms only for those who have signed in";
            Code::AuthRequired
                .because(why)
                .hint("pass rooms, each a slug and token")
                .until_signed_in()
        })?;
    own.credentials.verified = grant.clone().map(Box::new);
    let records = &**gateway.deployment;
    let mut slugs = rooms.list(records).await?;
    // A slug admits its holder to an unlisted room, so a token for one room learns of no other.
    slugs.retain(|slug| grant.as_ref().is_some_and(|it| it.check_room(slug, &[]).is_ok()));
    let start = own.after.as_ref().map_or(Ok(0), |after| {
        let place = slugs.iter().position(|slug| slug == after).map(|at| at + 1);
        place.ok_or_else(|| invalid("after: is not one of your rooms; list them from the start"))
    })?;
    let mut pages = slugs.get(start..).unwrap_or_default().chunks(mcp::MAX_LISTED_ROOMS);
    let page = pages.next().unwrap_or_default();
    let next_after = pages.next().and(page.last());
    let reads = read_all(gateway, page.iter().map(|slug| own.read(slug)).collect()).await?;
    let (seated, others): (Vec<_>, Vec<_>) = reads.into_iter().partition(|it| may_be_seated(&it.1));
    // The next page starts from its cursor, which must therefore stay listed.
    let others = others.into_iter().map(|(slug, _)| slug).filter(|it| Some(it) != next_after);
    rooms.forget(records, &others.collect::<Vec<_>>(), platform::now()).await?;
    Ok(mcp::list_rooms_reply(seated, next_after))
}

/// A room that fails for another reason stays on the list, with its error.
fn may_be_seated(read: &Value) -> bool {
    match read.pointer("/error/code") {
        Some(code) => code != Code::JoinRequired.name() && code != Code::RoomNotFound.name(),
        None => read.get("role").is_some(),
    }
}

async fn perform(gateway: &Gateway<'_>, work: Work) -> Outgoing {
    let (dialect, call) = match work {
        Work::Call(responder, call) => (Dialect::Mcp(responder), call),
        Work::Answered(response) => {
            log::protocol_failure("mcp", &response, gateway.request_id);
            return response.into();
        }
    };
    let result = match call {
        ToolCall::One(draft) => gateway.forward(*draft, dialect.clone()).await,
        ToolCall::ListRooms(drafts) => read_all(gateway, drafts)
            .await
            .map(|reads| dialect.success(mcp::list_rooms_reply(reads, None)).into()),
        ToolCall::ListOwnRooms(own) => {
            Box::pin(list_own_rooms(gateway, own)).await.map(|reply| dialect.success(reply).into())
        }
        ToolCall::Refused(error) => Err(error),
    };
    result.unwrap_or_else(|error| refusal(gateway, &dialect, &error).into())
}

/// The response to one message of a batch. Its failure must not hide what the others have done.
async fn batched_body(gateway: &Gateway<'_>, work: Work) -> String {
    let dialect = match &work {
        Work::Call(responder, _) => Dialect::Mcp(responder.clone()),
        Work::Answered(_) => Dialect::Rest,
    };
    let read = async {
        let response: Response = match perform(gateway, work).await {
            Outgoing::Made(response) => return Ok(response.body),
            Outgoing::Ready(response) => response,
            Outgoing::Forwarded(promise) => promise.await.map_err(platform::fault)?.into(),
        };
        let limit = mcp::MAX_BATCHED_RESULT_BYTES;
        let bytes = read_up_to(response.body(), limit).await.map_err(platform::fault)?;
        let too_large = || {
            let why = format!(
                "the call succeeded, but its result is over a batch's limit of {limit} bytes"
            );
            Code::InputTooLarge.because(why).hint("to read it, send the call by itself")
        };
        String::from_utf8(bytes.ok_or_else(too_large)?)
            .map_err(|error| ApiError::fault(error.utf8_error()))
    };
    read.await.unwrap_or_else(|error| refusal(gateway, &dialect, &error).body)
}

fn refusal(gateway: &Gateway, dialect: &Dialect, error: &ApiError) -> HttpResponse {
    log::failure(error, gateway.request_id, None, "");
    dialect.failure(error, gateway.request_id, None)
}
