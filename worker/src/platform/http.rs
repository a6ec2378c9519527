//! Reading requests and making responses.

use std::{cell::RefCell, collections::HashMap};

use futures_util::{Stream, StreamExt, TryStreamExt};
use js_sys::{ArrayBuffer, JsString, Object, Promise, Uint8Array};
use quorate_core::{
    api::{Header, HttpResponse, MAX_BODY_BYTES, MediaType},
    error::{ApiError, Code, Result, invalid},
};
use wasm_bindgen::prelude::*;
use web_sys::{Request, Response};

use super::fault;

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

    pub fn named(&self, name: &JsString) -> Option<String> {
        self.get(name).ok().flatten()
    }
}

/// A client that is still sending cannot read its refusal, so this much more is let through.
const DISCARDED_BYTES: usize = 28 << 20;

/// Where a request's body is.
pub enum Body {
    Empty,
    /// What `arrayBuffer()` settled with: the bytes, or an exception.
    Buffered(JsValue),
    Streaming,
}

impl Body {
    /// `None` for a body whose stated length is within the limit.
    pub fn unless_bufferable(request: &Request) -> Option<Self> {
        if matches!(request.method().as_str(), "GET" | "HEAD" | "OPTIONS") {
            return Some(Self::Empty);
        }
        let length = CONTENT_LENGTH.with(|name| Headers::of(request).named(name));
        match length.and_then(|length| length.parse().ok()) {
            Some(0) => Some(Self::Empty),
            Some(..=MAX_BODY_BYTES) => None,
            _ => Some(Self::Streaming),
        }
    }

    /// The whole body as text, without any byte-order mark.
    pub async fn text(self, request: &Request) -> Result<String> {
        let bytes = match self {
            Self::Empty => return Ok(String::new()),
            Self::Buffered(read) => {
                read.dyn_into::<ArrayBuffer>().map(|buffer| Some(Uint8Array::new(&buffer).to_vec()))
            }
            Self::Streaming => read_up_to(request.body(), MAX_BODY_BYTES, DISCARDED_BYTES).await,
        };
        let bytes = bytes
            .map_err(|_| invalid("the body could not be read to its end"))?
            .ok_or_else(|| {
                Code::InputTooLarge
                    .because(format!("the body is larger than {MAX_BODY_BYTES} bytes"))
            })?;
        let mut text = String::from_utf8(bytes)
            .map_err(|error| invalid(format!("the body is not UTF-8: {}", error.utf8_error())))?;
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok(text)
    }
}

/// `None` if there are more than `limit` bytes, of which up to `discard` are read and dropped.
pub async fn read_up_to(
    body: Option<web_sys::ReadableStream>,
    limit: usize,
    discard: usize,
) -> Result<Option<Vec<u8>>, JsValue> {
    let (mut bytes, mut received) = (Vec::new(), 0);
    let Some(body) = body else { return Ok(Some(bytes)) };
    let mut chunks = wasm_streams::ReadableStream::from_raw(body)
        .try_into_stream()
        .map_err(|(error, _)| error)?;
    while received <= limit + discard
        && let Some(chunk) = chunks.try_next().await?
    {
        let chunk: Uint8Array = chunk.unchecked_into();
        received += chunk.length() as usize;
        if received <= limit {
            bytes.extend(chunk.to_vec());
        }
    }
    Ok((received <= limit).then_some(bytes))
}

pub async fn text_of(text: Result<Promise, JsValue>) -> Result<String> {
    Ok(text.map_err(fault)?.await.map_err(fault)?.as_string().unwrap_or_default())
}

pub fn respond(response: &HttpResponse, request_id: &str) -> Result<Response, JsValue> {
    let body = if response.body.is_empty() { JsValue::NULL } else { response.body.as_str().into() };
    respond_with(&body, response, request_id)
}

/// An error ends the stream abruptly, so that the client cannot take it for complete.
pub fn respond_streaming(
    media_type: MediaType,
    chunks: impl Stream<Item = Result<String>> + 'static,
    request_id: &str,
) -> Result<Response, JsValue> {
    let to_js = |chunk: Result<String, ApiError>| match chunk {
        Ok(text) => Ok(Uint8Array::from(text.as_bytes()).into()),
        Err(error) => Err(JsError::new(error.code.name()).into()),
    };
    let body = wasm_streams::ReadableStream::from_stream(chunks.map(to_js)).into_raw();
    respond_with(&body, &HttpResponse::new(200, media_type, ""), request_id)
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
