//! Identifiers and secrets, made from entropy that the caller supplies.

use base64::Engine;

use crate::{digest::Digest, error::Result, jose::BASE64URL};

/// A source of unpredictable bytes.
pub trait Entropy {
    fn bytes(&mut self) -> Result<[u8; 32]>;

    fn uuid(&mut self) -> Result<String> {
        let random = self.bytes()?.first_chunk().copied().unwrap_or_default();
        Ok(uuid::Builder::from_random_bytes(random).into_uuid().to_string())
    }

    /// A bearer secret of 32 bytes.
    fn secret(&mut self, prefix: &str) -> Result<String> {
        Ok(format!("{prefix}{}", BASE64URL.encode(self.bytes()?)))
    }

    /// A name that is unique but need not be kept secret.
    fn name(&mut self, prefix: &str) -> Result<String> {
        Ok(format!("{prefix}{}", slug(Digest(self.bytes()?))))
    }
}

/// Without the characters that people confuse.
const SLUG_ALPHABET: &[u8; 30] = b"23456789abcdefghjkmnpqrstvwxyz";
/// 78 bits, since knowing its slug admits anyone to an unlisted room.
const SLUG_LENGTH: usize = 16;

pub fn slug(randomness: Digest) -> String {
    let mut rest = u128::from_be_bytes(randomness.0.first_chunk().copied().unwrap_or_default());
    let base = SLUG_ALPHABET.len() as u128;
    let mut next_character = || {
        let digit = (rest % base) as usize;
        rest /= base;
        SLUG_ALPHABET.get(digit).copied().map(char::from)
    };
    (0..SLUG_LENGTH).filter_map(|_| next_character()).collect()
}

pub fn is_slug(text: &str) -> bool {
    text.len() == SLUG_LENGTH && text.bytes().all(|byte| SLUG_ALPHABET.contains(&byte))
}
