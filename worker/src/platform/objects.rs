//! Sending a message to a Durable Object, and reading it there.

use js_sys::{JsString, Math, Object, Promise, Reflect};
use quorate_core::error::{ApiError, Code, Result};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use web_sys::{Request, RequestInit, Response};
use worker::{
    Env,
    worker_sys::{DurableObjectNamespace, Fetcher},
};

use super::{
    body::text_of,
    clock::sleep,
    exception::{describe, fault},
    http::Headers,
};

/// A short message travels in a header, which the object can read without awaiting a body. That is
/// worth 15% of the benchmark's reads, and 23% of those on one connection.
const LONGEST_IN_HEADER: usize = 8 << 10;
/// The longest pause before each retry, in milliseconds.
const RETRY_PAUSES: [f64; 2] = [100.0, 400.0];
/// On workerd, the launcher binds the folder of databases under this name.
const FOLDER_BINDING: &str = "OBJECT_FILES";

#[wasm_bindgen]
extern "C" {
    type Stub;
    #[wasm_bindgen(method, catch)]
    fn fetch(this: &Stub, url: &JsString, init: &RequestInit) -> Result<Promise, JsValue>;

    type MessageHeaders;
    #[wasm_bindgen(method, setter)]
    fn set_message(this: &MessageHeaders, message: &str);
    #[wasm_bindgen(method, setter)]
    fn set_upgrade(this: &MessageHeaders, protocol: &str);
}

thread_local! {
    static URL: JsString = "http://object/".into();
    static MESSAGE: JsString = "message".into();
}

/// Whether a message may be sent again, when the first may already have taken effect.
#[derive(Clone, Copy, PartialEq)]
pub enum Retry {
    Safe,
    Never,
}

/// The objects of one class. An object that fails to answer gives a 503, whose cause names it.
pub struct Namespace {
    pub(super) binding: DurableObjectNamespace,
    pub(super) class: &'static str,
    folder: Option<Fetcher>,
}

impl Namespace {
    pub fn bound_to(name: &str, class: &'static str, env: &Env) -> Result<Self> {
        let bound = |name: &str| Reflect::get(env, &name.into()).ok().filter(JsValue::is_object);
        let binding =
            bound(name).ok_or_else(|| ApiError::fault(format!("the {name} binding is missing")))?;
        let folder = bound(FOLDER_BINDING).map(JsCast::unchecked_into);
        Ok(Self { binding: binding.unchecked_into(), class, folder })
    }

    /// Sends JSON, and reads JSON back. The request must be safe to repeat.
    pub async fn ask<Reply: DeserializeOwned>(
        &self,
        name: &str,
        request: &impl Serialize,
    ) -> Result<Reply> {
        let response = self.send(name, &serde_json::to_string(request)?, Retry::Safe).await?;
        Ok(serde_json::from_str(&text_of(response.text()).await?)?)
    }

    pub async fn send(&self, name: &str, message: &str, retry: Retry) -> Result<Response> {
        match self.attempt(name, message).await {
            Ok(response) => Ok(response),
            Err(exception) => self.recover(name, message, retry, exception).await,
        }
    }

    /// One attempt, on a fresh stub, since a stub that has thrown stays broken.
    pub fn dispatch(&self, name: &str, message: &str) -> Result<Promise, JsValue> {
        let init = RequestInit::new();
        if message.len() <= LONGEST_IN_HEADER
            && message.bytes().all(|byte| matches!(byte, b' '..=b'~'))
        {
            let headers: MessageHeaders = Object::new().unchecked_into();
            headers.set_message(message);
            init.set_headers(&headers);
        } else {
            init.set_method("POST");
            init.set_body(&message.into());
        }
        self.fetch(name, &init)
    }

    /// Like [`Self::dispatch`], for a message that the object may answer with a WebSocket.
    pub fn upgrade(&self, name: &str, message: &str) -> Result<Promise, JsValue> {
        let (init, headers) =
            (RequestInit::new(), Object::new().unchecked_into::<MessageHeaders>());
        headers.set_message(message);
        headers.set_upgrade("websocket");
        init.set_headers(&headers);
        self.fetch(name, &init)
    }

