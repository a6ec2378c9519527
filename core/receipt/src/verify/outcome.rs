//! A room's whole record: every receipt, their chain, and what is shown beside them.

use quorate_base::text::quote;
use serde::Serialize;

use super::{
    Check, OutcomeRecord, ReceiptReport, Verdict,
    chain::{Link, in_seal_order},
    counted, failed,
    room_url::{origin, slug},
    shown::Row,
    unavailable, verdict, verify_receipt,
};
use crate::jose::KeySet;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct OutcomeReport {
    /// Every signature and the chain are verified, and no replay failed.
    pub ok: bool,
    /// The worst among the receipts.
    pub signature: Verdict,
    /// One room, no gap or fork, and nothing shown that contradicts a receipt.
    pub chain: Verdict,
    /// The worst among the decisions' receipts. A conclusion has nothing to recount.
    pub replay: Verdict,
    pub reasons: OutcomeReasons,
    /// Whether a verified chain ends in a conclusion. If not, its end could have been cut off.
    pub concluded: bool,
    /// The room that the first verified receipt names.
    pub room: Option<String>,
    /// In the record's order, with any conclusion last.
    pub receipts: Vec<ReceiptReport>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct OutcomeReasons {
    pub signature: String,
    pub chain: String,
    pub replay: String,
}

const NOTHING_SIGNED: &str = "the record holds no signed receipt";

/// With `room`, a room's page or API URL, the receipts must name that room.
pub fn verify_outcome(record: &OutcomeRecord, keys: &KeySet, room: Option<&str>) -> OutcomeReport {
    let verify = |row: &Row| Some(verify_receipt(row.receipt_jws.as_ref()?, keys));
    let receipts: Vec<ReceiptReport> = rows(record).filter_map(verify).collect();
    let links: Vec<Link> = receipts.iter().filter_map(link).collect();

    let (signature, signature_reason) = verdict(signatures(&receipts));
    let (chain, chain_reason) = verdict(match signature {
        Verdict::Verified => chain(record, &links, room),
        Verdict::Failed => unavailable("a chain needs every signature to be verified"),
        Verdict::Unavailable => unavailable(NOTHING_SIGNED),
    });
    let (replay, replay_reason) = replays(&receipts);
    OutcomeReport {
        ok: chain == Verdict::Verified && receipts.iter().all(|receipt| receipt.ok),
        signature,
        chain,
        replay,
        reasons: OutcomeReasons {
            signature: signature_reason,
            chain: chain_reason,
            replay: replay_reason,
        },
        concluded: chain == Verdict::Verified && links.iter().any(Link::is_conclusion),
        room: links.first().map(|link| link.content.room.clone()),
        receipts,
    }
}

fn rows(record: &OutcomeRecord) -> impl Iterator<Item = &Row> {
    record.decisions.iter().chain(&record.conclusion)
}

fn link(receipt: &ReceiptReport) -> Option<Link<'_>> {
    Some(Link { hash: &receipt.receipt_hash, content: receipt.content.as_ref()? })
}

fn signatures(receipts: &[ReceiptReport]) -> Check {
    match (1..).zip(receipts).find(|(_, receipt)| receipt.signature != Verdict::Verified) {
        Some((place, receipt)) => failed(format!("receipt {place}: {}", receipt.reasons.signature)),
        None if receipts.is_empty() => unavailable(NOTHING_SIGNED),
        None => Ok(format!("{} signed with the given keys", counted(receipts.len(), "receipt"))),
    }
}

fn replays(receipts: &[ReceiptReport]) -> (Verdict, String) {
    let is_plain_conclusion =
        |receipt: &ReceiptReport| receipt.ok && link(receipt).is_some_and(|it| it.is_conclusion());
    let decisions = (1..).zip(receipts).filter(|(_, receipt)| !is_plain_conclusion(receipt));
    let Some(worst) = decisions.clone().map(|(_, receipt)| receipt.replay).max() else {
        return (Verdict::Unavailable, "the record holds no sealed decision".into());
    };
    let reason = match decisions.clone().find(|(_, receipt)| receipt.replay == worst) {
        Some((place, receipt)) if worst != Verdict::Verified => {
            let name = link(receipt).map_or(format!("receipt {place}"), |link| link.name());
            format!("{name}: {}", receipt.reasons.replay)
        }
        _ => format!("{} recounted to the signed result", counted(decisions.count(), "decision")),
    };
    (worst, reason)
}

/// `links` holds one entry for each row that has a receipt.
fn chain(record: &OutcomeRecord, links: &[Link], room: Option<&str>) -> Check {
    if let Some(room) = room {
        links.iter().try_for_each(|link| belongs_to(link, room))?;
    }
    // A later page lacks the start of its chain.
    let chain = if record.after.is_some() { Vec::new() } else { in_seal_order(links)? };
    let has_receipt = |row: &&Row| row.receipt_jws.is_some();
    rows(record).filter(|row| !has_receipt(row)).try_for_each(Row::is_open)?;
    rows(record).filter(has_receipt).zip(links).try_for_each(|(row, it)| row.agrees_with(*it))?;

    let sealed = record.decisions.iter().filter(has_receipt).count();
    let (decisions, conclusion) = links.split_at_checked(sealed).unwrap_or_default();
    if decisions.iter().any(Link::is_conclusion) {
        return failed("a conclusion is listed as a decision");
    }
    if record.conclusion.is_some() && !conclusion.iter().any(Link::is_conclusion) {
        return failed("the record's conclusion is not signed as one");
    }
    if record.after.is_some() || record.next_after.is_some() {
        return unavailable("this is one page of a longer record");
    }
    record.agrees_with(&chain, decisions.last().copied())?;

    let length = counted(chain.len(), "receipt");
    Ok(match record.conclusion {
        Some(_) => format!("{length}, unbroken from the first to the room's conclusion"),
        None => format!(
            "{length}, unbroken from the first; there is no conclusion, so later receipts could \
             have been cut off"
        ),
    })
}

fn belongs_to(link: &Link, room: &str) -> Result<(), super::Doubt> {
    let signed = link.content;
    if origin(&signed.issuer) == origin(room) && slug(&signed.room) == slug(room) {
        return Ok(());
    }
    failed(format!("{} names the room {}, not {}", link.name(), quote(&signed.room), quote(room)))
}
