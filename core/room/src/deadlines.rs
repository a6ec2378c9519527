//! The one place where time moves.

use quorate_base::{error::Result, time::Instant};

use crate::{
    acts::{administering, asking, inviting},
    announcing,
    room::Room,
    sealing::{self, Ending},
    sweeping,
    turn::Turn,
    vocabulary::{InviteIx, Stage},
};

/// Deadlines that fall together fire in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Deadline {
    ChoicesOpen(u32),
    /// The voting window closes, or settling ends.
    Seal(u32),
    InviteExpires(InviteIx),
    Reminder(u32),
    Sweep,
    AnnounceRestoration,
}

fn next(room: &Room) -> Option<(Instant, Deadline)> {
    if room.head.custody.is_held() {
        return None;
    }
    let decisions = room.decisions.open().iter().map(|it| match it.stage() {
        Stage::Proposing => (it.choices_open_at(), Deadline::ChoicesOpen(it.seq())),
        _ => (it.settles_at().unwrap_or(it.ends_at()), Deadline::Seal(it.seq())),
    });
    let expiry = room.invites.next_expiry().map(|(at, ix)| (at, Deadline::InviteExpires(ix)));
    let sweep = room.head.sweep_at.map(|at| (at, Deadline::Sweep));
    let reminder = announcing::next_reminder(room).map(|(at, seq)| (at, Deadline::Reminder(seq)));
    let restored = administering::unannounced(room)
        .map(|it| (it.at.max(room.last_event_at()), Deadline::AnnounceRestoration));
    decisions.chain(restored).chain(expiry).chain(reminder).chain(sweep).min()
}

pub fn next_at(room: &Room) -> Option<Instant> {
    next(room).map(|(at, _)| at)
}

/// Fires overdue deadlines in order, each as of its own time.
pub fn fire_overdue(room: &mut Room, turn: &mut Turn) -> Result<()> {
    while let Some((at, deadline)) = next(room).filter(|(at, _)| *at <= turn.clock) {
        turn.now = at;
        match deadline {
            Deadline::ChoicesOpen(seq) => asking::end_proposal_window(room, seq, turn)?,
            Deadline::Seal(seq) => sealing::seal(room, seq, Ending::Counted, turn)?,
            Deadline::InviteExpires(invite) => inviting::expire(room, invite, turn)?,
            Deadline::Reminder(seq) => announcing::remind(room, seq, turn)?,
            Deadline::AnnounceRestoration => administering::announce_restoration(room, turn)?,
            Deadline::Sweep => sweeping::sweep(room, turn)?,
        }
    }
    Ok(())
}
