//! An allocator that is smaller and faster than the standard library's, which matters because each
//! ballot is an allocation.

#[cfg(target_family = "wasm")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();
