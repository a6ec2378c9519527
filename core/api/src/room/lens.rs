//! The one place that decides what may be seen of a decision. Views, deltas, events, streams,
//! webhooks and pages all look through it, and it shows every reader the same, the operator too.

use std::{borrow::Cow, cell::RefCell, rc::Rc};

use quorate_base::{digest::Digest, error::Result, text::clip, time::Instant};
use quorate_receipt::Status;
use quorate_store::Ledger;
use quorate_tally::{Ballot, Marks, OptionIx, Slate, Tallies};
use serde_json::Value;

use super::{
    ChoiceVisibility, Room,
    chain::Verdict,
    decision::{Agenda, Phase, Response, Rules},
    journal::Event,
};
use crate::views::{Counted, Current, DecisionSummary, Settling, Stage};

/// The characters that a slate may take where it is shown in brief.
const BRIEF_SLATE_CHARS: usize = 64_000;
/// A longer option is named by its number in a ballot that is shown.
const LONGEST_NAME_BYTES: usize = 200;

/// A canceled decision was never decided, so what was hidden stays hidden.
pub fn discloses_choices(visibility: ChoiceVisibility, is_decided: bool) -> bool {
    match visibility {
        ChoiceVisibility::Live => true,
        ChoiceVisibility::AfterDecided => is_decided,
        ChoiceVisibility::Never => false,
    }
}

/// A decision, open or sealed.
#[derive(Clone)]
pub struct Subject {
    pub seq: u32,
    pub agenda: Rc<Agenda>,
    course: Course,
}

#[derive(Clone)]
enum Course {
    Open(Phase, Rules),
    Sealed(Rc<Verdict>),
}

impl Subject {
    pub fn verdict(&self) -> Option<&Verdict> {
        match &self.course {
            Course::Open(..) => None,
            Course::Sealed(verdict) => Some(verdict),
        }
    }

    pub fn stage(&self) -> Stage {
        match self.course {
            Course::Open(phase, _) => phase.stage(),
            Course::Sealed(_) => Stage::Resolved,
        }
    }

    /// `None` once the decision has sealed.
    fn rules(&self) -> Option<Rules> {
        match self.course {
            Course::Open(_, rules) => Some(rules),
            Course::Sealed(_) => None,
        }
    }

    fn choice_visibility(&self) -> ChoiceVisibility {
        match &self.course {
            Course::Open(_, rules) => rules.choice_visibility,
            Course::Sealed(verdict) => verdict.choice_visibility,
        }
    }

    pub fn shows_choices(&self) -> bool {
        let is_decided = self.verdict().is_some_and(|verdict| verdict.status != Status::Canceled);
        discloses_choices(self.choice_visibility(), is_decided)
    }

    pub fn choices_open_at(&self) -> Instant {
        match &self.course {
            Course::Open(phase, _) => phase.choices_open_at(),
            Course::Sealed(verdict) => verdict.choices_opened_at,
        }
    }

    pub fn ends_at(&self) -> Instant {
        self.choices_open_at().plus_seconds(self.agenda.voting_seconds)
    }

    pub fn winner(&self) -> Option<&str> {
        Some(self.agenda.slate.text(self.verdict()?.winner?))
    }

