//! What every other crate needs: hashes, errors, checked fields, ids, addresses, text and time.
//!
//! Like the crates built on it, this one performs no I/O, reads no clock and draws no randomness.

mod adapter;
pub mod digest;
pub mod error;
pub mod fields;
pub mod grp_cli;
pub mod ids;
pub mod site;
pub mod text;
pub mod time;

pub use adapter::from_json;
