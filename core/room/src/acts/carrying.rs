//! Carrying a seat to another device. The first device leaves the seat's secrets here, encrypted
//! under a key that the host never sees, and the second collects them once.

use quorate_base::{digest::Digest, time::Instant};

use crate::{
    refusal::{MembershipRefusal, Refusal},
    room::{Change, Room},
    stored::Parcel,
    sweeping,
    turn::Turn,
    vocabulary::SeatIx,
};

const KEPT_SECONDS: u32 = 600;

/// Replaces any parcel that the seat has left. Yields the time until which it can be collected.
pub fn leave_parcel(seat: SeatIx, claim: &str, sealed: String, turn: &Turn) -> Change<Instant> {
    let until = turn.now.plus_seconds(KEPT_SECONDS);
    let parcel = Parcel { claim: Digest::of(claim), sealed, until };
    Change::new(move |room, turn| {
        turn.store.put(seat, &parcel)?;
        sweeping::schedule(room, turn).map(|()| until)
    })
}

/// Yields what was left under `claim` by the member with this id.
pub fn collect_parcel(
    room: &Room,
    member: &str,
    claim: &str,
    turn: &Turn,
) -> Result<Change<String>, Refusal> {
    let seat = room.roster.with_id(member).ok_or(MembershipRefusal::NoParcel)?;
    let is_due = |it: &Parcel| it.claim == Digest::of(claim) && it.until > turn.now;
    let parcel = turn.store.get(seat)?.filter(is_due).ok_or(MembershipRefusal::NoParcel)?;
    Ok(Change::new(move |_, turn| turn.store.delete::<Parcel>(seat).map(|()| parcel.sealed)))
}
