//! The Worker's `fetch` handler: reads a request, has it routed, and sends the result.

use std::cell::Cell;

use quorate_core::{
    api::{Dialect, Header, HttpRequest},
    digest::Digest,
    ids::Entropy,
};
use wasm_bindgen::prelude::*;
use web_sys::Request;
use worker::Env;

use crate::{
    deployment::Deployment,
    gateway::Gateway,
    log, metrics,
    platform::{
        SystemEntropy,
        body::Body,
        http::{self, Headers, Outgoing},
        promise::{Continuation, Eventual, start},
    },
    routes,
};

thread_local! {
    static WITH_BODY: Continuation = Continuation::new(|request, env, read| {
        start(serve(request.unchecked_into(), env.unchecked_into(), Body::Short(read)))
    });
}

#[wasm_bindgen]
pub fn fetch(request: Request, env: Env) -> Eventual {
    match Body::unless_short(&request) {
        Some(body) => start(serve(request, env, body)),
        None => {
            // With a bad setting the request is refused anyway, so any deadline will do.
            let seconds = Deployment::of(&env).map_or(1, |it| it.host.limits.body_seconds);
            let read = Body::read_short(&request, seconds)?;
            Ok(WITH_BODY.with(|it| it.when_settled(&read, &request, &env)).into())
        }
    }
}

async fn serve(raw: Request, env: Env, body: Body) -> Eventual {
    metrics::count_request();
    let headers = Headers::of(&raw);
    let request_id = request_id(&headers);
    let (url, method) = (raw.url(), raw.method());
    let (origin, path, query) = split_url(&url);
    let mut site = None;
    let outgoing = async {
        let deployment = Deployment::of(&env)?;
        let (body, _memory) = body.text(&raw, deployment.host.limits.body_seconds).await?;
        let site = site.insert(deployment.site(origin)?);
        let request = HttpRequest {
            method: &method,
            path,
            query,
            body: &body,
            headers: &|it| headers.known(it),
        };
        let (deployment, request, request_id) = (&deployment, &request, &request_id);
        routes::serve(&Gateway { deployment, site, request, raw: &raw, request_id }, origin).await
    };
    let response = match outgoing.await {
        Ok(Outgoing::Forwarded(promise)) => return Ok(promise.into()),
        Ok(Outgoing::Ready(response)) => return Ok(response.into()),
        Ok(Outgoing::Made(response)) => response,
        Err(error) => {
            log::failure(&error, &request_id, None, "");
            let response = Dialect::Rest.failure(&error, &request_id, site.as_ref());
            routes::with_allowed_methods(response, path)
        }
    };
    http::respond(&response, &request_id).map(Into::into)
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
