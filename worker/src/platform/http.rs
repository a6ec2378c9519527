//! Reading a request's headers, and making responses.
//!
//! This keeps its strings in JavaScript between requests, and binds only the calls that it needs. With
//! `worker`'s own types here and for SQL, a read takes 11 to 19% more CPU time.

use std::{cell::RefCell, collections::HashMap};

use futures_util::{Stream, StreamExt};
use js_sys::{JsString, Object, Promise, Uint8Array};
use quorate_core::{
    api::{Header, HttpResponse},
    error::Result,
};
use wasm_bindgen::prelude::*;
use web_sys::{Request, Response};

/// What a route gives back.
pub enum Outgoing {
    /// The promise of a room's response.
    Forwarded(Promise),
    Ready(Response),
    Made(HttpResponse),
}

impl From<HttpResponse> for Outgoing {
    fn from(response: HttpResponse) -> Self {
        Self::Made(response)
    }
}

#[wasm_bindgen]
extern "C" {
    pub type Headers;
    #[wasm_bindgen(method, catch)]
    fn get(this: &Headers, name: &JsString) -> Result<Option<String>, JsValue>;

    /// A plain object.
    type Fields;
    #[wasm_bindgen(method, indexing_setter)]
    fn set(this: &Fields, name: &JsString, value: &str);

    #[wasm_bindgen(js_name = Response)]
    type RawResponse;
    #[wasm_bindgen(constructor, catch, js_class = Response)]
    fn new(body: &JsValue, init: &web_sys::ResponseInit) -> Result<RawResponse, JsValue>;
}

thread_local! {
    static NAMES: Vec<JsString> = Header::NAMES.iter().map(|name| (*name).into()).collect();
    static CONTENT_LENGTH: JsString = "content-length".into();
    /// By media type, for plain successes. Only the correlation id changes between uses.
    static PLAIN: RefCell<HashMap<&'static str, (web_sys::ResponseInit, Fields)>> = RefCell::default();
}

impl Headers {
    pub fn of(request: &Request) -> Self {
        request.headers().unchecked_into()
    }

    pub fn known(&self, header: Header) -> Option<String> {
        NAMES.with(|names| self.named(names.get(header as usize)?))
    }

    pub fn content_length(&self) -> Option<usize> {
        CONTENT_LENGTH.with(|name| self.named(name))?.parse().ok()
    }

    pub fn named(&self, name: &JsString) -> Option<String> {
        self.get(name).ok().flatten()
    }
}

pub fn respond(response: &HttpResponse, request_id: &str) -> Result<Response, JsValue> {
    respond_with(&body_of(response), response, request_id)
}

/// A response as the head and body that [`respond_with`] takes.
pub fn split(response: HttpResponse) -> (HttpResponse, JsValue) {
    let body = body_of(&response);
    (response, body)
}

fn body_of(response: &HttpResponse) -> JsValue {
    if response.body.is_empty() { JsValue::NULL } else { response.body.as_str().into() }
}

/// A body of these chunks. An error ends it abruptly, so that no client takes it for complete.
pub fn streamed(chunks: impl Stream<Item = Result<impl AsRef<[u8]>>> + 'static) -> JsValue {
    let chunks = chunks.map(|chunk| match chunk {
        Ok(bytes) => Ok(Uint8Array::from(bytes.as_ref()).into()),
        Err(error) => Err(JsError::new(error.code.name()).into()),
    });
    wasm_streams::ReadableStream::from_stream(chunks).into_raw().into()
}

/// Sends `body` with the status and headers of `head`.
pub fn respond_with(
    body: &JsValue,
    head: &HttpResponse,
    request_id: &str,
) -> Result<Response, JsValue> {
    let send = |(init, headers): &(web_sys::ResponseInit, Fields)| {
        NAMES.with(|names| {
            names
                .get(Header::CorrelationId as usize)
                .inspect(|name| headers.set(name, request_id))
                .map(drop)
        });
        RawResponse::new(body, init).map(JsCast::unchecked_into)
    };
    if head.status == 200 && head.headers.is_empty() {
        PLAIN.with_borrow_mut(|plain| {
            send(plain.entry(head.media_type.name()).or_insert_with(|| response_init(head)))
        })
    } else {
        send(&response_init(head))
    }
}

fn response_init(head: &HttpResponse) -> (web_sys::ResponseInit, Fields) {
    // No credential is ambient, so any page may read what it can ask for.
    let common = [
        ("content-type", head.media_type.name()),
        ("cache-control", "no-store"),
        ("access-control-allow-origin", "*"),
        ("access-control-expose-headers", "*"),
    ];
    let headers: Fields = Object::new().unchecked_into();
    for (name, value) in
        common.into_iter().chain(head.headers.iter().map(|(name, value)| (*name, value.as_str())))
    {
        headers.set(&name.into(), value);
    }
    let init = web_sys::ResponseInit::new();
    init.set_status(head.status);
    init.set_headers(&headers);
    (init, headers)
}
