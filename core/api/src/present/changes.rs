//! What a run of events changed, as one message for every socket. Each reader is shown the same, so
//! it is written once however many are watching.

use std::collections::BTreeSet;

use quorate_base::error::Result;
use quorate_room::{DecisionView, stored::EventKind};

use super::{overview, presenter::Presenter};
use crate::views::{Changes, NewOption, Post};

const EVENTS_PER_MESSAGE: u64 = 200;
/// A message ends after the event that takes its text past this.
const TEXT_BYTES: usize = 64 << 10;
/// A page learns of any others when it next reads the members.
const DEMOTIONS_REPEATED: usize = 64;

/// `open` is the room's [`overview::open_decisions`].
pub fn changes<'a>(
    presenter: &Presenter<'a>,
    open: &'a [DecisionView],
    after: u64,
) -> Result<Changes<'a>> {
    let mut changes = Changes {
        after,
        through: after,
        overview_changed: false,
        counts: overview::counts(presenter, open),
        people: Vec::new(),
        messages: Vec::new(),
        options: Vec::new(),
        responses: Vec::new(),
    };
    let (mut seats, mut invites, mut voters) = (BTreeSet::new(), BTreeSet::new(), BTreeSet::new());
    let mut bytes = 0;
    for row in presenter.reader.events(after + 1..after + 1 + EVENTS_PER_MESSAGE) {
        let (seq, event) = row?;
        let decision = open.iter().find(|it| Some(it.seq) == event.decision);
        match &event.kind {
            EventKind::Said { body, stance } => {
                bytes += body.len();
                changes.messages.push(Post {
                    seq,
                    who: event.by.map_or("", |by| presenter.name(by)),
                    said: body.clone().into(),
                    stance: *stance,
                    at: event.at.iso(),
                    decision: event.decision,
                });
            }
            EventKind::Proposed { option } => changes.options.extend(decision.map(|it| {
                let text = it.agenda.slate.text(*option).to_owned();
                bytes += text.len();
                NewOption { decision: it.seq, number: u32::from(*option) + 1, text }
            })),
            EventKind::Chose { for_seat, .. } | EventKind::Abstained { for_seat, .. } => {
                let voter = for_seat.or(event.by);
                seats.extend(voter);
                voters.extend(event.decision.zip(voter));
            }
            EventKind::Joined { .. }
            | EventKind::Left
            | EventKind::ProxySet { .. }
            | EventKind::KeySet { .. } => seats.extend(event.by),
            EventKind::RoleChanged { seat, .. } | EventKind::WeightChanged { seat, .. } => {
                seats.insert(*seat);
            }
            // Either changes what a member's page offers them.
            EventKind::OrganiserSet { seat, .. } | EventKind::TokenReissued { seat } => {
                seats.insert(*seat);
                changes.overview_changed = true;
            }
            EventKind::InviteCreated { invite }
            | EventKind::InviteAccepted { invite, .. }
            | EventKind::InviteRevoked { invite } => {
                invites.insert(*invite);
            }
            EventKind::Opened { .. }
            | EventKind::ChoosingStarted
            | EventKind::Sealed
            | EventKind::Concluded
            | EventKind::Suspended { .. }
            | EventKind::Resumed { .. }
            | EventKind::Restored { .. }
            | EventKind::Moved { .. }
            | EventKind::SettingsChanged { .. } => changes.overview_changed = true,
        }
        changes.through = seq;
        if bytes > TEXT_BYTES {
            break;
        }
    }
    // A demotion that waits has no event yet, so each message repeats it.
    seats.extend(presenter.room.roster().awaiting_demotion().take(DEMOTIONS_REPEATED));
    let invited = invites.into_iter().map(|ix| overview::invitee(presenter, ix));
    let seated = seats.into_iter().map(|ix| overview::member(presenter, ix));
    changes.people = invited.chain(seated).collect::<Result<_>>()?;
    for decision in open {
        for (_, voter) in voters.iter().filter(|(seq, _)| *seq == decision.seq) {
            if let Some(shown) = presenter.reader.response(decision, *voter)? {
                changes.responses.push(overview::public_response(presenter, decision.seq, shown)?);
            }
        }
    }
    Ok(changes)
}
