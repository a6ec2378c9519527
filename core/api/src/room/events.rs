//! Events as they are replayed, streamed and posted. They stay small, so that a page of a
//! thousand fits in one response; long text is in the `since` read.

use std::fmt::Write;

use quorate_base::{
    error::{ApiError, Result, invalid},
    text::{fit, json_len},
};
use serde_json::{Map, Value, json, value::to_raw_value};

use super::{
    Room, Turn,
    discussion::message_id,
    journal::{Event, Fact},
    lens::Lens,
    roster::SeatIx,
};
use crate::{Pass, replies::Events, requests::ListEvents, views};

const PAGE: u32 = 1_000;
/// As JSON, for a question, a reason or a choice. An event has 2,097 bytes of a 2 MiB page.
const TEXT_BYTES: usize = 1_000;
const OPTION_BYTES: usize = 500;
const FRAME_BATCH_BYTES: usize = 64 << 10;

/// A reader's place in the event stream.
pub struct Feed {
    pub pass: Pass,
    pub(super) after: u64,
}

/// The seq that a request names. An event's id is its seq, so no index is needed.
pub fn cursor(event_id: Option<&str>, seq: Option<u64>) -> Result<Option<u64>> {
    let parse = |id: &str| id.strip_prefix("evt_")?.parse().ok();
    let from_id = event_id.map(|id| {
        parse(id)
            .ok_or_else(|| invalid("the event id must be one that this room gave, like evt_12"))
    });
    Ok(from_id.transpose()?.or(seq))
}

impl Room {
    pub(super) fn list_events(&self, request: ListEvents, turn: &Turn) -> Result<String> {
        let head_seq = self.journal.last_seq;
        // GRP's CLI sends no parameters to learn the newest seq.
        let start = if request.limit.is_some() { 0 } else { head_seq.saturating_sub(PAGE.into()) };
        let since = cursor(request.since_event_id.as_deref(), request.since_seq)?.unwrap_or(start);
        let lens = Lens::new(self, &turn.ledger);
        let page = self
            .journal
            .after(since, &turn.ledger)
            .take(request.limit.map_or(PAGE, |it| it.get()) as usize);
        let events = page
            .map(|row| row.and_then(|(seq, event)| Ok(to_raw_value(&lens.event(seq, &event)?)?)))
            .collect::<Result<_>>()?;
        super::json(&Events { slug: &self.head.slug, events, head_seq })
    }

    /// The next server-sent events; empty when the feed has caught up.
    pub(super) fn frames(&self, feed: &mut Feed, turn: &Turn) -> Result<String> {
        self.readmit(&feed.pass, turn.now)?;
        let (lens, mut frames) = (Lens::new(self, &turn.ledger), String::new());
        for row in self.journal.after(feed.after, &turn.ledger) {
            let (seq, event) = row?;
            let event = lens.event(seq, &event)?;
            write!(
                frames,
                "id: {}\nevent: {}\ndata: {}\n\n",
                event.id,
                event.event_type,
                super::json(&event)?
            )
            .map_err(ApiError::fault)?;
            feed.after = seq;
            if frames.len() > FRAME_BATCH_BYTES {
                break;
            }
        }
        Ok(frames)
    }
}

impl Lens<'_> {
    pub fn event(&self, seq: u64, event: &Event) -> Result<views::Event> {
        let room = self.room;
        let subject = event.decision.map(|seq| self.subject(seq)).transpose()?;
        let person = |seat: SeatIx| json!({ "participant_id": room.roster.id(seat), "display_name": room.roster.name(seat) });
        let actor = event.by.map(person).unwrap_or_default();
        let invite = |ix| {
            room.invites
                .get(ix)
                .map(|it| json!({ "code": it.code, "label": it.label, "role": it.role }))
        };
        let parts = match (&event.fact, &subject) {
            (Fact::Opened { authority }, Some(it)) => {
                let principal = event.by.and_then(|by| room.roster.seat(by).ok()?.identity.as_ref()).map(|it| &it.issuer);
                vec![json!({ "question": fit(&it.agenda.question, TEXT_BYTES), "opened_by": actor, "authority": authority, "principal": principal })]
            }
            (Fact::ChoosingStarted, Some(it)) => vec![json!({ "started_by": actor, "voting_ends_at": it.ends_at().iso() })],
            (Fact::Proposed { option }, Some(it)) => {
                vec![json!({ "proposed_by": actor, "option": fit(it.agenda.slate.text(*option), OPTION_BYTES), "option_number": option + 1 })]
            }
            (Fact::Said { stance, .. }, _) => vec![actor, json!({ "id": message_id(seq), "stance": stance, "posted_at": event.at.iso() })],
            (Fact::Chose { ballot, revised, .. }, Some(it)) => {
                let choice = match self.show_cast(it, (seq, event), ballot)? {
                    None => json!({ "choice_redacted": true }),
                    Some(shown) if json_len(&shown.choice) > TEXT_BYTES => json!({ "choice_too_long": true }),
                    Some(shown) => json!({ "choice": shown.choice, "option_number": shown.number }),
                };
                vec![actor, choice, json!({ "revised": revised })]
            }
            (Fact::Abstained { reason }, _) => vec![actor, json!({ "reason": fit(reason, TEXT_BYTES) })],
            // No actor here, or GRP's CLI would skip the result as its user's own act.
            (Fact::Sealed, Some(it)) => Vec::from_iter(it.verdict().map(|verdict| {
                json!({
                    "question": fit(&verdict.question, TEXT_BYTES),
                    "status": verdict.status,
                    "resolved_outcome": verdict.resolution,
                    "resolved_winner": verdict.winner_text.as_deref().map(|text| fit(text, OPTION_BYTES)),
                    "receipt_hash": verdict.hash.prefixed(),
                })
            })),
            (Fact::Concluded, _) => Vec::from_iter(room.head.conclusion.as_ref().map(|conclusion| {
                json!({
                    "concluded_by": event.by.map(|seat| format!("participant:{}", room.roster.id(seat))),
                    "statement": conclusion.statement,
                    "receipt_hash": conclusion.hash.prefixed(),
                })
            })),
            (Fact::Joined { role }, _) => vec![actor, json!({ "name": event.by.map(|seat| room.roster.name(seat)), "role": role })],
            (Fact::RoleChanged { seat, role }, _) => vec![person(*seat), json!({ "role": role, "updated_by": actor })],
            (Fact::InviteCreated { invite: ix } | Fact::InviteRevoked { invite: ix }, _) => vec![actor, invite(*ix)?],
            (Fact::InviteAccepted { invite: ix, recovered }, _) => vec![actor, invite(*ix)?, json!({ "recovered": recovered })],
            (Fact::SettingsChanged { settings }, _) => vec![actor, json!({ "changed": Vec::from_iter(settings.keys()) })],
            _ => vec![actor],
        };
        let about_decision =
            subject.as_ref().map(|it| json!({ "seq": it.seq, "agreement": it.agenda.agreement }));
        let members = |part| if let Value::Object(members) = part { members } else { Map::new() };
        Ok(views::Event {
            id: format!("evt_{seq}"),
            seq,
            event_type: event.fact.event_type(),
            occurred_at: event.at.iso(),
            decision_id: subject.map(|subject| subject.agenda.id.clone()),
            data: parts.into_iter().chain(about_decision).flat_map(members).collect(),
        })
    }
}
