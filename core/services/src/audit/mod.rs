//! An append-only Merkle log of receipt hashes (RFC 6962), with signed checkpoints.

mod http;
mod log;

pub use http::{BASE_PATH, advertisement};
pub use log::{DailyRoot, LogReply, LogRequest, size};
