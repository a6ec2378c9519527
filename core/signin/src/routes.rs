//! The paths below `/oauth`, `/account` and `/people`.

use quorate_api::HttpResponse;
use quorate_base::site::DISCOVERY_PATH;
use quorate_identity::{
    PEOPLE_PATH,
    oauth::{OAuthError, TOKEN_PATH},
};
use serde_json::json;

use crate::{
    form::bad_request,
    pages::{self, MessagePage},
    paths::*,
    platform::{OAuthResult, Platform, Visit},
    standing::issuer_document,
};

pub async fn serve(visit: &Visit<'_, impl Platform>) -> HttpResponse {
    let path = visit.request.path.trim_end_matches('/');
    let takes_cookie =
        matches!(path, AUTHORIZE_PATH | DEVICE_PATH) || path.starts_with(ACCOUNT_PATH);
    let answer = async {
        // A browser may send its cookie whoever wrote the form.
        if takes_cookie && visit.request.method == "POST" {
            visit.check_same_origin()?;
        }
        route(visit, path).await
    };
    let is_page = takes_cookie && path != PAGE_TOKEN_PATH;
    let response = answer.await.unwrap_or_else(|error| refusal(visit, &error, is_page));
    match takes_cookie {
        // Unlike the rest of the host, these are not for other sites to read (RFC 9700, 2.6).
        true => response.with_header("access-control-allow-origin", &visit.site.origin),
        false => response,
    }
}

/// Programs are refused in OAuth's JSON, and people with a page.
fn refusal(visit: &Visit<'_, impl Platform>, error: &OAuthError, is_page: bool) -> HttpResponse {
    if error.error != "authorization_pending" {
        visit.platform.log(error);
    }
    let page = is_page.then(|| error_page(visit, error).ok()).flatten();
    let mut response = page.unwrap_or_else(|| HttpResponse::json(error.status, json!(error)));
    response.headers.extend(error.retry_after.map(|it| ("retry-after", it.to_string())));
    response
}

async fn route(visit: &Visit<'_, impl Platform>, path: &str) -> OAuthResult {
    match (visit.request.method, path) {
        ("POST", TOKEN_PATH) => visit.token().await,
        ("POST", REGISTER_PATH) => visit.register().await,
        ("POST", DEVICE_AUTHORIZATION_PATH) => visit.start_device().await,
        ("GET" | "POST", AUTHORIZE_PATH) => visit.authorize().await,
        ("GET" | "POST", DEVICE_PATH) => visit.device_page().await,
        ("GET" | "HEAD", ACCOUNT_PATH) => visit.account_page().await,
        ("POST", REVOKE_PATH) => visit.revoke().await,
        ("POST", PAGE_TOKEN_PATH) => visit.page_token().await,
        ("GET", SIGN_IN_PATH) => visit.sign_in().await,
        ("GET", CALLBACK_PATH) => visit.finish_sign_in().await,
        ("POST", SIGN_OUT_PATH) => visit.sign_out().await,
        ("GET" | "HEAD", _) if path.starts_with(PEOPLE_PATH) => issuer(visit, path).await,
        _ => Err(not_found()),
    }
}

fn not_found() -> OAuthError {
    bad_request("nothing is served at this path, with this method").with_status(404)
}

async fn issuer(visit: &Visit<'_, impl Platform>, path: &str) -> OAuthResult {
    let id = path.strip_prefix(PEOPLE_PATH).and_then(|rest| rest.strip_suffix(DISCOVERY_PATH));
    let document = issuer_document(visit.platform, id.ok_or_else(not_found)?, visit.host).await?;
    Ok(HttpResponse::json(200, json!(document.ok_or_else(not_found)?)))
}

fn error_page(visit: &Visit<'_, impl Platform>, error: &OAuthError) -> OAuthResult {
    let (frame, text) = (visit.frame(None), &error.error_description);
    let page = MessagePage { frame, title: "That did not work", text, is_error: true, link: None };
    pages::render(error.status, &page)
}
