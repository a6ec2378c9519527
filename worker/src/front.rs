//! The Worker's routes.

use std::cell::Cell;

use futures_util::future::try_join_all;
use js_sys::Promise;
use quorate_core::{
    advertisements,
    api::{
        self, Catalog, Dialect, Header, HttpRequest, HttpResponse, MediaType, Op, a2a,
        mcp::{self, Received, ToolCall, Work},
        openapi, rest,
    },
    audit,
    digest::Digest,
    error::{ApiError, Code, Result},
    identity::{
        Presented,
        oauth::{self, OAuthError, TokenRequest},
    },
    ids::{self, Entropy},
    registry,
    settings::VERSION,
    site::{DISCOVERY_PATH, Site},
};
use serde_json::{Value, json};
use wasm_bindgen::JsValue;
use web_sys::{Request, Response};

use crate::{
    audit_log,
    deployment::Deployment,
    entry::{self, Eventual},
    gateway::Gateway,
    log, pages,
    platform::{
        self, SystemEntropy,
        http::{self, Body, Headers},
    },
};

pub enum Answer {
    /// A room's response, on its way.
    Forwarded(Promise),
    Ready(Response),
    Made(HttpResponse),
}

impl From<HttpResponse> for Answer {
    fn from(response: HttpResponse) -> Self {
        Self::Made(response)
    }
}

pub async fn serve(raw: Request, env: worker::Env, body: Body) -> Eventual {
    let headers = Headers::of(&raw);
    let request_id = request_id(&headers);
    let (url, method) = (raw.url(), raw.method());
    let (origin, path, query) = split_url(&url);
    let mut site = None;
    let answer = async {
        let body = body.text(&raw).await?;
        let deployment = Deployment::of(&env)?;
        let site = site.insert(deployment.site(origin)?);
        let request = HttpRequest {
            method: &method,
            path,
            query,
            body: &body,
            headers: &|it| headers.known(it),
        };
        route(&Gateway {
            deployment: &deployment,
            site,
            request: &request,
            raw: &raw,
            request_id: &request_id,
        })
        .await
    };
    let response = match answer.await {
        Ok(Answer::Forwarded(response)) => return Ok(entry::pass_on(&response, &request_id)),
        Ok(Answer::Ready(response)) => return Ok(response.into()),
        Ok(Answer::Made(response)) => response,
        Err(error) => refuse(&error, &Dialect::Rest, &request_id, site.as_ref(), path),
    };
    http::respond(&response, &request_id).map(Into::into)
}

pub fn room_failed(request_id: &str, exception: JsValue) -> Eventual {
    let response = refuse(&platform::fault(exception), &Dialect::Rest, request_id, None, "");
    http::respond(&response, request_id).map(Into::into)
}

fn refuse(
    error: &ApiError,
    dialect: &Dialect,
    request_id: &str,
    site: Option<&Site>,
    path: &str,
) -> HttpResponse {
    log::failure(error, request_id, None, "");
    let response = dialect.failure(error, request_id, site);
    match rest::allowed_methods(path) {
        _ if error.code != Code::MethodNotAllowed => response,
        _ if path == registry::HOSTS_PATH => response.with_header("allow", "GET, POST"),
        allowed if allowed.is_empty() => response.with_header("allow", "GET"),
        allowed => response.with_header("allow", allowed),
    }
}

async fn route(gateway: &Gateway<'_>) -> Result<Answer> {
    let HttpRequest { method, path, .. } = *gateway.request;
    if method == "OPTIONS" {
        return Ok(preflight().into());
    }
    let is_read = matches!(method, "GET" | "HEAD");
    if gateway.site.is_local && (!is_read || path.starts_with("/mcp")) {
        check_web_origin(gateway)?;
    }
    match path {
        _ if path.starts_with(rest::BASE_PATH) => gateway
            .forward(rest::route(gateway.request)?, Dialect::Rest)
            .await
            .map(Answer::Forwarded),
        "/mcp" | "/mcp/" => serve_mcp(gateway, Catalog::Participant).await,
        "/mcp/host" | "/mcp/host/" => serve_mcp(gateway, Catalog::Host).await,
        a2a::ENDPOINT_PATH if gateway.deployment.host.a2a => crate::a2a::serve(gateway).await,
        _ if gateway.deployment.host.registry && path.starts_with(registry::PAGE_PATH) => {
            crate::registry::serve(gateway).await.map(Into::into)
        }
        oauth::TOKEN_PATH if method == "POST" => {
            Ok(oauth_response(exchange_token(gateway).await, gateway).into())
        }
        _ if path.starts_with("/oauth/") => {
            Ok(oauth_response(Err(OAuthError::no_accounts()), gateway).into())
        }
        _ => match (serve_document(gateway).await?, is_read) {
            (Some(answer), true) => Ok(answer),
            (Some(_), false) => Err(Code::MethodNotAllowed.because("this path takes GET")),
            (None, _) => Err(Code::NotFound
                .because("nothing is served at this path")
                .hint(format!("start at {DISCOVERY_PATH}"))),
        },
    }
}

