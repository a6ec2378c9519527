//! The Quorate host: a Worker in front, and one Durable Object per room.
//!
//! The protocol lives in `quorate-core`. This crate gives it storage, time, entropy and HTTP.

mod a2a;
mod audit_log;
mod clients;
mod deployment;
mod front;
mod gateway;
mod log;
mod mandates;
mod outbound;
mod pages;
mod platform;
mod registry;
mod room;

use wasm_bindgen::prelude::*;

#[worker::event(fetch)]
async fn fetch(
    request: web_sys::Request,
    env: worker::Env,
    _: worker::Context,
) -> Result<web_sys::Response, worker::Error> {
    front::serve(request, &env).await.map_err(|error: JsValue| error.into())
}
