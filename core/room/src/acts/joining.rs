//! Taking a seat, recovering one, and giving one up.

use quorate_base::{digest::Digest, error::Result, ids::TOKEN_PREFIX};
use quorate_identity::Identity;
use quorate_receipt::ballot::VoterKey;
use quorate_tally::Weight;

use super::keys;
use crate::{
    access::Caller,
    disclosure::policy,
    refusal::{KeyRefusal, LimitRefusal, MembershipRefusal, Refusal},
    room::{Change, Room},
    roster::Redemption,
    sealing,
    stored::{EventKind, Invite, Recovery, Seat, SeatKey},
    turn::Turn,
    vocabulary::{InviteIx, MAX_SEATS, ORGANISER, Role, SeatIx, Visibility},
};

pub struct Joined {
    pub seat: SeatIx,
    /// `None` where a mandate is the seat's credential.
    pub token: Option<String>,
    pub arrival: Arrival,
}

pub enum Arrival {
    /// With the name that was asked for, which the seat may not have got.
    New {
        asked_name: Option<String>,
    },
    /// A mandate came back to the seat that it had given up.
    Returned {
        asked_name: Option<String>,
    },
    AlreadySeated,
    Recovered,
}

pub(super) struct Newcomer<'a> {
    pub name: Option<&'a str>,
    pub invite: Option<InviteIx>,
    pub identity: Option<&'a Identity>,
    pub key: Option<Box<SeatKey>>,
}

pub fn join(
    room: &Room,
    caller: Caller,
    asked_name: Option<&str>,
    invite: Option<&str>,
    given_key: Option<VoterKey>,
    turn: &mut Turn,
) -> Result<Change<Joined>, Refusal> {
    let identity = caller.grant.map(|grant| room.identity_of(grant));
    let key = keys::offered(given_key, caller.grant)?;
    let redeem = |token| room.invites.redemption(token, caller.grant, &room.roster, turn.now);
    let is_private = room.settings().visibility == Visibility::Private;
    match (invite.map(redeem).transpose()?, caller.seat) {
        (Some(Redemption::First(_)), Some(_)) => Err(MembershipRefusal::InviteForSecondSeat.into()),
        (_, Some(seat)) if given_key.is_some_and(|given| !has_key(room, seat, given)) => {
            Err(KeyRefusal::SeatExists.into())
        }
        (_, Some(seat)) => Ok(Change::new(move |_, _| {
            Ok(Joined { seat, token: None, arrival: Arrival::AlreadySeated })
        })),
        (Some(Redemption::Recovery(invite, seat)), None) => {
            room.decisions.check_recovery()?;
            Ok(recover(invite, seat, key))
        }
        (Some(Redemption::First(invite)), None) => {
            let name = Some(room.invites.get(invite)?.label.as_str());
            admit(room, Newcomer { name, invite: Some(invite), identity, key }, turn)
        }
        (None, None) if is_private && !caller.knows_password => {
            Err(MembershipRefusal::InviteRequired { has_password: room.head.has_password() }.into())
        }
        (None, None) => {
            admit(room, Newcomer { name: asked_name, invite: None, identity, key }, turn)
        }
    }
}

fn has_key(room: &Room, seat: SeatIx, key: VoterKey) -> bool {
    room.roster.seat(seat).is_ok_and(|seat| seat.key.as_ref().is_some_and(|held| held.key == key))
}

pub(super) fn admit(
    room: &Room,
    newcomer: Newcomer,
    turn: &mut Turn,
) -> Result<Change<Joined>, Refusal> {
    let Newcomer { name: asked_name, invite, identity, key } = newcomer;
    let returning = identity.and_then(|identity| room.roster.with_identity(identity));
    let ix = returning.unwrap_or(room.roster.seats_issued());
    let capacity = room.settings().max_participants.unwrap_or(MAX_SEATS);
    let held = room.invites.seats_held_against(invite);
    // Lowering the capacity must not keep a voter on the roll from their seat.
    let is_on_roll = invite.is_some_and(|invite| room.decisions.expect(invite));
    if (room.roster.headcount() + held >= capacity as usize && !is_on_roll) || ix >= MAX_SEATS {
        return Err(LimitRefusal::Seats { capacity, some_are_held: held > 0 }.into());
    }
    if let Some(seq) = invite.and_then(|invite| room.decisions.roll_with_both(invite, ix)) {
        return Err(MembershipRefusal::TwoPlacesOnRoll { seq }.into());
    }
    let has_token = identity.is_none() || (ix == ORGANISER && returning.is_none());
    let token = has_token.then(|| turn.entropy.secret(TOKEN_PREFIX)).transpose()?;
    let invited = invite.map(|ix| room.invites.get(ix)).transpose()?;
    let seat = match returning {
        // Leaving and coming back uninvited must not undo a demotion.
        Some(ix) => {
            let old = room.roster.seat(ix)?.clone();
            if old.key.as_ref().zip(key.as_ref()).is_some_and(|(old, new)| old.key != new.key) {
                return Err(KeyRefusal::SeatExists.into());
            }
            let (role, weight) = invited.map_or((old.role, old.weight), |it| (it.role, it.weight));
            Seat { has_left: false, role, weight, key: key.or(old.key.clone()), ..old }
        }
        None => Seat {
            role: invited.map_or(Role::Participant, |it| it.role),
            token: token.as_ref().map(Digest::of),
            name: invited.map_or_else(|| free_name(room, asked_name), |it| it.label.clone()),
            weight: invited.map_or(Weight::ONE, |it| it.weight),
            key,
            ..blank_seat(room, identity, turn)?
        },
    };
    room.decisions.check_budget_with_voter(ix, &seat)?;

    let asked_name = asked_name.map(str::to_owned);
    Ok(Change::new(move |room, turn| {
        let role = seat.role;
        invite.inspect(|invite| room.decisions.seat_invitee(*invite, ix));
        room.decisions.enrol(ix, &seat);
        let arrival = match returning {
            Some(_) => {
                room.roster.seat_as(ix, role, &mut turn.store)?;
                room.roster.set_weight(ix, seat.weight, &mut turn.store)?;
                room.roster.set_key(ix, seat.key, &mut turn.store)?;
                Arrival::Returned { asked_name }
            }
            None => {
                room.roster.add(seat, &mut turn.store)?;
                Arrival::New { asked_name }
            }
        };
        room.record(Some(ix), None, EventKind::Joined { role }, turn)?;
        if let Some(invite) = invite {
            room.invites.accept(invite, ix, turn.now, &mut turn.store)?;
            // The organiser may have moved the invite to an address of their own.
            let recovered = room.mail.recipient(invite).is_some_and(|it| it.has_moved);
            let accepted = EventKind::InviteAccepted { invite, recovered };
            let event = room.record(Some(ix), None, accepted, turn)?;
            if recovered {
                room.roster.note_recovery(ix, Recovery { at: turn.now, event }, &mut turn.store)?;
                room.decisions.note_recovery(ix, &room.roster, &mut turn.store)?;
            }
        }
        sealing::review_locks(room, turn)?;
        Ok(Joined { seat: ix, token, arrival })
    }))
}

