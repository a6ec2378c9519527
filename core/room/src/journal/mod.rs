//! The room's events as stored: gap-free, committed with their act, and unredacted.

mod quiet_runs;
mod usage;

use std::{cell::RefCell, collections::VecDeque, ops::Range, rc::Rc};

use quorate_base::{error::Result, time::Instant};
use quorate_identity::RateCaps;
use quorate_store::{ALL_IDS, Order, Transaction};

use self::{quiet_runs::QuietRuns, usage::Usage};
use crate::{
    stored::{Event, EventKind},
    vocabulary::SeatIx,
};

/// How many events stay in memory, so that a reader who keeps up never touches storage.
const RECENT: usize = 64;
const LARGEST_REMEMBERED_MESSAGE: usize = 16 << 10;

/// The log of events. Outside this crate they are seen only through a [`Reader`](crate::Reader).
#[derive(Default)]
pub(crate) struct Journal {
    last_seq: u64,
    last_at: Instant,
    /// The events up to `last_seq`.
    recent: VecDeque<Rc<Event>>,
    /// The runs in which no event ends a wait, and those in which nobody speaks.
    quiet_runs: RefCell<QuietRuns>,
    silent_runs: RefCell<QuietRuns>,
    /// Read when a rate cap first needs it.
    usage: RefCell<Option<Usage>>,
}

impl Journal {
    pub fn load(store: &Transaction) -> Result<Self> {
        let last =
            store.scan::<Event>(ALL_IDS, Order::Descending).in_pages_of(1).next().transpose()?;
        let (last_seq, last_at) = last.map(|(seq, event)| (seq, event.at)).unwrap_or_default();
        Ok(Self { last_seq, last_at, ..Self::default() })
    }

    pub fn last_seq(&self) -> u64 {
        self.last_seq
    }

    pub fn last_at(&self) -> Instant {
        self.last_at
    }

    /// Returns the event's seq.
    pub fn append(&mut self, event: Event, store: &mut Transaction) -> Result<u64> {
        self.last_seq += 1;
        self.last_at = event.at;
        store.put(self.last_seq, &event)?;
        if let Some(usage) = self.usage.get_mut() {
            usage.note(&event);
        }
        match &event.kind {
            EventKind::Said { body, .. } if body.len() > LARGEST_REMEMBERED_MESSAGE => {
                self.recent.clear()
            }
            _ => self.recent.push_back(Rc::new(event)),
        }
        self.recent.drain(..self.recent.len().saturating_sub(RECENT));
        Ok(self.last_seq)
    }

    /// The events with these seqs, as far as there are any.
    pub fn range<'a>(
        &'a self,
        seqs: Range<u64>,
        store: &'a Transaction,
    ) -> impl Iterator<Item = Result<(u64, Rc<Event>)>> {
        let first_recent = self.last_seq + 1 - self.recent.len() as u64;
        let stored = store.scan(seqs.start..seqs.end.min(first_recent), Order::Ascending);
        let recent = (first_recent..).zip(&self.recent).filter(move |(seq, _)| seqs.contains(seq));
        stored
            .map(|row| row.map(|(seq, event)| (seq, Rc::new(event))))
            .chain(recent.map(|(seq, event)| Ok((seq, event.clone()))))
    }

    /// The first event after `since` that is notable, and not the seat's own. Thousands of waits
    /// may ask this with cursors behind the same thousands of ballots, so each run of events that
    /// are notable to nobody is read only once. `is_notable` must always judge an event alike.
    pub fn first_notable(
        &self,
        since: u64,
        seat: SeatIx,
        is_notable: impl Fn(&Event) -> Result<bool>,
        store: &Transaction,
    ) -> Result<Option<(u64, Rc<Event>)>> {
        self.first_outside(&mut self.quiet_runs.borrow_mut(), since, seat, &is_notable, store)
    }

    /// The first question, proposal or message after `since` that is not the seat's own.
    pub fn first_speech(
        &self,
        since: u64,
        seat: SeatIx,
        store: &Transaction,
    ) -> Result<Option<(u64, Rc<Event>)>> {
        use EventKind::{Opened, Proposed, Said};
        let is_speech =
            |it: &Event| Ok(matches!(it.kind, Opened { .. } | Proposed { .. } | Said { .. }));
        self.first_outside(&mut self.silent_runs.borrow_mut(), since, seat, &is_speech, store)
    }

    fn first_outside(
        &self,
        quiet: &mut QuietRuns,
        since: u64,
        seat: SeatIx,
        is_notable: &dyn Fn(&Event) -> Result<bool>,
        store: &Transaction,
    ) -> Result<Option<(u64, Rc<Event>)>> {
        let mut next = since.saturating_add(1);
        while next <= self.last_seq {
            let unread = quiet.next_unread(next);
            let mut run_start = unread.start;
            next = unread.end.min(self.last_seq + 1);
            for row in self.range(unread, store) {
                let (seq, event) = row?;
                if is_notable(&event)? {
                    quiet.add(run_start..seq);
                    run_start = seq + 1;
                    if event.by != Some(seat) {
                        return Ok(Some((seq, event)));
                    }
                }
            }
            quiet.add(run_start..next);
        }
        Ok(None)
    }

    /// The times of the acts that count against a seat's rate cap, newest first.
    pub fn metered_acts<T>(
        &self,
        seat: SeatIx,
        caps: RateCaps,
        now: Instant,
        store: &Transaction,
        judge: impl FnOnce(&mut dyn Iterator<Item = Instant>) -> T,
    ) -> Result<T> {
        let mut kept = self.usage.borrow_mut();
        let usage = match kept.take() {
            Some(usage) if usage.covers(caps) => usage,
            narrower => Usage::read(narrower.map_or(caps, |it| it.widened(caps)), now, store)?,
        };
        Ok(judge(&mut kept.insert(usage).newest_first(seat)))
    }
}
