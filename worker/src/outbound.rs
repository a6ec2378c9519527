//! The one way in which the host contacts an address that a user chose.

use js_sys::Promise;
use quorate_core::{host::Host, mandate::Fetched};
use wasm_bindgen::prelude::*;
use web_sys::{AbortSignal, Headers, RequestInit, RequestRedirect, Response};

use crate::platform::http::read_up_to;

const DOCUMENT_TIMEOUT_MS: u32 = 5_000;
const POST_TIMEOUT_MS: u32 = 10_000;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch)]
    fn fetch(url: &str, init: &RequestInit) -> Result<Promise, JsValue>;
}

pub async fn get_document(host: &Host, url: &str, max_bytes: usize) -> Result<Fetched, String> {
    let response =
        send(host, url, RequestInit::new(), &[("accept", "application/json")], DOCUMENT_TIMEOUT_MS)
            .await?;
    let body = read_up_to(response.body(), max_bytes, 0)
        .await
        .map_err(|_| "it did not arrive whole in time")?;
    Ok(Fetched {
        body: body.ok_or_else(|| format!("it is larger than {max_bytes} bytes"))?,
        cache_control: response.headers().get("cache-control").ok().flatten(),
    })
}

pub async fn post(
    host: &Host,
    url: &str,
    headers: &[(&str, &str)],
    body: &str,
) -> Result<(), String> {
    let init = RequestInit::new();
    init.set_method("POST");
    init.set_body(&body.into());
    discard(&send(host, url, init, headers, POST_TIMEOUT_MS).await?).await;
    Ok(())
}

/// Succeeds only on a 2xx. The error is for the user, and says nothing of the host's network.
async fn send(
    host: &Host,
    url: &str,
    init: RequestInit,
    headers: &[(&str, &str)],
    timeout_ms: u32,
) -> Result<Response, String> {
    let url = host.outbound_url(url).map_err(|why| format!("the address {why}"))?;
    let exchange = async {
        let all = Headers::new()?;
        headers
            .iter()
            .chain(&[("user-agent", "Quorate")])
            .try_for_each(|(name, value)| all.set(name, value))?;
        init.set_headers(&all);
        init.set_redirect(RequestRedirect::Manual);
        init.set_signal(Some(&AbortSignal::timeout_with_u32(timeout_ms)));
        fetch(url.as_str(), &init)?.await
    };
    let response: Response = exchange
        .await
        .map_err(|_| {
            format!(
                "it could not be reached, or did not answer within {} seconds",
                timeout_ms / 1000
            )
        })?
        .unchecked_into();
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
