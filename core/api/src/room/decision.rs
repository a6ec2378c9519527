//! An open decision: its stored records, and what is derived from them.

use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    rc::Rc,
};

use quorate_base::{error::Result, time::Instant};
use quorate_store::{ALL_IDS, Ledger, Order, Record, Table};
use quorate_tally::{Ballot, Election, Mechanism, Method, OptionIx, Slate, Standings};
use serde::{Deserialize, Serialize};

use super::{
    ChoiceVisibility, RoomConfig, Turn,
    budget::Load,
    invites::Invites,
    roster::{OPERATOR, Roster, Seat, SeatIx},
};
use crate::views::Stage;

/// What was asked. It outlives the seal, and changes only when an option is proposed.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Agenda {
    pub id: String,
    pub question: String,
    pub context: Option<String>,
    pub slate: Slate,
    /// One per option; `None` for those that came with the question.
    pub proposers: Vec<Option<SeatIx>>,
    pub agreement: bool,
    /// An explicit electorate.
    pub eligible: Option<BTreeSet<SeatIx>>,
    pub opened_by: SeatIx,
    pub opened_at: Instant,
    pub has_slate_phase: bool,
    pub voting_seconds: u32,
    /// How many messages the room held at the time, so that none before need be searched.
    pub first_message: u64,
}

impl Record for Agenda {
    const TABLE: Table = Table::Agenda;
}

/// What changes while a decision is open. The seal deletes it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub phase: Phase,
    pub rules: Rules,
    /// How often settling has started over.
    pub restarts: u32,
    pub removed: Vec<Removed>,
}

impl Record for Progress {
    const TABLE: Table = Table::Progress;
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Phase {
    Proposing { until: Instant },
    Voting { since: Instant, slate_frozen: bool, settling: Option<Settling> },
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Settling {
    pub until: Instant,
    pub winner: Option<OptionIx>,
}

impl Phase {
    pub fn stage(self) -> Stage {
        match self {
            Self::Proposing { .. } => Stage::Proposing,
            Self::Voting { .. } => Stage::Voting,
        }
    }

    /// When choices opened, or will at the latest.
    pub fn choices_open_at(self) -> Instant {
        let (Self::Proposing { until: at } | Self::Voting { since: at, .. }) = self;
        at
    }

    pub fn takes_proposals(self) -> bool {
        !matches!(self, Self::Voting { slate_frozen: true, .. })
    }

    pub fn settling(self) -> Option<Settling> {
        match self {
            Self::Proposing { .. } => None,
            Self::Voting { settling, .. } => settling,
        }
    }
}

/// The settings that freeze at a decision's first response.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Rules {
    pub quorum: Option<u32>,
    pub early_close: bool,
    pub settle_seconds: u32,
    pub creator_votes: bool,
    pub choice_visibility: ChoiceVisibility,
}

impl Rules {
    pub fn let_vote(self, ix: SeatIx, seat: &Seat) -> bool {
        seat.participates() && (ix != OPERATOR || self.creator_votes)
    }

    pub fn choices_lock(self) -> &'static str {
        if self.early_close { "when_determined" } else { "at_close" }
    }
}

