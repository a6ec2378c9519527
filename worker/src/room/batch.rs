//! Group commit. The runtime makes all the writes of one turn durable together, so changes that
//! arrive together wait for the next turn and share one sync to disk. Each act is still decided
//! and written by itself, in order of arrival, and no reply leaves before the sync.

use std::rc::Rc;

use js_sys::{Function, Promise};
use quorate_core::api::Call;
use wasm_bindgen::JsValue;
use wasm_bindgen_futures::spawn_local;

use super::Resident;
use crate::{entry::Eventual, platform};

pub struct Queued {
    call: Call,
    resolve: Function,
    reject: Function,
}

impl Resident {
    /// Answers a read at once, and a change with the next batch.
    pub(super) fn receive(self: Rc<Self>, call: Call) -> Eventual {
        if !call.op.mutates() {
            return self.answer(call, None);
        }
        let (mut call, is_first) = (Some(call), self.batch.borrow().is_empty());
        let promise = Promise::new(&mut |resolve, reject| {
            self.batch.borrow_mut().extend(call.take().map(|call| Queued {
                call,
                resolve,
                reject,
            }));
        });
        if is_first {
            spawn_local(self.run_batch());
        }
        Ok(promise.into())
    }

    async fn run_batch(self: Rc<Self>) {
        platform::sleep(0).await;
        for Queued { call, resolve, reject } in self.batch.take() {
            // Settling a promise cannot throw.
            let _ = match self.clone().answer(call, None) {
                Ok(response) => resolve.call1(&JsValue::NULL, &response),
                Err(exception) => reject.call1(&JsValue::NULL, &exception),
            };
        }
    }
}
