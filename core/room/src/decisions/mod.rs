//! A room's decisions: those that are open, and the chain of those that have sealed.

mod budget;
mod chain;
mod lock;
mod open;
pub(crate) mod pages;
pub(crate) mod responses;
mod roll;

use std::{cell::OnceCell, rc::Rc};

pub use chain::Chain;
pub(crate) use lock::Lock;
pub use open::OpenDecision;
use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
    time::Instant,
};
use quorate_store::{ALL_IDS, Order, Transaction};
use quorate_tally::{Mechanism, OptionIx};

use self::{budget::Reservation, roll::FixedRoll};
use crate::{
    refusal::{DecisionRefusal, LimitRefusal, Mention},
    roster::{Invites, Roster},
    stored::{Absentees, LastVotes, Progress, Removed, RevokedInvite, Roll, Sealed, Seat},
    vocabulary::{InviteIx, SeatIx},
};

/// How many decisions back a response may have been meant for.
const MISSED_DECISIONS: u32 = 5;
// What the open decisions' receipts can list together. Leavers are counted apart from those whom
// the organiser removes, so that they can block neither that nor a recovery.
const MOST_REMOVALS: usize = 10_000;
const MOST_RECOVERIES: usize = 30_000;

/// Decisions are numbered from one as they open. Each is either open or in the chain.
#[derive(Default)]
pub struct Decisions {
    /// Oldest first.
    open: Vec<OpenDecision>,
    chain: Chain,
    /// Read on demand: who missed each of the last few decisions before the oldest open one.
    absentees: OnceCell<Vec<(u64, Absentees)>>,
}

impl Decisions {
    /// Oldest first. A call that names no decision goes to the first.
    pub fn open(&self) -> &[OpenDecision] {
        &self.open
    }

    pub fn find_open(&self, seq: u32) -> Option<&OpenDecision> {
        self.open.iter().find(|decision| decision.seq() == seq)
    }

    pub fn chain(&self) -> &Chain {
        &self.chain
    }

    /// How many have ever been opened, which is also the latest one's number.
    pub fn count(&self) -> u32 {
        self.chain.sealed() + self.open.len() as u32
    }

    /// The oldest open decision or, when none is open, the last one sealed.
    pub fn current(&self) -> Option<u32> {
        let last_sealed = || self.chain.recent().back().map(|sealed| sealed.seq);
        self.open.first().map(OpenDecision::seq).or_else(last_sealed)
    }

    pub fn check_exists(&self, seq: u32) -> Result<(), DecisionRefusal> {
        match (1..=self.count()).contains(&seq) {
            true => Ok(()),
            false => Err(DecisionRefusal::Unknown { seq, open: self.mentions() }),
        }
    }

    /// Frees memory for a count.
    pub(crate) fn forget_responses(&mut self) {
        self.open.iter_mut().for_each(OpenDecision::forget_responses);
    }

    pub(crate) fn load(
        mechanism: Mechanism,
        roster: &Roster,
        invites: &Invites,
        store: &Transaction,
    ) -> Result<Self> {
        let load = |row: Result<(u64, Progress)>| {
            let (seq, progress) = row?;
            let agenda = Rc::new(store.require(seq)?);
            OpenDecision::new(seq as u32, agenda, progress, mechanism, roster)
                .load(roster, invites, store)
        };
        let open = store.scan(ALL_IDS, Order::Ascending).map(load).collect::<Result<_>>()?;
        Ok(Self { open, chain: Chain::load(store)?, absentees: OnceCell::new() })
    }

    /// The open decision that a selector names, or the oldest.
    pub(crate) fn select(&self, selector: Option<u32>) -> Result<&OpenDecision, DecisionRefusal> {
        let Some(seq) = selector else { return self.open.first().ok_or(DecisionRefusal::NoneOpen) };
        self.check_exists(seq)?;
        self.find_open(seq).ok_or_else(|| DecisionRefusal::Resolved { seq, open: self.mentions() })
    }

    pub(crate) fn mentions(&self) -> Vec<Mention> {
        self.open.iter().map(OpenDecision::mention).collect()
    }

    /// A decision that a check has found open.
    pub(crate) fn get(&self, seq: u32) -> Result<&OpenDecision> {
        self.find_open(seq).ok_or_else(|| not_open(seq))
    }

    pub(crate) fn get_mut(&mut self, seq: u32) -> Result<&mut OpenDecision> {
        self.open.iter_mut().find(|decision| decision.seq() == seq).ok_or_else(|| not_open(seq))
    }