async fn serve_document(gateway: &Gateway<'_>) -> Result<Option<Answer>> {
    let Gateway { deployment, site, request, .. } = *gateway;
    Ok(match request.path {
        DISCOVERY_PATH => Some(cacheable(api::discovery(
            &deployment.host,
            site,
            advertisements(&deployment.host, site),
        ))),
        oauth::SERVER_METADATA_PATH => Some(cacheable(oauth::server_metadata(site))),
        "/v1/openapi.json" => {
            Some(cacheable(openapi::served_at(include_str!("../generated/openapi.json"), site)?))
        }
        a2a::CARD_PATH if deployment.host.a2a => {
            Some(cacheable(a2a::agent_card(&deployment.host, site)))
        }
        "/healthz" => {
            Some(HttpResponse::json(200, json!({ "status": "ok", "version": VERSION })).into())
        }
        "/readyz" => Some(readiness(gateway).await.into()),
        path if deployment.host.audit_log && path.starts_with(audit::BASE_PATH) => {
            Some(audit_log::serve(gateway).await?.into())
        }
        path => match path.strip_prefix(oauth::RESOURCE_METADATA_PATH) {
            Some(resource) => oauth::resource_metadata(site, resource).map(cacheable),
            None => pages::serve(gateway).await?,
        },
    })
}

fn cacheable(document: impl ToString) -> Answer {
    HttpResponse::json(200, document).with_header("cache-control", "public, max-age=60").into()
}

/// Storage answers if it can say that a room does not exist.
async fn readiness(gateway: &Gateway<'_>) -> HttpResponse {
    let probe = Gateway { request_id: log::UNLOGGED, ..*gateway };
    match probe
        .call_anonymously(Op::Embed, &ids::slug(Digest::of("readiness")))
        .await
        .inspect_err(|error| log::failure(error, gateway.request_id, None, ""))
    {
        Ok((404, _)) => HttpResponse::json(200, json!({ "status": "ready" })),
        _ => HttpResponse::json(503, json!({ "status": "not_ready" })),
    }
}

async fn serve_mcp(gateway: &Gateway<'_>, catalog: Catalog) -> Result<Answer> {
    let tools = match catalog {
        Catalog::Participant => include_str!("../generated/participant-tools.json"),
        Catalog::Host => include_str!("../generated/host-tools.json"),
    };
    let received = mcp::receive(gateway.request, mcp::Endpoint { catalog, tools });
    // MCP clients renew an access token only on an HTTP 401, not on a tool's error.
    for draft in received.work().iter().flat_map(Work::drafts) {
        if let Some(token @ Presented::AccessToken(_)) = draft.credentials.presented() {
            let grant = gateway.deployment.verify(token, gateway.site).await?;
            grant.check_validity(platform::now()).and(grant.check_revocation())?;
        }
    }
    match received {
        Received::One(work) => Ok(do_mcp_work(gateway, work).await),
        Received::Batch(all) => {
            let mut bodies = Vec::new();
            for work in all {
                bodies.push(batched_body(gateway, work).await);
            }
            Ok(mcp::batch_response(&bodies)?.into())
        }
    }
}

