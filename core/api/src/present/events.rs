//! An event in GRP's two shapes. As an event proper it stays small, so that a page of a thousand
//! fits in one response; as an entry of a delta it has its full text.

use quorate_base::{
    error::{ApiError, Result, invalid},
    text::{fit, json_len},
};
use quorate_room::{
    DecisionView, SeatIx,
    stored::{Event, EventKind},
};

use super::{brief, decisions, presenter::Presenter, rules};
use crate::views::{
    self, AboutDecision, CastChoice, Entry, EventData, EventDetails, Happening, Person, Standing,
};

/// As JSON, for a question, a reason or a choice. An event has 2,097 bytes of a 2 MiB page.
const TEXT_BYTES: usize = 1_000;
const OPTION_BYTES: usize = 500;
/// Each of a result's winners is cut to this; its receipt has them whole.
const WINNER_CHARS: usize = 100;

/// The seq that a request names. An event's id is its seq, so no index is needed.
pub fn cursor(event_id: Option<&str>, seq: Option<u64>) -> Result<Option<u64>> {
    let parse = |id: &str| id.strip_prefix("evt_")?.parse().ok();
    let unknown = || invalid("the event id must be one that this room gave, like evt_12");
    Ok(event_id.map(|id| parse(id).ok_or_else(unknown)).transpose()?.or(seq))
}

pub fn message_id(event: u64) -> String {
    format!("msg_{event}")
}

/// The decision that an event is about, which both shapes borrow from.
pub fn decision_of(presenter: &Presenter, event: &Event) -> Result<Option<DecisionView>> {
    event.decision.map(|seq| presenter.reader.decision(seq)).transpose()
}

pub fn event<'a>(
    presenter: &Presenter<'a>,
    (seq, event): (u64, &'a Event),
    decision: Option<&'a DecisionView>,
) -> Result<views::Event<'a>> {
    Ok(views::Event {
        id: format!("evt_{seq}"),
        seq,
        event_type: event.kind.event_type(),
        occurred_at: event.at.iso(),
        decision_id: decision.map(|it| it.agenda.id.as_str()),
        data: EventData {
            details: details(presenter, (seq, event), decision)?,
            about: decision.map(|it| AboutDecision { seq: it.seq, agreement: it.agenda.agreement }),
            for_member: represented(event).map(|seat| person(presenter, seat)),
        },
    })
}

fn person<'a>(presenter: &Presenter<'a>, seat: SeatIx) -> Person<'a> {
    Person { participant_id: presenter.room.roster().id(seat), display_name: presenter.name(seat) }
}

/// The member for whom a proxy responded.
fn represented(event: &Event) -> Option<SeatIx> {
    match event.kind {
        EventKind::Chose { for_seat, .. } | EventKind::Abstained { for_seat, .. } => for_seat,
        _ => None,
    }
}

