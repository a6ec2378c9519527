//! Who is owed a reminder or a result by mail, and when.
//!
//! Only the organiser's decisions are announced. The administrator let the organiser cause mail,
//! and not whoever else can ask a question.

use quorate_base::{
    error::Result,
    time::{DAY_SECONDS, Instant},
};

use crate::{
    decisions::OpenDecision,
    room::Room,
    stored::Topic,
    turn::Turn,
    vocabulary::{InviteIx, ORGANISER, SeatIx, Stage},
};

/// The creator's questions are still announced after the room is handed over.
fn is_announced(room: &Room, asker: SeatIx) -> bool {
    asker == ORGANISER || room.is_organiser(asker)
}

/// A day before the deadline, or halfway through a shorter vote.
pub fn next_reminder(room: &Room) -> Option<(Instant, u32)> {
    let owed = room.decisions.open().iter().filter(|it| {
        room.mail.owes_reminders(it.seq())
            && it.stage() == Stage::Voting
            && is_announced(room, it.agenda().opened_by)
    });
    let time = |it: &OpenDecision| {
        let halfway = Instant(it.choices_open_at().0.midpoint(it.ends_at().0));
        (halfway.max(it.ends_at().minus_seconds(DAY_SECONDS)), it.seq())
    };
    owed.map(time).min()
}

pub fn remind(room: &mut Room, seq: u32, turn: &mut Turn) -> Result<()> {
    let open = room.decisions.open().iter().map(OpenDecision::seq);
    let reminded = open.filter(|it| *it == seq || !room.mail.owes_reminders(*it)).collect();
    room.mail.note_reminded(reminded, &mut turn.store)?;
    let is_owed = |room: &Room, invite| {
        room.decisions.find_open(seq).is_some_and(|it| has_yet_to_respond(room, it, invite))
    };
    queue_for_all(room, Topic::Reminder(seq), is_owed, turn)
}

/// For a decision that is about to seal.
pub fn announce_result(room: &mut Room, seq: u32, turn: &mut Turn) -> Result<()> {
    match is_announced(room, room.decisions.get(seq)?.agenda().opened_by) {
        true => queue_for_all(room, Topic::Result(seq), belongs, turn),
        false => Ok(()),
    }
}

fn queue_for_all(
    room: &mut Room,
    topic: Topic,
    is_owed: impl Fn(&Room, InviteIx) -> bool,
    turn: &mut Turn,
) -> Result<()> {
    if !room.mail.is_allowed(turn.host) {
        return Ok(());
    }
    let invites = room.mail.recipients(0).map(|(invite, _)| invite);
    let owed: Vec<_> = invites.filter(|invite| is_owed(room, *invite)).collect();
    owed.into_iter()
        .try_for_each(|it| room.mail.queue(it, topic.clone(), turn.now, &mut turn.store))
}

/// Whether the invitee is a member, or can still become one.
pub fn belongs(room: &Room, invite: InviteIx) -> bool {
    room.invites.summary(invite).is_some_and(|invite| match invite.seat {
        Some(seat) => room.roster.is_present(&seat),
        None => invite.is_pending,
    })
}

pub fn has_yet_to_respond(room: &Room, decision: &OpenDecision, ix: InviteIx) -> bool {
    let Some(invite) = room.invites.summary(ix) else { return false };
    match (invite.seat, decision.roll()) {
        _ if !belongs(room, ix) => false,
        (Some(seat), _) => decision.awaited().contains(&seat),
        (None, Some(roll)) => roll.expects(ix),
        (None, None) => invite.participates && decision.agenda().eligible.is_none(),
    }
}
