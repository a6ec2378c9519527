//! What the host's administrator does to a room. Each act is an event, which every member sees.

use quorate_base::{
    digest::Digest,
    error::Result,
    ids::TOKEN_PREFIX,
    time::{DAY_SECONDS, Instant},
};
use quorate_store::Restoration;

use crate::{
    refusal::{CustodyRefusal, Refusal},
    room::{Change, Room},
    stored::{EventKind, Recovery, Suspension},
    turn::Turn,
    vocabulary::SeatIx,
};

pub fn suspend(room: &Room, reason: Option<String>) -> Result<Change<()>, Refusal> {
    let custody = &room.head.custody;
    if custody.departure.is_some() {
        return Err(CustodyRefusal::Moving.into());
    }
    if custody.suspension.is_some() {
        return Ok(Change::new(|_, _| Ok(())));
    }
    Ok(Change::new(move |room, turn| {
        let suspension = Suspension { since: turn.now, reason: reason.clone() };
        room.update_head(turn, |head| head.custody.suspension = Some(suspension))?;
        room.record(None, None, EventKind::Suspended { reason }, turn).map(drop)
    }))
}

/// Ends a suspension, or calls off a move. Open decisions get back the time that they lost, so
/// that holding a room cannot keep a voter from their vote.
pub fn resume(room: &Room) -> Change<()> {
    let custody = &room.head.custody;
    let departed_at = custody.departure.as_ref().map(|it| it.since);
    let since = custody.suspension.as_ref().map(|it| it.since).or(departed_at);
    Change::new(move |room, turn| {
        let Some(since) = since else { return Ok(()) };
        // The other host may have taken the room in, and gone on from the same point.
        if let Some(copied_at) = departed_at {
            let restoration = Restoration { at: turn.now, copied_at };
            turn.store.note_restoration(restoration)?;
            room.restorations.push(restoration);
        }
        room.update_head(turn, |head| {
            (head.custody.suspension, head.custody.departure) = (None, None);
        })?;
        let extended_seconds = extend_deadlines(room, since, turn)?;
        room.record(None, None, EventKind::Resumed { extended_seconds }, turn).map(drop)
    })
}

/// Moves the deadlines of open decisions and pending invites on by the time since `since`, and
/// returns its seconds.
pub(super) fn extend_deadlines(room: &mut Room, since: Instant, turn: &mut Turn) -> Result<u32> {
    let seconds = u32::try_from(since.seconds_until(turn.now)).unwrap_or(u32::MAX);
    room.invites.extend_expiries(seconds, &mut turn.store)?;
    room.decisions.extend_deadlines(seconds, &mut turn.store).map(|()| seconds)
}

/// `member` is an id or a name, and can be left out where there is one organiser. This is a
/// recovery like any other: it is signed in the receipt of each open decision, and cannot touch a
/// hidden ballot. Yields the seat and its token.
pub fn reissue_token(
    room: &Room,
    member: Option<&str>,
) -> Result<Change<(SeatIx, String)>, Refusal> {
    let organisers = &room.head.custody.organisers;
    let named = member.map(|member| room.roster.member(member)).transpose()?;
    let seat = named.or(organisers.first().copied().filter(|_| organisers.len() == 1));
    let Some(seat) = seat.filter(|seat| room.is_organiser(*seat)) else {
        let names = organisers.iter().map(|seat| room.roster.name(*seat).to_owned());
        return Err(CustodyRefusal::WhichOrganiser(names.collect()).into());
    };
    if room.head.custody.departure.is_some() {
        return Err(CustodyRefusal::Moving.into());
    }
    Ok(Change::new(move |room, turn| {
        let token = turn.entropy.secret(TOKEN_PREFIX)?;
        let event = room.record(None, None, EventKind::TokenReissued { seat }, turn)?;
        let recovery = Recovery { at: turn.now, event };
        room.roster.recover(seat, Digest::of(&token), recovery, &mut turn.store)?;
        room.roster.set_key(seat, None, &mut turn.store)?;
        room.decisions.note_recovery(seat, &room.roster, &mut turn.store)?;
        Ok((seat, token))
    }))
}

/// Whether a retention could ever erase the room as it stands. GRP keeps a principal's rooms.
pub fn can_expire(room: &Room) -> bool {
    let has_principal = |ix: &SeatIx| room.roster.seat(*ix).is_ok_and(|it| it.identity.is_some());
    let custody = &room.head.custody;
    room.decisions.open().is_empty()
        && !custody.is_held()
        && !custody.organisers.iter().any(has_principal)
}

pub fn has_expired(room: &Room, turn: &Turn) -> bool {
    let is_over = |days| room.last_event_at().plus_seconds(days * DAY_SECONDS) <= turn.clock;
    can_expire(room) && turn.host.retention_days.is_some_and(is_over)
}

/// The restoration that members have yet to be told of.
pub(crate) fn unannounced(room: &Room) -> Option<Restoration> {
    room.restorations.get(room.head.custody.announced_restorations).copied()
}

pub(crate) fn announce_restoration(room: &mut Room, turn: &mut Turn) -> Result<()> {
    let Some(Restoration { copied_at, .. }) = unannounced(room) else { return Ok(()) };
    room.update_head(turn, |head| head.custody.announced_restorations += 1)?;
    room.record(None, None, EventKind::Restored { copied_at }, turn).map(drop)
}
