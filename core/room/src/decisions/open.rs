//! One open decision: its electorate, its responses and its phase.

use std::{collections::BTreeMap, rc::Rc};

use quorate_base::{
    error::{ApiError, Result},
    time::Instant,
};
use quorate_store::Transaction;
use quorate_tally::{Ballot, Mechanism, Method, OptionIx, Weight};

use super::{budget::Reservation, responses::Responses, roll::FixedRoll};
use crate::{
    ix_set::IxSet,
    refusal::{DecisionRefusal, Mention},
    roster::{Invites, Roster},
    stored::{
        Agenda, Phase, Progress, Removed, Respondents, Response, RevokedInvite, Roll, Seat,
        Settling, Terms,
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
    responses: Responses,
    awaited: IxSet,
    /// Takes the place of the electorate under rules, once choices open.
    roll: Option<FixedRoll>,
    /// Without the voters.
    reservation: Reservation,
    /// The winner of the last full count, until something that it depends on changes.
    counted: Option<Option<OptionIx>>,
    /// Kept once there has been such a count, since each revision then needs another.
    ballots: Option<BTreeMap<SeatIx, Ballot>>,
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
        self.responses.totals().responses
    }

    pub fn ballots_cast(&self) -> u32 {
        self.responses.totals().standings.cast()
    }

    /// The voters who have not responded, in order of joining.
    pub fn awaited(&self) -> &IxSet {
        &self.awaited
    }

    pub fn has_voter(&self, seat: SeatIx) -> bool {
        self.awaited.contains(&seat) || self.responses.respondents().event_of(seat).is_some()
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
        self.roll.as_ref().map(|_| self.responses.totals().weight)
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
            || self.responded() > 0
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
            responses: Responses::new(seq, &agenda, method),
            agenda,
            progress,
            method,
            awaited: IxSet::default(),
            roll: None,
            counted: None,
            ballots: None,
        };
        let electorate = roster.participants().iter().filter(|ix| decision.is_open_to(*ix));
        decision.awaited = electorate.collect();
        for ix in roster.awaiting_demotion() {
            decision.awaited.set(ix, roster.seat(ix).is_ok_and(|seat| decision.admits(ix, seat)));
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
            for invite in 0..invites.issued() {
                let seat = invites.summary(invite).and_then(|it| it.seat);
                seat.inspect(|seat| roll.seat_invitee(invite, *seat));
            }
            self.adopt(roll, roster);
        }
        let weight_of = |seat| self.roll.as_ref().and_then(|it| it.weight_of(seat));
        self.responses.load(|seat| weight_of(seat).unwrap_or_default(), store)?;
        let respondents = self.responses.respondents().all();
        respondents.for_each(|(seat, _)| self.awaited.set(seat, false));
        Ok(self)
    }

    /// The same decision under other terms, for one that is not frozen.
    pub(crate) fn under(&self, terms: Terms, roster: &Roster) -> Self {
        let progress = Progress { terms, ..self.progress.clone() };
        let new =
            Self::new(self.seq, self.agenda.clone(), progress, self.method.mechanism(), roster);
        Self { responses: self.responses.clone(), ..new }
    }

    pub(crate) fn mention(&self) -> Mention {
        Mention { seq: self.seq, question: self.agenda.question.clone() }
    }

    pub(crate) fn progress(&self) -> &Progress {
        &self.progress
    }

    pub(crate) fn responses(&self) -> &Responses {
        &self.responses
    }

    pub(crate) fn roll(&self) -> Option<&FixedRoll> {
        self.roll.as_ref()
    }

    pub(crate) fn reservation(&self) -> Reservation {
        let voters = self.roll.as_ref().map_or(self.seated_voters(), |roll| roll.size().voters);
        self.reservation.with_voters(voters)
    }

    /// Whether all the ballots so far are for one option, in an agreement decision.
    pub(crate) fn is_unanimous_so_far(&self) -> bool {
        self.responded() == 0 || self.responses.totals().standings.certain_winner(0).is_some()
    }

    pub(crate) fn admits(&self, ix: SeatIx, seat: &Seat) -> bool {
        let keeps_vote = seat.demoted_after.as_ref().is_none_or(|kept| kept.contains(&self.seq));
        seat.participates() && self.is_open_to(ix) && (keeps_vote || self.roll.is_some())
    }

    fn is_open_to(&self, participant: SeatIx) -> bool {
        let is_named = || self.agenda.eligible.as_ref().is_none_or(|it| it.contains(&participant));
        match &self.roll {
            Some(roll) => roll.weight_of(participant).is_some(),
            None => self.terms().let_vote(participant) && is_named(),
        }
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
        store: &Transaction,
        count: impl FnOnce(&Self, &BTreeMap<SeatIx, Ballot>) -> Option<OptionIx>,
    ) -> Result<Option<OptionIx>> {
        let ballots = self.ballots.take().map_or_else(|| self.read_ballots(store), Ok)?;
        let winner = self.counted.unwrap_or_else(|| count(self, &ballots));
        (self.counted, self.ballots) = (Some(winner), Some(ballots));
        Ok(winner)
    }

    fn read_ballots(&self, store: &Transaction) -> Result<BTreeMap<SeatIx, Ballot>> {
        let ballot = |it: Rc<Response>| Some((it.voter, it.ballot()?.clone()));
        let all = self.responses.all(store);
        all.filter_map(|response| response.map(ballot).transpose()).collect()
    }

    /// Makes room for the seal, which reads the ballots again.
    pub(crate) fn forget_ballots(&mut self) {
        self.ballots = None;
    }

    pub(super) fn forget_responses(&mut self) {
        self.responses.forget_kept();
    }

    pub(super) fn save_checkpoint(&mut self, last_seq: u64, store: &mut Transaction) -> Result<()> {
        self.responses.save_if_due(last_seq, store)
    }

    pub(super) fn close(self, last_seq: u64, store: &mut Transaction) -> Result<Respondents> {
        self.responses.close(last_seq, store)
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
        self.adopt(roll, roster);
        Ok(())
    }

    fn adopt(&mut self, roll: Roll, roster: &Roster) {
        let seats = roll.seats.iter().map(|(ix, _)| ix);
        self.awaited = seats.filter(|ix| roster.participants().contains(ix)).collect();
        self.roll = Some(FixedRoll::new(roll));
    }

    pub(super) fn seat_invitee(&mut self, invite: InviteIx, ix: SeatIx) {
        self.roll.iter_mut().for_each(|roll| roll.seat_invitee(invite, ix));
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

    /// Starts, restarts or stops settling.
    pub(crate) fn settle(&mut self, new: Option<Settling>, store: &mut Transaction) -> Result<()> {
        if let Phase::Voting { settling, .. } = &mut self.progress.phase {
            self.progress.restarts += u32::from(std::mem::replace(settling, new).is_some());
        }
        self.save_progress(store)
    }

    pub(super) fn enrol(&mut self, ix: SeatIx) {
        self.awaited.set(ix, true);
    }

    /// Removes a voter with any response, and notes it for the receipt.
    pub(super) fn strike(
        &mut self,
        ix: SeatIx,
        by: SeatIx,
        at: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        self.awaited.set(ix, false);
        let had_responded =
            self.responses.withdraw(ix, self.weight_of(ix).unwrap_or_default(), store)?;
        self.note_ballot(ix, None);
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

    /// Puts a response, whose event has been recorded, in place of any earlier one.
    pub(crate) fn respond(&mut self, response: Response, store: &Transaction) -> Result<()> {
        self.awaited.set(response.voter, false);
        self.note_ballot(response.voter, response.ballot());
        self.responses.enter(self.weight_of(response.voter).unwrap_or_default(), response, store)
    }

    fn note_ballot(&mut self, seat: SeatIx, ballot: Option<&Ballot>) {
        let earlier = self.ballots.as_mut().map(|ballots| match ballot {
            Some(ballot) => ballots.insert(seat, ballot.clone()),
            None => ballots.remove(&seat),
        });
        // An abstention can meet the quorum, so only the same ballot again changes nothing.
        if ballot.is_none() || earlier.flatten().as_ref() != ballot {
            self.counted = None;
        }
    }
}
