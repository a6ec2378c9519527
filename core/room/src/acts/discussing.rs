//! Posting a message.

use quorate_base::time::DAY_SECONDS;

use crate::{
    discussion::Post,
    refusal::{AccessRefusal, LimitRefusal, Refusal},
    room::{Change, Room},
    stored::EventKind,
    turn::Turn,
    vocabulary::{DeliberationMode, SeatIx, Stance},
};

/// Yields the seq of the message's event.
pub fn discuss(
    room: &Room,
    by: SeatIx,
    selector: Option<u32>,
    (body, stance): (String, Option<Stance>),
    turn: &Turn,
) -> Result<Change<u64>, Refusal> {
    let settings = room.settings();
    if settings.deliberation_mode == DeliberationMode::Disabled {
        return Err(AccessRefusal::DiscussionDisabled.into());
    }
    let (decision, since) = match (selector, room.decisions.open()) {
        (None, []) => (None, turn.now.minus_seconds(DAY_SECONDS)),
        _ => room.decisions.select(selector).map(|it| (Some(it.seq()), it.agenda().opened_at))?,
    };
    let (own, all) = room.discussion.posted(by, decision, since, &turn.store)?;
    for (posted, cap, is_own) in [
        (own, settings.max_deliberation_messages_per_participant, true),
        (all, settings.max_total_deliberation_messages, false),
    ] {
        if posted >= cap as usize {
            let is_on_decision = decision.is_some();
            return Err(LimitRefusal::Messages { cap, is_own, is_on_decision }.into());
        }
    }
    Ok(Change::new(move |room, turn| {
        let event = room.last_seq() + 1;
        let post = Post { event, seat: by, decision, at: turn.now, body, stance };
        room.discussion.add(&post, &mut turn.store)?;
        room.roster.note_message(by, turn.now, &mut turn.store)?;
        room.record(Some(by), decision, EventKind::Said { body: post.body, stance }, turn)
    }))
}