async fn do_mcp_work(gateway: &Gateway<'_>, work: Work) -> Answer {
    let (dialect, call) = match work {
        Work::Call(responder, call) => (Dialect::Mcp(responder), call),
        Work::Answered(response) => {
            log::protocol_failure("mcp", &response, gateway.request_id);
            return response.into();
        }
    };
    let result = match call {
        ToolCall::One(draft) => {
            gateway.forward(*draft, dialect.clone()).await.map(Answer::Forwarded)
        }
        ToolCall::ListRooms(drafts) => {
            let slugs: Vec<_> = drafts.iter().map(|draft| draft.slug.clone()).collect();
            let reads = try_join_all(drafts.into_iter().map(|draft| gateway.call(draft))).await;
            let views =
                reads.map(|reads| slugs.into_iter().zip(reads.into_iter().map(|(_, view)| view)));
            views.map(|views| dialect.success(mcp::list_rooms_reply(views)).into())
        }
        ToolCall::Refused(error) => Err(error),
    };
    result.unwrap_or_else(|error| refuse(&error, &dialect, gateway.request_id, None, "").into())
}

/// The response to one message of a batch. Its failure must not hide what the others have done.
async fn batched_body(gateway: &Gateway<'_>, work: Work) -> String {
    let dialect = match &work {
        Work::Call(responder, _) => Dialect::Mcp(responder.clone()),
        Work::Answered(_) => Dialect::Rest,
    };
    let read = async {
        let response: Response = match do_mcp_work(gateway, work).await {
            Answer::Made(response) => return Ok(response.body),
            Answer::Ready(response) => response,
            Answer::Forwarded(promise) => promise.await.map_err(platform::fault)?.into(),
        };
        let limit = mcp::MAX_BATCHED_RESULT_BYTES;
        let bytes = http::read_up_to(response.body(), limit, 0).await.map_err(platform::fault)?;
        let too_large = || {
            let why = format!(
                "the call succeeded, but its result is over a batch's limit of {limit} bytes"
            );
            Code::InputTooLarge.because(why).hint("to read it, send the call by itself")
        };
        String::from_utf8(bytes.ok_or_else(too_large)?)
            .map_err(|error| ApiError::fault(error.utf8_error()))
    };
    read.await.unwrap_or_else(|error| refuse(&error, &dialect, gateway.request_id, None, "").body)
}

async fn exchange_token(gateway: &Gateway<'_>) -> Result<Value, OAuthError> {
    let Gateway { deployment, site, request, .. } = *gateway;
    let asked = TokenRequest::parse(request.body, site)?;
    let grant = deployment.verify(Presented::Mandate(&asked.mandate), site).await?;
    asked.issue(grant, deployment.host.issuer_policy(), site, platform::now())
}

fn oauth_response(result: Result<Value, OAuthError>, gateway: &Gateway) -> HttpResponse {
    match result {
        Ok(token) => HttpResponse::json(200, token),
        Err(error) => {
            log::oauth_failure(&error, gateway.request_id);
            HttpResponse::json(error.http_status(), json!(error))
        }
    }
}

fn check_web_origin(gateway: &Gateway) -> Result<()> {
    match gateway.request.header(Header::Origin) {
        Some(origin) if !gateway.site.accepts_web_origin(&origin) => Err(Code::OriginRefused
            .because("a local host takes changes only from local pages and programs")),
        _ => Ok(()),
    }
}

fn preflight() -> HttpResponse {
    HttpResponse::new(204, MediaType::Json, "")
        .with_header("access-control-allow-methods", "GET, POST, PATCH, DELETE")
        .with_header("access-control-allow-headers", Header::NAMES.join(", "))
        .with_header("access-control-max-age", "86400")
}

/// Origin, path and query. The runtime has already normalised the URL.
fn split_url(url: &str) -> (&str, &str, &str) {
    let (address, query) = url.split_once('?').unwrap_or((url, ""));
    let path_start = address.match_indices('/').nth(2).map_or(address.len(), |(at, _)| at);
    let (origin, path) = address.split_at_checked(path_start).unwrap_or((address, ""));
    (origin, path, query)
}

/// The caller's correlation id, or the next of a count that each isolate starts at random.
fn request_id(headers: &Headers) -> String {
    thread_local! {
        static NEXT: Cell<u64> = Cell::new(SystemEntropy.bytes().map_or(0, |it| Digest(it).leading_u64() >> 17));
    }
    let is_usable = |id: &String| {
        (1..=128).contains(&id.len()) && id.bytes().all(|byte| byte.is_ascii_graphic())
    };
    let given = headers.known(Header::CorrelationId).filter(is_usable);
    given.unwrap_or_else(|| format!("{:012x}", NEXT.replace(NEXT.get() + 1)))
}
