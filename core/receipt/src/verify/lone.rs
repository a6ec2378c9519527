//! One receipt that was saved on its own, perhaps with fields beside it.

use std::slice;

use super::{
    chain::Link,
    check::{Verdict, unavailable, verdict},
    outcome::{OutcomeReasons, OutcomeReport, belongs_to, forms_are_known},
    paged::Recounts,
    receipt::ReceiptReport,
    record::Row,
    unchecked::Unchecked,
};
use crate::{claims::DecisionKind, jose::KeySet};

const NO_CHAIN: &str =
    "one receipt cannot show that none is missing; verify the room's record for that";

/// A lone receipt's chain is unavailable, which leaves it `ok` unless it is of another room than
/// `room`, or something in `shown` contradicts it or cannot be checked against it.
pub fn verify_lone_receipt(
    jws: &str,
    shown: &[Row],
    keys: &KeySet,
    room: Option<&str>,
) -> OutcomeReport {
    Recounts::default().verify_lone_receipt(jws, shown, keys, room)
}

impl Recounts {
    pub fn verify_lone_receipt(
        &self,
        jws: &str,
        shown: &[Row],
        keys: &KeySet,
        room: Option<&str>,
    ) -> OutcomeReport {
        beside(self.verify_receipt(jws, keys), shown, room)
    }
}

fn beside(receipt: ReceiptReport, shown: &[Row], room: Option<&str>) -> OutcomeReport {
    let mut unchecked = Unchecked::default();
    let agreement = match &receipt.content {
        Some(content) => {
            let (hash, key) = (&receipt.receipt_hash, None);
            let link = |salt| Link { hash, content, key, place: 0, salt };
            shown.iter().for_each(|row| unchecked.add_row("", row, content));
            room.map_or(Ok(()), |room| belongs_to(&link(None), room)).and_then(|()| {
                shown.iter().try_for_each(|row| row.agrees_with(link(row.salt.as_deref())))
            })
        }
        None if receipt.signature == Verdict::Verified => {
            forms_are_known(slice::from_ref(&receipt))
        }
        None => Ok(()),
    };
    let ok = receipt.ok && agreement.is_ok();
    let (chain, chain_reason) = verdict(agreement.and(unavailable(NO_CHAIN)));
    let content = receipt.content.as_ref();
    let one_of_many = content.filter(|it| ok && it.decision_kind != DecisionKind::Ephemeral);
    OutcomeReport {
        ok,
        signature: receipt.signature,
        chain,
        replay: receipt.replay,
        voters: receipt.voters,
        reasons: OutcomeReasons {
            signature: receipt.reasons.signature.clone(),
            chain: chain_reason,
            replay: receipt.reasons.replay.clone(),
            voters: receipt.reasons.voters.clone(),
        },
        concluded: false,
        room: content.map(|it| it.room.clone()),
        reach: one_of_many.map(|it| format!("for {} alone", it.name())),
        unchecked: unchecked.into_names(),
        listed_at: vec![0],
        receipts: vec![receipt],
    }
}
