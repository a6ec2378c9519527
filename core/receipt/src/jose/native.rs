//! A platform's own Ed25519, held to what the strict check accepts.

use std::{cell::Cell, sync::LazyLock};

use curve25519_dalek::constants::EIGHT_TORSION;
use quorate_base::digest::is_hashed_natively;

/// Whether `s` is canonical and `[s]B - [k]A` encodes as `R`, in the letters of RFC 8032. That is
/// what BoringSSL and OpenSSL check. `None` if the platform fails.
pub type NativeEd25519 = fn(key: &[u8; 32], message: &[u8], signature: &[u8; 64]) -> Option<bool>;

/// RFC 8032's signature, which is the same whoever computes it. `None` if the platform fails.
pub type NativeSigner = fn(seed: &[u8; 32], key: &[u8; 32], message: &[u8]) -> Option<[u8; 64]>;

thread_local! {
    static NATIVE: Cell<Option<NativeEd25519>> = const { Cell::new(None) };
    static SIGNER: Cell<Option<NativeSigner>> = const { Cell::new(None) };
}

static OF_SMALL_ORDER: LazyLock<[[u8; 32]; 8]> =
    LazyLock::new(|| EIGHT_TORSION.map(|point| point.compress().0));

/// Has this thread check single signatures with `native`. It takes half as long as WebAssembly does,
/// which is worth more than 15% of a signed choice in the benchmark.
pub fn use_native_ed25519(native: NativeEd25519) {
    NATIVE.set(Some(native));
}

/// Has this thread sign long messages with `native`. Signing hashes a message twice, which in
/// WebAssembly takes more than 15% of the benchmark's largest receipts.
pub fn use_native_signer(native: NativeSigner) {
    SIGNER.set(Some(native));
}

pub(crate) fn signature(seed: &[u8; 32], key: &[u8; 32], message: &[u8]) -> Option<[u8; 64]> {
    SIGNER.get().filter(|_| is_hashed_natively(message.len()))?(seed, key, message)
}

/// The strict check's verdict, for a key that is known not to be weak. All that it asks beyond the
/// platform is that `R` not be of small order.
pub(crate) fn verifies(key: &[u8; 32], message: &[u8], signature: &[u8; 64]) -> Option<bool> {
    let holds = NATIVE.get()?(key, message, signature)?;
    Some(holds && !OF_SMALL_ORDER.contains(signature.first_chunk()?))
}
