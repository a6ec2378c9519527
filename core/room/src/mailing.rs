//! Working through the mail outbox.
//!
//! Once an alarm has leased it, take letters with [`next_letter`]. When the server has accepted a
//! letter's address, [`open_letter`] makes its link, if it has one, and [`finish_letter`] records how
//! it went. [`end`] gives the lease back. The room may change between any two of these.

use quorate_base::error::Result;
use quorate_mail::{Address, Failure, Reach};

use crate::{
    acts::links, announcing, outboxes::LetterId, room::Room, stored::Topic, turn::Turn,
    vocabulary::InviteIx,
};

/// What a letter is to say.
pub struct Contents {
    pub invite: InviteIx,
    pub to: Address,
    pub topic: Topic,
    /// Of a personal link that has just been made. It is stored nowhere.
    pub code: Option<String>,
}

/// The next letter that is due, and its address.
pub fn next_letter(room: &mut Room, turn: &mut Turn) -> Result<Option<(LetterId, Address)>> {
    room.mail.lease(turn.clock);
    while let Some(id) = room.mail.first_due(turn.now).filter(|_| room.mail.is_allowed(turn.host)) {
        if let Some((_, to)) = unless_needless(room, id, turn)? {
            return Ok(Some((id, to)));
        }
    }
    Ok(None)
}

/// `None` if the letter is no longer to be sent.
pub fn open_letter(room: &mut Room, id: LetterId, turn: &mut Turn) -> Result<Option<Contents>> {
    let Some((topic, to)) = unless_needless(room, id, turn)? else { return Ok(None) };
    let invite = id.invite;
    let code = match topic {
        Topic::Link => Some(links::issue_link(room, invite, turn)?),
        // Whoever finds the invitation first should not find that its link has died.
        Topic::Reminder(_) if room.invites.get(invite)?.accepted.is_none() => {
            Some(links::issue_further_link(room, invite, turn)?)
        }
        Topic::Reminder(_) | Topic::Result(_) | Topic::Moved(_) => None,
    };
    if code.is_some() {
        room.mail.note_reached(invite, &mut turn.store)?;
    }
    Ok(Some(Contents { invite, to, topic, code }))
}

pub fn finish_letter(
    room: &mut Room,
    id: LetterId,
    result: Result<(), Failure>,
    turn: &mut Turn,
) -> Result<()> {
    let general = result.err().filter(|it| it.reach() == Reach::Everything);
    if general.is_none() {
        room.mail.finish(id, result, turn.now, &mut turn.store)?;
    }
    room.mail.set_delay(general, turn.now, &mut turn.store)
}

/// `failure` says why no connection could be made, if none could.
pub fn end(room: &mut Room, failure: Option<Failure>, turn: &mut Turn) -> Result<()> {
    room.mail.release();
    failure.map_or(Ok(()), |it| room.mail.set_delay(Some(it), turn.now, &mut turn.store))
}

/// A queued letter's topic and address. One that events have overtaken is taken off the queue.
fn unless_needless(
    room: &mut Room,
    id: LetterId,
    turn: &mut Turn,
) -> Result<Option<(Topic, Address)>> {
    let Some((letter, to)) = room.mail.letter(id) else { return Ok(None) };
    let is_needed = match letter.topic {
        Topic::Link => {
            let invite = room.invites.get(id.invite)?;
            !room.head.is_concluded()
                && links::check_renewable(room, invite).is_ok()
                && invite.expires_at.is_none_or(|at| turn.now < at)
        }
        Topic::Result(_) => announcing::belongs(room, id.invite),
        Topic::Moved(_) => true,
        Topic::Reminder(seq) => match room.decisions.find_open(seq) {
            Some(decision) => announcing::has_yet_to_respond(room, decision, id.invite),
            None => {
                let late = Err(Failure::TooLate);
                return room.mail.finish(id, late, turn.now, &mut turn.store).map(|()| None);
            }
        },
    };
    match is_needed {
        true => Ok(Some((letter.topic.clone(), to.clone()))),
        false => room.mail.discard(id, &mut turn.store).map(|()| None),
    }
}
