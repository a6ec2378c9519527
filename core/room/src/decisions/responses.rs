//! An open decision's responses. Memory holds where each one is and what they add up to.

use std::{cell::RefCell, collections::HashMap, rc::Rc};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
};
use quorate_store::{MAX_ID, Order, Transaction};
use quorate_tally::{Method, RuledStandings, Standings, Weight};

use crate::{
    stored::{Agenda, Checkpoint, Event, Respondents, Response, Totals},
    vocabulary::SeatIx,
};

/// How much memory the kept responses may take: enough for about 15,000 short ones.
const KEPT_BYTES: usize = 2 << 20;
/// How many are read at a time by whoever needs them all.
pub const READ_TOGETHER: usize = 256;
/// A checkpoint follows this many events, and one more for so many seats, since it grows with them.
const EVENTS_PER_CHECKPOINT: u64 = 64;
const SEATS_PER_FURTHER_EVENT: u64 = 512;

#[derive(Clone)]
pub(crate) struct Responses {
    decision: u32,
    respondents: Respondents,
    totals: Totals,
    /// The event as of which storage has the two above; `None` after a change that no event tells.
    saved_through: Option<u64>,
    kept: RefCell<Kept>,
}

/// Responses that need not be read again when they are revised or counted.
#[derive(Clone, Default)]
struct Kept {
    by_voter: HashMap<SeatIx, Rc<Response>>,
    bytes: usize,
}

impl Kept {
    fn get(&self, voter: SeatIx) -> Option<Rc<Response>> {
        self.by_voter.get(&voter).cloned()
    }

    fn insert(&mut self, response: Response) -> Rc<Response> {
        self.remove(response.voter);
        if self.bytes > KEPT_BYTES {
            self.by_voter.clear();
            self.bytes = 0;
        }
        self.bytes += response.bytes_in_memory();
        let response = Rc::new(response);
        self.by_voter.insert(response.voter, response.clone());
        response
    }

    fn remove(&mut self, voter: SeatIx) {
        self.bytes -= self.by_voter.remove(&voter).map_or(0, |it| it.bytes_in_memory());
    }
}

impl Responses {
    pub fn new(decision: u32, agenda: &Agenda, method: Method) -> Self {
        Self {
            decision,
            respondents: Respondents::default(),
            totals: Totals {
                responses: 0,
                signed: 0,
                standings: Standings::new(method),
                ruled: agenda.rules.map(|rules| RuledStandings::new(rules.counting)),
                weight: 0,
                trackers: Vec::new(),
            },
            saved_through: Some(agenda.opened_in),
            kept: RefCell::default(),
        }
    }

    /// Takes up the last checkpoint, and the responses since.
    pub fn load(
        &mut self,
        weight_of: impl Fn(SeatIx) -> Weight,
        store: &Transaction,
    ) -> Result<()> {
        if let Some(saved) = store.get::<Checkpoint>(Checkpoint::id(self.decision))? {
            match saved.totals {
                Some(totals) => (self.respondents, self.totals) = (saved.respondents, totals),
                None => {
                    for response in in_batches(&saved.respondents, |batch| read(batch, store)) {
                        let response = response?;
                        self.enter(weight_of(response.voter), response, store)?;
                    }
                }
            }
            self.saved_through = Some(saved.through);
        }
        let since = self.saved_through.unwrap_or_default() + 1..MAX_ID;
        for row in store.scan::<Event>(since, Order::Ascending) {
            let (seq, event) = row?;
            if event.decision == Some(self.decision)
                && let Some(response) = Response::in_event(seq, event)
            {
                self.enter(weight_of(response.voter), response, store)?;
            }
        }
        Ok(())
    }

    pub fn respondents(&self) -> &Respondents {
        &self.respondents
    }

    pub fn totals(&self) -> &Totals {
        &self.totals
    }

    pub fn has_tracker(&self, tag: Digest) -> bool {
        self.totals.trackers.binary_search(&start_of(tag)).is_ok()
    }

    pub fn of(&self, seat: SeatIx, store: &Transaction) -> Result<Option<Rc<Response>>> {
        let standing = self.respondents.event_of(seat).map(|event| (seat, event));
        Ok(self.read(standing.as_slice(), store)?.pop())
    }

    /// The responses that these seats made in these events.
    pub fn read(&self, wanted: &[(SeatIx, u64)], store: &Transaction) -> Result<Vec<Rc<Response>>> {
        self.recall(wanted, store, |response| self.kept.borrow_mut().insert(response))
    }

    /// Every standing response in order of joining. Those that have to be read are not kept.
    pub fn all(&self, store: &Transaction) -> impl Iterator<Item = Result<Rc<Response>>> {
        in_batches(&self.respondents, |batch| self.recall(batch, store, Rc::new))
    }

    pub fn forget_kept(&mut self) {
        self.kept.take();
    }

