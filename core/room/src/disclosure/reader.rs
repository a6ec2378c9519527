//! Reading a room's history, with hidden choices left out.

use std::{cell::RefCell, collections::BTreeMap, ops::Range, rc::Rc};

use quorate_base::{
    error::{ApiError, Result},
    time::Instant,
};
use quorate_receipt::pages::{EntryProof, Sought};
use quorate_store::{Table, Transaction};
use quorate_tally::Ballot;

use super::{
    decision::DecisionView,
    policy::{self, Shown},
};
use crate::{
    decisions::{OpenDecision, pages, responses},
    discussion::{Discussion, Post},
    room::Room,
    stored::{
        Event, EventKind, EventTime, Evidence, LastVotes, Link, Respondents, Response,
        ResponseKind, Sealed,
    },
    turn::Turn,
    vocabulary::SeatIx,
};

/// Events of at most five open decisions interleave, beside those of the last one sealed.
const DECISIONS_KEPT: usize = 6;

/// Reads a room for the length of one reply. Nothing that it returns is secret, except from
/// [`Self::own_response`].
pub struct Reader<'a> {
    room: &'a Room,
    store: &'a Transaction<'a>,
    sealed: RefCell<Vec<DecisionView>>,
}

pub struct ShownResponse {
    pub seat: SeatIx,
    pub at: Instant,
    /// The proxy who made it.
    pub cast_by: Option<SeatIx>,
    pub kind: ShownResponseKind,
}

pub enum ShownResponseKind {
    /// With the event that holds its rationale, if it has one.
    Choice {
        ballot: Ballot,
        rationale_in: Option<u64>,
    },
    HiddenChoice,
    Abstention {
        reason: String,
    },
}

impl ShownResponse {
    fn new(response: &Response, shows_choice: bool) -> Self {
        let kind = match &response.kind {
            ResponseKind::Choice { .. } if !shows_choice => ShownResponseKind::HiddenChoice,
            ResponseKind::Choice { ballot, has_rationale } => {
                let rationale_in = has_rationale.then_some(response.event);
                ShownResponseKind::Choice { ballot: ballot.clone(), rationale_in }
            }
            ResponseKind::Abstention { reason } => {
                ShownResponseKind::Abstention { reason: reason.clone() }
            }
        };
        Self { seat: response.voter, at: response.at, cast_by: response.cast_by, kind }
    }
}

impl<'a> Reader<'a> {
    pub fn new(room: &'a Room, turn: &'a Turn) -> Self {
        Self { room, store: &turn.store, sealed: RefCell::default() }
    }

    /// `seq` must be a decision's number.
    pub fn decision(&self, seq: u32) -> Result<DecisionView> {
        if let Some(open) = self.room.decisions.find_open(seq) {
            return Ok(open.into());
        }
        let mut sealed = self.sealed.borrow_mut();
        if let Some(known) = sealed.iter().find(|decision| decision.seq == seq) {
            return Ok(known.clone());
        }
        let decision = DecisionView::of_sealed(self.room.decisions.chain().read(seq, self.store)?);
        sealed.insert(0, decision.clone());
        sealed.truncate(DECISIONS_KEPT);
        Ok(decision)
    }

    /// The oldest open decision or, when none is open, the last one sealed.
    pub fn current(&self) -> Result<Option<DecisionView>> {
        self.room.decisions.current().map(|seq| self.decision(seq)).transpose()
    }

    /// The decision at a place in the chain, counted from zero.
    pub fn sealed_at(&self, position: u32) -> Result<DecisionView> {
        let link: Link = self.store.require(position)?;
        self.decision(link.decision.ok_or_else(|| ApiError::fault("a link is not a decision's"))?)
    }

    /// Like [`Self::sealed_at`], without reading the decision's options.
    pub fn result_at(&self, position: u32) -> Result<Sealed> {
        let link: Link = self.store.require(position)?;
        self.store
            .require(link.decision.ok_or_else(|| ApiError::fault("a link is not a decision's"))?)
    }

    /// One stored part of the receipt with this sequence number, and whether another follows.
    pub fn receipt_part(&self, sequence: u32, part: u64) -> Result<(String, bool)> {
        let (bytes, continues) = self.store.part(Table::Receipt, sequence.into(), part)?;
        Ok((String::from_utf8(bytes).map_err(ApiError::fault)?, continues))
    }

    /// The receipt must have a page with this number.
    pub fn receipt_page(&self, sequence: u32, number: u32) -> Result<Vec<u8>> {
        pages::read(sequence, number, self.store)
    }

    /// The proof of one entry of a receipt that has pages, if they hold it.
    pub fn prove_entry(&self, sequence: u32, sought: Sought) -> Result<Option<EntryProof>> {
        pages::prove(sequence, sought, self.store)
    }

    /// The events with these seqs, as far as there are any.
    pub fn events(&self, seqs: Range<u64>) -> impl Iterator<Item = Result<(u64, Rc<Event>)>> {
        self.room.journal.range(seqs, self.store).map(|row| {
            let (seq, event) = row?;
            Ok((seq, self.redacted(seq, event)?))
        })
    }

