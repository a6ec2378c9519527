//! Personal links: invites whose secret is a code that works once, and so may stand in a URL.

use std::collections::HashMap;

use quorate_base::{digest::Digest, error::Result, text::fold};
use quorate_identity::Grant;
use quorate_mail::Address;
use quorate_tally::Weight;

use super::{
    inviting::{self, Invitation},
    mailed,
};
use crate::{
    refusal::{InviteDefect, LimitRefusal, MailRefusal, MembershipRefusal, Refusal},
    room::{Change, Room},
    roster::Redemption,
    stored::{Invite, Topic},
    turn::Turn,
    vocabulary::{InviteIx, InviteStatus, MAX_SEATS, Role, SeatIx},
};

pub struct Invitee<'a> {
    pub name: &'a str,
    pub role: Role,
    pub weight: Option<Weight>,
    /// Where the host is to send their link.
    pub email: Option<&'a Address>,
}

/// What became of one invitee. A string is the code of their link, unless that goes by mail.
pub enum Invited {
    New(InviteIx, Option<String>),
    Renewed(InviteIx, Option<String>),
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
    if room.invites.issued() as usize + invitees.iter().filter(is_new).count() > MAX_SEATS as usize
    {
        return Err(LimitRefusal::Invites.into());
    }
    let gets_link = |it: &&Invitee| is_new(it) || (renews && !room.roster.has_name(it.name));
    let addressed = invitees.iter().filter(gets_link).filter_map(|it| Some((it.name, it.email?)));
    mailed::check_addresses(room, addressed, turn)?;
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
    &Invitee { name, role, weight, email }: &Invitee,
    renews: bool,
    turn: &mut Turn,
) -> Result<Change<Invited>, Refusal> {
    if let Some(seat) = room.roster.first_with_name(name) {
        return Ok(Change::new(move |_, _| Ok(Invited::Seated(seat))));
    }
    let email = email.cloned();
    if let Some(ix) = room.invites.pending_with_name(name) {
        let renews = renews && room.invites.get(ix)?.link.is_some();
        if renews {
            check_may_hand_out(room, ix, turn)?;
        }
        return Ok(Change::new(move |room, turn| match renews {
            true => hand_out(room, ix, email, turn).map(|code| Invited::Renewed(ix, code)),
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
        hand_out(room, ix, email, turn).map(|code| Invited::New(ix, code))
    }))
}

/// Yields the invite with this `code`, and its new link's code unless that goes by mail. If its member has joined, using
/// that link is a recovery of the seat.
pub fn renew_link(
    room: &Room,
    code: &str,
    turn: &Turn,
) -> Result<Change<(InviteIx, Option<String>)>, Refusal> {
    let unknown = || MembershipRefusal::NoInviteWithCode(code.to_owned());
    let ix = room.invites.with_code(code).ok_or_else(unknown)?;
    check_renewable(room, room.invites.get(ix)?).map_err(MembershipRefusal::Invite)?;
    check_may_hand_out(room, ix, turn)?;
    Ok(Change::new(move |room, turn| hand_out(room, ix, None, turn).map(|link| (ix, link))))
}

fn check_may_hand_out(room: &Room, ix: InviteIx, turn: &Turn) -> Result<(), MailRefusal> {
    room.mail.recipient(ix).map_or(Ok(()), |_| mailed::check_allowed(room, turn))
}

/// The one way by which a caller gets a link's code. An invite that has an address never yields one.
fn hand_out(
    room: &mut Room,
    ix: InviteIx,
    email: Option<Address>,
    turn: &mut Turn,
) -> Result<Option<String>> {
    match (email, room.mail.recipient(ix)) {
        (Some(address), _) => mailed::send_link_to(room, ix, address, turn)?,
        (None, Some(_)) => room.mail.queue(ix, Topic::Link, turn.now, &mut turn.store)?,
        (None, None) => return issue_link(room, ix, turn).map(Some),
    }
    Ok(None)
}

/// An invite with a token may be another member's to give, so only a link can be renewed.
pub fn check_renewable(room: &Room, invite: &Invite) -> Result<(), InviteDefect> {
    let has_left = invite.accepted.is_some_and(|(seat, _)| !room.roster.is_present(&seat));
    match invite.status() {
        _ if invite.link.is_none() => Err(InviteDefect::NotALink),
        InviteStatus::Revoked => Err(InviteDefect::Revoked),
        InviteStatus::Expired => Err(InviteDefect::Expired),
        InviteStatus::Accepted if invite.single_use => Err(InviteDefect::UsedUp),
        _ if has_left => Err(InviteDefect::MemberHasLeft),
        InviteStatus::Pending | InviteStatus::Accepted => Ok(()),
    }
}

/// Puts a new code in place of the invite's secret.
pub(crate) fn issue_link(room: &mut Room, ix: InviteIx, turn: &mut Turn) -> Result<String> {
    let code = new_code(turn)?;
    room.invites.set_link(ix, Digest::of(&code), &mut turn.store).map(|()| code)
}

/// Makes a code that works beside the invite's own, until either is used.
pub(crate) fn issue_further_link(room: &mut Room, ix: InviteIx, turn: &mut Turn) -> Result<String> {
    let code = new_code(turn)?;
    room.invites.add_link(ix, Digest::of(&code), &mut turn.store).map(|()| code)
}

/// It has only letters and digits at its end, since mail programs leave a final `-` or `_` out of a link.
fn new_code(turn: &mut Turn) -> Result<String> {
    Ok(turn.entropy.name(Invite::LINK_PREFIX)? + &turn.entropy.name("")?)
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
