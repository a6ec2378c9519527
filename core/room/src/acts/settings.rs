//! Changing a room's settings.

use std::collections::HashSet;

use quorate_base::error::Result;
use serde_json::{Map, Value};

use crate::{
    decisions::OpenDecision,
    deferred::decisions_holding_up,
    refusal::{MembershipRefusal, Refusal},
    room::{Change, Room},
    rules,
    stored::{Authority, EventKind, Settings, Terms},
    vocabulary::{AuthMode, Power, SeatIx},
};

pub struct SettingsUpdated {
    /// The names of the settings that have changed.
    pub changed: Vec<String>,
    /// The open decisions that keep their terms, if the room's have changed.
    pub keeping_terms: Vec<u32>,
    /// Whether a new `voting_window` leaves an open decision as it is.
    pub keeps_window: bool,
    /// The open decisions for which a change of `auth` waits.
    pub holding_up_auth: Vec<u32>,
    /// The voters who cannot respond under the new `auth`.
    pub shut_out: Vec<SeatIx>,
}

/// `auth` is the mode that was asked for, if any: asking for the present one ends a change that waits.
pub fn update_settings(
    room: &Room,
    by: SeatIx,
    mut new: Settings,
    auth: Option<AuthMode>,
) -> Result<Change<SettingsUpdated>, Refusal> {
    let old = room.settings();
    check(room, &new)?;
    let (terms, old_terms) = (Terms::from(&new), Terms::from(old));
    let affected = room.decisions.open().iter().filter(|_| terms != old_terms);
    let (frozen, fluid): (Vec<_>, Vec<_>) =
        affected.partition(|it| it.is_frozen() || it.agenda().rules.is_some());
    let renewed: Vec<_> = fluid.iter().map(|it| it.under(terms, &room.roster)).collect();
    // Leavers can put a quorum out of reach, which must not block other changes.
    if (terms.quorum, terms.creator_votes) != (old_terms.quorum, old_terms.creator_votes) {
        renewed.iter().try_for_each(OpenDecision::check_quorum_is_reachable)?;
    }
    if !renewed.is_empty() {
        room.decisions.check_budget_with(&renewed)?;
    }

    let new_auth = auth.filter(|auth| *auth != old.auth);
    let holding_up_auth = new_auth.map(|auth| decisions_holding_up(room, auth)).unwrap_or_default();
    let pending_auth = match auth {
        None => room.head.pending_auth,
        Some(auth) => (!holding_up_auth.is_empty()).then_some(auth),
    };
    new.auth = auth.filter(|_| holding_up_auth.is_empty()).unwrap_or(old.auth);
    let voters = room.roster.participants().iter().filter(|ix| terms.let_vote(*ix));
    let shut_out = new_auth.map(|auth| {
        let is_shut_out =
            |ix: &_| room.roster.summary(*ix).is_some_and(|it| !it.can_respond_under(auth));
        voters.filter(is_shut_out).collect()
    });
    let differences = differences(old, &new)?;
    let updated = SettingsUpdated {
        changed: differences.keys().cloned().collect(),
        keeping_terms: frozen.into_iter().map(OpenDecision::seq).collect(),
        keeps_window: new.voting_window != old.voting_window && !room.decisions.open().is_empty(),
        holding_up_auth,
        shut_out: shut_out.unwrap_or_default(),
    };
    Ok(Change::new(move |room, turn| {
        for decision in renewed {
            decision.save_progress(&mut turn.store)?;
            let seq = decision.seq();
            *room.decisions.get_mut(seq)? = decision;
        }
        if !differences.is_empty() || pending_auth != room.head.pending_auth {
            room.update_head(turn, |head| {
                if auth.is_some() && pending_auth.is_some() {
                    head.custody.auth_asked_by = by;
                }
                (head.settings, head.pending_auth) = (new, pending_auth)
            })?;
        }
        if !differences.is_empty() {
            let changed = EventKind::SettingsChanged { settings: differences };
            room.record(Some(by), None, changed, turn)?;
        }
        Ok(updated)
    }))
}

/// The new values of the settings that differ, with an authority given by its kind alone.
fn differences(old: &Settings, new: &Settings) -> Result<Map<String, Value>> {
    let members = |it| serde_json::from_value::<Map<_, _>>(serde_json::to_value(it)?);
    let (old, mut new) = (members(old)?, members(new)?);
    new.retain(|name, value| old.get(name) != Some(value));
    for value in new.values_mut() {
        if let Some(kind) = value.get_mut("kind") {
            *value = kind.take();
        }
    }
    Ok(new)
}

pub(super) fn check(room: &Room, settings: &Settings) -> Result<(), Refusal> {
    settings.rules.map(|written| rules::resolve(written, settings)).transpose()?;
    Ok(check_designations(room, settings)?)
}

fn check_designations(room: &Room, settings: &Settings) -> Result<(), MembershipRefusal> {
    for power in Power::ALL {
        let Authority::Designated { participant_ids } = settings.authority(power) else { continue };
        let mut seen = HashSet::new();
        let mut ids = participant_ids.iter();
        if let Some(id) = ids.find(|id| room.roster.with_id(id).is_none() || !seen.insert(*id)) {
            return Err(MembershipRefusal::BadDesignation { power, id: id.clone() });
        }
    }
    Ok(())
}
