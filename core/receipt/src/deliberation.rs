//! The Merkle root that binds a decision's discussion to its receipt.

use quorate_base::digest::Digest;

/// SHA-256 of the JCS form of a message's body, which is its JSON string.
pub fn message_leaf(body: &str) -> Digest {
    Digest::of(serde_json::Value::from(body).to_string())
}

/// GRP's tree: parents hash their two children, and an odd node pairs with itself.
pub fn deliberation_root(mut level: Vec<Digest>) -> Option<Digest> {
    let parent =
        |pair: &[Digest]| Some(Digest::of_concatenated(&[&pair.first()?.0, &pair.last()?.0]));
    while level.len() > 1 {
        level = level.chunks(2).filter_map(parent).collect();
    }
    level.pop()
}
