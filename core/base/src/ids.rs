//! Identifiers and secrets, made from entropy that the caller supplies.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD as BASE64URL};

use crate::{digest::Digest, error::Result};

/// Of a seat's token.
pub const TOKEN_PREFIX: &str = "t_";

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
const ALPHABET: &[u8; 30] = b"23456789abcdefghjkmnpqrstvwxyz";
const BASE: u128 = ALPHABET.len() as u128;
/// 78 bits, since knowing its slug admits anyone to an unlisted room.
const RANDOM_DIGITS: u32 = 16;
/// A slug is a multiple of this prime, which takes two more digits. So a mistyped or made-up one
/// is refused without waking an object, for which workerd would leave an empty file.
const CHECK: u128 = 887;
const SLUG_DIGITS: u32 = RANDOM_DIGITS + 2;

pub fn slug(randomness: Digest) -> String {
    let random = u128::from_be_bytes(randomness.0.first_chunk().copied().unwrap_or_default());
    let number = random % BASE.pow(RANDOM_DIGITS) * CHECK;
    let digit = |place| ALPHABET.get((number / BASE.pow(place) % BASE) as usize).copied();
    (0..SLUG_DIGITS).rev().filter_map(digit).map(char::from).collect()
}

pub fn is_slug(text: &str) -> bool {
    let append = |remainder: usize, byte| {
        let digit = ALPHABET.iter().position(|it| *it == byte)?;
        Some((remainder * ALPHABET.len() + digit) % CHECK as usize)
    };
    text.len() == SLUG_DIGITS as usize && text.bytes().try_fold(0, append) == Some(0)
}
