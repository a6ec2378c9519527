//! One open decision: its electorate, its responses and its phase.

use std::{
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use quorate_base::{
    error::{ApiError, Result},
    time::Instant,
};
use quorate_store::{Order, Transaction};
use quorate_tally::{Arithmetic, Election, Mechanism, Method, OptionIx, Standings};

use super::budget::Reservation;
use crate::{
    refusal::{DecisionRefusal, Mention},
    roster::{Invites, Roster},
    stored::{Agenda, Phase, Progress, Removed, Response, ResponseKind, Seat, Settling, Terms},
    vocabulary::{SeatIx, Stage},
};

/// A decision that has not sealed. Its public methods give away no choice; the ballots reach
/// callers only through a [`Reader`](crate::Reader).
pub struct OpenDecision {
    seq: u32,
    agenda: Rc<Agenda>,
    progress: Progress,
    method: Method,
    /// With `awaited`, the electorate.
    responses: BTreeMap<SeatIx, Response>,
    awaited: BTreeSet<SeatIx>,
    standings: Standings,
    reservation: Reservation,
    /// The winner of the last full count, until something that it depends on changes.
    counted: Option<Option<OptionIx>>,
}

/// Why a decision could seal now.
pub(crate) enum Lock {
    /// No remaining voter can overtake this option.
    Certain(OptionIx),
    /// Everyone has responded; only a count can name the result.
    FullTurnout,
}

impl OpenDecision {
    pub fn seq(&self) -> u32 {
        self.seq
    }

    pub fn agenda(&self) -> &Rc<Agenda> {
        &self.agenda
    }

    pub fn terms(&self) -> Terms {
        self.progress.terms
    }

    pub fn method(&self) -> Method {
        self.method
    }

    pub fn stage(&self) -> Stage {
        self.progress.phase.stage()
    }

    /// When choices opened, or will at the latest.
    pub fn choices_open_at(&self) -> Instant {
        self.progress.phase.choices_open_at()
    }

    pub fn ends_at(&self) -> Instant {
        self.choices_open_at().plus_seconds(self.agenda.voting_seconds)
    }

    pub fn takes_proposals(&self) -> bool {
        self.progress.phase.takes_proposals()
    }

    /// When it seals, if it is settling.
    pub fn settles_at(&self) -> Option<Instant> {
        Some(self.progress.phase.settling()?.until)
    }

    /// Ballots plus abstentions.
    pub fn responded(&self) -> u32 {
        self.responses.len() as u32
    }

    pub fn ballots_cast(&self) -> u32 {
        self.standings.cast()
    }

    /// The voters who have not responded, in order of joining.
    pub fn awaited(&self) -> &BTreeSet<SeatIx> {
        &self.awaited
    }

    pub fn has_voter(&self, seat: SeatIx) -> bool {
        self.awaited.contains(&seat) || self.responses.contains_key(&seat)
    }

    pub fn seated_voters(&self) -> u32 {
        self.responded() + self.awaited.len() as u32
    }

    /// The electorate's size, for which the quorum is a floor.
    pub fn eligible_voters(&self) -> u32 {
        self.seated_voters().max(self.terms().quorum.unwrap_or(0))
    }

    /// The responses without which there is no result.
    pub fn needed(&self) -> u32 {
        match self.method.is_agreement() {
            true => self.eligible_voters().max(1),
            false => self.terms().quorum.unwrap_or(1),
        }
    }

    /// Whether someone who is expected could still join its electorate.
    pub fn awaits_invitees(&self, invites: &Invites) -> bool {
        self.agenda.eligible.is_none() && invites.awaited().len() > 0
    }

    /// Whether anyone has ever responded, after which nobody else can change its terms or take a
    /// vote away.
    pub fn is_frozen(&self) -> bool {
        !self.responses.is_empty() || self.progress.removed.iter().any(|it| it.had_responded)
    }

    /// A decision with no responses yet, whose electorate is drawn from the roster.
    pub(crate) fn new(
        seq: u32,
        agenda: Rc<Agenda>,
        progress: Progress,
        mechanism: Mechanism,
        roster: &Roster,
    ) -> Self {
        let method = agenda.method(mechanism);
        let incidents = progress.removed.len() + progress.recovered.len();
        let empty = Reservation::new(mechanism.shape(), incidents);
        let options = agenda.slate.options().iter();
        let mut decision = Self {
            seq,
            reservation: options.fold(empty, |reserved, option| reserved.with_option(option)),
            agenda,
            progress,
            method,
            responses: BTreeMap::new(),
            awaited: BTreeSet::new(),
            standings: Standings::new(method),
            counted: None,
        };
        for (ix, seat) in roster.members() {
            if decision.admits(ix, seat) {
                decision.enrol(ix, seat);
            }
        }
        decision
    }

    pub(super) fn load_responses(mut self, store: &Transaction) -> Result<Self> {
        for row in store.scan(Response::ids(self.seq, 0), Order::Ascending) {
            let (id, response) = row?;
            self.count_in(Response::seat_in(id), response);
        }
        Ok(self)
    }

    /// The same decision under other terms, for one that is not frozen.
    pub(crate) fn under(&self, terms: Terms, roster: &Roster) -> Self {
        let progress = Progress { terms, ..self.progress.clone() };
        Self::new(self.seq, self.agenda.clone(), progress, self.method.mechanism(), roster)
    }

    pub(crate) fn mention(&self) -> Mention {
        Mention { seq: self.seq, question: self.agenda.question.clone() }
    }

    pub(crate) fn progress(&self) -> &Progress {
        &self.progress
    }

    pub(crate) fn responses(&self) -> &BTreeMap<SeatIx, Response> {
        &self.responses
    }

    pub(crate) fn reservation(&self) -> Reservation {
        self.reservation
    }

    /// Whether all the ballots so far are for one option, in an agreement decision.
    pub(crate) fn is_unanimous_so_far(&self) -> bool {
        self.responded() == 0 || self.standings.certain_winner(0).is_some()
    }

    pub(crate) fn admits(&self, ix: SeatIx, seat: &Seat) -> bool {
        self.terms().let_vote(ix, seat)
            && self.agenda.eligible.as_ref().is_none_or(|eligible| eligible.contains(&ix))
            && seat.demoted_after.as_ref().is_none_or(|kept| kept.contains(&self.seq))
    }

    /// Nobody can join an explicit electorate, so one smaller than the quorum could never decide.
    pub(crate) fn check_quorum_is_reachable(&self) -> Result<(), DecisionRefusal> {
        let (voters, quorum) = (self.seated_voters(), self.terms().quorum.unwrap_or(1));
        match self.agenda.eligible.is_none() || voters >= quorum {
            true => Ok(()),
            false => Err(DecisionRefusal::QuorumOutOfReach { seq: self.seq, voters, quorum }),
        }
    }

    pub(crate) fn lock(&self, invites: &Invites) -> Option<Lock> {
        let is_gated = self.awaits_invitees(invites);
        if !self.terms().early_close || is_gated || self.responded() < self.needed() {
            return None;
        }
        let remaining = self.eligible_voters() - self.responded();
        match self.standings.certain_winner(remaining) {
            Some(winner) => Some(Lock::Certain(winner)),
            None => (remaining == 0 && !self.method.is_agreement()).then_some(Lock::FullTurnout),
        }
    }

    /// Counts only if the ballots have changed, and then adds the count's cells to `work`.
    pub(crate) fn winner_as_it_stands(&mut self, work: &mut u64) -> Option<OptionIx> {
        let winner = self.counted.unwrap_or_else(|| {
            let ballots: Vec<_> = self.responses.values().filter_map(Response::ballot).collect();
            let options = self.agenda.slate.len() as u64;
            let is_pairwise = self.method.mechanism() == Mechanism::RankedPairwise;
            *work += (ballots.len() as u64 + options) * options.pow(1 + u32::from(is_pairwise));
            let election = Election {
                method: self.method,
                slate: &self.agenda.slate,
                ballots: &ballots,
                eligible_voters: self.eligible_voters(),
                participating_voters: self.responded(),
                quorum: f64::from(self.needed()) / f64::from(self.eligible_voters().max(1)),
                seed: &self.agenda.id,
                arithmetic: Arithmetic::Exact,
            };
            election.count().winner
        });
        *self.counted.insert(winner)
    }

    pub(crate) fn save_progress(&self, store: &mut Transaction) -> Result<()> {
        store.put(self.seq, &self.progress)
    }

    pub(crate) fn add_option(
        &mut self,
        option: String,
        by: SeatIx,
        store: &mut Transaction,
    ) -> Result<OptionIx> {
        self.reservation = self.reservation.with_option(&option);
        // The slate is part of what a tie's draw hashes.
        self.counted = None;
        let agenda = Rc::make_mut(&mut self.agenda);
        let option = agenda.slate.push(option).map_err(ApiError::fault)?;
        agenda.proposers.push(Some(by));
        store.put(self.seq, agenda).map(|()| option)
    }

    /// Starts the voting clock. A slate that is still empty goes on taking proposals.
    pub(crate) fn open_choices(&mut self, now: Instant, store: &mut Transaction) -> Result<()> {
        let slate_frozen = !self.agenda.slate.is_empty();
        self.progress.phase = Phase::Voting { since: now, slate_frozen, settling: None };
        self.save_progress(store)
    }

    /// Starts, restarts or stops settling.
    pub(crate) fn settle(&mut self, new: Option<Settling>, store: &mut Transaction) -> Result<()> {
        if let Phase::Voting { settling, .. } = &mut self.progress.phase {
            self.progress.restarts += u32::from(std::mem::replace(settling, new).is_some());
        }
        self.save_progress(store)
    }

    pub(super) fn enrol(&mut self, ix: SeatIx, seat: &Seat) {
        self.awaited.insert(ix);
        self.reservation = self.reservation.with_voter(seat);
    }

    /// Removes a voter with any response, and notes it for the receipt.
    pub(super) fn strike(
        &mut self,
        (ix, seat): (SeatIx, &Seat),
        by: SeatIx,
        at: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        let had_responded = self.count_out(ix).is_some();
        if had_responded {
            self.counted = None;
            store.delete::<Response>(Response::id(self.seq, ix))?;
        }
        self.reservation = self.reservation.without_voter(seat).with_incident();
        self.progress.removed.push(Removed { seat: ix, by, at, had_responded });
        self.save_progress(store)
    }

    pub(super) fn note_recovery(&mut self, seat: SeatIx, store: &mut Transaction) -> Result<()> {
        if !self.progress.recovered.insert(seat) {
            return Ok(());
        }
        self.reservation = self.reservation.with_incident();
        self.save_progress(store)
    }

    /// Stores a response in place of any earlier one.
    pub(crate) fn respond(
        &mut self,
        seat: SeatIx,
        kind: ResponseKind,
        at: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        let earlier = self.responses.get(&seat);
        let revisions = earlier.map_or(0, |earlier| earlier.revisions.saturating_add(1));
        let response = Response { at, kind, revisions };
        if earlier.is_none_or(|earlier| earlier.ballot() != response.ballot()) {
            self.counted = None;
        }
        store.put(Response::id(self.seq, seat), &response)?;
        self.count_in(seat, response);
        Ok(())
    }

    fn count_in(&mut self, seat: SeatIx, response: Response) {
        self.count_out(seat);
        response.ballot().inspect(|ballot| self.standings.add(ballot));
        self.responses.insert(seat, response);
    }

    fn count_out(&mut self, seat: SeatIx) -> Option<Response> {
        self.awaited.remove(&seat);
        let response = self.responses.remove(&seat)?;
        response.ballot().inspect(|ballot| self.standings.withdraw(ballot));
        Some(response)
    }
}
