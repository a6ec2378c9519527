//! The time, and sleeping. `worker::Delay` wakes only the first task that polls it, and aborts the isolate when
//! an object has too many timers.

use js_sys::{Function, Promise};
use quorate_core::time::Instant;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = setTimeout)]
    fn set_timeout(callback: &Function, milliseconds: f64) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = clearTimeout)]
    fn clear_timeout(id: &JsValue);
    #[wasm_bindgen(catch, js_namespace = scheduler)]
    fn wait(milliseconds: f64) -> Result<Promise, JsValue>;
}

pub fn now() -> Instant {
    Instant(js_sys::Date::now() as i64)
}

/// A timer that needs no clearing, since it ends with the Worker's request. Not for objects.
pub fn request_timer(seconds: u32) -> Result<Promise, JsValue> {
    wait(f64::from(seconds) * 1000.0)
}

struct Timer {
    id: Option<JsValue>,
    resolve: Function,
}

impl Drop for Timer {
    /// A promise that never settled would keep its Rust callbacks for good.
    fn drop(&mut self) {
        self.id.iter().for_each(clear_timeout);
        let _ = self.resolve.call0(&JsValue::NULL);
    }
}

/// Ends at once if the runtime has no timer to spare.
pub fn sleep(milliseconds: i64) -> impl Future<Output = ()> + Unpin {
    let mut timer = None;
    let promise = Promise::new(&mut |resolve, _| {
        timer = Some(Timer { id: set_timeout(&resolve, milliseconds.max(0) as f64).ok(), resolve });
    });
    let timer = timer.filter(|timer| timer.id.is_some());
    Box::pin(async move {
        let _ = promise.await;
        drop(timer);
    })
}

pub fn sleep_until(at: Instant) -> impl Future<Output = ()> + Unpin {
    sleep(at.0.saturating_sub(now().0))
}
