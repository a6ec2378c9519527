//! A room's whole record: every receipt, their chain, and what is shown beside them.

use quorate_base::text::quote;
use serde::Serialize;

use super::{
    addresses::Addresses,
    chain::{Link, in_seal_order, one_room},
    check::{Check, Doubt, Verdict, counted, failed, unavailable, verdict},
    content::ReceiptContent,
    export::{self, Names},
    paged::Recounts,
    receipt::{ReceiptReport, verify_and_inspect},
    record::{OutcomeRecord, Row},
    room_url::{same_host, slug},
    unchecked::unchecked,
};
use crate::{claims::DecisionKind, jose::KeySet};

/// Past this many bad signatures the rest of a record is not examined, so junk is refused quickly.
const MAX_BAD_SIGNATURES: usize = 1_000;

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct OutcomeReport {
    /// Every signature and the chain are verified, no page is missing, and no other check failed.
    pub ok: bool,
    /// The worst among the receipts.
    pub signature: Verdict,
    /// One room, no gap or fork, and nothing shown that contradicts a receipt.
    pub chain: Verdict,
    /// The worst among the decisions' receipts. A conclusion has nothing to recount.
    pub replay: Verdict,
    /// Likewise, of the voters' own signatures.
    pub voters: Verdict,
    pub reasons: OutcomeReasons,
    /// Whether a verified chain ends in a conclusion. If not, its end could have been cut off.
    pub concluded: bool,
    /// The room that the first verified receipt names or, if it has moved, its present URL.
    pub room: Option<String>,
    /// How far an `ok` record reaches, such as "up to decision 2"; null when it is the whole room's.
    pub reach: Option<String>,
    /// What the record shows that no receipt vouches for.
    pub unchecked: Vec<String>,
    /// In the order in which they were sealed or, unless they form one chain, as listed.
    pub receipts: Vec<ReceiptReport>,
    /// For each of `receipts`, where the record lists it, from zero.
    pub listed_at: Vec<u32>,
}

#[derive(Debug, Serialize)]
#[cfg_attr(feature = "typescript", derive(tsify::Tsify))]
pub struct OutcomeReasons {
    pub signature: String,
    pub chain: String,
    pub replay: String,
    pub voters: String,
}

const NOTHING_SIGNED: &str = "the record holds no signed receipt";

/// With `room`, a room's page or API URL, the receipts must name that room.
pub fn verify_outcome(record: &OutcomeRecord, keys: &KeySet, room: Option<&str>) -> OutcomeReport {
    Recounts::default().verify_outcome(record, keys, room)
}

impl Recounts {
    pub fn verify_outcome(
        &self,
        record: &OutcomeRecord,
        keys: &KeySet,
        room: Option<&str>,
    ) -> OutcomeReport {
        verify(record, (keys, self), room)
    }
}

fn verify(
    record: &OutcomeRecord,
    (keys, recounts): (&KeySet, &Recounts),
    room: Option<&str>,
) -> OutcomeReport {
    let mut keys = keys.clone();
    let addresses = Addresses::follow(&record.moves, &mut keys);
    let moved_to = addresses.as_ref().ok().and_then(|it| it.all().last().cloned());
    let (receipts, names_agree) = verify_each(record, (&keys, recounts));
    let links: Vec<Link> =
        signed_rows(record).zip(&receipts).enumerate().filter_map(link).collect();

    let (signature, signature_reason) = verdict(signatures(&receipts));
    let mut sealed = Vec::new();
    let (chain, chain_reason) = verdict(match signature {
        Verdict::Verified => forms_are_known(&receipts)
            .and(addresses)
            .and_then(|it| chain(record, &links, (room, &it, &keys), &mut sealed))
            .and_then(|reason| names_agree.map(|()| reason)),
        Verdict::Failed => unavailable("a chain needs every signature to be verified"),
        Verdict::Unavailable => unavailable(NOTHING_SIGNED),
    });
    let (recount, recount_reason) =
        worst(&receipts, |it| (it.replay, &it.reasons.replay), "recounted to the signed result");
    let (voters, voters_reason) = worst(
        &receipts,
        |it| (it.voters, &it.reasons.voters),
        "with every response signed by its voter's own key",
    );
    let ok = chain == Verdict::Verified && receipts.iter().all(|receipt| receipt.ok);
    let order: Vec<usize> = match sealed.is_empty() {
        true => (0..receipts.len()).collect(),
        false => sealed.iter().map(|link| link.place).collect(),
    };
    // An ephemeral room has one decision, so nothing can follow it.
    let open_end = sealed.last().filter(|end| end.content.decision_kind == DecisionKind::Standing);
    OutcomeReport {
        ok,
        signature,
        chain,
        replay: recount,
        voters,
        reasons: OutcomeReasons {
            signature: signature_reason,
            chain: chain_reason,
            replay: recount_reason,
            voters: voters_reason,
        },
        concluded: chain == Verdict::Verified && links.iter().any(Link::is_conclusion),
        room: links.first().map(|link| moved_to.unwrap_or_else(|| link.content.room.clone())),
        reach: open_end.filter(|_| ok).map(|end| format!("up to {}", end.name())),
        unchecked: unchecked(record, &links),
        listed_at: order.iter().map(|place| *place as u32).collect(),
        receipts: reordered(receipts, &order),
    }
}