    /// The decisions, newest first, that ended while the seat owed them a response and since it
    /// was last shown the question that a call with no selector goes to.
    pub(crate) fn missed_by(
        &self,
        ix: SeatIx,
        seat: &Seat,
        store: &Transaction,
    ) -> Result<Vec<u32>> {
        let Some(present) = self.open.first().map(OpenDecision::seq) else { return Ok(Vec::new()) };
        let absentees = match self.absentees.get() {
            Some(known) => known,
            None => {
                let seqs = present.saturating_sub(MISSED_DECISIONS).max(1).into()..present.into();
                let read = store.scan(seqs, Order::Descending).collect::<Result<_>>()?;
                self.absentees.get_or_init(|| read)
            }
        };
        let missed = absentees.iter().filter(|(_, Absentees(seats))| seats.contains(&ix));
        Ok(missed
            .map(|(seq, _)| *seq as u32)
            .filter(|seq| Some(*seq) >= seat.caught_up_at)
            .collect())
    }

    /// Whether the receipts have room if these decisions are added, or replace their namesakes.
    pub(crate) fn check_budget_with(&self, changed: &[OpenDecision]) -> Result<(), LimitRefusal> {
        let kept = self.open.iter().filter(|old| changed.iter().all(|new| new.seq() != old.seq()));
        Reservation::check(kept.chain(changed).map(OpenDecision::reservation), false)
    }

    pub(crate) fn check_budget_with_option(
        &self,
        seq: u32,
        option: &str,
    ) -> Result<(), LimitRefusal> {
        let reserved = |decision: &OpenDecision| match decision.seq() == seq {
            true => decision.reservation().with_option(option),
            false => decision.reservation(),
        };
        Reservation::check(self.open.iter().map(reserved), false)
    }

    pub(crate) fn check_budget_with_voter(
        &self,
        ix: SeatIx,
        seat: &Seat,
    ) -> Result<(), LimitRefusal> {
        let grows = |it: &OpenDecision| it.roll().is_none() && takes_in(it, ix, seat);
        let reserved = |decision: &OpenDecision| match grows(decision) {
            true => decision.reservation().with_another_voter(),
            false => decision.reservation(),
        };
        match self.open.iter().any(grows) {
            true => Reservation::check(self.open.iter().map(reserved), true),
            false => Ok(()),
        }
    }

    pub(crate) fn check_leaving(&self) -> Result<(), LimitRefusal> {
        check_removals(self.removals().filter(|it| it.by == it.seat).count())
    }

    /// For a demotion, which a seal may have to carry out, or the revocation of an invite on a roll.
    pub(crate) fn check_removal(&self, roster: &Roster) -> Result<(), LimitRefusal> {
        let demoted = self.removals().filter(|it| it.by != it.seat).count();
        let revoked: usize = self.open.iter().map(|it| it.progress().revoked.len()).sum();
        check_removals(demoted + revoked + roster.awaiting_demotion().count())
    }

    fn removals(&self) -> impl Iterator<Item = &Removed> {
        self.open.iter().flat_map(|it| &it.progress().removed)
    }

    pub(crate) fn check_recovery(&self) -> Result<(), LimitRefusal> {
        match self.open.iter().map(|it| it.progress().recovered.len()).sum() {
            ..MOST_RECOVERIES => Ok(()),
            _ => Err(LimitRefusal::Recoveries { most: MOST_RECOVERIES }),
        }
    }

    pub(crate) fn has_budget_for_roll(&self, decision: &OpenDecision, roll: &Roll) -> bool {
        let others = self.open.iter().filter(|other| other.seq() != decision.seq());
        let own = decision.reservation().with_voters(roll.size().voters);
        Reservation::check(others.map(OpenDecision::reservation).chain([own]), false).is_ok()
    }

    /// Whether an invite's holder is on the roll of an open decision.
    pub(crate) fn expect(&self, invite: InviteIx) -> bool {
        self.open.iter().filter_map(OpenDecision::roll).any(|roll| roll.expects(invite))
    }

    /// An open decision whose roll has a place for both this invitee and this seat.
    pub(crate) fn roll_with_both(&self, invite: InviteIx, seat: SeatIx) -> Option<u32> {
        let has_both = |roll: &FixedRoll| roll.expects(invite) && roll.weight_of(seat).is_some();
        self.open.iter().find(|it| it.roll().is_some_and(has_both)).map(OpenDecision::seq)
    }

    /// The winner if a decision were counted now. Adds the cells of any count to `work`.
    pub(crate) fn winner_as_it_stands(
        &mut self,
        seq: u32,
        work: &mut u64,
        store: &Transaction,
    ) -> Result<Option<OptionIx>> {
        self.get_mut(seq)?.cached_winner(store, |it, ballots| lock::count_winner(it, ballots, work))
    }

    pub(crate) fn save_checkpoints(
        &mut self,
        last_seq: u64,
        store: &mut Transaction,
    ) -> Result<()> {
        self.open.iter_mut().try_for_each(|decision| decision.save_checkpoint(last_seq, store))
    }

