//! The WebAssembly half of the npm package `quorate`.
//!
//! The modules in `src/` wrap these functions, and are their only callers. The pages load a
//! smaller module, built from those files that `page/lib.rs` lists.

mod allocator;
mod boundary;
mod gate;
mod issuer;
mod log;
mod pages;
mod sha2;
mod sign;
mod tally;
mod text;
mod verify;
