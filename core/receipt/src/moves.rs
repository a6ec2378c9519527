//! The two signed statements with which a room changes its address.
//!
//! Its old host signs a departure, and its new host an arrival. Both name the two addresses and the
//! end of the chain, so the new host vouches for exactly the receipts that the old one handed over.

use serde::{Deserialize, Serialize};

use crate::jose::{Jwk, Jws, KeySet, SigningKey};

const MOVE_TYPE: &str = "quorate-move+jwt";

/// The most times that one room can move.
pub const MAX_MOVES: usize = 50;

// Fields stand in JCS order.
#[derive(Debug, Serialize, Deserialize)]
pub struct Move {
    /// The room's old URL.
    pub from: String,
    pub iat: i64,
    /// `from` in a departure, and `to` in an arrival.
    pub iss: String,
    /// The other host's public keys, except those that the signer publishes itself.
    pub keys: Vec<Jwk>,
    /// The hash of the last receipt at the old address.
    pub prev_hash: Option<String>,
    pub to: String,
}

impl Move {
    pub fn sign(&self, key: &SigningKey) -> serde_json::Result<String> {
        key.sign_jws(MOVE_TYPE, self)
    }

    /// `None` unless one of `keys` signed it.
    pub fn open(jws: &str, keys: &KeySet) -> Option<Self> {
        let jws = Jws::parse(jws).ok()?.of_type(MOVE_TYPE).ok()?;
        jws.verify(&keys.find(jws.kid()).ok()?.public_key().ok()?).ok()?;
        quorate_base::from_json(str::from_utf8(&jws.payload().ok()?).ok()?).ok()
    }
}
