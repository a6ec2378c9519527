//! The proofs and signed checkpoints of an append-only Merkle log (RFC 6962).

mod checkpoint;
mod merkle;

pub use checkpoint::{Checkpoint, CheckpointError, verifier_key};
pub use merkle::{ConsistencyProof, Head, InclusionProof, Tree, leaf_hash, root_of};