/// Each receipt's report, and whether the names that an export shows are those committed to.
fn verify_each(
    record: &OutcomeRecord,
    known: (&KeySet, &Recounts),
) -> (Vec<ReceiptReport>, Result<(), Doubt>) {
    let (names, mut names_agree) = match Names::shown_in(record) {
        Ok(names) => (names, Ok(())),
        Err(doubt) => (None, Err(doubt)),
    };
    let (mut receipts, mut bad_signatures) = (Vec::new(), 0);
    for (row, jws) in signed_rows(record) {
        let receipt = verify_and_inspect(jws, known, &mut |claims, voters| {
            if let (Some(names), Ok(())) = (&names, &names_agree) {
                names_agree = names.agree_with(claims, voters, row.salt.as_deref());
            }
        });
        bad_signatures += usize::from(receipt.signature == Verdict::Failed);
        receipts.push(receipt);
        if bad_signatures == MAX_BAD_SIGNATURES {
            break;
        }
    }
    (receipts, names_agree)
}

fn signed_rows(record: &OutcomeRecord) -> impl Iterator<Item = (&Row, &str)> {
    record.rows().filter_map(|row| Some((row, row.receipt_jws.as_deref()?)))
}

fn link<'a>(
    (place, ((row, _), receipt)): (usize, ((&'a Row, &str), &'a ReceiptReport)),
) -> Option<Link<'a>> {
    let (hash, content) = (&receipt.receipt_hash, receipt.content.as_ref()?);
    Some(Link { hash, content, key: receipt.key.as_ref(), place, salt: row.salt.as_deref() })
}

fn reordered(receipts: Vec<ReceiptReport>, order: &[usize]) -> Vec<ReceiptReport> {
    let mut receipts: Vec<_> = receipts.into_iter().map(Some).collect();
    order.iter().filter_map(|place| receipts.get_mut(*place)?.take()).collect()
}

/// For receipts whose signatures hold, which lack content only where their form is a later one.
pub(super) fn forms_are_known(receipts: &[ReceiptReport]) -> Result<(), Doubt> {
    match (1..).zip(receipts).find(|(_, receipt)| receipt.content.is_none()) {
        Some((place, later)) => unavailable(format!("receipt {place}: {}", later.reasons.replay)),
        None => Ok(()),
    }
}

fn signatures(receipts: &[ReceiptReport]) -> Check {
    match (1..).zip(receipts).find(|(_, receipt)| receipt.signature != Verdict::Verified) {
        Some((place, receipt)) => failed(format!("receipt {place}: {}", receipt.reasons.signature)),
        None if receipts.is_empty() => unavailable(NOTHING_SIGNED),
        None => Ok(format!("{} signed with the given keys", counted(receipts.len(), "receipt"))),
    }
}

/// The worst of one check among the decisions' receipts. `verified` says what holds if none is worse.
fn worst(
    receipts: &[ReceiptReport],
    check: fn(&ReceiptReport) -> (Verdict, &str),
    verified: &str,
) -> (Verdict, String) {
    let is_plain_conclusion = |receipt: &ReceiptReport| {
        receipt.ok && receipt.content.as_ref().is_some_and(ReceiptContent::is_conclusion)
    };
    let decisions = (1..).zip(receipts).filter(|(_, receipt)| !is_plain_conclusion(receipt));
    let Some(worst) = decisions.clone().map(|(_, receipt)| check(receipt).0).max() else {
        return (Verdict::Unavailable, "the record holds no sealed decision".into());
    };
    let reason = match decisions.clone().find(|(_, receipt)| check(receipt).0 == worst) {
        Some((place, receipt)) if worst != Verdict::Verified => {
            let name =
                receipt.content.as_ref().map_or(format!("receipt {place}"), ReceiptContent::name);
            format!("{name}: {}", check(receipt).1)
        }
        _ => format!("{} {verified}", counted(decisions.count(), "decision")),
    };
    (worst, reason)
}

/// `links` holds one entry for each row that has a receipt. If they form one line, `chain` is left
/// holding them in seal order, whatever else is found.
fn chain<'a>(
    record: &OutcomeRecord,
    links: &[Link<'a>],
    (room, addresses, keys): (Option<&str>, &Addresses, &KeySet),
    chain: &mut Vec<Link<'a>>,
) -> Check {
    let was_at = |room| addresses.all().any(|it| same_host(it, room) && slug(it) == slug(room));
    if let Some(room) = room.filter(|room| !was_at(room)) {
        links.iter().try_for_each(|link| belongs_to(link, room))?;
    }
    if record.moves.is_empty() {
        one_room(links)?;
    }
    // A later page lacks the start of its chain.
    if record.after.is_none() {
        *chain = in_seal_order(links)?;
    }
    record.rows().filter(|row| row.receipt_jws.is_none()).try_for_each(Row::is_open)?;
    signed_rows(record).zip(links).try_for_each(|((row, _), link)| row.agrees_with(*link))?;

    let sealed = record.decisions.iter().filter(|row| row.receipt_jws.is_some()).count();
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
    addresses.check(chain, keys)?;
    export::agrees_with(record, chain)?;
    record.agrees_with(chain)?;

    let length = counted(chain.len(), "receipt");
    let mut reason = match record.conclusion {
        Some(_) => format!("{length}, unbroken from the first to the room's conclusion"),
        None => format!(
            "{length}, unbroken from the first; there is no conclusion, so later receipts could \
             have been cut off"
        ),
    };
    if let Some(first) = addresses.all().next() {
        reason +=
            &format!("; the room moved from {}, for whose keys its host vouches", quote(first));
    }
    if let Some(link) = chain.iter().find(|link| link.content.restored_from.is_some()) {
        reason += &format!("; the room was restored from a backup before {}", link.name());
    }
    Ok(reason)
}

pub(super) fn belongs_to(link: &Link, room: &str) -> Result<(), Doubt> {
    let signed = link.content;
    if same_host(&signed.issuer, room) && slug(&signed.room) == slug(room) {
        return Ok(());
    }
    failed(format!("{} names the room {}, not {}", link.name(), quote(&signed.room), quote(room)))
}
