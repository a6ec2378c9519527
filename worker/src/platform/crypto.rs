//! The runtime's own Ed25519 and SHA-2. A room decides without waiting, so it cannot use Web Crypto's.

use base64::Engine;
use js_sys::{JSON, Object};
use quorate_core::{
    digest::use_native_sha2,
    receipt::jose::{BASE64URL, use_native_ed25519, use_native_signer},
};
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    type NodeCrypto;
    #[wasm_bindgen(catch, js_namespace = process, js_name = getBuiltinModule)]
    fn builtin_module(name: &str) -> Result<NodeCrypto, JsValue>;
    #[wasm_bindgen(method, catch, js_name = createPublicKey)]
    fn create_public_key(this: &NodeCrypto, key: &JsValue) -> Result<Object, JsValue>;
    #[wasm_bindgen(method, catch, js_name = createPrivateKey)]
    fn create_private_key(this: &NodeCrypto, key: &JsValue) -> Result<Object, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn verify(
        this: &NodeCrypto,
        algorithm: &JsValue,
        message: &[u8],
        key: &Object,
        signature: &[u8],
    ) -> Result<bool, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn sign(
        this: &NodeCrypto,
        algorithm: &JsValue,
        message: &[u8],
        key: &Object,
    ) -> Result<Vec<u8>, JsValue>;
    #[wasm_bindgen(method, catch, js_name = createHash)]
    fn create_hash(this: &NodeCrypto, name: &str) -> Result<Hash, JsValue>;

    type Hash;
    #[wasm_bindgen(method, catch)]
    fn update(this: &Hash, bytes: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn digest(this: &Hash) -> Result<Vec<u8>, JsValue>;
}

/// Loading `node:crypto` takes about 8 ms, which hashing or signing less than this would not repay.
const LEAST_BYTES: usize = 512 << 10;

thread_local! {
    static CRYPTO: Option<NodeCrypto> = builtin_module("node:crypto").ok();
}

pub fn use_native_crypto() {
    use_native_ed25519(verify);
    use_native_signer(sign);
    use_native_sha2(hash, LEAST_BYTES);
}

fn verify(key: &[u8; 32], message: &[u8], signature: &[u8; 64]) -> Option<bool> {
    let key = key_input(json!({ "kty": "OKP", "crv": "Ed25519", "x": BASE64URL.encode(key) }))?;
    with_crypto(|it| it.verify(&JsValue::NULL, message, &it.create_public_key(&key)?, signature))
}

fn sign(seed: &[u8; 32], key: &[u8; 32], message: &[u8]) -> Option<[u8; 64]> {
    let (d, x) = (BASE64URL.encode(seed), BASE64URL.encode(key));
    let key = key_input(json!({ "kty": "OKP", "crv": "Ed25519", "d": d, "x": x }))?;
    with_crypto(|it| it.sign(&JsValue::NULL, message, &it.create_private_key(&key)?))?
        .try_into()
        .ok()
}

fn hash(bits: usize, parts: &[&[u8]]) -> Option<Vec<u8>> {
    with_crypto(|crypto| {
        let hash = crypto.create_hash(&format!("sha{bits}"))?;
        parts.iter().try_for_each(|part| hash.update(part))?;
        hash.digest()
    })
}

fn key_input(jwk: Value) -> Option<JsValue> {
    JSON::parse(&json!({ "format": "jwk", "key": jwk }).to_string()).ok()
}

fn with_crypto<T>(work: impl FnOnce(&NodeCrypto) -> Result<T, JsValue>) -> Option<T> {
    CRYPTO.with(|crypto| work(crypto.as_ref()?).ok())
}
