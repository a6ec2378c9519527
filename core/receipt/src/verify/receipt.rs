//! One receipt: who signed it, whether its result follows from its ballots, and who signed those.

use quorate_base::{digest::Digest, text::quote};
use serde::Serialize;

use super::{
    check::{Check, Verdict, unavailable, verdict},
    content::{FullReceipt, ReceiptContent},
    payload::{self, Payload, ReceiptError},
    recount::recount,
    room_url::origin,
    voters::check_voters,
};
use crate::{
    claims::{Grp, RECEIPT_TYPE},
    jose::{Jwk, Jws, KeySet},
};

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ReceiptReport {
    /// The signature is verified, the form is known, and no other check failed.
    pub ok: bool,
    pub signature: Verdict,
    /// Whether recounting the signed ballots gives the signed result.
    pub replay: Verdict,
    /// Whether each response was signed by a key of its own, which the receipt lists.
    pub voters: Verdict,
    pub reasons: ReceiptReasons,
    pub receipt_hash: String,
    /// The key that made the signature; null unless it is verified.
    pub key: Option<Jwk>,
    /// What was signed; null unless the signature is verified and the form is one that is known.
    pub content: Option<ReceiptContent>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct ReceiptReasons {
    pub signature: String,
    pub replay: String,
    pub voters: String,
}

pub fn verify_receipt(jws: &str, keys: &KeySet) -> ReceiptReport {
    verify_and_inspect(jws, keys, &mut |_| {})
}

/// Lends authentic claims to `inspect`, since the report leaves out their long lists.
pub(super) fn verify_and_inspect(
    jws: &str,
    keys: &KeySet,
    inspect: &mut dyn FnMut(&Grp),
) -> ReceiptReport {
    let jws = jws.trim_ascii();
    let receipt_hash = Digest::of(jws).prefixed();
    match authenticate(jws, keys, inspect) {
        Ok((key, content, checks)) => {
            let [(recount, reason), (voters, voters_reason)] = checks.map(verdict);
            ReceiptReport {
                ok: content.is_some() && recount.max(voters) != Verdict::Failed,
                signature: Verdict::Verified,
                replay: recount,
                voters,
                reasons: ReceiptReasons {
                    signature: format!("signed with the key {}", quote(&key.kid)),
                    replay: reason,
                    voters: voters_reason,
                },
                receipt_hash,
                key: Some(key.clone()),
                content,
            }
        }
        Err(error) => ReceiptReport {
            ok: false,
            signature: Verdict::Failed,
            replay: Verdict::Unavailable,
            voters: Verdict::Unavailable,
            reasons: ReceiptReasons {
                signature: error.to_string(),
                replay: "a receipt whose signature fails is not recounted".into(),
                voters: "a receipt whose signature fails is not examined".into(),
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
    inspect: &mut dyn FnMut(&Grp),
) -> Result<(&'k Jwk, Option<ReceiptContent>, [Check; 2]), ReceiptError> {
    let jws = Jws::parse(jws)?.of_type(RECEIPT_TYPE)?;
    let key = match keys.find(jws.kid()) {
        Ok(key) => key,
        Err(unknown) => {
            // Damage comes first, since it also hides the issuer whose keys should be fetched.
            return Err(match Payload::read(&jws.payload()?) {
                Ok(_) | Err(ReceiptError::LaterForm(_)) => unknown.into(),
                Err(damage) => damage,
            });
        }
    };
    jws.verify(&key.public_key()?)?;

    let bytes = jws.payload()?;
    let payload = match Payload::read(&bytes) {
        Err(ReceiptError::LaterForm(reason)) => {
            return Ok((key, None, [unavailable(&reason), unavailable(&reason)]));
        }
        read => read?,
    };
    // Keys are fetched from the issuer, which therefore speaks only for its own rooms.
    let (issuer, room) = (&payload.claims.iss, &payload.claims.grp.room_id);
    if origin(room).is_some_and(|host| Some(host) != origin(issuer)) {
        return Err(ReceiptError::ForeignRoom { issuer: quote(issuer), room: quote(room) });
    }
    inspect(&payload.claims.grp);
    let checks = [recount(&payload), check_voters(&payload.claims.grp)];
    Ok((key, Some(payload.into()), checks))
}

/// Decodes a receipt without checking it.
pub fn read_receipt(jws: &str) -> Result<FullReceipt, ReceiptError> {
    let bytes = Jws::parse(jws.trim_ascii())?.of_type(RECEIPT_TYPE)?.payload()?;
    Ok(Payload::read(&bytes)?.into())
}

/// The issuer that a receipt of any form claims, which is where to ask for its keys.
pub fn issuer_of(jws: &str) -> Option<String> {
    let jws = Jws::parse(jws.trim_ascii()).ok()?.of_type(RECEIPT_TYPE).ok()?;
    payload::issuer(&jws.payload().ok()?)
}