    fn fetch(&self, name: &str, init: &RequestInit) -> Result<Promise, JsValue> {
        URL.with(|url| self.binding.get_by_name(name)?.unchecked_ref::<Stub>().fetch(url, init))
    }

    /// Continues after an attempt threw. Every deploy resets the objects, which the platform
    /// marks as `retryable`; retrying one that is `overloaded` would add to its load.
    pub async fn recover(
        &self,
        name: &str,
        message: &str,
        retry: Retry,
        mut exception: JsValue,
    ) -> Result<Response> {
        for longest in RETRY_PAUSES {
            let is = |flag: &str| Reflect::get(&exception, &flag.into()).is_ok_and(|it| it == true);
            if retry == Retry::Never || !is("retryable") || is("overloaded") {
                break;
            }
            sleep((longest * Math::random()) as i64).await;
            match self.attempt(name, message).await {
                Ok(response) => return Ok(response),
                Err(next) => exception = next,
            }
        }
        let hint = match retry {
            Retry::Safe => "repeat the call",
            Retry::Never => "the call may have taken effect: read the room before repeating it",
        };
        Err(Code::Unavailable
            .because("the host's storage did not answer, as happens while the host is updated")
            .hint(hint)
            .caused_by(format!("{}: {}", self.path_of(name)?, describe(&exception)))
            .retry_after(2))
    }

    /// Whether each object is a file, as on workerd.
    pub fn has_files(&self) -> bool {
        self.folder.is_some()
    }

    /// Whether the object is known to have no file. Only workerd can tell.
    pub async fn is_absent(&self, name: &str) -> Result<bool> {
        if !self.has_files() {
            return Ok(false);
        }
        self.lacks_file(&self.id_named(name)?).await
    }

    pub(super) async fn lacks_file(&self, id: &str) -> Result<bool> {
        let Some(response) = self.ask_folder("HEAD", &format!("{id}.sqlite")).await? else {
            return Ok(false);
        };
        let length = response.headers().get("content-length").map_err(fault)?;
        // workerd would silently start a new database in an emptied file.
        if response.ok() && length.as_deref() == Some("0") {
            let damaged = Code::Unavailable.because("this room's stored data is damaged");
            return Err(damaged.caused_by(format!("{}/{id}: the file is empty", self.class)));
        }
        Ok(response.status() == 404)
    }

    /// Asks for one of the class's files, or with no name for their list. `None` on Cloudflare.
    pub(super) async fn ask_folder(&self, method: &str, file: &str) -> Result<Option<Response>> {
        let Some(folder) = &self.folder else { return Ok(None) };
        let (init, url) = (RequestInit::new(), format!("http://folder/{}/{file}", self.class));
        init.set_method(method);
        let response = folder.fetch_with_str_and_init(&url, &init).map_err(fault)?.await;
        Ok(Some(response.map_err(fault)?.unchecked_into()))
    }

    pub(super) fn id_named(&self, name: &str) -> Result<String> {
        self.binding.id_from_name(name).and_then(|id| id.to_string()).map_err(fault)
    }

    async fn attempt(&self, name: &str, message: &str) -> Result<Response, JsValue> {
        Ok(self.dispatch(name, message)?.await?.unchecked_into())
    }

    /// The object's class and id. On workerd, this is where its database is, below `objects/`.
    fn path_of(&self, name: &str) -> Result<String> {
        Ok(format!("{}/{}", self.class, self.id_named(name)?))
    }
}

/// The message that [`Namespace::dispatch`] sent.
pub async fn message_in(request: &Request) -> Result<String> {
    match MESSAGE.with(|name| Headers::of(request).named(name)) {
        Some(message) => Ok(message),
        None => text_of(request.text()).await,
    }
}

/// The other end of [`Namespace::ask`].
pub async fn answer<Question: DeserializeOwned, Reply: Serialize>(
    request: worker::Request,
    work: impl AsyncFnOnce(Question) -> Result<Reply>,
) -> worker::Result<worker::Response> {
    let reply = async {
        let question = serde_json::from_str(&message_in(request.inner()).await?)?;
        Ok::<_, ApiError>(serde_json::to_string(&work(question).await?)?)
    };
    // The exception reaches the Worker, which logs it with the request's id.
    worker::Response::ok(
        reply.await.map_err(|error| error.cause.clone().unwrap_or_else(|| error.to_string()))?,
    )
}
