//! Checking many signatures, each by its own key.

use super::keys::PublicKey;

/// How many signatures are held and checked together. A batch takes about a kilobyte for each.
const BATCH: usize = 4096;

/// A message with a key and a signature, neither of which has been checked.
#[derive(Clone, Debug)]
pub struct SignedMessage {
    pub key: [u8; 32],
    pub message: Vec<u8>,
    pub signature: [u8; 64],
}

impl SignedMessage {
    fn verifies(&self) -> bool {
        PublicKey::from_bytes(&self.key).is_ok_and(|it| it.verifies(&self.message, &self.signature))
    }
}

/// The first index below `count` whose message is absent, or fails [`PublicKey::verifies`]. Messages
/// are made on demand, because each can be as long as a question and a ballot.
pub fn first_unverified(
    count: usize,
    message: &dyn Fn(usize) -> Option<SignedMessage>,
) -> Option<usize> {
    // Batches are of equal size, since each has a fixed cost.
    let size = count.div_ceil(count.div_ceil(BATCH).max(1)).max(1);
    (0..count).step_by(size).find_map(|start| {
        let mut batch = start..count.min(start + size);
        #[cfg(feature = "fast-signatures")]
        if batch.len() >= super::equation::LEAST_BATCH {
            use super::equation::{Equation, all_hold};
            let equation = |it: SignedMessage| Equation::of(&it.key, &it.message, &it.signature);
            let equations: Option<Vec<_>> =
                batch.clone().map(|at| equation(message(at)?)).collect();
            if equations.is_some_and(|equations| all_hold(&equations)) {
                return None;
            }
        }
        batch.find(|at| !message(*at).is_some_and(|it| it.verifies()))
    })
}
