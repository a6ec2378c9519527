//! The class that the runtime sees.

use std::rc::Rc;

use js_sys::Promise;
use quorate_core::{api::Call, error::Result};
use wasm_bindgen::prelude::*;
use web_sys::{Request, WebSocket};
use worker::{Env, worker_sys::DurableObjectState};

use super::{batch::Batch, live::LiveRoom, managing, outbox::Outbox, replies};
use crate::{
    deployment::Deployment,
    platform::{
        Socket,
        exception::throw,
        management,
        objects::message_in,
        promise::{Eventual, start},
    },
};

/// Exported by hand, because `#[durable_object]` would make a task of every call.
#[wasm_bindgen]
pub struct RoomObject(Result<Parts>);

#[derive(Clone)]
struct Parts {
    room: Rc<LiveRoom>,
    batch: Rc<Batch>,
    outbox: Rc<Outbox>,
}

#[wasm_bindgen]
impl RoomObject {
    #[wasm_bindgen(constructor)]
    pub fn new(state: DurableObjectState, env: Env) -> Self {
        Self(Deployment::of(&env).map(|deployment| {
            let room = LiveRoom::new(state, deployment);
            Parts { batch: Batch::new(room.clone()), outbox: Outbox::new(room.clone()), room }
        }))
    }

    pub fn fetch(&self, request: Request) -> Eventual {
        let Parts { room, batch, .. } = self.0.clone().map_err(throw)?;
        start(async move {
            let message = message_in(&request).await.map_err(throw)?;
            if message.starts_with(management::PREFIX) {
                return Box::pin(managing::answer(room, message)).await;
            }
            let call = Call::decode(&message).map_err(throw)?;
            drop(message);
            if call.op.mutates() {
                return Ok(batch.enqueue(call).into());
            }
            let _turn = room.pacer.turn_if_resting().await;
            replies::answer(&room, call, Vec::new())
        })
    }

    pub fn alarm(&self) -> Result<Promise, JsValue> {
        self.0.clone().and_then(|parts| parts.outbox.handle_alarm()).map_err(throw)?;
        Ok(Promise::resolve(&JsValue::UNDEFINED))
    }

    /// The runtime answers pings, and a client has nothing else to say.
    #[wasm_bindgen(js_name = webSocketMessage)]
    pub fn socket_message(&self, socket: WebSocket) {
        self.socket_close(socket);
    }

    #[wasm_bindgen(js_name = webSocketError)]
    pub fn socket_error(&self, socket: WebSocket) {
        self.socket_close(socket);
    }

    #[wasm_bindgen(js_name = webSocketClose)]
    pub fn socket_close(&self, socket: WebSocket) {
        if let Ok(Parts { room, .. }) = &self.0 {
            room.watchers.dismiss(&Socket(socket));
        }
    }
}
