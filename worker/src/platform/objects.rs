//! Sending a message to a Durable Object, and reading it there.

use js_sys::{JsString, Object, Promise};
use quorate_core::error::{ApiError, Result};
use serde::{Serialize, de::DeserializeOwned};
use wasm_bindgen::prelude::*;
use web_sys::{Request, RequestInit, Response};

use super::{
    fault,
    http::{Headers, text_of},
};

/// A short message travels in a header, which the object can read without awaiting a body.
const LONGEST_IN_HEADER: usize = 8 << 10;

#[wasm_bindgen]
extern "C" {
    pub type Namespace;
    #[wasm_bindgen(method, catch, js_name = getByName)]
    fn get_by_name(this: &Namespace, name: &str) -> Result<Stub, JsValue>;

    type Stub;
    #[wasm_bindgen(method, catch)]
    fn fetch(this: &Stub, url: &JsString, init: &RequestInit) -> Result<Promise, JsValue>;

    type MessageHeaders;
    #[wasm_bindgen(method, setter)]
    fn set_message(this: &MessageHeaders, message: &str);
}

thread_local! {
    static URL: JsString = "http://object/".into();
    static MESSAGE: JsString = "message".into();
}

impl Namespace {
    pub fn bound_to(name: &str, env: &worker::Env) -> Result<Self> {
        let binding = js_sys::Reflect::get(env, &name.into()).ok().filter(JsValue::is_object);
        binding
            .map(JsCast::unchecked_into)
            .ok_or_else(|| ApiError::fault(format!("the {name} binding is missing")))
    }

    pub async fn send(&self, name: &str, message: &str) -> Result<Response> {
        Ok(self.dispatch(name, message)?.await.map_err(fault)?.unchecked_into())
    }

    /// The promise of the object's response.
    pub fn dispatch(&self, name: &str, message: &str) -> Result<Promise> {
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
        URL.with(|url| self.get_by_name(name)?.fetch(url, &init)).map_err(fault)
    }

    /// Sends JSON, and reads JSON back.
    pub async fn ask<Answer: DeserializeOwned>(
        &self,
        name: &str,
        question: &impl Serialize,
    ) -> Result<Answer> {
        let response = self.send(name, &serde_json::to_string(question)?).await?;
        Ok(serde_json::from_str(&text_of(response.text()).await?)?)
    }
}

/// The message, if it came in a header; otherwise it is the body.
pub fn short_message(request: &Request) -> Option<String> {
    MESSAGE.with(|name| Headers::of(request).named(name))
}

/// The other end of [`Namespace::ask`].
pub async fn answer<Question: DeserializeOwned, Answer: Serialize>(
    request: worker::Request,
    work: impl AsyncFnOnce(Question) -> Result<Answer>,
) -> worker::Result<worker::Response> {
    let answer = async {
        let message = match short_message(request.inner()) {
            Some(message) => message,
            None => text_of(request.inner().text()).await?,
        };
        Ok::<_, ApiError>(serde_json::to_string(&work(serde_json::from_str(&message)?).await?)?)
    };
    // The exception reaches the Worker, which logs it with the request's id.
    worker::Response::ok(
        answer.await.map_err(|error| error.cause.clone().unwrap_or_else(|| error.to_string()))?,
    )
}
