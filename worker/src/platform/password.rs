//! Stretching passwords with WebCrypto, which is several times faster than wasm at it.

use js_sys::{Array, Object, Promise, Reflect, Uint8Array};
use quorate_core::{
    digest::Digest,
    error::{ApiError, Result},
    room::PASSWORD_ITERATIONS,
};
use wasm_bindgen::prelude::*;

use super::exception::fault;

#[wasm_bindgen(js_namespace = ["crypto", "subtle"])]
extern "C" {
    #[wasm_bindgen(catch, js_name = importKey)]
    fn import_key(
        format: &str,
        key: Uint8Array,
        algorithm: &str,
        extractable: bool,
        usages: Array,
    ) -> Result<Promise, JsValue>;

    #[wasm_bindgen(catch, js_name = deriveBits)]
    fn derive_bits(algorithm: &JsValue, key: &JsValue, bits: u32) -> Result<Promise, JsValue>;
}

pub async fn stretch(password: &str, slug: &str) -> Result<Digest> {
    let derive = async {
        let algorithm = Object::new();
        for (name, value) in [
            ("name", JsValue::from("PBKDF2")),
            ("hash", "SHA-256".into()),
            ("iterations", PASSWORD_ITERATIONS.into()),
            ("salt", Uint8Array::from(slug.as_bytes()).into()),
        ] {
            Reflect::set(&algorithm, &name.into(), &value)?;
        }
        let key = import_key(
            "raw",
            password.as_bytes().into(),
            "PBKDF2",
            false,
            Array::of1(&"deriveBits".into()),
        )?
        .await?;
        derive_bits(&algorithm, &key, 256)?.await
    };
    let bits = Uint8Array::new(&derive.await.map_err(fault)?).to_vec();
    bits.try_into().map(Digest).map_err(|_| ApiError::fault("PBKDF2 gave the wrong length"))
}
