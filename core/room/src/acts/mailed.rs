//! Invites whose links go by mail, and so never to the organiser.

use std::collections::HashMap;

use quorate_base::{digest::Digest, error::Result};
use quorate_mail::Address;

use super::inviting::{self, Invitation};
use crate::{
    refusal::{MailRefusal, Refusal},
    room::{Change, Room},
    stored::Topic,
    turn::Turn,
    vocabulary::{InviteIx, MAX_LISTED, SeatIx},
};

/// Enough for a household, and too few to flood a mailbox.
const INVITES_PER_ADDRESS: usize = 5;

pub fn invite(
    room: &Room,
    by: SeatIx,
    invitation: Invitation,
    address: Address,
    turn: &mut Turn,
) -> Result<Change<InviteIx>, Refusal> {
    if !room.is_organiser(by) {
        return Err(MailRefusal::NotOrganiser.into());
    }
    check_addresses(room, [(invitation.label, &address)].into_iter(), turn)?;
    let change = inviting::invite(room, by, invitation, turn)?;
    Ok(Change::new(move |room, turn| {
        let (ix, _) = change.apply(room, turn)?;
        send_link_to(room, ix, address, turn).map(|()| ix)
    }))
}

/// Whoever asks learns nothing: a link goes to each invite that the address has, if it has any.
pub fn request_link(room: &Room, address: &Address, turn: &Turn) -> Result<Change<()>, Refusal> {
    check_allowed(room, turn)?;
    let invites = room.mail.invites_to(address).to_vec();
    Ok(Change::new(move |room, turn| {
        invites.into_iter().try_for_each(|ix| room.mail.request_link(ix, turn.now, &mut turn.store))
    }))
}

pub(super) fn check_allowed(room: &Room, turn: &Turn) -> Result<(), MailRefusal> {
    match turn.host.mail {
        None => Err(MailRefusal::NoServer),
        Some(_) if room.mail.is_allowed(turn.host) => Ok(()),
        Some(_) => Err(MailRefusal::NotAllowed),
    }
}

/// Takes the names whose invites are to be given these addresses.
pub(super) fn check_addresses<'a>(
    room: &Room,
    named: impl Iterator<Item = (&'a str, &'a Address)>,
    turn: &Turn,
) -> Result<(), MailRefusal> {
    let (mut added, mut recipients) = (HashMap::new(), room.mail.recipient_count());
    for (name, address) in named {
        check_allowed(room, turn)?;
        let held = room.mail.invites_to(address);
        let invite = room.invites.pending_with_name(name);
        if invite.is_some_and(|ix| held.contains(&ix)) {
            continue;
        }
        recipients += usize::from(invite.and_then(|ix| room.mail.recipient(ix)).is_none());
        if recipients > MAX_LISTED {
            return Err(MailRefusal::TooManyRecipients);
        }
        let added = added.entry(address.folded()).and_modify(|it| *it += 1).or_insert(1);
        if held.len() + *added > INVITES_PER_ADDRESS {
            let most = INVITES_PER_ADDRESS;
            return Err(MailRefusal::TooManyAtOneAddress { name: name.into(), most });
        }
    }
    Ok(())
}

/// For a pending invite. Unless it had this address already, any secret of it that someone holds
/// stops working at once.
pub(super) fn send_link_to(
    room: &mut Room,
    ix: InviteIx,
    address: Address,
    turn: &mut Turn,
) -> Result<()> {
    if !room.mail.invites_to(&address).contains(&ix) {
        room.invites.set_link(ix, Digest(turn.entropy.bytes()?), &mut turn.store)?;
    }
    room.mail.set_address(ix, address, turn.now, &mut turn.store)?;
    room.mail.queue(ix, Topic::Link, turn.now, &mut turn.store)
}
