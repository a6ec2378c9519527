//! WebSockets that the runtime holds while their object is out of memory.

use js_sys::{Date, Object, Reflect};
use quorate_core::{error::Result, time::Instant};
use wasm_bindgen::prelude::*;
use web_sys::{Response, ResponseInit, WebSocket};
use worker::worker_sys::{
    DurableObjectState, WebSocketPair, WebSocketRequestResponsePair,
    ext::{ResponseInitExt, WebSocketExt},
};

use super::exception::fault;

#[wasm_bindgen]
extern "C" {
    type Pinged;
    #[wasm_bindgen(method, catch, js_name = getWebSocketAutoResponseTimestamp)]
    fn last_ping(this: &Pinged, socket: &WebSocket) -> Result<Option<Date>, JsValue>;

    type Sender;
    #[wasm_bindgen(method, catch)]
    fn send(this: &Sender, message: &JsValue) -> Result<(), JsValue>;
}

/// The object's end of a connection.
#[derive(Clone, PartialEq)]
pub struct Socket(pub WebSocket);

impl Socket {
    /// Opens one that keeps `note`, and answers `ping` with `pong` without waking the object.
    /// Returns it with the response that gives the client its end.
    pub fn accept(
        state: &DurableObjectState,
        protocol: &str,
        note: &str,
    ) -> Result<(Self, Response)> {
        let accept = || {
            let mut pair = WebSocketPair::new()?;
            let (server, client) = (pair.server()?, pair.client()?);
            state
                .set_websocket_auto_response(&WebSocketRequestResponsePair::new("ping", "pong")?)?;
            state.accept_websocket(&server)?;
            server.serialize_attachment(note.into())?;
            let (mut init, headers) = (ResponseInit::new(), Object::new());
            Reflect::set(&headers, &"sec-websocket-protocol".into(), &protocol.into())?;
            init.set_status(101);
            init.set_headers(&headers);
            init.websocket(&client)?;
            Ok((Self(server), Response::new_with_opt_str_and_init(None, &init)?))
        };
        accept().map_err(fault)
    }

    pub fn all(state: &DurableObjectState) -> impl Iterator<Item = Self> {
        state.get_websockets().unwrap_or_default().into_iter().map(Self)
    }

    pub fn note(&self) -> Option<String> {
        self.0.deserialize_attachment().ok()?.as_string()
    }

    pub fn last_ping(&self, state: &DurableObjectState) -> Option<Instant> {
        let date = state.unchecked_ref::<Pinged>().last_ping(&self.0).ok()??;
        Some(Instant(date.get_time() as i64))
    }

    /// Returns whether it is still open.
    pub fn send(&self, message: &JsValue) -> bool {
        self.0.unchecked_ref::<Sender>().send(message).is_ok()
    }

    /// It may have closed already.
    pub fn close(&self, code: u16, reason: &str) {
        let _ = self.0.close_with_code_and_reason(code, reason);
    }
}