    fn shown_winner(&self, detail: Detail) -> Option<Cow<'_, str>> {
        Some(shown_option(self.winner()?, &self.agenda.slate, detail))
    }

    pub fn settling(&self, now: Instant) -> Option<Settling<'_>> {
        let Course::Open(phase, _) = self.course else { return None };
        let settling = phase.settling()?;
        let presumptive = settling.winner.filter(|_| self.shows_choices());
        Some(Settling {
            seals_in_seconds: now.seconds_until(settling.until),
            presumptive: presumptive.map(|winner| clip(self.agenda.slate.text(winner), 1_000)),
        })
    }

    /// Empty until the decision has sealed. `None` where repeating the options as its keys could
    /// take a reply past what clients accept; the receipt has them.
    pub fn tallies(&self) -> Option<Tallies> {
        if self.agenda.slate.options().iter().map(String::len).sum::<usize>() > BRIEF_SLATE_CHARS {
            return None;
        }
        let scores = self
            .agenda
            .slate
            .options()
            .iter()
            .zip(self.verdict().into_iter().flat_map(|it| &it.scores));
        Some(scores.filter_map(|(option, score)| Some((option.clone(), (*score)?))).collect())
    }

    /// `None` while choices are hidden.
    pub fn show_ballot(&self, ballot: &Ballot) -> Option<ShownBallot> {
        let name = |option: &OptionIx| match self.agenda.slate.text(*option) {
            text if text.len() <= LONGEST_NAME_BYTES => text.to_owned(),
            _ => format!("#{}", option + 1),
        };
        // Whole numbers are shown without a fraction.
        let number = |amount: f64| {
            if amount.fract() == 0.0 { Value::from(amount as u8) } else { amount.into() }
        };
        self.shows_choices().then(|| match ballot.marks() {
            Marks::One(option) => {
                ShownBallot { number: Some(u32::from(*option) + 1), choice: name(option).into() }
            }
            Marks::List(options) => {
                ShownBallot { number: None, choice: options.iter().map(name).collect() }
            }
            Marks::Amounts(amounts) => {
                let entries =
                    amounts.iter().map(|(option, amount)| (name(option), number(*amount)));
                ShownBallot { number: None, choice: Value::Object(entries.collect()) }
            }
        })
    }
}

pub struct ShownBallot {
    /// A single choice's option number.
    pub number: Option<u32>,
    pub choice: Value,
}

/// Finds decisions by number for the length of one reply.
pub struct Lens<'a> {
    pub room: &'a Room,
    pub ledger: &'a Ledger<'a>,
    /// The last few read from storage. Events of at most five decisions interleave.
    sealed: RefCell<Vec<Subject>>,
}

impl<'a> Lens<'a> {
    pub fn new(room: &'a Room, ledger: &'a Ledger<'a>) -> Self {
        Self { room, ledger, sealed: RefCell::default() }
    }

    pub fn subject(&self, seq: u32) -> Result<Subject> {
        if let Some(open) = self.room.open.iter().find(|decision| decision.seq == seq) {
            let course = Course::Open(open.progress.phase, open.progress.rules);
            return Ok(Subject { seq, agenda: open.agenda.clone(), course });
        }
        let mut sealed = self.sealed.borrow_mut();
        if let Some(known) = sealed.iter().find(|subject| subject.seq == seq) {
            return Ok(known.clone());
        }
        let verdict = match self.room.chain.recent.iter().find(|verdict| verdict.seq == seq) {
            Some(recent) => recent.clone(),
            None => Rc::new(self.ledger.require(seq)?),
        };
        let subject = Subject {
            seq,
            agenda: Rc::new(self.ledger.require(seq)?),
            course: Course::Sealed(verdict),
        };
        sealed.insert(0, subject.clone());
        sealed.truncate(6);
        Ok(subject)
    }

    /// The ballot that event `seq` cast. Of those cast in secret, only the counted are disclosed,
    /// and not one that was replaced or struck.
    pub fn show_cast(
        &self,
        subject: &Subject,
        (seq, event): (u64, &Event),
        ballot: &Ballot,
    ) -> Result<Option<ShownBallot>> {
        let shown = subject.show_ballot(ballot);
        let was_secret = subject.choice_visibility() != ChoiceVisibility::Live;
        let Some(voter) = event.by.filter(|_| was_secret && shown.is_some()) else {
            return Ok(shown);
        };
        let counted = Response::casting_event(subject.seq, voter, self.ledger)?;
        Ok(shown.filter(|_| counted == Some(seq)))
    }

    /// The oldest open decision or, when none is open, the last one sealed.
    pub fn current(&self) -> Result<Option<Subject>> {
        let oldest_open = self.room.open.first().map(|decision| decision.seq);
        let seq = oldest_open.or(self.room.chain.recent.back().map(|verdict| verdict.seq));
        seq.map(|seq| self.subject(seq)).transpose()
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Long options are clipped, and long lists of names left out.
    Brief,
    /// Briefer still: enough to tell the options apart.
    Outline,
    Full,
}

pub fn shown_options(slate: &Slate, detail: Detail) -> Vec<Cow<'_, str>> {
    slate.options().iter().map(|option| shown_option(option, slate, detail)).collect()
}