impl From<&RoomConfig> for Rules {
    fn from(config: &RoomConfig) -> Self {
        Self {
            quorum: config.quorum.map(|quorum| quorum.get()),
            early_close: config.early_close,
            settle_seconds: config.settle_window.get(),
            creator_votes: config.creator_votes,
            choice_visibility: config.choice_visibility,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Removed {
    pub seat: SeatIx,
    pub by: SeatIx,
    pub at: Instant,
    pub had_responded: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Response {
    pub at: Instant,
    pub answer: Answer,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Answer {
    Choice {
        ballot: Ballot,
        /// The `jti` of the mandate under which it was cast.
        mandate: Option<String>,
        /// The event that cast it. That holds any rationale, which need not stay in memory.
        event: u64,
        has_rationale: bool,
    },
    Abstention {
        reason: String,
    },
}

impl Record for Response {
    const TABLE: Table = Table::Response;
}

impl Response {
    const SEAT_BITS: u32 = 16;

    fn id(decision: u32, seat: SeatIx) -> u64 {
        u64::from(decision) << Self::SEAT_BITS | u64::from(seat)
    }

    /// The event that cast a seat's standing choice, if it has one.
    pub fn casting_event(decision: u32, seat: SeatIx, ledger: &Ledger) -> Result<Option<u64>> {
        Ok(match ledger.get(Self::id(decision, seat))? {
            Some(Self { answer: Answer::Choice { event, .. }, .. }) => Some(event),
            _ => None,
        })
    }

    /// The stored responses to a range of decisions, by decision and then in order of joining.
    pub fn stored<'a>(
        decisions: Range<u32>,
        page: usize,
        ledger: &'a Ledger,
    ) -> impl Iterator<Item = Result<(SeatIx, Self)>> + 'a {
        let ids = Self::id(decisions.start, 0)..Self::id(decisions.end, 0);
        let scan = ledger.scan(ids, Order::Ascending).in_pages_of(page);
        scan.map(|row| {
            row.map(|(id, response)| ((id % (1 << Self::SEAT_BITS)) as SeatIx, response))
        })
    }

    pub fn ballot(&self) -> Option<&Ballot> {
        match &self.answer {
            Answer::Choice { ballot, .. } => Some(ballot),
            Answer::Abstention { .. } => None,
        }
    }
}

pub struct Decision {
    pub seq: u32,
    pub agenda: Rc<Agenda>,
    pub progress: Progress,
    pub method: Method,
    /// With `awaited`, the electorate.
    pub responses: BTreeMap<SeatIx, Response>,
    pub awaited: BTreeSet<SeatIx>,
    pub standings: Standings,
    pub load: Load,
}

impl Decision {
    /// A decision with no responses yet, whose electorate is drawn from the roster.
    pub fn new(
        seq: u32,
        agenda: Rc<Agenda>,
        progress: Progress,
        mechanism: Mechanism,
        roster: &Roster,
    ) -> Self {
        let method =
            Method::agreement(mechanism).filter(|_| agenda.agreement).unwrap_or(mechanism.into());
        let empty = Load::new(mechanism.shape(), progress.removed.len());
        let mut decision = Self {
            seq,
            load: agenda
                .slate
                .options()
                .iter()
                .fold(empty, |load, option| load.with_option(option)),
            agenda,
            progress,
            method,
            responses: BTreeMap::new(),
            awaited: BTreeSet::new(),
            standings: Standings::new(method),
        };
        for (ix, seat) in roster.members() {
            if decision.admits(ix, seat) {
                decision.enrol(ix, seat);
            }
        }
        decision
    }

    pub fn load_open(mechanism: Mechanism, roster: &Roster, ledger: &Ledger) -> Result<Vec<Self>> {
        let load = |row: Result<(u64, Progress)>| {
            let (seq, progress) = row?;
            let seq = seq as u32;
            let mut decision =
                Self::new(seq, Rc::new(ledger.require(seq)?), progress, mechanism, roster);
            for row in Response::stored(seq..seq + 1, usize::MAX, ledger) {
                let (seat, response) = row?;
                decision.count_in(seat, response);
            }
            Ok(decision)
        };
        ledger.scan(ALL_IDS, Order::Ascending).map(load).collect()
    }

    pub fn save_progress(&self, turn: &mut Turn) -> Result<()> {
        turn.ledger.put(self.seq, &self.progress)
    }

    pub fn admits(&self, ix: SeatIx, seat: &Seat) -> bool {
        self.progress.rules.let_vote(ix, seat)
            && self.agenda.eligible.as_ref().is_none_or(|eligible| eligible.contains(&ix))
    }

    pub fn is_eligible(&self, seat: SeatIx) -> bool {
        self.awaited.contains(&seat) || self.responses.contains_key(&seat)
    }

    pub fn enrol(&mut self, ix: SeatIx, seat: &Seat) {
        self.awaited.insert(ix);
        self.load = self.load.with_voter(seat);
    }

    /// Removes a voter, and notes it for the receipt.
    pub fn strike(&mut self, ix: SeatIx, seat: &Seat, by: SeatIx, turn: &mut Turn) -> Result<()> {
        if !self.is_eligible(ix) {
            return Ok(());
        }
        let had_responded = self.count_out(ix).is_some();
        if had_responded {
            turn.ledger.delete::<Response>(Response::id(self.seq, ix))?;
        }
        self.load = self.load.without_voter(seat);
        self.progress.removed.push(Removed { seat: ix, by, at: turn.now, had_responded });
        self.save_progress(turn)
    }

    /// Stores a response in place of any earlier one.
    pub fn respond(&mut self, seat: SeatIx, answer: Answer, turn: &mut Turn) -> Result<()> {
        let response = Response { at: turn.now, answer };
        turn.ledger.put(Response::id(self.seq, seat), &response)?;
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

    pub fn rules_are_frozen(&self) -> bool {
        !self.responses.is_empty()
            || self.progress.removed.iter().any(|removed| removed.had_responded)
    }

    pub fn ends_at(&self) -> Instant {
        self.progress.phase.choices_open_at().plus_seconds(self.agenda.voting_seconds)
    }

    pub fn responded(&self) -> u32 {
        self.responses.len() as u32
    }

    /// The responses without which there is no result.
    pub fn needed(&self) -> u32 {
        if self.method.is_agreement() {
            self.eligible_voters().max(1)
        } else {
            self.progress.rules.quorum.unwrap_or(1)
        }
    }

    pub fn seated_voters(&self) -> u32 {
        self.responded() + self.awaited.len() as u32
    }

    /// The electorate's size, for which the quorum is a floor.
    pub fn eligible_voters(&self) -> u32 {
        self.seated_voters().max(self.progress.rules.quorum.unwrap_or(0))
    }

    /// Whether someone who is expected could still join its electorate.
    pub fn awaits_invitees(&self, invites: &Invites) -> bool {
        self.agenda.eligible.is_none() && invites.awaited().len() > 0
    }

    /// Runs `work` on the election that the responses so far amount to.
    pub fn with_election<T>(&self, work: impl FnOnce(&Election) -> T) -> T {
        let ballots: Vec<_> = self.responses.values().filter_map(Response::ballot).collect();
        work(&Election {
            method: self.method,
            slate: &self.agenda.slate,
            ballots: &ballots,
            eligible_voters: self.eligible_voters(),
            participating_voters: self.responded(),
            quorum: f64::from(self.needed()) / f64::from(self.eligible_voters().max(1)),
            seed: &self.agenda.id,
            arithmetic: quorate_tally::Arithmetic::Exact,
        })
    }

    /// Whether the decision is waiting on this seat in particular. One that has responded owes
    /// nothing, even in a split agreement: its waits would otherwise never block.
    pub fn needs(&self, seat: SeatIx) -> bool {
        let is_complete_offer = || {
            self.responded() + 1 == self.eligible_voters()
                && (self.responded() == 0 || self.standings.certain_winner(0).is_some())
        };
        self.progress.phase.stage() == Stage::Voting
            && !self.agenda.slate.is_empty()
            && self.awaited.contains(&seat)
            && (!self.method.is_agreement() || is_complete_offer())
    }
}
