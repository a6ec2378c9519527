//! One receipt: who signed it, and whether its result follows from its ballots.

use quorate_base::{digest::Digest, text::quote};
use serde::Serialize;

use super::{
    FullReceipt, ReceiptContent, ReceiptError, Verdict, payload::Payload, replay::replay,
    room_url::origin, verdict,
};
use crate::{
    RECEIPT_TYPE,
    jose::{Jwk, Jws, KeySet},
};

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ReceiptReport {
    /// The signature is verified, and the replay did not fail.
    pub ok: bool,
    pub signature: Verdict,
    /// Whether recounting the signed ballots gives the signed result.
    pub replay: Verdict,
    pub reasons: ReceiptReasons,
    pub receipt_hash: String,
    /// The key that made the signature; null unless it is verified.
    pub key: Option<Jwk>,
    /// What was signed; null unless the signature is verified.
    pub content: Option<ReceiptContent>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ReceiptReasons {
    pub signature: String,
    pub replay: String,
}

pub fn verify_receipt(jws: &str, keys: &KeySet) -> ReceiptReport {
    let jws = jws.trim_ascii();
    let receipt_hash = Digest::of(jws).prefixed();
    match authenticate(jws, keys) {
        Ok((key, content, (replay, replay_reason))) => ReceiptReport {
            ok: replay != Verdict::Failed,
            signature: Verdict::Verified,
            replay,
            reasons: ReceiptReasons {
                signature: format!("signed with the key {}", quote(&key.kid)),
                replay: replay_reason,
            },
            receipt_hash,
            key: Some(key.clone()),
            content: Some(content),
        },
        Err(error) => ReceiptReport {
            ok: false,
            signature: Verdict::Failed,
            replay: Verdict::Unavailable,
            reasons: ReceiptReasons {
                signature: error.to_string(),
                replay: "a receipt whose signature fails is not recounted".into(),
            },
            receipt_hash,
            key: None,
            content: None,
        },
    }
}

/// The signature comes first, so that nobody without a trusted key can cause a recount.
fn authenticate<'k>(
    jws: &str,
    keys: &'k KeySet,
) -> Result<(&'k Jwk, ReceiptContent, (Verdict, String)), ReceiptError> {
    let jws = Jws::parse(jws)?.of_type(RECEIPT_TYPE)?;
    let key = match keys.find(jws.kid()) {
        Ok(key) => key,
        Err(unknown) => {
            // Damage comes first, since it also hides the issuer whose keys should be fetched.
            Payload::read(&jws.payload()?)?;
            return Err(unknown.into());
        }
    };
    jws.verify(&key.public_key()?)?;

    let bytes = jws.payload()?;
    let payload = Payload::read(&bytes)?;
    // Keys are fetched from the issuer, which therefore speaks only for its own rooms.
    let (issuer, room) = (&payload.claims.iss, &payload.claims.grp.room_id);
    if origin(room).is_some_and(|host| Some(host) != origin(issuer)) {
        return Err(ReceiptError::ForeignRoom { issuer: quote(issuer), room: quote(room) });
    }
    let replay = verdict(replay(&payload));
    Ok((key, payload.into(), replay))
}

/// Decodes a receipt without checking it.
pub fn read_receipt(jws: &str) -> Result<FullReceipt, ReceiptError> {
    let bytes = Jws::parse(jws.trim_ascii())?.of_type(RECEIPT_TYPE)?.payload()?;
    Ok(Payload::read(&bytes)?.into())
}