fn details<'a>(
    presenter: &Presenter<'a>,
    (seq, event): (u64, &'a Event),
    decision: Option<&'a DecisionView>,
) -> Result<EventDetails<'a>> {
    let (room, roster) = (presenter.room, presenter.room.roster());
    let person = |seat| person(presenter, seat);
    let actor = event.by.map(person);
    let decision =
        || decision.ok_or_else(|| ApiError::fault(format!("event {seq} lacks its decision")));
    let about_invite = |ix, recovered| {
        let invite = room.invites().get(ix)?;
        let (code, label, role) = (&invite.code, &invite.label, invite.role);
        Ok::<_, ApiError>(EventDetails::Invite { actor, code, label, role, recovered })
    };
    Ok(match &event.kind {
        EventKind::Opened { authority } => {
            let identity = event.by.and_then(|by| roster.seat(by).ok()?.identity.as_ref());
            EventDetails::Opened {
                question: fit(&decision()?.agenda.question, TEXT_BYTES),
                opened_by: actor,
                authority,
                principal: identity.map(|identity| identity.issuer.as_str()),
            }
        }
        EventKind::ChoosingStarted => EventDetails::ChoosingStarted {
            started_by: actor,
            voting_ends_at: decision()?.ends_at().iso(),
        },
        EventKind::Proposed { option } => EventDetails::Proposed {
            proposed_by: actor,
            option: fit(decision()?.agenda.slate.text(*option), OPTION_BYTES),
            option_number: u32::from(*option) + 1,
        },
        EventKind::Said { stance, .. } => EventDetails::Posted {
            actor,
            id: message_id(seq),
            stance: *stance,
            posted_at: event.at.iso(),
        },
        EventKind::Chose { ballot, revised, .. } => {
            let slate = &decision()?.agenda.slate;
            let cast = match ballot.as_ref().map(|ballot| decisions::ballot(ballot, slate)) {
                None => CastChoice::Hidden { choice_redacted: true },
                Some((choice, _)) if json_len(&choice) > TEXT_BYTES => {
                    CastChoice::TooLong { choice_too_long: true }
                }
                Some((choice, option_number)) => CastChoice::Shown { choice, option_number },
            };
            EventDetails::Cast { actor, cast, revised: *revised }
        }
        EventKind::Abstained { reason, .. } => {
            EventDetails::Abstained { actor, reason: fit(reason, TEXT_BYTES) }
        }
        EventKind::Sealed => {
            let sealed =
                decision()?.sealed().ok_or_else(|| ApiError::fault("a seal is missing"))?;
            EventDetails::Completed {
                question: fit(&sealed.question, TEXT_BYTES),
                status: sealed.status,
                resolved_outcome: sealed.resolution,
                resolved_winner: sealed.winner_text.as_deref().map(|text| fit(text, OPTION_BYTES)),
                incidents: decisions::incidents(sealed),
                ruled: rules::ruled(&decision()?.agenda, Some(sealed), WINNER_CHARS),
                receipt_hash: sealed.hash.prefixed(),
            }
        }
        EventKind::Concluded => {
            let conclusion = room.head().conclusion.as_ref();
            EventDetails::Concluded {
                concluded_by: actor.map(|it| format!("participant:{}", it.participant_id)),
                statement: conclusion.and_then(|it| it.statement.as_deref()),
                receipt_hash: conclusion.map(|it| it.hash.prefixed()),
            }
        }
        EventKind::Joined { role } => {
            EventDetails::Joined { actor, name: actor.map(|it| it.display_name), role: *role }
        }
        EventKind::Left => EventDetails::Left { actor },
        EventKind::OrganiserSet { seat, is_organiser } => EventDetails::OrganiserUpdated {
            member: person(*seat),
            organiser: *is_organiser,
            updated_by: actor,
        },
        EventKind::TokenReissued { seat } => EventDetails::Left { actor: Some(person(*seat)) },
        EventKind::Suspended { reason } => EventDetails::Suspended { reason: reason.as_deref() },
        &EventKind::Resumed { extended_seconds } => EventDetails::Resumed { extended_seconds },
        EventKind::Restored { copied_at } => {
            EventDetails::Restored { restored_from: copied_at.iso() }
        }
        EventKind::Moved { from, to } => EventDetails::Moved { from, to },
        EventKind::RoleChanged { seat, role } => {
            EventDetails::RoleUpdated { member: person(*seat), role: *role, updated_by: actor }
        }
        EventKind::WeightChanged { seat, weight } => EventDetails::WeightUpdated {
            member: person(*seat),
            weight: *weight,
            updated_by: actor,
        },
        EventKind::ProxySet { proxy } => {
            EventDetails::ProxyUpdated { actor, proxy: proxy.map(person) }
        }
        &EventKind::KeySet { replaced, withdrawn } => {
            EventDetails::KeyUpdated { actor, replaced, withdrawn }
        }
        EventKind::InviteCreated { invite } | EventKind::InviteRevoked { invite } => {
            about_invite(*invite, None)?
        }
        EventKind::InviteAccepted { invite, recovered } => about_invite(*invite, Some(*recovered))?,
        EventKind::SettingsChanged { settings } => {
            EventDetails::SettingsUpdated { actor, changed: settings.keys().collect() }
        }
    })
}

