//! An outgoing TCP connection.

use js_sys::{Object, Promise, Reflect, Uint8Array};
use quorate_core::mail::{Security, Server};
use wasm_bindgen::prelude::*;
use worker::{
    Env,
    worker_sys::{self, Socket},
};

/// On workerd, the launcher binds under this name a network that holds the mail server.
const NETWORK_BINDING: &str = "MAIL_NETWORK";

#[wasm_bindgen]
extern "C" {
    type Network;
    #[wasm_bindgen(method, catch)]
    fn connect(this: &Network, address: JsValue, options: JsValue) -> Result<Socket, JsValue>;

    type Stream;
    #[wasm_bindgen(method, catch, js_name = getReader)]
    fn reader(this: &Stream) -> Result<Lock, JsValue>;
    #[wasm_bindgen(method, catch, js_name = getWriter)]
    fn writer(this: &Stream) -> Result<Lock, JsValue>;

    /// A stream's reader or writer.
    type Lock;
    #[wasm_bindgen(method, catch)]
    fn read(this: &Lock) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn write(this: &Lock, bytes: Uint8Array) -> Result<Promise, JsValue>;
    #[wasm_bindgen(method, catch, js_name = releaseLock)]
    fn release(this: &Lock) -> Result<(), JsValue>;
}

/// It connects in the background, so a failure to do so shows in the first read. Dropping it closes it.
pub struct Connection {
    socket: Socket,
    reader: Lock,
    writer: Lock,
}

impl Connection {
    pub fn to(server: &Server, env: &Env) -> Result<Self, JsValue> {
        let address = JsValue::from(format!("{}:{}", server.host, server.port));
        let transport = match server.security {
            Security::Tls => "on",
            Security::StartTls => "starttls",
            Security::None => "off",
        };
        let options = JsValue::from(Object::new());
        Reflect::set(&options, &"secureTransport".into(), &transport.into())?;
        let network = Reflect::get(env, &NETWORK_BINDING.into())?;
        Self::over(match network.is_object() {
            true => network.unchecked_into::<Network>().connect(address, options)?,
            false => worker_sys::connect(address, options)?,
        })
    }

    fn over(socket: Socket) -> Result<Self, JsValue> {
        let reader = socket.readable()?.unchecked_into::<Stream>().reader()?;
        let writer = socket.writable()?.unchecked_into::<Stream>().writer()?;
        Ok(Self { socket, reader, writer })
    }

    /// Fails at the end of the stream too.
    pub async fn read(&self) -> Result<Vec<u8>, JsValue> {
        let chunk = Reflect::get(&self.reader.read()?.await?, &"value".into())?;
        Ok(chunk.dyn_into::<Uint8Array>()?.to_vec())
    }

    pub async fn write(&self, text: &str) -> Result<(), JsValue> {
        self.writer.write(text.as_bytes().into())?.await.map(drop)
    }

    pub fn start_tls(&mut self) -> Result<(), JsValue> {
        self.reader.release()?;
        self.writer.release()?;
        let secure = self.socket.start_tls()?;
        self.reader = secure.readable()?.unchecked_into::<Stream>().reader()?;
        self.writer = secure.writable()?.unchecked_into::<Stream>().writer()?;
        self.socket = secure;
        Ok(())
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        // Awaiting the promise keeps the runtime from reporting its rejection.
        if let Ok(closed) = self.socket.close() {
            wasm_bindgen_futures::spawn_local(async move { drop(closed.await) });
        }
    }
}
