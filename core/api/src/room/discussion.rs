//! Discussion and its caps.

use std::collections::{HashMap, VecDeque, hash_map::Entry};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result, invalid},
    text::clip,
    time::{DAY_SECONDS, Instant},
};
use quorate_receipt::message_leaf;
use quorate_store::{ALL_IDS, Ledger, Order, Record, Table};
use serde::{Deserialize, Serialize};

use super::{
    Room, Turn,
    config::DeliberationMode,
    decision::Decision,
    journal::{Event, Fact},
    json,
    roster::{Roster, SeatIx},
};
use crate::{
    replies::Posted,
    requests::{Discuss, Stance},
    views::Said,
};

/// The messages that the agent view shows, and how much of each.
const TAIL: usize = 12;
const TAIL_CHARS: usize = 4_000;

/// A message's entry in the index of messages. Its text is in its event.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Message {
    pub event: u64,
    pub seat: SeatIx,
    pub decision: Option<u32>,
    pub at: Instant,
    leaf: Digest,
}

impl Record for Message {
    const TABLE: Table = Table::Message;
}

impl Message {
    pub fn newest_first(page: usize, ledger: &Ledger) -> impl Iterator<Item = Result<(u64, Self)>> {
        ledger.scan(ALL_IDS, Order::Descending).in_pages_of(page)
    }

    pub fn text(&self, ledger: &Ledger) -> Result<(String, Option<Stance>)> {
        match ledger.require::<Event>(self.event)?.fact {
            Fact::Said { body, stance } => Ok((body, stance)),
            _ => Err(ApiError::fault(format!("event {} is not a message", self.event))),
        }
    }
}

pub fn message_id(event: u64) -> String {
    format!("msg_{event}")
}

#[derive(Default)]
pub struct Talk {
    pub count: u64,
    pub tail: VecDeque<Said>,
    /// Read on demand: who has posted when, on each open decision and (`None`) between decisions.
    posts: HashMap<Option<u32>, VecDeque<(SeatIx, Instant)>>,
}

impl Talk {
    pub fn load(roster: &Roster, ledger: &Ledger) -> Result<Self> {
        let mut talk = Self::default();
        for row in Message::newest_first(TAIL, ledger).take(TAIL) {
            let (id, message) = row?;
            let (body, stance) = message.text(ledger)?;
            talk.count = talk.count.max(id + 1);
            talk.tail.push_front(said(&message, &body, stance, roster));
        }
        Ok(talk)
    }

    pub fn leaves(&self, decision: &Decision, ledger: &Ledger) -> Result<Vec<Digest>> {
        let since_opening =
            ledger.scan::<Message>(decision.agenda.first_message..self.count, Order::Ascending);
        let leaf = |(_, message): (u64, Message)| {
            (message.decision == Some(decision.seq)).then_some(message.leaf)
        };
        since_opening.filter_map(|row| row.map(leaf).transpose()).collect()
    }

    pub fn forget(&mut self, decision: u32) {
        self.posts.remove(&Some(decision));
    }

    /// The posts that count against the caps: those in `scope`, from `since` on.
    fn posts(
        &mut self,
        scope: Option<u32>,
        since: Instant,
        ledger: &Ledger,
    ) -> Result<&mut VecDeque<(SeatIx, Instant)>> {
        let posts = match self.posts.entry(scope) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => {
                let mut posts = VecDeque::new();
                for row in Message::newest_first(usize::MAX, ledger) {
                    match row?.1 {
                        message if message.at < since => break,
                        message if message.decision == scope => {
                            posts.push_front((message.seat, message.at))
                        }
                        _ => {}
                    }
                }
                unknown.insert(posts)
            }
        };
        posts.drain(..posts.partition_point(|(_, at)| *at < since));
        Ok(posts)
    }
}

fn said(message: &Message, body: &str, stance: Option<Stance>, roster: &Roster) -> Said {
    Said {
        who: roster.name(message.seat).to_owned(),
        said: clip(body, TAIL_CHARS).into_owned(),
        stance,
        at: message.at.iso(),
    }
}

impl Room {
    pub(super) fn discuss(
        &mut self,
        request: Discuss,
        by: SeatIx,
        turn: &mut Turn,
    ) -> Result<String> {
        let config = &self.head.config;
        if config.deliberation_mode == DeliberationMode::Disabled {
            return Err(Code::AuthorityDenied
                .because("discussion is disabled in this room (deliberation_mode)"));
        }
        let (length, longest) = (request.body.chars().count(), turn.host.limits.discussion_chars);
        if request.body.trim().is_empty() {
            return Err(invalid(format!(
                "body: must not be blank; it takes 1 to {longest} characters"
            )));
        }
        if length > longest as usize {
            return Err(invalid(format!(
                "body: must be 1 to {longest} characters, and has {length}"
            )));
        }
        let (scope, since) = match (request.decision, self.open.is_empty()) {
            (None, true) => (None, turn.now.minus_seconds(DAY_SECONDS)),
            (selector, _) => {
                let decision = self.decision(self.select(selector)?)?;
                (Some(decision.seq), decision.agenda.opened_at)
            }
        };
        let posts = self.talk.posts(scope, since, &turn.ledger)?;
        let own = posts.iter().filter(|(seat, _)| *seat == by).count();
        for (who, posted, cap, setting) in [
            (
                "you have",
                own,
                config.max_deliberation_messages_per_participant.get(),
                "max_deliberation_messages_per_participant",
            ),
            (
                "the room has",
                posts.len(),
                config.max_total_deliberation_messages.get(),
                "max_total_deliberation_messages",
            ),
        ] {
            if posted >= cap as usize {
                let span = if scope.is_some() {
                    "on this decision"
                } else {
                    "in 24 hours between decisions"
                };
                return Err(invalid(format!(
                    "{who} reached the cap of {cap} messages {span} ({setting})"
                )));
            }
        }

        posts.push_back((by, turn.now));
        let Discuss { body, stance, .. } = request;
        let message = Message {
            event: self.journal.last_seq + 1,
            seat: by,
            decision: scope,
            at: turn.now,
            leaf: message_leaf(&body),
        };
        turn.ledger.put(self.talk.count, &message)?;
        self.talk.count += 1;
        self.talk.tail.push_back(said(&message, &body, stance, &self.roster));
        self.talk.tail.drain(..self.talk.tail.len().saturating_sub(TAIL));
        self.roster.update(by, &mut turn.ledger, |seat| seat.deliberated_at = Some(turn.now))?;
        let event = self.record(Some(by), scope, Fact::Said { body, stance }, turn)?;
        json(&Posted { ok: true, id: message_id(event) })
    }
}