/// `None` for an event that is only bookkeeping.
pub fn entry<'a>(
    presenter: &Presenter<'a>,
    (seq, event): (u64, &'a Event),
    decision: Option<&'a DecisionView>,
) -> Result<Option<Entry<'a>>> {
    let (room, mut who) = (presenter.room, event.by);
    let what = match (&event.kind, decision) {
        (EventKind::Said { body, stance }, _) => {
            Happening::Discussion { said: body, stance: *stance }
        }
        (EventKind::Abstained { reason, .. }, _) => Happening::Abstained { reason },
        (EventKind::Opened { .. }, Some(it)) => {
            let rules = it.agenda.rules.map(|rules| rules.counting.to_string());
            Happening::DecisionOpened { question: &it.agenda.question, rules }
        }
        (EventKind::ChoosingStarted, Some(it)) => {
            Happening::ChoosingStarted { question: &it.agenda.question }
        }
        (EventKind::Proposed { option }, Some(it)) => Happening::OptionProposed {
            option: it.agenda.slate.text(*option),
            option_number: u32::from(*option) + 1,
        },
        (EventKind::Chose { ballot, rationale, revised, .. }, Some(it)) => {
            let shown = ballot.as_ref().map(|ballot| decisions::ballot(ballot, &it.agenda.slate));
            let option = shown.as_ref().and_then(|(_, number)| *number);
            Happening::ChoiceSubmitted {
                option,
                choice: shown.filter(|_| option.is_none()).map(|(choice, _)| choice.to_string()),
                rationale: rationale.as_deref(),
                revised: *revised,
            }
        }
        (EventKind::Sealed, Some(it)) => {
            let Some((sealed, summary)) = it.sealed().zip(brief::result(presenter, it)) else {
                return Ok(None);
            };
            Happening::DecisionResolved {
                question: &sealed.question,
                winner: sealed.winner_text.as_deref(),
                outcome: sealed.resolution,
                summary,
                cancel_reason: sealed.cancel_reason.as_deref(),
            }
        }
        (EventKind::Concluded, _) => Happening::RoomConcluded {
            closing_statement: room
                .head()
                .conclusion
                .as_ref()
                .and_then(|it| it.statement.as_deref()),
        },
        (EventKind::Joined { role }, _) => Happening::Joined { role: *role },
        (EventKind::Left, _) => Happening::RoleUpdated { role: Standing::Left },
        (EventKind::RoleChanged { seat, role }, _) => {
            who = Some(*seat);
            Happening::RoleUpdated { role: (*role).into() }
        }
        (EventKind::WeightChanged { seat, weight }, _) => {
            who = Some(*seat);
            Happening::WeightUpdated { weight: *weight }
        }
        (EventKind::ProxySet { proxy }, _) => {
            Happening::ProxyUpdated { proxy: proxy.map(|seat| presenter.name(seat)) }
        }
        (&EventKind::KeySet { replaced, withdrawn }, _) => {
            Happening::KeyUpdated { replaced, withdrawn }
        }
        (EventKind::InviteCreated { invite }, _) => {
            let invite = room.invites().get(*invite)?;
            Happening::InviteCreated { name: &invite.label, role: invite.role }
        }
        (EventKind::InviteAccepted { recovered: true, .. }, _) => {
            Happening::SeatRecovered { by_administrator: false }
        }
        (EventKind::TokenReissued { seat }, _) => {
            who = Some(*seat);
            Happening::SeatRecovered { by_administrator: true }
        }
        (EventKind::OrganiserSet { seat, is_organiser }, _) => {
            who = Some(*seat);
            Happening::OrganiserUpdated { organiser: *is_organiser }
        }
        (EventKind::Suspended { reason }, _) => {
            Happening::RoomSuspended { reason: reason.as_deref() }
        }
        (&EventKind::Resumed { extended_seconds }, _) => {
            Happening::RoomResumed { extended_seconds }
        }
        (EventKind::Restored { copied_at }, _) => {
            Happening::RoomRestored { restored_from: copied_at.iso() }
        }
        (EventKind::Moved { from, to }, _) => Happening::RoomMoved { from, to },
        (EventKind::SettingsChanged { settings }, _) => Happening::SettingsUpdated { settings },
        _ => return Ok(None),
    };
    let is_speech = matches!(what, Happening::Discussion { .. });
    Ok(Some(Entry {
        seq,
        at: event.at.iso(),
        who: who.map(|seat| presenter.name(seat)),
        decision_seq: event.decision,
        for_member: represented(event).map(|seat| presenter.name(seat)),
        agreement: !is_speech && decision.is_some_and(|it| it.agenda.agreement),
        what,
    }))
}
