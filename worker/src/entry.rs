//! The `fetch` handler.
//!
//! Awaiting a promise from Rust costs two collected closures and a queued task, which together
//! take longer than a choice does. So the usual request awaits nothing: its body arrives through
//! a callback, it is routed in the same turn, and the room's promise is passed on as it is.

use std::task::{Context, Poll, Waker};

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;
use web_sys::Request;
use worker::Env;

use crate::{front, platform::http::Body};

/// A response, or a promise of one.
pub type Eventual = Result<JsValue, JsValue>;

#[wasm_bindgen]
extern "C" {
    type Callback;
    #[wasm_bindgen(method, js_name = bind)]
    fn bind_request(this: &Callback, receiver: &JsValue, request: &Request, env: &Env) -> Callback;
    #[wasm_bindgen(method, js_name = bind)]
    fn bind_id(this: &Callback, receiver: &JsValue, request_id: &str) -> Callback;

    type Chain;
    #[wasm_bindgen(method)]
    fn then(this: &Chain, fulfilled: &Callback, rejected: &Callback) -> JsValue;
    #[wasm_bindgen(method)]
    fn catch(this: &Chain, rejected: &Callback) -> JsValue;
}

thread_local! {
    static WITH_BODY: Callback = Closure::<dyn Fn(Request, Env, JsValue) -> Eventual>::new(|request, env, read| {
        serve(request, env, Body::Buffered(read))
    })
    .into_js_value()
    .unchecked_into();

    static ROOM_FAILED: Callback = Closure::<dyn Fn(String, JsValue) -> Eventual>::new(|request_id: String, exception| {
        front::room_failed(&request_id, exception)
    })
    .into_js_value()
    .unchecked_into();
}

#[wasm_bindgen]
pub fn fetch(request: Request, env: Env) -> Eventual {
    if let Some(body) = Body::unless_bufferable(&request) {
        return serve(request, env, body);
    }
    let proceed = WITH_BODY.with(|it| it.bind_request(&JsValue::NULL, &request, &env));
    Ok(request.array_buffer()?.unchecked_ref::<Chain>().then(&proceed, &proceed))
}

fn serve(request: Request, env: Env, body: Body) -> Eventual {
    let mut serving = Box::pin(front::serve(request, env, body));
    match serving.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(response) => response,
        Poll::Pending => Ok(future_to_promise(serving).into()),
    }
}

/// A room's response, or the error envelope if its object could not answer.
pub fn pass_on(response: &Promise, request_id: &str) -> JsValue {
    let failed = ROOM_FAILED.with(|it| it.bind_id(&JsValue::NULL, request_id));
    response.unchecked_ref::<Chain>().catch(&failed)
}
