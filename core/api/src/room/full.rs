//! The `include=full` read. Members and invites are listed whole; history is cut to a size that
//! clients accept, and the reply says where the rest is.

use std::collections::{BTreeMap, HashMap};

use quorate_base::{
    error::{ApiError, Result},
    text::json_len,
    time::Instant,
};
use quorate_store::Ledger;
use serde_json::value::{RawValue, to_raw_value};

use super::{
    ChoiceVisibility, Room, Turn,
    decision::{Answer, Response},
    discussion::{Message, message_id},
    journal::{Event, Fact},
    json,
    lens::{Detail, Lens, Subject},
    membership::member_of,
};
use crate::views::{self, Abstention, FormerParticipant, FullState, Participant, Vote};

/// What GRP's clients accept, less an allowance for commas and `more`.
const REPLY_BYTES: usize = (2 << 20) - (32 << 10);
/// Kept back from the open decisions that are shown whole, for those in outline and the lists.
const RESERVED_BYTES: usize = 400 << 10;
/// For each list, and again for the decisions shown in outline.
const LIST_BYTES: usize = 320 << 10;
/// `voted_at` derives from the ballots on this many of the latest decisions.
const DECISIONS_SEARCHED: u32 = 5;

type Rows = Vec<Box<RawValue>>;

/// The bytes that a reply has left for its lists.
struct Space(usize);

impl Space {
    /// A roster that no capped client could read anyway leaves the lists their usual space.
    fn beside(state: &FullState) -> Self {
        Self(REPLY_BYTES.checked_sub(json_len(state)).unwrap_or(REPLY_BYTES))
    }

    /// The first rows that fit, and whether any were left out. A first row may be longer than a list.
    fn fill(&mut self, rows: impl Iterator<Item = Result<Box<RawValue>>>) -> Result<(Rows, bool)> {
        let (mut kept, mut bytes) = (Vec::new(), 0);
        for row in rows {
            let row = row?;
            bytes += row.get().len();
            match self.0.checked_sub(row.get().len()) {
                Some(left) if bytes <= LIST_BYTES || kept.is_empty() => self.0 = left,
                _ => return Ok((kept, true)),
            }
            kept.push(row);
        }
        Ok((kept, false))
    }
}

impl Room {
    pub(super) fn full_state(&self, turn: &Turn) -> Result<String> {
        let lens = Lens::new(self, &turn.ledger);
        let subject = lens.current()?;
        let mut state = self.state_without_lists(subject.as_ref(), &turn.ledger)?;
        let mut space = Space::beside(&state);
        let mut list = |name, rest, (rows, was_cut): (Rows, bool)| {
            state.more.extend(was_cut.then(|| (name, self.route("GET ", rest))));
            rows
        };
        let decisions = self.listed_decisions(&lens, &mut space)?;
        state.decisions = list("decisions", "/decisions?limit=20", decisions);
        let discussion = space.fill(self.messages_newest_first(&lens))?;
        state.discussion = list("discussion", "?since=0", discussion);
        state.discussion.reverse();
        if let Some(subject) = &subject {
            let abstentions = space.fill(self.abstentions(subject, &turn.ledger))?;
            state.abstentions = list("abstentions", "?since=0", abstentions);
            if subject.shows_choices() {
                let votes = space.fill(self.votes(subject, &turn.ledger))?;
                state.votes = Some(list("votes", "?since=0", votes));
            }
        }
        json(&state)
    }

