//! Making a member a participant or an observer.

use quorate_base::error::Result;

use crate::{
    refusal::{MembershipRefusal, Refusal},
    room::{Change, Room},
    sealing,
    stored::{EventKind, Seat},
    turn::Turn,
    vocabulary::{ORGANISER, Role, SeatIx},
};

/// `member` is an id or a name. Yields the seat, whose `demoted_after` says if the change waits.
pub fn set_role(room: &Room, member: &str, role: Role) -> Result<Change<SeatIx>, Refusal> {
    let roster = &room.roster;
    let found = roster.with_id(member).or_else(|| roster.with_name(member));
    let Some(ix) = found.filter(|ix| roster.is_present(ix)) else {
        return Err(MembershipRefusal::NoSuchMember(member.to_owned()).into());
    };
    if ix == ORGANISER {
        return Err(MembershipRefusal::OrganiserKeepsRole.into());
    }
    let seat = roster.seat(ix)?;
    if seat.role == role && seat.demoted_after.is_none() {
        return Ok(Change::new(move |_, _| Ok(ix)));
    }
    if role == Role::Participant {
        let promoted = Seat { role, demoted_after: None, ..seat.clone() };
        room.decisions.check_budget_with_voter(ix, &promoted)?;
    }
    Ok(Change::new(move |room, turn| {
        match role {
            Role::Participant => promote(room, ix, turn)?,
            Role::Observer => demote(room, ix, turn)?,
        }
        sealing::review_locks(room, turn).map(|()| ix)
    }))
}

fn promote(room: &mut Room, ix: SeatIx, turn: &mut Turn) -> Result<()> {
    room.roster.seat_as(ix, Role::Participant, &mut turn.store)?;
    room.decisions.enrol(ix, room.roster.seat(ix)?);
    let changed = EventKind::RoleChanged { seat: ix, role: Role::Participant };
    room.record(Some(ORGANISER), None, changed, turn).map(drop)
}

/// A voter keeps their vote in each decision that has had a response, and is demoted after those.
fn demote(room: &mut Room, ix: SeatIx, turn: &mut Turn) -> Result<()> {
    let frozen = room.decisions.open().iter().filter(|it| it.is_frozen() && it.has_voter(ix));
    let kept: Vec<u32> = frozen.map(|decision| decision.seq()).collect();
    room.roster.demote_after(ix, &kept, &mut turn.store)?;
    room.decisions.strike((ix, room.roster.seat(ix)?), ORGANISER, turn.now, &mut turn.store)?;
    // Those who wait on an agreement may now be its last voter.
    turn.wakeups.may_wake = true;
    crate::deferred::apply_due(room, turn)
}
