//! The `include=full` read. Members and invites are listed whole; history is cut to a size that
//! clients accept, and the reply says where the rest is.

use std::collections::{BTreeMap, HashMap};

use serde_json::value::{RawValue, to_raw_value};

use super::{
    ChoiceVisibility, Room, Turn,
    decision::{Answer, Response},
    discussion::{Message, message_id},
    journal::{Event, Fact},
    json,
    lens::{Detail, Lens, Subject},
    membership::member_of,
    roster::OPERATOR,
};
use crate::{
    api::views::{self, Abstention, FullState, Participant, Vote},
    error::{ApiError, Result},
    store::Ledger,
    time::Instant,
};

/// For each list, and again for the decisions shown in outline.
const LIST_BYTES: usize = 320 << 10;
/// `voted_at` derives from the ballots on this many of the latest decisions.
const DECISIONS_SEARCHED: u32 = 5;

type Rows = Vec<Box<RawValue>>;

/// The first rows that fit, and whether any were left out.
fn fitting(rows: impl Iterator<Item = Result<Box<RawValue>>>) -> Result<(Rows, bool)> {
    let (mut kept, mut bytes) = (Vec::new(), 0);
    for row in rows {
        let row = row?;
        bytes += row.get().len();
        if bytes > LIST_BYTES && !kept.is_empty() {
            return Ok((kept, true));
        }
        kept.push(row);
    }
    Ok((kept, false))
}

impl Room {
    pub(super) fn full_state(&self, turn: &Turn) -> Result<String> {
        let lens = Lens::new(self, &turn.ledger);
        let subject = lens.current()?;
        let mut more = BTreeMap::new();
        let mut list = |name, rest, (rows, was_cut): (Rows, bool)| {
            more.extend(was_cut.then(|| (name, self.route("GET ", rest))));
            rows
        };
        let decisions = list("decisions", "/decisions?limit=20", self.listed_decisions(&lens)?);
        let mut discussion =
            list("discussion", "?since=0", fitting(self.messages_newest_first(&lens))?);
        discussion.reverse();
        let shown = subject.as_ref().filter(|subject| subject.shows_choices());
        let votes = shown
            .map(|it| fitting(self.votes(it, &turn.ledger)))
            .transpose()?
            .map(|votes| list("votes", "?since=0", votes));
        let abstentions =
            subject.iter().flat_map(|subject| self.abstentions(subject, &turn.ledger));
        let abstentions = list("abstentions", "?since=0", fitting(abstentions)?);

        let (eligible_voters, vote_count) = self.turnout(subject.as_ref());
        let conclusion = self.head.conclusion.as_ref();
        let visibility = self
            .open
            .first()
            .map_or(self.head.config.choice_visibility, |it| it.progress.rules.choice_visibility);
        json(&FullState {
            current: self.show_current(subject.as_ref()),
            about: self.head.about.as_deref(),
            voting_ends_at: subject.as_ref().map(|subject| subject.ends_at().iso()),
            config: &self.head.config,
            participant_count: self.roster.headcount(),
            eligible_voters,
            vote_count,
            active_decision_id: self.open.first().map(|decision| decision.agenda.id.as_str()),
            concluded_at: conclusion.map(|conclusion| conclusion.at.iso()),
            closing_statement: conclusion.and_then(|conclusion| conclusion.statement.as_deref()),
            decisions,
            participants: self.participants(&turn.ledger)?,
            invites: self.show_invites(),
            discussion,
            votes_visible_during: visibility == ChoiceVisibility::Live,
            votes,
            abstentions,
            current_through: self.journal.last_seq,
            more,
        })
    }

    /// By number: every open decision, and the newest sealed ones, in full and then in outline.
    /// GRP's CLI takes a decision that is missing here for one that does not exist.
    fn listed_decisions(&self, lens: &Lens) -> Result<(Rows, bool)> {
        let row = |seq, detail| {
            Ok::<_, ApiError>(to_raw_value(&self.summary(&lens.subject(seq)?, detail))?)
        };
        let open = || self.open.iter().map(|decision| decision.seq);
        let sealed =
            || (1..=self.decisions_opened()).rev().filter(|seq| open().all(|open| open != *seq));
        let (whole, was_cut) = fitting(sealed().map(|seq| row(seq, Detail::Full)))?;
        let (outlined, _) =
            fitting(sealed().skip(whole.len()).map(|seq| row(seq, Detail::Outline)))?;
        let mut rows: BTreeMap<_, _> = sealed().zip(whole.into_iter().chain(outlined)).collect();
        for seq in open() {
            rows.insert(seq, row(seq, Detail::Full)?);
        }
        Ok((rows.into_values().collect(), was_cut))
    }

    /// The current decision's eligible voters and ballots; before any, those who would vote.
    pub(super) fn turnout(&self, current: Option<&Subject>) -> (u32, u32) {
        let config = &self.head.config;
        match (self.open.first(), current.and_then(Subject::verdict)) {
            (Some(open), _) => (open.eligible_voters(), open.standings.cast()),
            (None, Some(verdict)) => (verdict.turnout.eligible_voters, verdict.turnout.cast_votes),
            (None, None) => {
                let voters = self.roster.members().filter(|(ix, seat)| {
                    seat.participates() && (*ix != OPERATOR || config.creator_votes)
                });
                ((voters.count() as u32).max(config.quorum.map_or(0, |quorum| quorum.get())), 0)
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
            let (seat, Response { at, answer: Answer::Choice { ballot, rationale_in, .. } }) = row?
            else {
                return Ok(None);
            };
            let rationale =
                match rationale_in.map(|seq| ledger.require::<Event>(seq)).transpose()? {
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
