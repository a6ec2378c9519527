//! A principal's word that a key is its agent's.
//!
//! A mandate with `cnf` says the same, but it is a bearer credential on any GRP host, so no receipt
//! can hold one. A voucher grants nothing. It travels inside its mandate, signed by the same key.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    key::VoterKey,
    signed::{SignatureError, Signed, read},
};
use crate::jose::{Jws, JwsError, SigningKey};

/// Enough for an issuer, a subject and a mandate's id of 256 bytes each.
pub const MAX_VOUCHER_BYTES: usize = 1536;

/// RFC 7800's `cnf` claim.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Confirmation {
    pub jwk: VoterKey,
}

// Fields stand in JCS order.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Voucher {
    /// The agent's key.
    pub cnf: Confirmation,
    pub iss: String,
    /// The key that signs. A reader compares it with those that the issuer publishes.
    pub issuer_key: VoterKey,
    /// The `jti` of the mandate, by which the issuer may revoke it.
    pub mandate: String,
    pub sub: String,
}

impl Signed for Voucher {
    const TYPE: &'static str = "quorate-voucher+jwt";
}

impl Voucher {
    /// `key` is the private half of `issuer_key`.
    pub fn to_jws(&self, key: &SigningKey) -> String {
        self.sign(key)
    }

    /// Reads a voucher that its own `issuer_key` signed.
    pub fn from_jws(jws: &str) -> Result<Self, SignatureError> {
        let jws = Jws::parse(jws)?.of_type(Self::TYPE)?;
        let voucher: Self = read(&jws)?;
        let (input, signature) = jws.parts();
        match voucher.issuer_key.verifies(input.as_bytes(), signature) {
            true => Ok(voucher),
            false => Err(JwsError::Signature.into()),
        }
    }

    /// Accepts a JWS only if it is exactly this voucher.
    pub fn check_jws(&self, jws: &str) -> Result<(), SignatureError> {
        self.check(&Jws::parse(jws)?.of_type(Self::TYPE)?, &self.issuer_key).map(drop)
    }
}
