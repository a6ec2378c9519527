//! Personal links: invites whose secret is a code that works once, and so may stand in a URL.

use std::collections::HashMap;

use quorate_base::{digest::Digest, error::Result, text::fold};
use quorate_identity::Grant;
use quorate_tally::Weight;

use super::inviting::{self, Invitation};
use crate::{
    refusal::{InviteDefect, LimitRefusal, MembershipRefusal, Refusal},
    room::{Change, Room},
    roster::Redemption,
    stored::Invite,
    turn::Turn,
    vocabulary::{InviteIx, InviteStatus, MAX_SEATS, Role, SeatIx},
};

pub struct Invitee<'a> {
    pub name: &'a str,
    pub role: Role,
    pub weight: Option<Weight>,
}

/// What became of one invitee. A string is the code of their link.
pub enum Invited {
    New(InviteIx, String),
    Renewed(InviteIx, String),
    /// An earlier invite for the name is pending, and stays as it is.
    Pending(InviteIx),
    /// The name is that of a member, who may have left.
    Seated(SeatIx),
}

/// Invites each name that the room does not know yet, so a list can be sent again. With `renews`,
/// those who have yet to use their link get another in its place.
pub fn invite_many(
    room: &Room,
    by: SeatIx,
    invitees: &[Invitee],
    renews: bool,
    turn: &mut Turn,
) -> Result<Change<Vec<Invited>>, Refusal> {
    check_names_differ(invitees)?;
    let is_new = |it: &&Invitee| !room.roster.has_name(it.name) && !room.invites.reserves(it.name);
    if room.invites.all().len() + invitees.iter().filter(is_new).count() > MAX_SEATS as usize {
        return Err(LimitRefusal::Invites.into());
    }
    let check = |invitee| invite_one(room, by, invitee, renews, turn);
    let changes = invitees.iter().map(check).collect::<Result<Vec<_>, _>>()?;
    Ok(Change::new(move |room, turn| {
        changes.into_iter().map(|change| change.apply(room, turn)).collect()
    }))
}

fn check_names_differ(invitees: &[Invitee]) -> Result<(), MembershipRefusal> {
    let mut places = HashMap::new();
    for (second, Invitee { name, .. }) in invitees.iter().enumerate() {
        if let Some(first) = places.insert(fold(name), second) {
            return Err(MembershipRefusal::NameRepeated { name: (*name).into(), first, second });
        }
    }
    Ok(())
}

fn invite_one(
    room: &Room,
    by: SeatIx,
    &Invitee { name, role, weight }: &Invitee,
    renews: bool,
    turn: &mut Turn,
) -> Result<Change<Invited>, Refusal> {
    if let Some(seat) = room.roster.first_with_name(name) {
        return Ok(Change::new(move |_, _| Ok(Invited::Seated(seat))));
    }
    if let Some(ix) = room.invites.pending_with_name(name) {
        let renews = renews && room.invites.get(ix)?.link.is_some();
        return Ok(Change::new(move |room, turn| match renews {
            true => issue_link(room, ix, turn).map(|code| Invited::Renewed(ix, code)),
            false => Ok(Invited::Pending(ix)),
        }));
    }
    let invitation = Invitation {
        label: name,
        role,
        expected: true,
        single_use: false,
        weight,
        binding: None,
        expires_at: None,
    };
    let change = inviting::invite(room, by, invitation, turn)?;
    Ok(Change::new(move |room, turn| {
        let (ix, _) = change.apply(room, turn)?;
        issue_link(room, ix, turn).map(|code| Invited::New(ix, code))
    }))
}

/// Yields the invite with this `code`, and its new link's code. If its member has joined, using
/// that link is a recovery of the seat.
pub fn renew_link(room: &Room, code: &str) -> Result<Change<(InviteIx, String)>, Refusal> {
    let unknown = || MembershipRefusal::NoInviteWithCode(code.to_owned());
    let ix = room.invites.with_code(code).ok_or_else(unknown)?;
    check_renewable(room, room.invites.get(ix)?).map_err(MembershipRefusal::Invite)?;
    Ok(Change::new(move |room, turn| issue_link(room, ix, turn).map(|link| (ix, link))))
}

/// An invite with a token may be another member's to give, so only a link can be renewed.
pub fn check_renewable(room: &Room, invite: &Invite) -> Result<(), InviteDefect> {
    let has_left = invite.accepted.is_some_and(|(seat, _)| !room.roster.is_present(&seat));
    match invite.status() {
        _ if invite.link.is_none() => Err(InviteDefect::NotALink),
        InviteStatus::Revoked => Err(InviteDefect::Revoked),
        InviteStatus::Expired => Err(InviteDefect::Expired),
        _ if has_left => Err(InviteDefect::MemberHasLeft),
        InviteStatus::Pending | InviteStatus::Accepted => Ok(()),
    }
}

/// Puts a new code in place of the invite's secret. It has only letters and digits at its end,
/// since mail programs leave a final `-` or `_` out of a link.
pub(crate) fn issue_link(room: &mut Room, ix: InviteIx, turn: &mut Turn) -> Result<String> {
    let code = turn.entropy.name(Invite::LINK_PREFIX)? + &turn.entropy.name("")?;
    room.invites.set_link(ix, Digest::of(&code), &mut turn.store)?;
    Ok(code)
}

/// The invite that a join with this secret would use, and the seat that it would recover.
pub fn preview(
    room: &Room,
    secret: &str,
    grant: Option<&Grant>,
    turn: &Turn,
) -> Result<(InviteIx, Option<SeatIx>), Refusal> {
    Ok(match room.invites.redemption(secret, grant, &room.roster, turn.now)? {
        Redemption::First(invite) => (invite, None),
        Redemption::Recovery(invite, seat) => (invite, Some(seat)),
    })
}
