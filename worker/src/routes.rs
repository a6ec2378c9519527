//! The Worker's routes, and the checks that come before all of them.

use matchit::Router;
use quorate_core::{
    api::{
        Catalog, Dialect, Header, HttpRequest, HttpResponse, MediaType,
        a2a::{CARD_PATH, ENDPOINT_PATH},
        rest,
    },
    audit,
    error::{ApiError, Code, Result},
    identity::oauth::{RESOURCE_METADATA_PATH, SERVER_METADATA_PATH},
    mail::PAGE_PATH as MAIL_PAGE_PATH,
    registry::{HOSTS_PATH, PAGE_PATH},
    settings::Runtime,
    signin::ACCOUNT_PATH,
    site::{DISCOVERY_PATH, is_loopback},
};

use crate::{
    a2a, admin, audit_log,
    documents::{self, Document},
    gateway::Gateway,
    mail, mcp, pages,
    platform::http::{Headers, Outgoing},
    registry, sign_in,
};

const MAIL_PAGE: &str = "/mail.html";

#[derive(Clone, Copy)]
enum Route {
    Rest,
    Mcp(Catalog),
    A2a,
    SignIn,
    Registry,
    AuditLog,
    Mail,
    Admin,
    Document(Document),
    RoomPage,
    /// A page, by its file below `www/`.
    Page(&'static str),
}

thread_local! {
    static ROUTER: Result<Router<Route>> = router().map_err(ApiError::fault);
}

fn router() -> Result<Router<Route>, matchit::InsertError> {
    let mut router = Router::new();
    for (path, route) in [
        ("/", Route::Page("/home.html")),
        // The verifier is the index, so that a static server opens on it.
        ("/receipt", Route::Page("/index.html")),
        ("/new", Route::Page("/new.html")),
        // It is the same for every room, so opening it wakes none.
        ("/room/{slug}", Route::Page("/member.html")),
        ("/r", Route::RoomPage),
        ("/r/{*slug}", Route::RoomPage),
        (MAIL_PAGE_PATH, Route::Page(MAIL_PAGE)),
        ("/mail/{action}", Route::Mail),
        ("/mcp", Route::Mcp(Catalog::Participant)),
        ("/mcp/host", Route::Mcp(Catalog::Host)),
        (ENDPOINT_PATH, Route::A2a),
        (DISCOVERY_PATH, Route::Document(Document::Discovery)),
        (CARD_PATH, Route::Document(Document::AgentCard)),
        (SERVER_METADATA_PATH, Route::Document(Document::OAuthServer)),
        ("/v1/openapi.json", Route::Document(Document::OpenApi)),
        ("/healthz", Route::Document(Document::Health)),
        ("/readyz", Route::Document(Document::Readiness)),
    ] {
        router.insert(path, route)?;
    }
    // These handlers also take every path below their own.
    for (base, route) in [
        (rest::BASE_PATH, Route::Rest),
        ("/oauth", Route::SignIn),
        (ACCOUNT_PATH, Route::SignIn),
        ("/people", Route::SignIn),
        (PAGE_PATH, Route::Registry),
        (audit::BASE_PATH, Route::AuditLog),
        (admin::BASE_PATH, Route::Admin),
        (RESOURCE_METADATA_PATH, Route::Document(Document::OAuthResource)),
    ] {
        router.insert(base, route)?;
        router.insert(format!("{base}/{{*rest}}"), route)?;
    }
    Ok(router)
}

/// Slashes at the end of a path make no difference to its route.
fn trimmed(path: &str) -> &str {
    Some(path.trim_end_matches('/')).filter(|it| !it.is_empty()).unwrap_or("/")
}

fn find(path: &str) -> Result<Option<Route>> {
    let path = trimmed(path);
    ROUTER.with(|router| {
        Ok(router.as_ref().map_err(Clone::clone)?.at(path).ok().map(|found| *found.value))
    })
}

/// `origin` is that of the request's URL.
pub async fn serve(gateway: &Gateway<'_>, origin: &str) -> Result<Outgoing> {
    let Gateway { deployment, request, .. } = *gateway;
    let HttpRequest { method, path, .. } = *request;
    let (host, route) = (&deployment.host, find(path)?);
    let is_read = matches!(method, "GET" | "HEAD");
    if came_in_clear(gateway, origin) {
        let is_page = matches!(route, Some(Route::Page(_) | Route::RoomPage));
        return insist_on_https(gateway, is_read && is_page).map(Into::into);
    }
    if matches!(route, Some(Route::Admin)) && !host.admin_keys.is_empty() {
        // The page holds nothing until it is given a key.
        return match is_read && trimmed(path) == admin::BASE_PATH {
            true => pages::page(gateway, "/admin.html"),
            false => admin::serve(gateway, origin).await,
        };
    }
    if method == "OPTIONS" {
        return Ok(preflight().into());
    }
    if gateway.site.is_local && (!is_read || matches!(route, Some(Route::Mcp(_)))) {
        check_web_origin(gateway)?;
    }
    let read = match route {
        Some(Route::Rest) => return gateway.forward(rest::route(request)?, Dialect::Rest).await,
        Some(Route::Mcp(catalog)) => return mcp::serve(gateway, catalog).await,
        Some(Route::A2a) if host.a2a => return a2a::serve(gateway).await,
        Some(Route::SignIn) => return Ok(sign_in::serve(gateway).await.into()),
        Some(Route::Registry) if host.registry => {
            return registry::serve(gateway).await.map(Into::into);
        }
        Some(Route::Mail) if host.mail.is_some() => {
            return mail::serve(gateway).await.map(Into::into);
        }
        Some(Route::AuditLog) if host.audit_log => Some(audit_log::serve(gateway).await?.into()),
        Some(Route::Document(it)) => documents::serve(gateway, it).await?.map(Into::into),
        Some(Route::RoomPage) => Some(pages::room(gateway).await?),
        Some(Route::Page(MAIL_PAGE)) if host.mail.is_none() => None,
        // A page's links are relative, so it works at one address only.
        Some(Route::Page(_)) if path != trimmed(path) => Some(redirect("", request).into()),
        Some(Route::Page(file)) => Some(pages::page(gateway, file)?),
        Some(Route::A2a | Route::Admin | Route::Registry | Route::AuditLog | Route::Mail) => None,
        None => pages::asset(gateway)?,
    };
    match read {
        Some(outgoing) if is_read => Ok(outgoing),
        Some(_) => Err(Code::MethodNotAllowed.because("this path takes GET")),
        None => Err(Code::NotFound
            .because("nothing is served at this path")
            .hint(format!("start at {DISCOVERY_PATH}"))),
    }
}

/// Adds the `Allow` header that a 405 must have.
pub fn with_allowed_methods(response: HttpResponse, path: &str) -> HttpResponse {
    if response.status != 405 {
        return response;
    }
    match rest::allowed_methods(path) {
        _ if path == HOSTS_PATH => response.with_header("allow", "GET, POST"),
        allowed if allowed.is_empty() => response.with_header("allow", "GET"),
        allowed => response.with_header("allow", allowed),
    }
}

/// Whether a public host was reached over plain HTTP, without its administrator having given it
/// an `http://` address. workerd always speaks plain HTTP, so there only the proxy can tell.
fn came_in_clear(gateway: &Gateway, origin: &str) -> bool {
    let host = &gateway.deployment.host;
    if gateway.site.is_local || host.public_origin.as_ref().is_some_and(|it| is_http(it)) {
        return false;
    }
    if host.runtime == Runtime::Cloudflare {
        return is_http(origin) && !is_loopback(origin);
    }
    let schemes = Headers::of(gateway.raw).named(&"x-forwarded-proto".into());
    schemes.is_some_and(|list| list.split(',').all(|it| it.trim().eq_ignore_ascii_case("http")))
}

fn is_http(origin: &str) -> bool {
    origin.starts_with("http://")
}

/// Only pages are redirected. A program would follow silently, and go on sending tokens in clear.
fn insist_on_https(gateway: &Gateway, is_page: bool) -> Result<HttpResponse> {
    let origin = gateway.site.origin.replacen("http://", "https://", 1);
    if !is_page {
        return Err(Code::OriginRefused
            .because("this host does not take plain HTTP, which anyone on the way can read")
            .hint(format!("use {origin}, and treat any credential in this request as exposed")));
    }
    Ok(redirect(&origin, gateway.request))
}

/// To the same page at `origin`, which may be empty.
fn redirect(origin: &str, HttpRequest { path, query, .. }: &HttpRequest) -> HttpResponse {
    let separator = if query.is_empty() { "" } else { "?" };
    let location = format!("{origin}{}{separator}{query}", trimmed(path));
    HttpResponse::new(308, MediaType::Json, "").with_header("location", location)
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
