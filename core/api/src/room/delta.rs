//! The `since` read: what has happened, with its full text.

use quorate_base::error::Result;
use serde_json::value::{RawValue, to_raw_value};

use super::{
    Role, Room, Turn,
    journal::{Event, Fact},
    json,
    lens::Lens,
    roster::SeatIx,
};
use crate::views::{Delta, Entry, Happening};

/// Half of what clients accept. A first entry is sent whatever its size.
const DELTA_BYTES: usize = 1 << 20;

impl Room {
    pub(super) fn delta(&self, since: u64, viewer: Option<SeatIx>, turn: &Turn) -> Result<String> {
        let lens = Lens::new(self, &turn.ledger);
        let (mut new, mut bytes, mut through) = (Vec::new(), 0, self.journal.last_seq);
        let mut more = self.offers(viewer);
        for row in self.journal.after(since, &turn.ledger) {
            let (seq, event) = row?;
            let Some(entry) = lens.entry(seq, &event)? else { continue };
            bytes += entry.get().len();
            if bytes > DELTA_BYTES && !new.is_empty() {
                through = seq - 1;
                more.insert("next", self.route("GET ", &format!("?since={through}")));
                break;
            }
            new.push(entry);
        }
        let state = self.state(turn.now);
        json(&Delta {
            slug: &self.head.slug,
            status: self.stage(),
            agent: "Pass current_through as since on your next read.",
            last_result: self.last_result().filter(|_| state.is_none()),
            // GRP's CLI matches these words exactly.
            state: state.unwrap_or_else(|| "no question open".to_owned()),
            your_status: self.your_status(viewer),
            role: self.role_of(viewer).filter(|role| *role == Role::Observer),
            new,
            current_through: through,
            more,
        })
    }
}

impl Lens<'_> {
    /// `None` for an event that is bookkeeping.
    pub fn entry(&self, seq: u64, event: &Event) -> Result<Option<Box<RawValue>>> {
        let room = self.room;
        let needs_subject = !matches!(event.fact, Fact::Said { .. } | Fact::Abstained { .. });
        let subject =
            event.decision.filter(|_| needs_subject).map(|seq| self.subject(seq)).transpose()?;
        let mut who = event.by;
        let what = match (&event.fact, &subject) {
            (Fact::Said { body, stance }, _) => {
                Happening::Discussion { said: body, stance: *stance }
            }
            (Fact::Abstained { reason }, _) => Happening::Abstained { reason },
            (Fact::Opened { .. }, Some(it)) => {
                Happening::DecisionOpened { question: &it.agenda.question }
            }
            (Fact::ChoosingStarted, Some(it)) => {
                Happening::ChoosingStarted { question: &it.agenda.question }
            }
            (Fact::Proposed { option }, Some(it)) => Happening::OptionProposed {
                option: it.agenda.slate.text(*option),
                option_number: u32::from(*option) + 1,
            },
            (Fact::Chose { ballot, rationale, revised }, Some(it)) => {
                let shown = self.show_cast(it, (seq, event), ballot)?;
                Happening::ChoiceSubmitted {
                    option: shown.as_ref().and_then(|shown| shown.number),
                    rationale: shown.as_ref().and(rationale.as_deref()),
                    choice: shown
                        .filter(|shown| shown.number.is_none())
                        .map(|shown| shown.choice.to_string()),
                    revised: *revised,
                }
            }
            (Fact::Sealed, Some(it)) => {
                let Some(verdict) = it.verdict() else { return Ok(None) };
                let (winner, outcome) = (verdict.winner_text.as_deref(), verdict.resolution);
                Happening::DecisionResolved {
                    question: &verdict.question,
                    winner,
                    outcome,
                    summary: &verdict.summary,
                    cancel_reason: verdict.cancel_reason.as_deref(),
                }
            }
            (Fact::Concluded, _) => Happening::RoomConcluded {
                closing_statement: room
                    .head
                    .conclusion
                    .as_ref()
                    .and_then(|it| it.statement.as_deref()),
            },
            (Fact::Joined { role }, _) => Happening::Joined { role: *role },
            (Fact::Left, _) => Happening::RoleUpdated { role: "left".into() },
            (Fact::RoleChanged { seat, role }, _) => {
                who = Some(*seat);
                Happening::RoleUpdated { role: serde_json::to_value(role)? }
            }
            (Fact::InviteCreated { invite }, _) => {
                let invite = room.invites.get(*invite)?;
                Happening::InviteCreated { name: &invite.label, role: invite.role }
            }
            (Fact::SettingsChanged { settings }, _) => Happening::SettingsUpdated { settings },
            _ => return Ok(None),
        };
        let (who, agreement) = (
            who.map(|seat| room.roster.name(seat)),
            subject.as_ref().is_some_and(|it| it.agenda.agreement),
        );
        Ok(Some(to_raw_value(&Entry {
            seq,
            at: event.at.iso(),
            who,
            decision_seq: event.decision,
            agreement,
            what,
        })?))
    }
}
