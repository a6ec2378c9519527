//! Making a member a participant or an observer, and giving them a weight.

use quorate_base::error::Result;
use quorate_tally::Weight;

use crate::{
    refusal::{MembershipRefusal, Refusal},
    room::{Change, Room},
    sealing,
    stored::{EventKind, Seat},
    turn::Turn,
    vocabulary::{ORGANISER, Role, SeatIx},
};

/// `member` is an id or a name. Yields the seat, whose `demoted_after` says if a demotion waits. A
/// weight applies from the next roll.
pub fn update_member(
    room: &Room,
    member: &str,
    role: Option<Role>,
    weight: Option<Weight>,
) -> Result<Change<SeatIx>, Refusal> {
    let ix = room.roster.member(member)?;
    if ix == ORGANISER && role.is_some() {
        return Err(MembershipRefusal::OrganiserKeepsRole.into());
    }
    weight.map(|_| check_may_weigh(room, ORGANISER)).transpose()?;
    let seat = room.roster.seat(ix)?;
    let role = role.filter(|role| seat.role != *role || seat.demoted_after.is_some());
    let weight = weight.filter(|weight| seat.weight != *weight);
    if let Some(role @ Role::Participant) = role {
        let promoted = Seat { role, demoted_after: None, ..seat.clone() };
        room.decisions.check_budget_with_voter(ix, &promoted)?;
    }
    Ok(Change::new(move |room, turn| {
        if let Some(weight) = weight {
            room.roster.set_weight(ix, weight, &mut turn.store)?;
            room.record(
                Some(ORGANISER),
                None,
                EventKind::WeightChanged { seat: ix, weight },
                turn,
            )?;
        }
        match role {
            None => return Ok(ix),
            Some(Role::Participant) => promote(room, ix, turn)?,
            Some(Role::Observer) => demote(room, ix, turn)?,
        }
        sealing::review_locks(room, turn).map(|()| ix)
    }))
}

/// A member who may invite must not be able to outweigh the rest through a seat of their making.
pub(super) fn check_may_weigh(room: &Room, by: SeatIx) -> Result<(), MembershipRefusal> {
    match (room.settings().rules, by) {
        (None, _) => Err(MembershipRefusal::NeedsRules("weight")),
        (_, ORGANISER) => Ok(()),
        _ => Err(MembershipRefusal::OnlyOrganiserWeighs),
    }
}

fn promote(room: &mut Room, ix: SeatIx, turn: &mut Turn) -> Result<()> {
    room.roster.seat_as(ix, Role::Participant, &mut turn.store)?;
    room.decisions.enrol(ix, room.roster.seat(ix)?);
    let changed = EventKind::RoleChanged { seat: ix, role: Role::Participant };
    room.record(Some(ORGANISER), None, changed, turn).map(drop)
}

/// A voter or a proxy keeps their vote in each frozen decision, and is demoted after those.
fn demote(room: &mut Room, ix: SeatIx, turn: &mut Turn) -> Result<()> {
    let frozen = room.decisions.open().iter().filter(|decision| decision.is_frozen());
    let own = frozen.filter(|decision| decision.takes_responses_from(ix, &room.roster));
    let kept: Vec<u32> = own.map(|decision| decision.seq()).collect();
    room.roster.demote_after(ix, &kept, &mut turn.store)?;
    room.decisions.strike((ix, room.roster.seat(ix)?), ORGANISER, turn.now, &mut turn.store)?;
    // Those who wait on an agreement may now be its last voter.
    turn.wakeups.may_wake = true;
    turn.wakeups.has_changes = true;
    crate::deferred::apply_due(room, turn)
}