fn blank_seat(room: &Room, identity: Option<&Identity>, turn: &mut Turn) -> Result<Seat> {
    let id = turn.entropy.uuid()?;
    let is_free = |it: &String| !room.roster.has_subject(it) && !it.starts_with(Invite::ID_PREFIX);
    let subject = identity.map(|it| it.subject.clone()).filter(is_free);
    Ok(Seat {
        agent_id: subject.unwrap_or_else(|| format!("participant:{id}")),
        id,
        name: String::new(),
        role: Role::Participant,
        demoted_after: None,
        demoted_by: None,
        joined_at: turn.now,
        has_left: false,
        token: None,
        superseded: Vec::new(),
        recovery: None,
        identity: identity.cloned(),
        last_seen_at: None,
        deliberated_at: None,
        unseen_results: Vec::new(),
        results_told: None,
        caught_up_at: None,
        weight: Weight::ONE,
        proxy: None,
        key: None,
    })
}

/// The name, with a number appended if a member or a pending invite has it.
pub(super) fn free_name(room: &Room, asked: Option<&str>) -> String {
    let default = || format!("participant-{}", room.roster.seats_issued() + 1);
    let name = asked.map_or_else(default, str::to_owned);
    let numbered = |n: u32| if n == 1 { name.clone() } else { format!("{name} {n}") };
    let is_taken = |n| room.roster.has_name(&numbered(n)) || room.invites.reserves(&numbered(n));
    // Thousands of agents may all ask for the same name, so the search doubles and then bisects.
    let (mut taken, mut free) = (0, 1);
    while is_taken(free) {
        (taken, free) = (free, free * 2);
    }
    while free - taken > 1 {
        let middle = taken.midpoint(free);
        *(if is_taken(middle) { &mut taken } else { &mut free }) = middle;
    }
    numbered(free)
}

/// Whoever issued an invite holds it too, so a recovery is announced, and signed in the receipt of
/// each decision that it could affect. It also replaces the seat's key, which may be what was lost,
/// and ends its proxy, whom the last holder chose.
fn recover(invite: InviteIx, seat: SeatIx, key: Option<Box<SeatKey>>) -> Change<Joined> {
    Change::new(move |room, turn| {
        let token = turn.entropy.secret(TOKEN_PREFIX)?;
        let accepted = EventKind::InviteAccepted { invite, recovered: true };
        let recovery =
            Recovery { at: turn.now, event: room.record(Some(seat), None, accepted, turn)? };
        room.roster.recover(seat, Digest::of(&token), recovery, &mut turn.store)?;
        room.roster.set_key(seat, key, &mut turn.store)?;
        room.invites.use_link(invite, &mut turn.store)?;
        room.decisions.note_recovery(seat, &room.roster, &mut turn.store)?;
        Ok(Joined { seat, token: Some(token), arrival: Arrival::Recovered })
    })
}

/// Leaving withdraws the member's responses to open decisions.
pub fn leave(room: &Room, ix: SeatIx) -> Result<Change<()>, Refusal> {
    if room.is_organiser(ix) {
        return Err(MembershipRefusal::OrganiserCannotLeave.into());
    }
    let (seat, open) = (room.roster.seat(ix)?, room.decisions.open());
    if let Some(locked) = open.iter().find(|it| policy::is_locked_by_recovery(it, ix, seat)) {
        return Err(MembershipRefusal::LeavingWithdrawsLockedResponse { seq: locked.seq() }.into());
    }
    if open.iter().any(|it| it.has_voter(ix)) {
        room.decisions.check_leaving()?;
    }
    Ok(Change::new(move |room, turn| {
        room.roster.leave(ix, &mut turn.store)?;
        room.record(Some(ix), None, EventKind::Left, turn)?;
        room.decisions.strike((ix, room.roster.seat(ix)?), ix, turn.now, &mut turn.store)?;
        crate::deferred::apply_due(room, turn)?;
        sealing::review_locks(room, turn)
    }))
}
