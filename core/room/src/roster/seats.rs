//! Seats, in order of joining, with the indexes that find them.

use std::collections::{BTreeSet, HashMap, HashSet, hash_map::Entry};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
    text::fold,
    time::Instant,
};
use quorate_identity::Identity;
use quorate_store::{ALL_IDS, Order, Transaction};
use quorate_tally::Weight;

use crate::{
    refusal::MembershipRefusal,
    stored::{Recovery, Seat, SeatKey},
    vocabulary::{Role, SeatIx},
};

const REMEMBERED_TOKENS: usize = 8;
const UNSEEN_RESULTS: usize = 5;
const SEEN_AT_PRECISION_SECONDS: u32 = 60;

/// Every seat that the room has issued. Each change is made in memory and in the transaction
/// together, and a seat's ids, name and identity never change.
#[derive(Default)]
pub struct Roster {
    seats: Vec<Seat>,
    present: usize,
    participating: usize,
    by_token: HashMap<Digest, SeatIx>,
    by_id: HashMap<String, SeatIx>,
    /// A name stays with its seat, so that history cannot be misread.
    by_name: HashMap<String, SeatIx>,
    /// Seats whose names read like an earlier seat's, which format 1 allowed.
    namesakes: Vec<SeatIx>,
    by_identity: HashMap<Identity, SeatIx>,
    subjects: HashSet<String>,
    awaiting_demotion: BTreeSet<SeatIx>,
    /// Each proxy, with a member who has named them.
    proxies: BTreeSet<(SeatIx, SeatIx)>,
}

impl Roster {
    pub fn seat(&self, ix: SeatIx) -> Result<&Seat> {
        self.seats.get(ix as usize).ok_or_else(|| no_seat(ix))
    }

    pub fn name(&self, ix: SeatIx) -> &str {
        self.seat(ix).map_or("", |seat| &seat.name)
    }

    pub fn id(&self, ix: SeatIx) -> &str {
        self.seat(ix).map_or("", |seat| &seat.id)
    }

    pub fn seats_issued(&self) -> SeatIx {
        self.seats.len() as SeatIx
    }

    /// How many have not left.
    pub fn headcount(&self) -> usize {
        self.present
    }

    /// How many of those are not observers.
    pub fn participant_count(&self) -> usize {
        self.participating
    }

    /// Those who have not left.
    pub fn members(&self) -> impl Iterator<Item = (SeatIx, &Seat)> {
        (0..).zip(&self.seats).filter(|(_, seat)| !seat.has_left)
    }

    /// The members who have named this seat as their proxy.
    pub fn represented_by(&self, proxy: SeatIx) -> impl Iterator<Item = SeatIx> {
        self.proxies.range((proxy, 0)..=(proxy, SeatIx::MAX)).map(|(_, member)| *member)
    }

    /// The present member with this id or name.
    pub(crate) fn member(&self, given: &str) -> Result<SeatIx, MembershipRefusal> {
        let found = self.with_id(given).or_else(|| self.with_name(given));
        let missing = || MembershipRefusal::NoSuchMember(given.to_owned());
        found.filter(|ix| self.is_present(ix)).ok_or_else(missing)
    }

    pub(crate) fn is_present(&self, ix: &SeatIx) -> bool {
        self.seat(*ix).is_ok_and(|seat| !seat.has_left)
    }

    /// The seat that has or recently had this token.
    pub(crate) fn with_token(&self, token: &Digest) -> Option<SeatIx> {
        self.by_token.get(token).copied()
    }

    pub(crate) fn with_id(&self, id: &str) -> Option<SeatIx> {
        self.by_id.get(id).copied()
    }

