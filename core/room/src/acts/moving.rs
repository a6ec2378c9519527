//! Giving a room a new address.
//!
//! The old host signs a departure, after which the room stands still. Its copy then arrives on the
//! new host, which signs too. Only that signature lets the old host erase its own, so at every
//! moment one host at most takes calls, and one at least holds the room.

use quorate_base::{digest::Digest, error::Result};
use quorate_receipt::{
    jose::{Jwk, KeySet},
    moves::{MAX_MOVES, Move},
};

use super::administering::extend_deadlines;
use crate::{
    refusal::{CustodyRefusal, Refusal},
    room::{Change, Room},
    stored::{Departure, EventKind, PastMove},
    turn::Turn,
};

/// A move that took longer than this gives open decisions the time back.
const BRIEF_SECONDS: u64 = 60;

/// `old_keys` are those that this host publishes, and `new_keys` those of the host at `to`. Yields
/// the departure's JWS.
pub fn depart(
    room: &Room,
    to: String,
    old_keys: Vec<Jwk>,
    new_keys: Vec<Jwk>,
    turn: &Turn,
) -> Result<Change<String>, Refusal> {
    let custody = &room.head.custody;
    if let Some(Departure { to: earlier, jws, .. }) = custody.departure.clone() {
        return match earlier == to {
            true => Ok(Change::new(move |_, _| Ok(jws))),
            false => Err(CustodyRefusal::LeavingFor(earlier).into()),
        };
    }
    let clashes = |old: &&Jwk| new_keys.iter().any(|new| new.kid == old.kid && new.x != old.x);
    if let Some(key) = old_keys.iter().chain(custody.earlier_keys()).find(clashes) {
        return Err(CustodyRefusal::KeyIdTaken(key.kid.clone()).into());
    }
    let departure = sign_departure(room, to, old_keys, new_keys, turn)?;
    Ok(Change::new(move |room, turn| {
        let jws = departure.jws.clone();
        // Whoever waits must learn of it, though there is no event until the room has arrived.
        (turn.wakeups.has_changes, turn.wakeups.may_wake) = (true, true);
        room.update_head(turn, |head| head.custody.departure = Some(departure)).map(|()| jws)
    }))
}

/// Takes in the copy that `departure_jws` sent to `here`. Yields the arrival's JWS.
pub fn arrive(room: &Room, here: &str, departure_jws: &str) -> Result<Change<String>, Refusal> {
    let custody = &room.head.custody;
    if let Some(done) = custody.moves.iter().find(|it| it.departure_jws == departure_jws) {
        let jws = done.arrival_jws.clone();
        return Ok(Change::new(move |_, _| Ok(jws)));
    }
    let departure = custody.departure.clone().filter(|it| it.jws == departure_jws && it.to == here);
    let departure = departure.ok_or(CustodyRefusal::NotThisDeparture)?;
    Ok(Change::new(move |room, turn| take_in(room, departure, turn)))
}

/// For a room that stays on its host, whose address is now `to`.
pub fn readdress(room: &Room, to: String, turn: &Turn) -> Result<Change<()>, Refusal> {
    if room.head.custody.departure.is_some() {
        return Err(CustodyRefusal::Moving.into());
    }
    if room.head.url == to {
        return Ok(Change::new(|_, _| Ok(())));
    }
    let departure = sign_departure(room, to, Vec::new(), Vec::new(), turn)?;
    Ok(Change::new(move |room, turn| take_in(room, departure, turn).map(drop)))
}

/// Where the room now is, if its new host has signed for it.
pub fn destination(room: &Room, arrival_jws: &str) -> Result<String, Refusal> {
    let arrived = room.head.custody.departure.as_ref().filter(|departure| {
        let keys = KeySet { keys: departure.new_keys.clone() };
        Move::open(arrival_jws, &keys).is_some_and(|it| {
            (&it.from, &it.iss, it.prev_hash) == (&room.head.url, &departure.to, chain_end(room))
        })
    });
    Ok(arrived.ok_or(CustodyRefusal::HasNotArrived)?.to.clone())
}

fn sign_departure(
    room: &Room,
    to: String,
    old_keys: Vec<Jwk>,
    new_keys: Vec<Jwk>,
    turn: &Turn,
) -> Result<Departure, Refusal> {
    // A voter's signature names the address, and must not count at any other.
    let mut open = room.decisions.open().iter();
    if let Some(it) = open.find(|it| it.responses().totals().signed > 0) {
        return Err(CustodyRefusal::HasSignedResponses { seq: it.seq() }.into());
    }
    if room.head.custody.moves.len() >= MAX_MOVES {
        return Err(CustodyRefusal::TooManyMoves.into());
    }
    let keys = new_keys.iter().filter(|key| !old_keys.contains(key)).cloned().collect();
    let jws = statement(room, &room.head.url, &to, keys, turn)?;
    Ok(Departure { since: turn.now, to, jws, old_keys, new_keys })
}

fn take_in(room: &mut Room, departure: Departure, turn: &mut Turn) -> Result<String> {
    let Departure { since, to, jws: departure_jws, old_keys: mut keys, new_keys } = departure;
    keys.retain(|key| !new_keys.contains(key));
    let (from, jws) = (room.head.url.clone(), statement(room, &to, &to, keys.clone(), turn)?);
    let moved = EventKind::Moved { from: from.clone(), to: to.clone() };
    room.update_head(turn, |head| {
        (head.url, head.custody.departure) = (to.clone(), None);
        let arrival_jws = jws.clone();
        head.custody.moves.push(PastMove { from, to, departure_jws, arrival_jws, keys });
    })?;
    if since.seconds_until(turn.now) > BRIEF_SECONDS && !room.head.custody.is_held() {
        extend_deadlines(room, since, turn)?;
    }
    room.record(None, None, moved, turn).map(|_| jws)
}

fn statement(room: &Room, issuer: &str, to: &str, keys: Vec<Jwk>, turn: &Turn) -> Result<String> {
    let statement = Move {
        from: room.head.url.clone(),
        iat: turn.clock.unix_seconds(),
        iss: issuer.to_owned(),
        keys,
        prev_hash: chain_end(room),
        to: to.to_owned(),
    };
    Ok(statement.sign(&turn.host.key)?)
}

fn chain_end(room: &Room) -> Option<String> {
    room.decisions.chain().head().map(Digest::prefixed)
}
