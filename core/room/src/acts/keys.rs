//! The key with which a seat signs its responses.

use quorate_identity::{Action, Grant};
use quorate_receipt::ballot::{Signature, Statement, Subject, VoterKey, check_key_change};

use crate::{
    decisions::OpenDecision,
    refusal::{KeyRefusal, Refusal},
    room::{Change, Room},
    stored::{EventKind, Response, SeatKey},
    vocabulary::SeatIx,
};

/// Gives a seat its first key, or replaces the key that made `signature`.
pub fn set_key(
    room: &Room,
    (by, grant): (SeatIx, Option<&Grant>),
    key: VoterKey,
    signature: Option<&str>,
) -> Result<Change<()>, Refusal> {
    let (seat, new) = (room.roster.seat(by)?, offered(Some(key), grant)?);
    let old = seat.key.as_ref().map(|old| old.key);
    match (old, signature) {
        (Some(old), _) if old == key => return Ok(Change::new(|_, _| Ok(()))),
        (Some(old), Some(jws)) => check_key_change(jws, &old, &room.head.url, Some(key))
            .map_err(KeyRefusal::BadSignature)?,
        (Some(_), None) => return Err(KeyRefusal::ChangeIsUnsigned.into()),
        (None, Some(_)) => return Err(KeyRefusal::NoKey.into()),
        (None, None) => {}
    }
    Ok(Change::new(move |room, turn| {
        room.roster.set_key(by, new, &mut turn.store)?;
        let event = EventKind::KeySet { replaced: old.is_some(), withdrawn: false };
        room.record(Some(by), None, event, turn).map(drop)
    }))
}

/// Leaves the seat with no key, so that it can name a proxy. What the key has signed stands.
pub fn withdraw_key(
    room: &Room,
    (by, grant): (SeatIx, Option<&Grant>),
    signature: &str,
) -> Result<Change<()>, Refusal> {
    let Some(old) = &room.roster.seat(by)?.key else { return Ok(Change::new(|_, _| Ok(()))) };
    if grant.and_then(Grant::key).is_some() {
        return Err(KeyRefusal::NotTheMandates.into());
    }
    check_key_change(signature, &old.key, &room.head.url, None)
        .map_err(KeyRefusal::BadSignature)?;
    Ok(Change::new(move |room, turn| {
        room.roster.set_key(by, None, &mut turn.store)?;
        let event = EventKind::KeySet { replaced: false, withdrawn: true };
        room.record(Some(by), None, event, turn).map(drop)
    }))
}

/// The key that a caller brings, in the request or in their mandate's `cnf`.
pub(super) fn offered(
    given: Option<VoterKey>,
    grant: Option<&Grant>,
) -> Result<Option<Box<SeatKey>>, Refusal> {
    let vouched = grant.and_then(Grant::key);
    if given.zip(vouched).is_some_and(|(given, vouched)| given != vouched) {
        return Err(KeyRefusal::NotTheMandates.into());
    }
    // Nobody can respond for the seat without its key, so choosing one takes the right to respond.
    if given.is_some() && vouched.is_none() {
        grant.map(|grant| grant.check_action(Action::Choose)).transpose()?;
    }
    let voucher = grant.and_then(Grant::voucher).map(str::to_owned);
    Ok(given.or(vouched).map(|key| SeatKey { key, voucher }.into()))
}

/// The signature that a response must have if its seat has a key, or its decision asks for one.
pub(super) fn check_signature(
    room: &Room,
    decision: &OpenDecision,
    (voter, grant): (SeatIx, Option<&Grant>),
    earlier: Option<&Response>,
    statement: Statement,
    jws: Option<&str>,
) -> Result<Option<Box<Signature>>, Refusal> {
    let (agenda, key) = (decision.agenda(), room.roster.seat(voter)?.key.as_ref().map(|it| it.key));
    if grant.and_then(Grant::key).is_some_and(|vouched| Some(vouched) != key) {
        return Err(KeyRefusal::MandateNamesAnother.into());
    }
    let (key, jws, salt) = match (key, jws, agenda.salt) {
        (Some(key), Some(jws), Some(salt)) => (key, jws, salt),
        (Some(_), ..) => return Err(KeyRefusal::ResponseIsUnsigned.into()),
        (None, None, _) if !agenda.takes_only_signed() => return Ok(None),
        (None, ..) => return Err(KeyRefusal::NoKey.into()),
    };
    let subject = Subject {
        room_url: &room.head.url,
        decision_id: &agenda.id,
        sequence: decision.seq(),
        question: &agenda.question,
        context: agenda.context.as_deref(),
        salt,
        shape: decision.method().mechanism().shape(),
    };
    let signature =
        Signature::check(jws, &key, &subject, statement).map_err(KeyRefusal::BadSignature)?;
    let standing = earlier.and_then(Response::signature);
    match standing.filter(|it| it.key == key && **it != signature) {
        Some(standing) if signature.counter <= standing.counter => {
            Err(KeyRefusal::CounterIsOld { standing: standing.counter }.into())
        }
        _ => Ok(Some(signature.into())),
    }
}
