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
use quorate_tally::{Mechanism, Method, OptionIx, Standings, Weight};

use super::{budget::Reservation, roll::FixedRoll};
use crate::{
    refusal::{DecisionRefusal, Mention},
    roster::{Invites, Roster},
    stored::{
        Agenda, Phase, Progress, Removed, Response, RevokedInvite, Roll, Seat, Settling, Terms,
    },
    vocabulary::{InviteIx, SeatIx, Stage},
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
    /// Takes the place of the electorate and the standings under rules, once choices open.
    roll: Option<FixedRoll>,
    reservation: Reservation,
    /// The winner of the last full count, until something that it depends on changes.
    counted: Option<Option<OptionIx>>,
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
        self.agenda.ends_at(self.choices_open_at())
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

    /// Whether the seat can respond, for itself or as a proxy.
    pub(crate) fn takes_responses_from(&self, seat: SeatIx, roster: &Roster) -> bool {
        roster.represented_by(seat).chain([seat]).any(|voter| self.has_voter(voter))
    }

    pub fn seated_voters(&self) -> u32 {
        self.responded() + self.awaited.len() as u32
    }

    /// The roll's size, or else the electorate's, for which the quorum is a floor.
    pub fn eligible_voters(&self) -> u32 {
        let electorate = || self.seated_voters().max(self.terms().quorum.unwrap_or(0));
        self.roll.as_ref().map_or_else(electorate, |roll| roll.size().voters)
    }

    /// What a seat weighs on the roll, if there is one.
    pub fn weight_of(&self, seat: SeatIx) -> Option<Weight> {
        self.roll.as_ref()?.weight_of(seat)
    }

    /// The weight of the responses, if there is a roll.
    pub fn responded_weight(&self) -> Option<u64> {
        self.roll.as_ref().map(FixedRoll::responded)
    }

    pub fn proxy_who_responded_for(&self, seat: SeatIx) -> Option<SeatIx> {
        self.responses.get(&seat)?.cast_by
    }

    /// Those on the roll who have not joined.
    pub fn invitees(&self) -> impl Iterator<Item = InviteIx> {
        self.roll.iter().flat_map(FixedRoll::invitees).map(|(invite, _)| invite)
    }

    /// Whether the invitee is on the roll, and has not joined.
    pub fn expects(&self, invite: InviteIx) -> bool {
        self.roll.as_ref().is_some_and(|roll| roll.expects(invite))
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
        self.roll.is_none() && self.agenda.eligible.is_none() && invites.awaited().len() > 0
    }

    /// Whether its roll is fixed or anyone has ever responded, after which nobody else can change
    /// its terms or take a vote away.
    pub fn is_frozen(&self) -> bool {
        self.roll.is_some()
            || !self.responses.is_empty()
            || self.progress.removed.iter().any(|it| it.had_responded)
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
        let incidents = progress.removed.len() + progress.recovered.len() + progress.revoked.len();
        let mut decision = Self {
            seq,
            reservation: Reservation::new(method.mechanism().shape(), &agenda, incidents),
            agenda,
            progress,
            method,
            responses: BTreeMap::new(),
            awaited: BTreeSet::new(),
            standings: Standings::new(method),
            roll: None,
            counted: None,
        };
        for (ix, seat) in roster.members() {
            if decision.admits(ix, seat) {
                decision.enrol(ix, seat);
            }
        }
        decision
    }

    /// Adds the roll and the responses that are in storage.
    pub(super) fn load(
        mut self,
        roster: &Roster,
        invites: &Invites,
        store: &Transaction,
    ) -> Result<Self> {
        if self.agenda.rules.is_some_and(|rules| rules.roll.is_some()) {
            let mut roll: Roll = store.require(self.seq)?;
            for (invite, weight) in std::mem::take(&mut roll.invitees) {
                match invites.get(invite)?.accepted {
                    Some((seat, _)) => roll.seats.entry(seat).or_insert(weight),
                    None => roll.invitees.entry(invite).or_insert(weight),
                };
            }
            self.adopt(roll, roster)?;
        }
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

    pub(crate) fn roll(&self) -> Option<&FixedRoll> {
        self.roll.as_ref()
    }

    pub(super) fn standings(&self) -> &Standings {
        &self.standings
    }

    pub(crate) fn reservation(&self) -> Reservation {
        self.reservation
    }

    /// Whether all the ballots so far are for one option, in an agreement decision.
    pub(crate) fn is_unanimous_so_far(&self) -> bool {
        self.responded() == 0 || self.standings.certain_winner(0).is_some()
    }

    pub(crate) fn admits(&self, ix: SeatIx, seat: &Seat) -> bool {
        if let Some(roll) = &self.roll {
            return seat.participates() && roll.weight_of(ix).is_some();
        }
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

    /// Counts only if the ballots have changed since the last time.
    pub(super) fn cached_winner(
        &mut self,
        count: impl FnOnce(&Self) -> Option<OptionIx>,
    ) -> Option<OptionIx> {
        let winner = self.counted.unwrap_or_else(|| count(self));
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

    pub(super) fn extend_deadlines(&mut self, seconds: u32, store: &mut Transaction) -> Result<()> {
        let (agenda, extend) =
            (Rc::make_mut(&mut self.agenda), |at: &mut Instant| *at = at.plus_seconds(seconds));
        agenda.rules.iter_mut().flat_map(|rules| &mut rules.closes_at).for_each(extend);
        match &mut self.progress.phase {
            Phase::Proposing { until } => extend(until),
            Phase::Voting { settling, .. } => {
                agenda.voting_seconds = agenda.voting_seconds.saturating_add(seconds);
                settling.iter_mut().for_each(|it| extend(&mut it.until));
            }
        }
        store.put(self.seq, agenda)?;
        self.save_progress(store)
    }

    /// For a decision with rules, as its choices open.
    pub(crate) fn fix_roll(
        &mut self,
        roll: Roll,
        roster: &Roster,
        store: &mut Transaction,
    ) -> Result<()> {
        let agenda = Rc::make_mut(&mut self.agenda);
        agenda.rules.iter_mut().for_each(|rules| rules.roll = Some(roll.size()));
        store.put(self.seq, agenda)?;
        store.put(self.seq, &roll)?;
        self.adopt(roll, roster)
    }

    fn adopt(&mut self, roll: Roll, roster: &Roster) -> Result<()> {
        let Some(rules) = self.agenda.rules else { return Ok(()) };
        for ix in std::mem::take(&mut self.awaited) {
            self.reservation = self.reservation.without_voter(roster.seat(ix)?);
        }
        self.reservation = self.reservation.with_invitees(roll.invitees.len());
        for ix in roll.seats.keys() {
            let seat = roster.seat(*ix)?;
            self.awaited.extend(seat.participates().then_some(ix));
            self.reservation = self.reservation.with_voter(seat);
        }
        self.roll = Some(FixedRoll::new(rules.counting, roll));
        Ok(())
    }

    pub(super) fn seat_invitee(&mut self, invite: InviteIx, ix: SeatIx, seat: &Seat) {
        if self.roll.as_mut().is_some_and(|roll| roll.seat_invitee(invite, ix)) {
            self.reservation = self.reservation.without_invitee().with_voter(seat);
        }
    }

    pub(super) fn note_revocation(
        &mut self,
        revoked: RevokedInvite,
        store: &mut Transaction,
    ) -> Result<()> {
        self.progress.revoked.push(revoked);
        self.reservation = self.reservation.with_incident();
        self.save_progress(store)
    }

    pub(super) fn reserve_for_key(&mut self, seat: &Seat) {
        self.reservation = self.reservation.with_key(seat);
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
        // Whoever is on a roll has had their room in the receipt since it was fixed.
        if self.roll.is_none() {
            self.reservation = self.reservation.with_voter(seat);
        }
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
        if self.roll.is_none() {
            self.reservation = self.reservation.without_voter(seat);
        }
        self.reservation = self.reservation.with_incident();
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
        response: Response,
        store: &mut Transaction,
    ) -> Result<()> {
        let earlier = self.responses.get(&seat);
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
        self.roll.iter_mut().for_each(|roll| roll.count_in(seat, &response));
        self.responses.insert(seat, response);
    }

    fn count_out(&mut self, seat: SeatIx) -> Option<Response> {
        self.awaited.remove(&seat);
        let response = self.responses.remove(&seat)?;
        response.ballot().inspect(|ballot| self.standings.withdraw(ballot));
        self.roll.iter_mut().for_each(|roll| roll.count_out(seat, &response));
        Some(response)
    }
}
