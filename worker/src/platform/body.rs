//! Reading bodies, within limits on each one's size and time, and on the memory of all together.

use std::{cell::RefCell, pin::pin};

use futures_util::{
    Stream, TryStreamExt,
    future::{Either, select},
    stream,
};
use js_sys::{Array, ArrayBuffer, Promise, Uint8Array};
use quorate_core::{
    api::MAX_BODY_BYTES,
    error::{ApiError, Code, Result, invalid},
};
use wasm_bindgen::prelude::*;
use web_sys::{ReadableStream, Request};

use super::{
    clock::{self, now, sleep},
    exception::fault,
    http::Headers,
    leases::{Lease, Leases},
};

/// A body up to this size is never refused for lack of memory. Nearly all are far smaller.
const SHORT_BYTES: usize = 32 << 10;
/// For all the longer bodies that an isolate holds at once.
const TOTAL_BYTES: usize = 8 * MAX_BODY_BYTES;
/// A client that is still sending cannot read its refusal, so this much more is let through.
const DISCARDED_BYTES: usize = 28 << 20;
const DISCARD_MILLISECONDS: i64 = 3_000;

thread_local! {
    static MEMORY: RefCell<Leases> = RefCell::default();
}

/// Where a request's body is.
pub enum Body {
    Empty,
    /// What [`Body::read_short`] settled with.
    Short(JsValue),
    /// Still to be read, and long or of unknown length.
    Long,
}

impl Body {
    pub fn unless_short(request: &Request) -> Option<Self> {
        if matches!(request.method().as_str(), "GET" | "HEAD" | "OPTIONS") {
            return Some(Self::Empty);
        }
        match Headers::of(request).content_length() {
            Some(0) => Some(Self::Empty),
            Some(..=SHORT_BYTES) => None,
            _ => Some(Self::Long),
        }
    }

    /// Settles with the bytes, with an exception, or with `undefined` when time is up.
    pub fn read_short(request: &Request, seconds: u32) -> Result<Promise, JsValue> {
        let (bytes, deadline) = (request.array_buffer()?, clock::request_timer(seconds)?);
        Ok(Promise::race(&Array::of2(&bytes, &deadline)))
    }

    /// The whole body as text, without any byte-order mark. Keep the lease as long as the text.
    pub async fn text(self, request: &Request, seconds: u32) -> Result<(String, Option<Lease>)> {
        let (bytes, lease) = match self {
            Self::Empty => return Ok((String::new(), None)),
            Self::Short(read) if read.is_undefined() => return Err(too_slow(seconds)),
            Self::Short(read) => {
                let buffer: ArrayBuffer = read.dyn_into().map_err(cut_short)?;
                (Uint8Array::new(&buffer).to_vec(), None)
            }
            Self::Long => read_long(request, seconds).await.map(|(it, lease)| (it, Some(lease)))?,
        };
        let mut text = String::from_utf8(bytes)
            .map_err(|error| invalid(format!("the body is not UTF-8: {}", error.utf8_error())))?;
        if text.starts_with('\u{feff}') {
            text.remove(0);
        }
        Ok((text, lease))
    }
}

async fn read_long(request: &Request, seconds: u32) -> Result<(Vec<u8>, Lease)> {
    let mut chunks = pin!(chunks_of(request.body()).map_err(cut_short)?);
    let read = async {
        let lease = Lease::new(&MEMORY, now().plus_seconds(seconds));
        let mut bytes = Vec::new();
        while let Some(chunk) = chunks.try_next().await.map_err(cut_short)? {
            let length = bytes.len() + chunk.len();
            if length > MAX_BODY_BYTES {
                let why = format!("the body is larger than {MAX_BODY_BYTES} bytes");
                return Err(Code::InputTooLarge.because(why));
            }
            if length > SHORT_BYTES && !lease.grow(chunk.len(), TOTAL_BYTES, now()) {
                let why = "the host is receiving too many large bodies, so this had no effect";
                return Err(Code::Unavailable.because(why).retry_after(5));
            }
            bytes.extend(chunk);
        }
        Ok((bytes, lease))
    };
    let refusal = match select(pin!(read), sleep(i64::from(seconds) * 1000)).await {
        Either::Left((Ok(whole), _)) => return Ok(whole),
        Either::Left((Err(refusal), _)) => refusal,
        Either::Right(_) => return Err(too_slow(seconds)),
    };
    let discard = async {
        let mut discarded = 0;
        while discarded < DISCARDED_BYTES
            && let Ok(Some(chunk)) = chunks.try_next().await
        {
            discarded += chunk.len();
        }
    };
    select(pin!(discard), sleep(DISCARD_MILLISECONDS)).await;
    Err(refusal)
}

fn too_slow(seconds: u32) -> ApiError {
    Code::RequestTimeout.because(format!("the body did not arrive within {seconds} seconds"))
}

fn cut_short(_exception: JsValue) -> ApiError {
    invalid("the body could not be read to its end")
}

/// Dropping the stream cancels the body.
pub fn chunks_of(
    body: Option<ReadableStream>,
) -> Result<impl Stream<Item = Result<Vec<u8>, JsValue>>, JsValue> {
    let Some(body) = body else { return Ok(Either::Left(stream::empty())) };
    let chunks = wasm_streams::ReadableStream::from_raw(body).try_into_stream();
    let chunks = chunks.map_err(|(error, _)| error)?;
    Ok(Either::Right(chunks.map_ok(|chunk| chunk.unchecked_into::<Uint8Array>().to_vec())))
}

/// `None` if there are more than `limit` bytes.
pub async fn read_up_to(
    body: Option<ReadableStream>,
    limit: usize,
) -> Result<Option<Vec<u8>>, JsValue> {
    let (mut chunks, mut bytes) = (pin!(chunks_of(body)?), Vec::new());
    while let Some(chunk) = chunks.try_next().await? {
        if bytes.len() + chunk.len() > limit {
            return Ok(None);
        }
        bytes.extend(chunk);
    }
    Ok(Some(bytes))
}

pub async fn text_of(text: Result<Promise, JsValue>) -> Result<String> {
    Ok(text.map_err(fault)?.await.map_err(fault)?.as_string().unwrap_or_default())
}