fn shown_option<'a>(option: &'a str, slate: &Slate, detail: Detail) -> Cow<'a, str> {
    let longest = match detail {
        Detail::Full => usize::MAX,
        Detail::Brief => BRIEF_SLATE_CHARS / slate.len().max(1),
        Detail::Outline => 100,
    };
    match clip(option, longest) {
        Cow::Owned(clipped) => {
            Cow::Owned(clipped + " [clipped: choose it by number; /decisions has all of it]")
        }
        whole => whole,
    }
}

impl Room {
    pub(super) fn summary<'a>(
        &'a self,
        subject: &'a Subject,
        detail: Detail,
    ) -> DecisionSummary<'a> {
        let (agenda, verdict) = (&*subject.agenda, subject.verdict());
        let proposers = || {
            agenda.proposers.iter().map(|seat| seat.map(|seat| self.roster.name(seat))).collect()
        };
        let listed = if detail == Detail::Full { usize::MAX } else { 100 };
        let eligible = agenda
            .eligible
            .as_ref()
            .map(|seats| seats.iter().take(listed).map(|it| self.roster.id(*it)).collect());
        DecisionSummary {
            id: &agenda.id,
            seq: subject.seq,
            question: &agenda.question,
            context: agenda.context.as_deref(),
            options: shown_options(&agenda.slate, detail),
            option_proposers: (detail == Detail::Full).then(proposers),
            eligible_participant_ids: eligible,
            status: subject.stage(),
            agreement: agenda.agreement,
            choice_visibility: subject.choice_visibility(),
            quorum: subject.rules().and_then(|rules| rules.quorum),
            choices_lock: subject.rules().map(Rules::choices_lock),
            proposals_open: matches!(subject.course, Course::Open(phase, _) if phase.takes_proposals()),
            voting_opens_at: agenda.has_slate_phase.then(|| subject.choices_open_at().iso()),
            voting_ends_at: subject.ends_at().iso(),
            resolved_at: verdict.map(|verdict| verdict.sealed_at.iso()),
            resolved_outcome: verdict.map(|verdict| verdict.resolution),
            resolved_winner: subject.shown_winner(detail),
            summary: verdict.map(|verdict| verdict.summary.as_str()),
            cancel_reason: verdict.and_then(|verdict| verdict.cancel_reason.as_deref()),
            prev_hash: verdict.and_then(|verdict| verdict.prev_hash).map(Digest::prefixed),
            receipt_hash: verdict.map(|verdict| verdict.hash.prefixed()),
        }
    }

    pub(super) fn show_current<'a>(
        &'a self,
        subject: Option<&'a Subject>,
        detail: Detail,
    ) -> Current<'a> {
        let verdict = subject.and_then(Subject::verdict);
        Current {
            slug: &self.head.slug,
            status: self.stage(),
            created_at: self.head.created_at.iso(),
            question: subject.map_or("", |subject| &subject.agenda.question),
            context: subject.and_then(|subject| subject.agenda.context.as_deref()),
            options: subject.map_or(Vec::new(), |it| shown_options(&it.agenda.slate, detail)),
            resolved_at: verdict.map(|verdict| verdict.sealed_at.iso()),
            resolved_outcome: verdict.map(|verdict| verdict.resolution),
            resolved_winner: subject.and_then(|subject| subject.shown_winner(detail)),
            resolution_payload: subject
                .zip(verdict.filter(|it| it.status != Status::Canceled))
                .map(|(subject, verdict)| Counted {
                    outcome: verdict.resolution,
                    per_option_score: subject.tallies(),
                    cast_votes: verdict.turnout.cast_votes,
                    eligible_voters: verdict.turnout.eligible_voters,
                    quorum_met: verdict.status != Status::NoQuorum,
                    tie_break: verdict.tie_break.as_ref(),
                }),
        }
    }
}
