//! An append-only Merkle log of receipt hashes (RFC 6962), with signed checkpoints.

mod checkpoint;
mod http;
mod log;
mod merkle;

pub use checkpoint::{Checkpoint, CheckpointError, verifier_key};
pub use http::{BASE_PATH, advertisement};
pub use log::{Answer, DailyRoot, Question};
pub use merkle::{ConsistencyProof, Head, InclusionProof};