    /// Where several names read alike, only the exact one finds a seat.
    pub(crate) fn with_name(&self, name: &str) -> Option<SeatIx> {
        let folded = fold(name);
        let first = *self.by_name.get(&folded)?;
        let alike = || self.namesakes.iter().copied().filter(|ix| fold(self.name(*ix)) == folded);
        match alike().next() {
            None => Some(first),
            Some(_) => alike().chain([first]).find(|ix| self.name(*ix) == name),
        }
    }

    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.first_with_name(name).is_some()
    }

    pub(crate) fn first_with_name(&self, name: &str) -> Option<SeatIx> {
        self.by_name.get(&fold(name)).copied()
    }

    pub(crate) fn with_identity(&self, identity: &Identity) -> Option<SeatIx> {
        self.by_identity.get(identity).copied()
    }

    pub(crate) fn has_subject(&self, subject: &str) -> bool {
        self.subjects.contains(subject)
    }

    pub fn awaiting_demotion(&self) -> impl Iterator<Item = SeatIx> {
        self.awaiting_demotion.iter().copied()
    }

    pub(crate) fn load(store: &Transaction) -> Result<Self> {
        let mut roster = Self::default();
        for row in store.scan(ALL_IDS, Order::Ascending) {
            roster.remember(row?.1);
        }
        Ok(roster)
    }

    pub(crate) fn add(&mut self, seat: Seat, store: &mut Transaction) -> Result<()> {
        store.put(self.seats_issued(), &seat)?;
        self.remember(seat);
        Ok(())
    }

    /// Also ends a demotion that waits, and brings back a mandate's seat that was given up.
    pub(crate) fn seat_as(
        &mut self,
        ix: SeatIx,
        role: Role,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| {
            (seat.role, seat.demoted_after, seat.has_left) = (role, None, false)
        })
    }

    pub(crate) fn demote_after(
        &mut self,
        ix: SeatIx,
        (decisions, by): (&[u32], SeatIx),
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| {
            (seat.demoted_after, seat.demoted_by) = (Some(decisions.into()), Some(by))
        })
    }

    pub(crate) fn leave(&mut self, ix: SeatIx, store: &mut Transaction) -> Result<()> {
        self.update(ix, store, |seat| {
            (seat.has_left, seat.token, seat.proxy) = (true, None, None);
            seat.superseded.clear();
            // Leaving and coming back must not undo a demotion.
            if seat.demoted_after.take().is_some() {
                seat.role = Role::Observer;
            }
        })
    }

    pub(crate) fn recover(
        &mut self,
        ix: SeatIx,
        token: Digest,
        recovery: Recovery,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| {
            seat.superseded.splice(..0, seat.token.replace(token));
            seat.superseded.truncate(REMEMBERED_TOKENS);
            (seat.recovery, seat.proxy) = (Some(recovery.into()), None);
        })
    }

    /// Marks a seat as recovered, and leaves its credential as it is.
    pub(crate) fn note_recovery(
        &mut self,
        ix: SeatIx,
        recovery: Recovery,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| seat.recovery = Some(recovery.into()))
    }

    pub(crate) fn set_weight(
        &mut self,
        ix: SeatIx,
        weight: Weight,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| seat.weight = weight)
    }

    pub(crate) fn set_proxy(
        &mut self,
        ix: SeatIx,
        proxy: Option<SeatIx>,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| seat.proxy = proxy)
    }

    /// A key ends any proxy, who could not sign with it.
    pub(crate) fn set_key(
        &mut self,
        ix: SeatIx,
        key: Option<Box<SeatKey>>,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| {
            seat.proxy = seat.proxy.filter(|_| key.is_none());
            seat.key = key;
        })
    }

    pub(crate) fn note_message(
        &mut self,
        ix: SeatIx,
        at: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| seat.deliberated_at = Some(at))
    }

    /// Remembers to tell the seat that a decision which it opened has sealed.
    pub(crate) fn owe_result(
        &mut self,
        ix: SeatIx,
        seq: u32,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| {
            seat.unseen_results.push(seq);
            seat.unseen_results.drain(..seat.unseen_results.len().saturating_sub(UNSEEN_RESULTS));
        })
    }

    pub(crate) fn note_result_seen(
        &mut self,
        ix: SeatIx,
        seq: u32,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| seat.unseen_results.retain(|unseen| *unseen != seq))
    }

    pub(crate) fn note_results_told(
        &mut self,
        ix: SeatIx,
        sealed: u32,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| seat.results_told = Some(sealed))
    }

    /// A read shows every result. `at` is given where the room keeps read receipts.
    pub(crate) fn note_read(
        &mut self,
        ix: SeatIx,
        at: Option<Instant>,
        store: &mut Transaction,
    ) -> Result<()> {
        let seat = self.seat(ix)?;
        let due = seat.last_seen_at.map(|last| last.plus_seconds(SEEN_AT_PRECISION_SECONDS));
        let at = at.filter(|at| due.is_none_or(|due| due <= *at));
        if at.is_none() && seat.unseen_results.is_empty() {
            return Ok(());
        }
        self.update(ix, store, |seat| {
            seat.unseen_results.clear();
            seat.last_seen_at = at.or(seat.last_seen_at);
        })
    }

    pub(crate) fn note_caught_up(
        &mut self,
        ix: SeatIx,
        seq: u32,
        store: &mut Transaction,
    ) -> Result<()> {
        self.update(ix, store, |seat| seat.caught_up_at = Some(seq))
    }

    fn remember(&mut self, seat: Seat) {
        let ix = self.seats_issued();
        self.by_id.insert(seat.id.clone(), ix);
        match self.by_name.entry(fold(&seat.name)) {
            Entry::Vacant(free) => drop(free.insert(ix)),
            Entry::Occupied(_) => self.namesakes.push(ix),
        }
        if let Some(identity) = &seat.identity {
            self.by_identity.insert(identity.clone(), ix);
            self.subjects.insert(identity.subject.clone());
        }
        self.seats.push(seat);
        self.index(ix);
    }

    fn update(
        &mut self,
        ix: SeatIx,
        store: &mut Transaction,
        change: impl FnOnce(&mut Seat),
    ) -> Result<()> {
        let seat = self.seats.get_mut(ix as usize).ok_or_else(|| no_seat(ix))?;
        self.present -= usize::from(!seat.has_left);
        self.participating -= usize::from(seat.participates());
        self.awaiting_demotion.remove(&ix);
        seat.proxy.map(|proxy| self.proxies.remove(&(proxy, ix)));
        for token in seat.token.iter().chain(&seat.superseded) {
            self.by_token.remove(token);
        }
        change(seat);
        store.put(ix, seat)?;
        self.index(ix);
        Ok(())
    }

    /// Enters a seat in the indexes of what can change about it.
    fn index(&mut self, ix: SeatIx) {
        let Some(seat) = self.seats.get(ix as usize) else { return };
        self.present += usize::from(!seat.has_left);
        self.participating += usize::from(seat.participates());
        self.awaiting_demotion.extend(seat.demoted_after.as_ref().map(|_| ix));
        self.proxies.extend(seat.proxy.map(|proxy| (proxy, ix)));
        self.by_token.extend(seat.token.iter().chain(&seat.superseded).map(|token| (*token, ix)));
    }
}

fn no_seat(ix: SeatIx) -> ApiError {
    ApiError::fault(format!("seat {ix} is missing"))
}
