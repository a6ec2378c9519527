//! Checking a provider's signatures with Web Crypto, which has the RSA and ECDSA that the core lacks.

use js_sys::{Array, JSON, Promise, Uint8Array};
use serde_json::Value;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(js_namespace = ["crypto", "subtle"])]
extern "C" {
    #[wasm_bindgen(catch, js_name = importKey)]
    fn import_jwk(
        format: &str,
        key: &JsValue,
        algorithm: &JsValue,
        extractable: bool,
        usages: Array,
    ) -> Result<Promise, JsValue>;

    #[wasm_bindgen(catch)]
    fn verify(
        algorithm: &JsValue,
        key: &JsValue,
        signature: Uint8Array,
        message: Uint8Array,
    ) -> Result<Promise, JsValue>;
}

/// A key that does not suit the algorithm has signed nothing.
pub async fn is_signed(algorithm: &Value, jwk: &Value, message: &str, signature: &[u8]) -> bool {
    let verdict = async {
        let (algorithm, jwk) =
            (JSON::parse(&algorithm.to_string())?, JSON::parse(&jwk.to_string())?);
        let key = import_jwk("jwk", &jwk, &algorithm, false, Array::of1(&"verify".into()))?.await?;
        verify(&algorithm, &key, signature.into(), message.as_bytes().into())?.await
    };
    verdict.await.is_ok_and(|verdict| verdict == true)
}
