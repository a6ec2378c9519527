//! Issuing and revoking invites.

use quorate_base::{digest::Digest, error::Result, time::Instant};
use quorate_identity::Binding;
use quorate_tally::Weight;

use super::{joining::free_name, roles::check_may_weigh};
use crate::{
    refusal::{LimitRefusal, MembershipRefusal, Refusal},
    room::{Change, Room},
    sealing,
    stored::{EventKind, Invite, RevokedInvite},
    turn::Turn,
    vocabulary::{InviteIx, MAX_LISTED, MAX_SEATS, Role, SeatIx},
};

pub struct Invitation<'a> {
    pub label: &'a str,
    pub role: Role,
    pub expected: bool,
    pub single_use: bool,
    pub weight: Option<Weight>,
    pub binding: Option<Binding>,
    pub expires_at: Option<Instant>,
}

/// Yields the invite and its token.
pub fn invite(
    room: &Room,
    by: SeatIx,
    invitation: Invitation,
    turn: &mut Turn,
) -> Result<Change<(InviteIx, String)>, Refusal> {
    let Invitation { label, role, expected, single_use, weight, binding, expires_at } = invitation;
    weight.map(|_| check_may_weigh(room, by)).transpose()?;
    if room.invites.issued() >= MAX_SEATS {
        return Err(LimitRefusal::Invites.into());
    }
    if expires_at.is_some() && room.invites.expiring() >= MAX_LISTED {
        return Err(LimitRefusal::ExpiringInvites.into());
    }
    if expires_at.is_some_and(|at| at <= turn.now) {
        return Err(MembershipRefusal::ExpiryHasPassed { now: turn.now }.into());
    }
    let token = turn.entropy.secret("it_")?;
    let invite = Invite {
        code: turn.entropy.name("inv_")?,
        token: Digest::of(&token),
        label: free_name(room, Some(label)),
        role,
        expected,
        single_use,
        weight: weight.unwrap_or_default(),
        binding,
        created_at: turn.now,
        expires_at,
        accepted: None,
        revoked_at: None,
        lapsed: false,
        link: None,
        further_links: Vec::new(),
    };
    Ok(Change::new(move |room, turn| {
        let invite = room.invites.add(invite, &mut turn.store)?;
        room.record(Some(by), None, EventKind::InviteCreated { invite }, turn)?;
        sealing::review_locks(room, turn).map(|()| (invite, token))
    }))
}

pub fn revoke(room: &Room, by: SeatIx, code: &str) -> Result<Change<InviteIx>, Refusal> {
    let unknown = || MembershipRefusal::NoInviteWithCode(code.to_owned());
    let invite = room.invites.with_code(code).ok_or_else(unknown)?;
    if room.decisions.expect(invite) {
        room.decisions.check_removal(&room.roster)?;
    }
    Ok(revocation(invite, by))
}

/// A member revokes the invite that gave them their seat, so that nobody can recover it.
pub fn end_recovery(room: &Room, seat: SeatIx) -> Result<Change<InviteIx>, Refusal> {
    Ok(revocation(room.invites.of_seat(seat).ok_or(MembershipRefusal::SeatHasNoInvite)?, seat))
}

fn revocation(invite: InviteIx, by: SeatIx) -> Change<InviteIx> {
    Change::new(move |room, turn| {
        if room.invites.get(invite)?.revoked_at.is_none() {
            room.invites.revoke(invite, turn.now, &mut turn.store)?;
            room.decisions
                .note_revocation(RevokedInvite { invite, by, at: turn.now }, &mut turn.store)?;
            room.record(Some(by), None, EventKind::InviteRevoked { invite }, turn)?;
            sealing::review_locks(room, turn)?;
        }
        Ok(invite)
    })
}

pub(crate) fn expire(room: &mut Room, invite: InviteIx, turn: &mut Turn) -> Result<()> {
    room.invites.expire(invite, &mut turn.store)?;
    turn.wakeups.has_changes = true;
    sealing::review_locks(room, turn)
}
