//! Group commit. The runtime makes all the writes of one turn durable together, so changes that
//! arrive together wait for the next turn and share one sync to disk. Each act is still decided
//! and written by itself, in order of arrival, and no reply leaves before the sync.

use std::{
    cell::{Cell, RefCell},
    collections::VecDeque,
    rc::Rc,
};

use js_sys::{Function, Promise};
use quorate_core::api::Call;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

use super::{live::LiveRoom, replies};
use crate::platform;

/// The changes that wait for the next turn.
pub struct Batch {
    room: Rc<LiveRoom>,
    queue: RefCell<VecDeque<Queued>>,
    is_running: Cell<bool>,
}

struct Queued {
    call: Call,
    resolve: Function,
    reject: Function,
}

impl Batch {
    pub fn new(room: Rc<LiveRoom>) -> Rc<Self> {
        Rc::new(Self { room, queue: RefCell::default(), is_running: Cell::new(false) })
    }

    /// The promise of the call's response.
    pub fn enqueue(self: Rc<Self>, call: Call) -> Promise {
        let mut call = Some(call);
        let promise = Promise::new(&mut |resolve, reject| {
            let queued = call.take().map(|call| Queued { call, resolve, reject });
            self.queue.borrow_mut().extend(queued);
        });
        if !self.is_running.replace(true) {
            spawn_local(self.run());
        }
        promise
    }

    async fn run(self: Rc<Self>) {
        platform::sleep(0).await;
        while let Some(Queued { call, resolve, reject }) = self.next() {
            let _turn = self.room.pacer.turn_if_resting().await;
            // Settling a promise cannot throw.
            let _ = match replies::answer(&self.room, call, Vec::new()) {
                Ok(response) => resolve.call1(&JsValue::NULL, &response),
                Err(exception) => reject.call1(&JsValue::NULL, &exception),
            };
        }
        self.is_running.set(false);
    }

    fn next(&self) -> Option<Queued> {
        self.queue.borrow_mut().pop_front()
    }
}
