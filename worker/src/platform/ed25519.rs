//! The runtime's own Ed25519. A room decides without waiting, so it cannot use Web Crypto's.

use base64::Engine;
use js_sys::{JSON, Object};
use quorate_core::receipt::jose::BASE64URL;
use serde_json::json;
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type NodeCrypto;
    #[wasm_bindgen(catch, js_namespace = process, js_name = getBuiltinModule)]
    fn builtin_module(name: &str) -> Result<NodeCrypto, JsValue>;
    #[wasm_bindgen(method, catch, js_name = createPublicKey)]
    fn create_public_key(this: &NodeCrypto, key: &JsValue) -> Result<Object, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn verify(
        this: &NodeCrypto,
        algorithm: &JsValue,
        message: &[u8],
        key: &Object,
        signature: &[u8],
    ) -> Result<bool, JsValue>;
}

thread_local! {
    static CRYPTO: Option<NodeCrypto> = builtin_module("node:crypto").ok();
}

/// A [`quorate_core::receipt::jose::NativeEd25519`].
pub fn verify_ed25519(key: &[u8; 32], message: &[u8], signature: &[u8; 64]) -> Option<bool> {
    let jwk = json!({ "kty": "OKP", "crv": "Ed25519", "x": BASE64URL.encode(key) });
    let key = JSON::parse(&json!({ "format": "jwk", "key": jwk }).to_string()).ok()?;
    CRYPTO.with(|crypto| {
        let crypto = crypto.as_ref()?;
        crypto
            .verify(&JsValue::NULL, message, &crypto.create_public_key(&key).ok()?, signature)
            .ok()
    })
}