    /// The first question, proposal or message after `since` that is not the seat's own.
    pub fn next_speech(&self, since: u64, seat: SeatIx) -> Result<Option<(u64, Rc<Event>)>> {
        self.room.journal.first_speech(since, seat, self.store)
    }

    fn redacted(&self, seq: u64, event: Rc<Event>) -> Result<Rc<Event>> {
        let EventKind::Chose { revised, for_seat, .. } = event.kind else { return Ok(event) };
        let (decision, voter) = event.decision.zip(for_seat.or(event.by)).unwrap_or_default();
        let is_shown = match self.decision(decision)?.shown() {
            Shown::All => true,
            Shown::Counted => {
                let counted = self.room.decisions.chain().respondents(decision, self.store)?;
                counted.cast_in(voter) == Some(seq)
            }
            Shown::Nothing => false,
        };
        let evidence = Evidence::default();
        let kind = EventKind::Chose { ballot: None, rationale: None, revised, for_seat, evidence };
        Ok(if is_shown { event } else { Rc::new(Event { kind, ..*event }) })
    }

    /// Up to `limit` standing responses in order of joining, from the seat `from` on.
    pub fn responses(
        &self,
        decision: &DecisionView,
        from: SeatIx,
        limit: usize,
    ) -> Result<Vec<ShownResponse>> {
        let responses = self.standing(decision.seq, from..SeatIx::MAX, limit)?;
        Ok(responses.iter().map(|it| ShownResponse::new(it, decision.shows_choices())).collect())
    }

    /// One voter's standing response.
    pub fn response(
        &self,
        decision: &DecisionView,
        voter: SeatIx,
    ) -> Result<Option<ShownResponse>> {
        let response = self.standing(decision.seq, voter..voter + 1, 1)?.pop();
        Ok(response.map(|it| ShownResponse::new(&it, decision.shows_choices())))
    }

    fn standing(&self, seq: u32, seats: Range<SeatIx>, limit: usize) -> Result<Vec<Rc<Response>>> {
        let wanted = |all: &Respondents| all.among(seats.clone()).take(limit).collect::<Vec<_>>();
        if let Some(open) = self.room.decisions.find_open(seq).map(OpenDecision::responses) {
            return open.read(&wanted(open.respondents()), self.store);
        }
        let respondents = self.room.decisions.chain().respondents(seq, self.store)?;
        Ok(responses::read(&wanted(&respondents), self.store)?.into_iter().map(Rc::new).collect())
    }

    /// A voter's standing response with its rationale, as the holder of the seat `viewer` may see it.
    pub fn own_response(
        &self,
        decision: &DecisionView,
        voter: SeatIx,
        viewer: SeatIx,
    ) -> Result<Option<(ShownResponse, Option<String>)>> {
        let stored = self.standing(decision.seq, voter..voter + 1, 1)?.pop();
        let Some(response) = stored else { return Ok(None) };
        let is_own = policy::is_own(&response, voter, (viewer, self.room.roster.seat(viewer)?));
        let shown = ShownResponse::new(&response, is_own || decision.shows_choices());
        let ShownResponseKind::Choice { rationale_in: Some(event), .. } = shown.kind else {
            return Ok(Some((shown, None)));
        };
        Ok(Some(match self.store.require::<Event>(event)?.kind {
            EventKind::Chose { rationale, .. } => (shown, rationale),
            _ => (shown, None),
        }))
    }

    /// The rationale in an event, unless it is hidden.
    pub fn rationale(&self, event: u64) -> Result<Option<String>> {
        Ok(self.events(event..event + 1).next().transpose()?.and_then(|(_, event)| {
            let EventKind::Chose { rationale, .. } = &event.kind else { return None };
            rationale.clone()
        }))
    }

    /// When each of these seats last cast a ballot that still stands.
    pub fn voted_at(&self, seats: Range<SeatIx>) -> Result<BTreeMap<SeatIx, Instant>> {
        let mut times = LastVotes::default();
        for id in LastVotes::id_for(seats.start)..=LastVotes::id_for(seats.end.saturating_sub(1)) {
            let LastVotes(sealed) = self.store.get(id)?.unwrap_or_default();
            times.0.extend(sealed.into_iter().filter(|(seat, _)| seats.contains(seat)));
        }
        let latest = |seat| {
            let open = self.room.decisions.open().iter().map(|it| it.responses().respondents());
            Some((seat, open.filter_map(|it| it.cast_in(seat)).max()?))
        };
        let (voters, events): (Vec<_>, Vec<_>) = seats.filter_map(latest).unzip();
        let events = self.store.require_each::<EventTime>(events.into_iter())?;
        voters.into_iter().zip(events).for_each(|(seat, event)| times.note(seat, event.at));
        Ok(times.0)
    }

    /// Messages are numbered from zero.
    pub fn posts_newest_first(&self, numbers: Range<u64>) -> impl Iterator<Item = Result<Post>> {
        Discussion::posts_newest_first(numbers, self.store)
    }
}