    fn state_without_lists<'a>(
        &'a self,
        subject: Option<&'a Subject>,
        ledger: &Ledger,
    ) -> Result<FullState<'a>> {
        let (eligible_voters, vote_count) = self.turnout(subject);
        let conclusion = self.head.conclusion.as_ref();
        // The decision's own row repeats these options.
        let is_long = subject.is_some_and(|it| json_len(&it.agenda.slate) > LIST_BYTES);
        Ok(FullState {
            current: self.show_current(subject, if is_long { Detail::Brief } else { Detail::Full }),
            about: self.head.about.as_deref(),
            voting_ends_at: subject.map(|subject| subject.ends_at().iso()),
            config: &self.head.config,
            participant_count: self.roster.headcount(),
            eligible_voters,
            vote_count,
            active_decision_id: self.open.first().map(|decision| decision.agenda.id.as_str()),
            concluded_at: conclusion.map(|conclusion| conclusion.at.iso()),
            closing_statement: conclusion.and_then(|conclusion| conclusion.statement.as_deref()),
            decisions: Rows::new(),
            participants: self.participants(ledger)?,
            invites: self.show_invites(),
            discussion: Rows::new(),
            votes_visible_during: self.current_rules().choice_visibility == ChoiceVisibility::Live,
            votes: None,
            abstentions: Rows::new(),
            current_through: self.journal.last_seq,
            more: BTreeMap::new(),
        })
    }

    /// By number: every open decision, and the newest sealed ones, in full and then in outline.
    /// GRP's CLI takes a decision that is missing here for one that does not exist.
    fn listed_decisions(&self, lens: &Lens, space: &mut Space) -> Result<(Rows, bool)> {
        let row = |seq, detail| {
            Ok::<_, ApiError>(to_raw_value(&self.summary(&lens.subject(seq)?, detail))?)
        };
        let open = || self.open.iter().map(|decision| decision.seq);
        let (mut rows, mut was_clipped) = (BTreeMap::new(), false);
        for seq in open() {
            let whole = row(seq, Detail::Full)?;
            let fits = whole.get().len() + RESERVED_BYTES <= space.0;
            let shown = if fits { whole } else { row(seq, Detail::Outline)? };
            space.0 = space.0.saturating_sub(shown.get().len());
            was_clipped |= !fits;
            rows.insert(seq, shown);
        }

        let sealed =
            || (1..=self.decisions_opened()).rev().filter(|seq| open().all(|open| open != *seq));
        let (whole, was_cut) = space.fill(sealed().map(|seq| row(seq, Detail::Full)))?;
        let (outlined, _) =
            space.fill(sealed().skip(whole.len()).map(|seq| row(seq, Detail::Outline)))?;
        rows.extend(sealed().zip(whole.into_iter().chain(outlined)));
        Ok((rows.into_values().collect(), was_clipped || was_cut))
    }

    /// The current decision's eligible voters and ballots; before any, those who would vote.
    pub(super) fn turnout(&self, current: Option<&Subject>) -> (u32, u32) {
        match (self.open.first(), current.and_then(Subject::verdict)) {
            (Some(open), _) => (open.eligible_voters(), open.standings.cast()),
            (None, Some(verdict)) => (verdict.turnout.eligible_voters, verdict.turnout.cast_votes),
            (None, None) => {
                let rules = self.current_rules();
                let voters = self.roster.members().filter(|(ix, seat)| rules.let_vote(*ix, seat));
                ((voters.count() as u32).max(rules.quorum.unwrap_or(0)), 0)
            }
        }
    }

    pub(super) fn participants(&self, ledger: &Ledger) -> Result<Vec<Participant<'_>>> {
        let end = self.decisions_opened() + 1;
        let mut voted_at = HashMap::<_, Instant>::new();
        for row in Response::stored(end.saturating_sub(DECISIONS_SEARCHED)..end, usize::MAX, ledger)
        {
            if let (seat, Response { at, answer: Answer::Choice { .. } }) = row? {
                voted_at.entry(seat).and_modify(|latest| *latest = at.max(*latest)).or_insert(at);
            }
        }
        let shown = self.roster.members().map(|(ix, seat)| Participant {
            member: member_of(seat),
            agent_id: &seat.agent_id,
            joined_at: seat.joined_at.iso(),
            last_seen_at: seat
                .last_seen_at
                .filter(|_| self.head.config.read_receipts)
                .map(Instant::iso),
            deliberated_at: seat.deliberated_at.map(Instant::iso),
            voted_at: voted_at.get(&ix).map(|at| at.iso()),
            agent_did: seat.identity.as_ref().map(|identity| identity.subject.as_str()),
            principal: seat.identity.as_ref().map(|identity| identity.issuer.as_str()),
        });
        Ok(shown.collect())
    }

    pub(super) fn former_participants(&self) -> Vec<FormerParticipant<'_>> {
        let seats = (0..self.roster.seats_issued()).filter_map(|ix| self.roster.seat(ix).ok());
        let shown = seats.filter(|seat| seat.has_left).map(|seat| FormerParticipant {
            id: &seat.id,
            agent_id: &seat.agent_id,
            display_name: &seat.name,
        });
        shown.collect()
    }

    fn messages_newest_first<'a>(
        &'a self,
        lens: &'a Lens,
    ) -> impl Iterator<Item = Result<Box<RawValue>>> {
        Message::newest_first(usize::MAX, lens.ledger).map(|row| {
            let (_, message) = row?;
            let (body, stance) = message.text(lens.ledger)?;
            let subject = message.decision.map(|seq| lens.subject(seq)).transpose()?;
            Ok(to_raw_value(&views::Message {
                id: message_id(message.event),
                participant_id: self.roster.id(message.seat),
                body: &body,
                stance,
                posted_at: message.at.iso(),
                decision_id: subject.as_ref().map(|subject| subject.agenda.id.as_str()),
            })?)
        })
    }

    /// For a subject that shows its choices.
    fn votes<'a>(
        &'a self,
        subject: &'a Subject,
        ledger: &'a Ledger,
    ) -> impl Iterator<Item = Result<Box<RawValue>>> {
        let show = move |row| {
            let (
                seat,
                Response { at, answer: Answer::Choice { ballot, event, has_rationale, .. } },
            ) = row?
            else {
                return Ok(None);
            };
            let rationale =
                match has_rationale.then(|| ledger.require::<Event>(event)).transpose()? {
                    Some(Event { fact: Fact::Chose { rationale, .. }, .. }) => rationale,
                    _ => None,
                };
            let (participant_id, choice) =
                (self.roster.id(seat), ballot.on(&subject.agenda.slate).to_signed()?);
            Ok(Some(to_raw_value(&Vote {
                participant_id,
                choice,
                cast_at: at.iso(),
                rationale: rationale.as_deref(),
            })?))
        };
        Response::stored(subject.seq..subject.seq + 1, usize::MAX, ledger)
            .filter_map(move |row| show(row).transpose())
    }

    fn abstentions<'a>(
        &'a self,
        subject: &Subject,
        ledger: &'a Ledger,
    ) -> impl Iterator<Item = Result<Box<RawValue>>> + use<'a> {
        let show = move |row| {
            let (seat, Response { at, answer: Answer::Abstention { reason } }) = row? else {
                return Ok(None);
            };
            Ok(Some(to_raw_value(&Abstention {
                participant_id: self.roster.id(seat),
                reason: &reason,
                declared_at: at.iso(),
            })?))
        };
        Response::stored(subject.seq..subject.seq + 1, usize::MAX, ledger)
            .filter_map(move |row| show(row).transpose())
    }
}
