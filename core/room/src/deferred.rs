//! The organiser's changes that wait, because they would take a vote away in an open decision.

use quorate_base::error::Result;

use crate::{
    decisions::OpenDecision,
    room::Room,
    stored::EventKind,
    turn::Turn,
    vocabulary::{AuthMode, ORGANISER, Role},
};

/// The frozen decisions in which some voter can respond now, and could not under `auth`.
pub fn decisions_holding_up(room: &Room, auth: AuthMode) -> Vec<u32> {
    let present = room.settings().auth;
    let loses_vote = |ix| {
        let seat = room.roster.summary(ix);
        seat.is_some_and(|it| it.can_respond_under(present) && !it.can_respond_under(auth))
    };
    let loses_a_voter = |decision: &&OpenDecision| {
        // Nobody knows which kind of credential an invitee on the roll will bring.
        let may_bar_invitees = auth != AuthMode::Either && decision.invitees().next().is_some();
        may_bar_invitees
            || room
                .roster
                .participants()
                .iter()
                .filter(|ix| decision.has_voter(*ix))
                .any(loses_vote)
    };
    let frozen = room.decisions.open().iter().filter(|decision| decision.is_frozen());
    frozen.filter(loses_a_voter).map(OpenDecision::seq).collect()
}

/// Carries out each change that nothing holds up any more.
pub fn apply_due(room: &mut Room, turn: &mut Turn) -> Result<()> {
    let is_open = |seq: &u32| room.decisions.find_open(*seq).is_some();
    let kept = |ix: &_| room.roster.seat(*ix).ok()?.demoted_after.as_deref();
    let has_no_vote = |ix: &_| !kept(ix).unwrap_or_default().iter().any(is_open);
    for seat in room.roster.awaiting_demotion().filter(has_no_vote).collect::<Vec<_>>() {
        let role = Role::Observer;
        let by = room.roster.seat(seat)?.demoted_by.unwrap_or(ORGANISER);
        room.roster.seat_as(seat, role, &mut turn.store)?;
        room.record(Some(by), None, EventKind::RoleChanged { seat, role }, turn)?;
    }
    let is_due = |auth: &AuthMode| decisions_holding_up(room, *auth).is_empty();
    if let Some(auth) = room.head.pending_auth.filter(is_due) {
        room.update_head(turn, |head| (head.settings.auth, head.pending_auth) = (auth, None))?;
        let settings = [("auth".to_owned(), serde_json::to_value(auth)?)].into_iter().collect();
        let by = room.head.custody.auth_asked_by;
        room.record(Some(by), None, EventKind::SettingsChanged { settings }, turn)?;
    }
    Ok(())
}
