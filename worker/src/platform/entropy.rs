//! Randomness from the runtime's cryptographic generator.

use quorate_core::{
    error::{ApiError, Result},
    ids::Entropy,
};

pub struct SystemEntropy;

impl Entropy for SystemEntropy {
    fn bytes(&mut self) -> Result<[u8; 32]> {
        let mut bytes = [0; 32];
        getrandom::fill(&mut bytes).map_err(ApiError::fault)?;
        Ok(bytes)
    }
}