    pub(crate) fn add(&mut self, decision: OpenDecision, store: &mut Transaction) -> Result<()> {
        store.put(decision.seq(), &**decision.agenda())?;
        decision.save_progress(store)?;
        self.open.push(decision);
        Ok(())
    }

    pub(crate) fn extend_deadlines(&mut self, seconds: u32, store: &mut Transaction) -> Result<()> {
        self.open.iter_mut().try_for_each(|decision| decision.extend_deadlines(seconds, store))
    }

    /// Adds a seat to each open electorate that takes it.
    pub(crate) fn enrol(&mut self, ix: SeatIx, seat: &Seat) {
        let taking = self.open.iter_mut().filter(|decision| takes_in(decision, ix, seat));
        taking.for_each(|decision| decision.enrol(ix));
    }

    /// Gives a newcomer the place that their invite holds on each roll.
    pub(crate) fn seat_invitee(&mut self, invite: InviteIx, ix: SeatIx) {
        self.open.iter_mut().for_each(|decision| decision.seat_invitee(invite, ix));
    }

    pub(crate) fn note_revocation(
        &mut self,
        revoked: RevokedInvite,
        store: &mut Transaction,
    ) -> Result<()> {
        let expects =
            |it: &&mut OpenDecision| it.roll().is_some_and(|it| it.expects(revoked.invite));
        self.open.iter_mut().filter(expects).try_for_each(|it| it.note_revocation(revoked, store))
    }

    /// Takes a seat and its responses out of each electorate that no longer admits it.
    pub(crate) fn strike(
        &mut self,
        (ix, seat): (SeatIx, &Seat),
        by: SeatIx,
        at: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        let mut losing = self.open.iter_mut().filter(|it| it.has_voter(ix) && !it.admits(ix, seat));
        losing.try_for_each(|decision| decision.strike(ix, by, at, store))
    }

    /// Notes it in each decision in which the seat can respond.
    pub(crate) fn note_recovery(
        &mut self,
        seat: SeatIx,
        roster: &Roster,
        store: &mut Transaction,
    ) -> Result<()> {
        let mut affected = self.open.iter_mut().filter(|it| it.takes_responses_from(seat, roster));
        affected.try_for_each(|decision| decision.note_recovery(seat, store))
    }

    /// Moves a decision into the chain. `cast_at` has the time of each ballot, in order of joining.
    pub(crate) fn seal(
        &mut self,
        (sealed, jws): (Sealed, String),
        cast_at: &[(SeatIx, Instant)],
        last_seq: u64,
        store: &mut Transaction,
    ) -> Result<()> {
        let seq = sealed.seq;
        let decision = self.open.extract_if(.., |it| it.seq() == seq).next();
        let decision = decision.ok_or_else(|| not_open(seq))?;
        store.delete::<Progress>(seq)?;
        decision.roll().map(|_| store.delete::<Roll>(seq)).transpose()?;
        self.absentees.take();
        if !decision.awaited().is_empty() && decision.choices_open_at() <= sealed.sealed_at {
            store.put(seq, &Absentees(decision.awaited().clone()))?;
        }
        save_last_votes(cast_at, store)?;
        let agenda = decision.agenda().clone();
        self.chain.keep_respondents(seq, decision.close(last_seq, store)?);
        self.chain.add_decision(agenda, sealed, jws, store)
    }

    pub(crate) fn conclude(
        &mut self,
        jws: String,
        hash: Digest,
        store: &mut Transaction,
    ) -> Result<()> {
        self.chain.add_conclusion(jws, hash, store)
    }
}

fn check_removals(listed: usize) -> Result<(), LimitRefusal> {
    (listed < MOST_REMOVALS).then_some(()).ok_or(LimitRefusal::Removals { most: MOST_REMOVALS })
}

fn takes_in(decision: &OpenDecision, ix: SeatIx, seat: &Seat) -> bool {
    decision.admits(ix, seat) && !decision.has_voter(ix)
}

fn save_last_votes(cast_at: &[(SeatIx, Instant)], store: &mut Transaction) -> Result<()> {
    for run in cast_at.chunk_by(|(a, _), (b, _)| LastVotes::id_for(*a) == LastVotes::id_for(*b)) {
        let id = run.first().map_or(0, |(seat, _)| LastVotes::id_for(*seat));
        let mut page: LastVotes = store.get(id)?.unwrap_or_default();
        run.iter().for_each(|(seat, at)| page.note(*seat, *at));
        store.put(id, &page)?;
    }
    Ok(())
}

fn not_open(seq: u32) -> ApiError {
    ApiError::fault(format!("decision {seq} is not open"))
}
