//! The one way in which the host contacts an address that a user chose.

use std::pin::pin;

use futures_util::future::{Either, select};
use js_sys::Promise;
use quorate_core::{identity::Fetched, settings::Host, signin::Fetch};
use wasm_bindgen::prelude::*;
use web_sys::{AbortController, Headers, RequestInit, RequestRedirect, Response};

use crate::platform::{self, body::read_up_to};

const DOCUMENT_SECONDS: u32 = 5;
const POST_SECONDS: u32 = 10;
const UNREACHABLE: &str = "it could not be reached";

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch)]
    fn fetch(url: &str, init: &RequestInit) -> Result<Promise, JsValue>;
}

pub async fn get_document(host: &Host, url: &str, max_bytes: usize) -> Result<Fetched, String> {
    fetch_document(host, Fetch { url, max_bytes, ..Fetch::default() }).await
}

pub async fn fetch_document(host: &Host, request: Fetch<'_>) -> Result<Fetched, String> {
    let Fetch { url, authorization, form, max_bytes } = request;
    within(DOCUMENT_SECONDS, async |init| {
        let mut headers = vec![("accept", "application/json")];
        headers.extend(authorization.as_deref().map(|value| ("authorization", value)));
        if let Some(form) = &form {
            init.set_method("POST");
            init.set_body(&form.into());
            headers.push(("content-type", "application/x-www-form-urlencoded"));
        }
        let response = send(host, url, init, &headers).await?;
        let body =
            read_up_to(response.body(), max_bytes).await.map_err(|_| "it did not arrive whole")?;
        Ok(Fetched {
            body: body.ok_or_else(|| format!("it is larger than {max_bytes} bytes"))?,
            cache_control: response.headers().get("cache-control").ok().flatten(),
        })
    })
    .await
}

pub async fn post(
    host: &Host,
    url: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> Result<(), String> {
    within(POST_SECONDS, async |init| {
        init.set_method("POST");
        init.set_body(&body.into());
        discard(&send(host, url, init, headers).await?).await;
        Ok(())
    })
    .await
}

/// Aborts a request that takes too long. `AbortSignal.timeout` would hold one of the object's
/// 10,000 timers for the whole time, even after a prompt answer.
async fn within<T>(
    seconds: u32,
    work: impl AsyncFnOnce(RequestInit) -> Result<T, String>,
) -> Result<T, String> {
    let controller = AbortController::new().map_err(|_| UNREACHABLE)?;
    let init = RequestInit::new();
    init.set_signal(Some(&controller.signal()));
    match select(pin!(work(init)), platform::sleep(i64::from(seconds) * 1000)).await {
        Either::Left((result, _)) => result,
        Either::Right(_) => {
            controller.abort();
            Err(format!("it did not answer within {seconds} seconds"))
        }
    }
}

/// Succeeds only on a 2xx. The error is for the user, and says nothing of the host's network.
async fn send(
    host: &Host,
    url: &str,
    init: RequestInit,
    headers: &[(&str, &str)],
) -> Result<Response, String> {
    let url = host.outbound.check(url).map_err(|why| format!("the address {why}"))?;
    let fetched = async {
        let all = Headers::new()?;
        headers
            .iter()
            .chain(&[("user-agent", "Quorate")])
            .try_for_each(|(name, value)| all.set(name, value))?;
        init.set_headers(&all);
        init.set_redirect(RequestRedirect::Manual);
        fetch(url.as_str(), &init)?.await
    };
    let response: Response = fetched.await.map_err(|_| UNREACHABLE)?.unchecked_into();
    if response.ok() {
        return Ok(response);
    }
    discard(&response).await;
    Err(match response.status() {
        status @ 300..400 => {
            format!("it answered with a redirect ({status}), and redirects are not followed")
        }
        status => format!("it answered with status {status}"),
    })
}

/// Frees the connection.
async fn discard(response: &Response) {
    if let Some(body) = response.body() {
        let _ = body.cancel().await;
    }
}
