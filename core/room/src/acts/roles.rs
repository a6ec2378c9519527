//! Making a member a participant, an observer or an organiser, and giving them a weight.

use quorate_base::error::Result;
use quorate_tally::Weight;

use crate::{
    refusal::{CustodyRefusal, MembershipRefusal, Refusal},
    room::{Change, Room},
    sealing,
    stored::{EventKind, Seat},
    turn::Turn,
    vocabulary::{Role, SeatIx},
};

/// What is left out stays as it is.
pub struct MemberUpdate {
    pub role: Option<Role>,
    pub weight: Option<Weight>,
    pub organiser: Option<bool>,
}

/// `member` is an id or a name. Yields the seat, whose `demoted_after` says if a demotion waits. A
/// weight applies from the next roll.
pub fn update_member(
    room: &Room,
    by: SeatIx,
    member: &str,
    MemberUpdate { role, weight, organiser }: MemberUpdate,
) -> Result<Change<SeatIx>, Refusal> {
    let ix = room.roster.member(member)?;
    if room.is_organiser(ix) && organiser != Some(false) && role.is_some() {
        return Err(MembershipRefusal::OrganiserKeepsRole.into());
    }
    weight.map(|_| check_may_weigh(room, by)).transpose()?;
    let seat = room.roster.seat(ix)?;
    let organiser = organiser.filter(|organiser| room.is_organiser(ix) != *organiser);
    let observes = seat.role == Role::Observer || seat.demoted_after.is_some();
    match organiser {
        Some(true) if role.map_or(observes, |role| role == Role::Observer) => {
            Err(CustodyRefusal::OrganiserMustParticipate(seat.name.clone()))?
        }
        Some(false) if room.head.custody.organisers.len() == 1 => {
            Err(CustodyRefusal::LastOrganiser)?
        }
        _ => {}
    }
    // Whoever issued the member's invite could otherwise recover the seat, and the role with it.
    let end_of_recovery = (organiser == Some(true)).then(|| room.invites.of_seat(ix)).flatten();
    let role = role.filter(|role| seat.role != *role || seat.demoted_after.is_some());
    let weight = weight.filter(|weight| seat.weight != *weight);
    if role == Some(Role::Observer) {
        room.decisions.check_removal(&room.roster)?;
    }
    if let Some(role @ Role::Participant) = role {
        let promoted = Seat { role, demoted_after: None, ..seat.clone() };
        room.decisions.check_budget_with_voter(ix, &promoted)?;
    }
    Ok(Change::new(move |room, turn| {
        if let Some(is_organiser) = organiser {
            set_organiser(room, by, ix, is_organiser, turn)?;
        }
        if let Some(invite) = end_of_recovery
            && room.invites.get(invite)?.revoked_at.is_none()
        {
            room.invites.revoke(invite, turn.now, &mut turn.store)?;
            room.record(Some(by), None, EventKind::InviteRevoked { invite }, turn)?;
        }
        if let Some(weight) = weight {
            room.roster.set_weight(ix, weight, &mut turn.store)?;
            room.record(Some(by), None, EventKind::WeightChanged { seat: ix, weight }, turn)?;
        }
        match role {
            None => return Ok(ix),
            Some(Role::Participant) => promote(room, by, ix, turn)?,
            Some(Role::Observer) => demote(room, by, ix, turn)?,
        }
        sealing::review_locks(room, turn).map(|()| ix)
    }))
}

/// A member who may invite must not be able to outweigh the rest through a seat of their making.
pub(super) fn check_may_weigh(room: &Room, by: SeatIx) -> Result<(), MembershipRefusal> {
    match (room.settings().rules, room.is_organiser(by)) {
        (None, _) => Err(MembershipRefusal::NeedsRules("weight")),
        (_, true) => Ok(()),
        _ => Err(MembershipRefusal::OnlyOrganiserWeighs),
    }
}

fn set_organiser(
    room: &mut Room,
    by: SeatIx,
    seat: SeatIx,
    is_organiser: bool,
    turn: &mut Turn,
) -> Result<()> {
    room.update_head(turn, |head| {
        head.custody.organisers.remove(&seat);
        head.custody.organisers.extend(is_organiser.then_some(seat));
    })?;
    room.record(Some(by), None, EventKind::OrganiserSet { seat, is_organiser }, turn).map(drop)
}

fn promote(room: &mut Room, by: SeatIx, ix: SeatIx, turn: &mut Turn) -> Result<()> {
    room.roster.seat_as(ix, Role::Participant, &mut turn.store)?;
    room.decisions.enrol(ix, room.roster.seat(ix)?);
    let changed = EventKind::RoleChanged { seat: ix, role: Role::Participant };
    room.record(Some(by), None, changed, turn).map(drop)
}

/// A voter or a proxy keeps their vote in each frozen decision, and is demoted after those.
fn demote(room: &mut Room, by: SeatIx, ix: SeatIx, turn: &mut Turn) -> Result<()> {
    let frozen = room.decisions.open().iter().filter(|decision| decision.is_frozen());
    let own = frozen.filter(|decision| decision.takes_responses_from(ix, &room.roster));
    let kept: Vec<u32> = own.map(|decision| decision.seq()).collect();
    room.roster.demote_after(ix, (&kept, by), &mut turn.store)?;
    room.decisions.strike((ix, room.roster.seat(ix)?), by, turn.now, &mut turn.store)?;
    // Those who wait on an agreement may now be its last voter.
    turn.wakeups.may_wake = true;
    turn.wakeups.has_changes = true;
    crate::deferred::apply_due(room, turn)
}
