//! A response's body that is written to, where [`super::http::streamed`] is read from.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use futures_channel::oneshot;
use js_sys::{Object, Reflect, Uint8Array};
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
    /// The runtime has not yet taken the last chunk.
    is_full: Cell<bool>,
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
    fn cancel(&self) {
        self.is_canceled.set(true);
        self.waiter.take();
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
        let callbacks: [(_, Box<dyn Fn(JsValue)>); 3] = [
            ("start", Box::new(move |it| started.set(Some(it)))),
            (
                "pull",
                Box::new(move |_| {
                    pulled.is_full.set(false);
                    pulled.wake(Until::Drained);
                }),
            ),
            ("cancel", Box::new(move |_| canceled.cancel())),
        ];
        let source = Object::new();
        for (name, callback) in callbacks {
            Reflect::set(&source, &name.into(), &Closure::wrap(callback).into_js_value())
                .map_err(fault)?;
        }
        let body = Readable::new(&source).map_err(fault)?;
        let controller =
            controller.take().ok_or_else(|| ApiError::fault("a body did not start"))?;
        Ok((Self { controller: controller.unchecked_into(), state }, body.into()))
    }

    /// The same chunk may be sent to many.
    pub fn send(&self, chunk: &Uint8Array) {
        self.state.is_full.set(true);
        if self.controller.enqueue(chunk).is_err() {
            self.end();
        }
    }

    /// Tells its writer to stop, as the client's leaving does.
    pub fn end(&self) {
        self.state.cancel();
    }

    pub fn is_full(&self) -> bool {
        self.state.is_full.get()
    }

    pub fn is_canceled(&self) -> bool {
        self.state.is_canceled.get()
    }

    /// Only one may wait at a time.
    pub fn wait(&self, until: Until) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        self.state.waiter.replace((!self.is_canceled()).then_some((until, sender)));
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
        // It throws if the client has left.
        let _ = self.controller.close();
    }
}