    /// Puts a response, whose event has been recorded, in place of any earlier one.
    pub fn enter(&mut self, weight: Weight, response: Response, store: &Transaction) -> Result<()> {
        if let Some(earlier) = self.of(response.voter, store)? {
            self.count_out(&earlier, weight);
        }
        let totals = &mut self.totals;
        totals.responses += 1;
        totals.signed += u32::from(response.signature().is_some());
        totals.weight += u64::from(weight);
        if let Some(tag) = response.tracker().map(start_of) {
            totals.trackers.insert(totals.trackers.partition_point(|it| *it < tag), tag);
        }
        if let Some(ballot) = response.ballot() {
            totals.standings.add(ballot);
            totals.ruled.iter_mut().for_each(|it| it.add(ballot, weight));
        }
        self.respondents.enter(response.voter, response.event, response.ballot().is_some());
        self.kept.get_mut().insert(response);
        Ok(())
    }

    /// Returns whether the seat had responded.
    pub fn withdraw(&mut self, seat: SeatIx, weight: Weight, store: &Transaction) -> Result<bool> {
        let Some(response) = self.of(seat, store)? else { return Ok(false) };
        self.count_out(&response, weight);
        self.respondents.remove(seat);
        self.kept.get_mut().remove(seat);
        self.saved_through = None;
        Ok(true)
    }

    /// Writes a checkpoint as of the room's last event, if one is due.
    pub fn save_if_due(&mut self, last_seq: u64, store: &mut Transaction) -> Result<()> {
        let interval = EVENTS_PER_CHECKPOINT + self.respondents.span() / SEATS_PER_FURTHER_EVENT;
        if self.saved_through.is_some_and(|through| last_seq < through + interval) {
            return Ok(());
        }
        self.saved_through = Some(last_seq);
        let (respondents, totals) = (self.respondents.clone(), Some(self.totals.clone()));
        let checkpoint = Checkpoint { through: last_seq, respondents, totals };
        store.put(Checkpoint::id(self.decision), &checkpoint)
    }

    /// Writes the last checkpoint, as the decision seals.
    pub fn close(self, last_seq: u64, store: &mut Transaction) -> Result<Respondents> {
        let last = Checkpoint { through: last_seq, respondents: self.respondents, totals: None };
        store.put(Checkpoint::id(self.decision), &last).map(|()| last.respondents)
    }

    fn count_out(&mut self, response: &Response, weight: Weight) {
        let totals = &mut self.totals;
        totals.responses = totals.responses.saturating_sub(1);
        totals.signed = totals.signed.saturating_sub(response.signature().is_some().into());
        totals.weight = totals.weight.saturating_sub(weight.into());
        let place =
            response.tracker().and_then(|it| totals.trackers.binary_search(&start_of(it)).ok());
        place.map(|place| totals.trackers.remove(place));
        if let Some(ballot) = response.ballot() {
            totals.standings.withdraw(ballot);
            totals.ruled.iter_mut().for_each(|it| it.withdraw(ballot, weight));
        }
    }

    /// `share` is given each response that had to be read.
    fn recall(
        &self,
        wanted: &[(SeatIx, u64)],
        store: &Transaction,
        share: impl FnMut(Response) -> Rc<Response>,
    ) -> Result<Vec<Rc<Response>>> {
        let kept: Vec<_> = wanted.iter().map(|(seat, _)| self.kept.borrow().get(*seat)).collect();
        let absent = wanted.iter().zip(&kept).filter(|(_, kept)| kept.is_none());
        let absent: Vec<_> = absent.map(|(wanted, _)| *wanted).collect();
        let mut read = read(&absent, store)?.into_iter().map(share);
        Ok(kept.into_iter().filter_map(|kept| kept.or_else(|| read.next())).collect())
    }
}

/// The responses that these seats made in these events, from storage.
pub fn read(wanted: &[(SeatIx, u64)], store: &Transaction) -> Result<Vec<Response>> {
    let events = store.require_each::<Event>(wanted.iter().map(|(_, event)| *event))?;
    let response = |(&(seat, seq), event)| {
        let damage = || ApiError::fault(format!("event {seq} is no response of seat {seat}"));
        Response::in_event(seq, event).filter(|it| it.voter == seat).ok_or_else(damage)
    };
    wanted.iter().zip(events).map(response).collect()
}

/// Reads the standing responses in order of joining, a few at a time.
fn in_batches<T>(
    of: &Respondents,
    read: impl Fn(&[(SeatIx, u64)]) -> Result<Vec<T>>,
) -> impl Iterator<Item = Result<T>> {
    let mut wanted = of.all();
    let batches = std::iter::from_fn(move || {
        Some(wanted.by_ref().take(READ_TOGETHER).collect::<Vec<_>>()).filter(|it| !it.is_empty())
    });
    batches.flat_map(move |batch| match read(&batch) {
        Ok(responses) => responses.into_iter().map(Ok).collect(),
        Err(fault) => vec![Err(fault)],
    })
}

fn start_of(tag: Digest) -> [u8; 8] {
    tag.leading_u64().to_be_bytes()
}
