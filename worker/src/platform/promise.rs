//! Producing a response with as few awaits as possible.
//!
//! Awaiting a promise from Rust costs two collected closures and a queued task. With `worker`'s own
//! entry points and plain awaits, a read takes about a quarter more CPU time, and a choice a third.
//! So the usual request awaits nothing, by means of [`start`] and [`Continuation`].

use std::task::{Context, Poll, Waker};

use js_sys::Promise;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::future_to_promise;

/// A response, or a promise of one.
pub type Eventual = Result<JsValue, JsValue>;

/// Runs a future at once, and makes a task of it only if it has to wait.
pub fn start(work: impl Future<Output = Eventual> + 'static) -> Eventual {
    let mut work = Box::pin(work);
    match work.as_mut().poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(response) => response,
        Poll::Pending => Ok(future_to_promise(work).into()),
    }
}

#[wasm_bindgen]
extern "C" {
    /// A function that continues after a promise. It is made once, and each use binds two values
    /// to it, so that no Rust closure is made for a request.
    pub type Continuation;
    #[wasm_bindgen(method)]
    fn bind(this: &Continuation, receiver: &JsValue, first: &JsValue, second: &JsValue) -> JsValue;

    type Chain;
    #[wasm_bindgen(method)]
    fn then(this: &Chain, fulfilled: &JsValue, rejected: &JsValue) -> Promise;
}

impl Continuation {
    /// `work` takes the two bound values, and then what the promise settled with.
    pub fn new(work: fn(JsValue, JsValue, JsValue) -> Eventual) -> Self {
        let closure = Closure::<dyn Fn(JsValue, JsValue, JsValue) -> Eventual>::new(work);
        closure.into_js_value().unchecked_into()
    }

    pub fn when_settled(&self, promise: &Promise, first: &JsValue, second: &JsValue) -> Promise {
        let bound = self.bind(&JsValue::NULL, first, second);
        promise.unchecked_ref::<Chain>().then(&bound, &bound)
    }

    pub fn if_fulfilled(&self, promise: &Promise, first: &JsValue, second: &JsValue) -> Promise {
        let bound = self.bind(&JsValue::NULL, first, second);
        promise.unchecked_ref::<Chain>().then(&bound, &JsValue::UNDEFINED)
    }

    pub fn if_rejected(&self, promise: &Promise, first: &JsValue, second: &JsValue) -> Promise {
        let bound = self.bind(&JsValue::NULL, first, second);
        promise.unchecked_ref::<Chain>().then(&JsValue::UNDEFINED, &bound)
    }
}
