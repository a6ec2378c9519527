//! The signature with which a seat's key names its successor, or gives the seat up to its token.

use serde::Serialize;

use super::{
    key::VoterKey,
    signed::{SignatureError, Signed},
};
use crate::jose::{Jws, SigningKey};

// Fields stand in JCS order.
#[derive(Serialize)]
struct KeyChange<'a> {
    aud: &'a str,
    key: Option<VoterKey>,
}

impl Signed for KeyChange<'_> {
    const TYPE: &'static str = "quorate-key-change+jwt";
}

pub fn sign_key_change(old: &SigningKey, room_url: &str, new: Option<VoterKey>) -> String {
    KeyChange { aud: room_url, key: new }.sign(old)
}

/// Accepts a JWS only if `old` signed that `new` replaces it in this room.
pub fn check_key_change(
    jws: &str,
    old: &VoterKey,
    room_url: &str,
    new: Option<VoterKey>,
) -> Result<(), SignatureError> {
    let jws = Jws::parse(jws)?.of_type(KeyChange::TYPE)?;
    KeyChange { aud: room_url, key: new }.check(&jws, old).map(drop)
}
