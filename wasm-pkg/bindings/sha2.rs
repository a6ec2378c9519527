//! The platform's own SHA-2, which a loader may supply.

use std::cell::OnceCell;

use wasm_bindgen::prelude::*;

#[wasm_bindgen]
extern "C" {
    /// The part of `node:crypto` that hashes.
    #[wasm_bindgen(
        typescript_type = "{createHash(name: string): {update(bytes: Uint8Array): unknown, digest(): Uint8Array}}"
    )]
    pub type Platform;
    type Hash;

    #[wasm_bindgen(method, catch, js_name = createHash)]
    fn create_hash(this: &Platform, name: &str) -> Result<Hash, JsValue>;
    #[wasm_bindgen(method, catch)]
    fn update(this: &Hash, bytes: &[u8]) -> Result<(), JsValue>;
    #[wasm_bindgen(method, catch)]
    fn digest(this: &Hash) -> Result<Vec<u8>, JsValue>;
}

/// Below this, calling the platform costs more than it saves.
const LEAST_BYTES: usize = 4096;

thread_local! {
    static PLATFORM: OnceCell<Platform> = const { OnceCell::new() };
}

#[wasm_bindgen(js_name = useNativeSha2)]
pub fn use_native_sha2(platform: Platform) {
    PLATFORM.with(|kept| {
        kept.get_or_init(|| platform);
    });
    quorate_base::digest::use_native_sha2(hash, LEAST_BYTES);
}

fn hash(bits: usize, parts: &[&[u8]]) -> Option<Vec<u8>> {
    let hash = PLATFORM.with(|platform| platform.get()?.create_hash(&format!("sha{bits}")).ok())?;
    parts.iter().try_for_each(|part| hash.update(part)).ok()?;
    hash.digest().ok()
}
