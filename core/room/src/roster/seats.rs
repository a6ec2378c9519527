//! Seats, in order of joining, with the indexes that find them.

use std::{borrow::Cow, collections::BTreeSet};

use quorate_base::{digest::Digest, error::Result, text::fold, time::Instant};
use quorate_identity::Identity;
use quorate_store::{Collection, SharedStorage, Transaction};
use quorate_tally::Weight;

use crate::{
    ix_set::IxSet,
    refusal::MembershipRefusal,
    stored::{Recovery, Seat, SeatIndex, SeatKey, SeatSummary, identity_key, name_key},
    vocabulary::{Role, SeatIx},
};

const REMEMBERED_TOKENS: usize = 8;
const UNSEEN_RESULTS: usize = 5;
const SEEN_AT_PRECISION_SECONDS: u32 = 60;

/// Every seat that the room has issued. Each change is made in memory and in the transaction
/// together, and a seat's ids, name and identity never change.
pub struct Roster {
    seats: Collection<Seat>,
    present: IxSet,
    participants: IxSet,
    awaiting_demotion: IxSet,
    /// Each proxy, with a member who has named them.
    proxies: BTreeSet<(SeatIx, SeatIx)>,
}

impl Roster {
    pub fn seat(&self, ix: SeatIx) -> Result<&Seat> {
        self.seats.get(ix)
    }

    pub fn name(&self, ix: SeatIx) -> &str {
        self.seat(ix).map_or("", |seat| &seat.name)
    }

    pub fn id(&self, ix: SeatIx) -> &str {
        self.seat(ix).map_or("", |seat| &seat.id)
    }

    pub fn seats_issued(&self) -> SeatIx {
        self.seats.len()
    }

    /// How many have not left.
    pub fn headcount(&self) -> usize {
        self.present.len()
    }

    /// How many of those are not observers.
    pub fn participant_count(&self) -> usize {
        self.participants.len()
    }

    /// The same, in order of joining.
    pub fn participants(&self) -> &IxSet {
        &self.participants
    }

    /// For a pass over many seats.
    pub(crate) fn peek(&self, ixs: &[SeatIx]) -> Result<Vec<Cow<'_, Seat>>> {
        self.seats.peek(ixs)
    }

    pub(crate) fn summary(&self, ix: SeatIx) -> Option<SeatSummary> {
        self.seats.summary(ix)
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

    pub fn is_present(&self, ix: &SeatIx) -> bool {
        self.present.contains(ix)
    }

    /// The seat that has or recently had this token.
    pub(crate) fn with_token(&self, token: &Digest) -> Option<SeatIx> {
        let has_it = |seat: &Seat| seat.token.iter().chain(&seat.superseded).any(|it| it == token);
        self.find(SeatIndex::Token, *token, has_it).next()
    }

    pub(crate) fn with_id(&self, id: &str) -> Option<SeatIx> {
        self.find(SeatIndex::Id, Digest::of(id), |seat| seat.id == id).next()
    }

    /// Where several names read alike, which format 1 allowed, only the exact one finds a seat.
    pub(crate) fn with_name(&self, name: &str) -> Option<SeatIx> {
        match self.named_like(name).collect::<Vec<_>>().as_slice() {
            [only] => Some(*only),
            several => several.iter().copied().find(|ix| self.name(*ix) == name),
        }
    }

    /// A name stays with its seat, so that history cannot be misread.
    pub(crate) fn has_name(&self, name: &str) -> bool {
        self.first_with_name(name).is_some()
    }

    pub(crate) fn first_with_name(&self, name: &str) -> Option<SeatIx> {
        self.named_like(name).next()
    }

    pub(crate) fn with_identity(&self, identity: &Identity) -> Option<SeatIx> {
        let has_it = |seat: &Seat| seat.identity.as_ref() == Some(identity);
        self.find(SeatIndex::Identity, identity_key(identity), has_it).next()
    }

    /// Whether some seat has taken this subject as its `agent_id`.
    pub(crate) fn has_subject(&self, subject: &str) -> bool {
        let has_it = |seat: &Seat| seat.agent_id == subject;
        self.find(SeatIndex::Identity, Digest::of(subject), has_it).next().is_some()
    }

    pub fn awaiting_demotion(&self) -> impl Iterator<Item = SeatIx> {
        self.awaiting_demotion.iter()
    }

    pub(crate) fn new(storage: SharedStorage) -> Self {
        Self::of(Collection::new(storage))
    }

    pub(crate) fn load(storage: SharedStorage) -> Result<Self> {
        Collection::load(storage).map(Self::of)
    }

    pub(crate) fn save_blocks(&mut self, store: &mut Transaction) -> Result<()> {
        self.seats.save_blocks(store)
    }

    pub(crate) fn shed(&mut self) {
        self.seats.shed();
    }

    pub(crate) fn trim(&mut self) {
        self.seats.trim();
    }

    pub(crate) fn add(&mut self, seat: Seat, store: &mut Transaction) -> Result<()> {
        self.seats.add(seat, store).map(|ix| self.index(ix))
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

    fn of(seats: Collection<Seat>) -> Self {
        let (present, participants, awaiting_demotion, proxies) = Default::default();
        let mut roster = Self { seats, present, participants, awaiting_demotion, proxies };
        (0..roster.seats_issued()).for_each(|ix| roster.index(ix));
        roster
    }

    fn find(
        &self,
        index: SeatIndex,
        key: Digest,
        fits: impl Fn(&Seat) -> bool,
    ) -> impl Iterator<Item = SeatIx> {
        let candidates = self.seats.candidates(index, key).into_iter();
        candidates.filter(move |(_, seat)| fits(seat)).map(|(ix, _)| ix)
    }

    fn named_like(&self, name: &str) -> impl Iterator<Item = SeatIx> {
        self.find(SeatIndex::Name, name_key(name), move |seat| fold(&seat.name) == fold(name))
    }

    fn update(
        &mut self,
        ix: SeatIx,
        store: &mut Transaction,
        change: impl FnOnce(&mut Seat),
    ) -> Result<()> {
        self.seat(ix)?.proxy.map(|proxy| self.proxies.remove(&(proxy, ix)));
        self.seats.update(ix, store, change).map(|()| self.index(ix))
    }

    /// Enters a seat in the sets to which it now belongs.
    fn index(&mut self, ix: SeatIx) {
        let Some(seat) = self.summary(ix) else { return };
        self.present.set(ix, seat.is_present);
        self.participants.set(ix, seat.participates);
        self.awaiting_demotion.set(ix, seat.awaits_demotion);
        self.proxies.extend(seat.proxy.map(|proxy| (proxy, ix)));
    }
}
