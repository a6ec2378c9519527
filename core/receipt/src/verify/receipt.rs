//! One receipt: who signed it, whether its result follows from its ballots, and who signed those.

use quorate_base::{digest::Digest, text::quote};
use quorate_tally::Ballot;
use serde::Serialize;

use super::{
    check::{Check, Verdict, unavailable, verdict},
    content::{FullReceipt, ReceiptContent},
    paged::{Recount, Recounts},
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
    /// The signature is verified, the form is known, any pages are all there, and no other check failed.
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

/// A receipt that has pages is not `ok` without them: see [`Recounts`].
pub fn verify_receipt(jws: &str, keys: &KeySet) -> ReceiptReport {
    Recounts::default().verify_receipt(jws, keys)
}

impl Recounts {
    pub fn verify_receipt(&self, jws: &str, keys: &KeySet) -> ReceiptReport {
        verify_and_inspect(jws, (keys, self), &mut |_, _| {})
    }
}

/// Is lent authentic claims and their voters, if those are known, since a report leaves out the
/// long lists.
type Inspect<'a> = &'a mut dyn FnMut(&Grp, Option<Vec<&str>>);

pub(super) fn verify_and_inspect(
    jws: &str,
    (keys, recounts): (&KeySet, &Recounts),
    inspect: Inspect,
) -> ReceiptReport {
    let jws = jws.trim_ascii();
    let receipt_hash = Digest::of(jws).prefixed();
    let paged = recounts.of(&receipt_hash);
    match authenticate(jws, (keys, paged), inspect) {
        Ok((key, content, checks)) => {
            let [(recount, reason), (voters, voters_reason)] = checks.map(verdict);
            // Otherwise withholding the pages would excuse a count that they contradict.
            let has_lists = |content: &ReceiptContent| {
                content.pages.is_none() || paged.is_some_and(|it| it.voters.is_some())
            };
            ReceiptReport {
                ok: content.as_ref().is_some_and(has_lists)
                    && recount.max(voters) != Verdict::Failed,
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
    (keys, paged): (&'k KeySet, Option<&Recount>),
    inspect: Inspect,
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
    let grp = &payload.claims.grp;
    let (checks, voters) = match (&grp.pages, paged) {
        (None, _) => (
            [recount(&payload, Ballot::from_signed), check_voters(grp)],
            Some(grp.voters().unwrap_or_default()),
        ),
        (Some(signed), None) => (Recount::without_pages(signed).checks, None),
        (Some(_), Some(Recount { checks, voters, .. })) => {
            (checks.clone(), voters.as_ref().map(|ids| ids.iter().map(AsRef::as_ref).collect()))
        }
    };
    inspect(grp, voters);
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
