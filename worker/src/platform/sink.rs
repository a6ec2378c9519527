//! A response's body that is written to, where [`super::http::streamed`] is read from.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures_channel::oneshot;
use js_sys::{Function, Object, Promise, Reflect, Uint8Array};
use quorate_core::error::{ApiError, Result};
use wasm_bindgen::prelude::*;

use super::exception::fault;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = ReadableStream)]
    type Readable;
    #[wasm_bindgen(constructor, catch, js_class = ReadableStream)]
    fn new(source: &Object) -> Result<Readable, JsValue>;

    type Controller;
    #[wasm_bindgen(method, catch)]
    fn enqueue(this: &Controller, chunk: &Uint8Array) -> Result<(), JsValue>;
    #[wasm_bindgen(method, getter, js_name = desiredSize)]
    fn desired_size(this: &Controller) -> Option<f64>;
    #[wasm_bindgen(method, catch)]
    fn close(this: &Controller) -> Result<(), JsValue>;
}

/// Dropping it ends the body.
pub struct Sink {
    controller: Controller,
    state: Rc<State>,
}

#[derive(Default)]
struct State {
    /// Ends the runtime's last pull. Until then it makes no other, which spares each chunk a callback.
    end_pull: Cell<Option<Function>>,
    is_canceled: Cell<bool>,
    waiter: RefCell<Option<(Until, oneshot::Sender<()>)>>,
}

/// What ends a wait, besides the client's leaving.
#[derive(Clone, Copy, PartialEq)]
pub enum Until {
    Drained,
    Nudged,
}

impl State {
    fn pull(&self) -> Promise {
        self.wake(Until::Drained);
        Promise::new(&mut |resolve, _| {
            self.end_pull.set((!self.is_canceled.get()).then_some(resolve))
        })
    }

    fn cancel(&self) {
        self.is_canceled.set(true);
        self.waiter.take();
        // The promise would keep the stream, and the stream its callbacks, for good.
        self.end_pull.take();
    }

    fn wake(&self, cause: Until) {
        self.waiter.borrow_mut().take_if(|(until, _)| *until == cause);
    }
}

impl Sink {
    /// Returns it with the body to respond with.
    pub fn open() -> Result<(Self, JsValue)> {
        let (state, controller) = (Rc::<State>::default(), Rc::<Cell<Option<JsValue>>>::default());
        let (started, pulled, canceled) = (controller.clone(), state.clone(), state.clone());
        let callbacks = [
            (
                "start",
                Closure::<dyn Fn(JsValue)>::new(move |it| started.set(Some(it))).into_js_value(),
            ),
            ("pull", Closure::<dyn Fn() -> Promise>::new(move || pulled.pull()).into_js_value()),
            ("cancel", Closure::<dyn Fn()>::new(move || canceled.cancel()).into_js_value()),
        ];
        let source = Object::new();
        for (name, callback) in callbacks {
            Reflect::set(&source, &name.into(), &callback).map_err(fault)?;
        }
        let body = Readable::new(&source).map_err(fault)?;
        let controller =
            controller.take().ok_or_else(|| ApiError::fault("a body did not start"))?;
        Ok((Self { controller: controller.unchecked_into(), state }, body.into()))
    }

    /// The same chunk may be sent to many.
    pub fn send(&self, chunk: &Uint8Array) {
        if self.controller.enqueue(chunk).is_err() {
            self.end();
        }
    }

    /// Tells its writer to stop, as the client's leaving does.
    pub fn end(&self) {
        self.state.cancel();
    }

    /// Whether the runtime has yet to take the last chunk.
    pub fn is_full(&self) -> bool {
        self.controller.desired_size().is_some_and(|size| size <= 0.0)
    }

    pub fn is_canceled(&self) -> bool {
        self.state.is_canceled.get()
    }

    /// Only one may wait at a time.
    pub fn wait(&self, until: Until) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.state.waiter.replace((!self.is_canceled()).then_some((until, sender)));
        if until == Until::Drained {
            // Settling a promise cannot throw.
            let _ = self.state.end_pull.take().map(|end| end.call0(&JsValue::NULL));
        }
        receiver
    }

    pub fn nudge(&self) {
        self.state.wake(Until::Nudged);
    }

    pub fn awaits_nudge(&self) -> bool {
        self.state
            .waiter
            .borrow()
            .as_ref()
            .is_some_and(|(until, it)| *until == Until::Nudged && !it.is_canceled())
    }
}

impl Drop for Sink {
    fn drop(&mut self) {
        self.state.cancel();
        // It throws if the client has left.
        let _ = self.controller.close();
    }
}
