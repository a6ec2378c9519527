//! Choosing and abstaining.

use quorate_base::error::Result;
use quorate_tally::{Ballot, BallotError, Method, Naming, Slate};

use super::asking::may_propose;
use crate::{
    access::check_storage,
    decisions::OpenDecision,
    disclosure::policy,
    refusal::{Mention, Refusal, ResponseDefect, ResponseRefusal},
    room::{Change, Room},
    sealing,
    stored::{EventKind, ResponseKind},
    turn::Turn,
    vocabulary::{SeatIx, Stage},
};

/// How often a voter can still revise in a room that has used up its storage, so that filling a
/// room takes nobody's vote away.
const REVISIONS_WHEN_FULL: u32 = 10;

pub enum Submission<'a> {
    /// `choice` is JSON text. `mandate` is the `jti` of the mandate under which it is cast.
    Choice {
        choice: &'a str,
        rationale: Option<String>,
        mandate: Option<String>,
    },
    Abstention {
        reason: String,
    },
}

pub struct Responded {
    pub seq: u32,
    /// The caller's own; `None` for an abstention.
    pub ballot: Option<Ballot>,
}

pub fn respond(
    room: &Room,
    by: SeatIx,
    selector: Option<u32>,
    submission: Submission,
    turn: &Turn,
) -> Result<Change<Responded>, Refusal> {
    let decision = room.decisions.select(selector)?;
    let seq = decision.seq();
    // A response that named no decision went to the oldest, and may have been meant for another.
    let is_ambiguous = selector.is_none() && room.decisions.open().len() > 1;
    let refuse = |why| {
        let others = if is_ambiguous { room.decisions.mentions() } else { Vec::new() };
        Refusal::from(ResponseRefusal { seq, why, others })
    };
    if decision.stage() == Stage::Proposing {
        return Err(refuse(ResponseDefect::StillProposing { until: decision.choices_open_at() }));
    }
    if !decision.has_voter(by) {
        return Err(refuse(ResponseDefect::NotAVoter));
    }
    let earlier = decision.responses().get(&by);
    if let (None, None) = (selector, earlier)
        && let Some(earlier) = missed_decision_that_takes(&submission, room, by, turn)?
    {
        let why = ResponseDefect::MeantForEarlier { earlier, present: decision.mention() };
        return Err(ResponseRefusal { seq, why, others: Vec::new() }.into());
    }
    let ballot = submission
        .read(decision.method(), &decision.agenda().slate)
        .map_err(|defect| refuse(with_advice(defect, room, decision, by)))?;
    if policy::is_locked_by_recovery(decision, by, room.roster.seat(by)?) {
        return Err(refuse(ResponseDefect::LockedByRecovery));
    }
    if turn.payer.is_some() && earlier.is_some_and(|it| it.revisions >= REVISIONS_WHEN_FULL) {
        check_storage(turn)?;
    }

    let (revised, is_agreement) = (earlier.is_some(), decision.method().is_agreement());
    let event = room.last_seq() + 1;
    let (kind, fact) = match (submission, ballot.clone()) {
        (Submission::Choice { rationale, mandate, .. }, Some(ballot)) => {
            let has_rationale = rationale.is_some();
            let fact = EventKind::Chose { ballot: Some(ballot.clone()), rationale, revised };
            (ResponseKind::Choice { ballot, mandate, event, has_rationale }, fact)
        }
        (Submission::Abstention { reason }, _) => {
            (ResponseKind::Abstention { reason: reason.clone() }, EventKind::Abstained { reason })
        }
        (Submission::Choice { .. }, None) => {
            return Err(refuse(ResponseDefect::BadBallot(BallotError::Blank)));
        }
    };
    Ok(Change::new(move |room, turn| {
        room.record(Some(by), Some(seq), fact, turn)?;
        // An acceptance is activity, and can leave one last voter to wake.
        turn.wakeups.may_wake |= is_agreement;
        room.decisions.get_mut(seq)?.respond(by, kind, turn.now, &mut turn.store)?;
        sealing::review_lock(room, seq, turn)?;
        Ok(Responded { seq, ballot })
    }))
}

impl Submission<'_> {
    /// Its ballot in a decision of this kind, if such a decision takes it.
    fn read(&self, method: Method, slate: &Slate) -> Result<Option<Ballot>, ResponseDefect> {
        match self {
            Self::Choice { choice, .. } => {
                Ballot::from_json(choice, method.mechanism(), slate, Naming::TextOrNumber)
                    .map(Some)
                    .map_err(ResponseDefect::BadBallot)
            }
            Self::Abstention { .. } if method.is_agreement() => {
                Err(ResponseDefect::AbstentionFromAgreement)
            }
            Self::Abstention { .. } => Ok(None),
        }
    }
}

/// A decision that ended before the seat responded or looked again, and would have taken this.
fn missed_decision_that_takes(
    submission: &Submission,
    room: &Room,
    by: SeatIx,
    turn: &Turn,
) -> Result<Option<Mention>> {
    for seq in room.decisions.missed_by(by, room.roster.seat(by)?, &turn.store)? {
        let (agenda, _) = room.decisions.chain().read(seq, &turn.store)?;
        if submission.read(agenda.method(room.settings().mechanism), &agenda.slate).is_ok() {
            return Ok(Some(Mention { seq, question: agenda.question.clone() }));
        }
    }
    Ok(None)
}

/// Adds to an unknown option what its sender might do about it.
fn with_advice(
    defect: ResponseDefect,
    room: &Room,
    decision: &OpenDecision,
    by: SeatIx,
) -> ResponseDefect {
    let ResponseDefect::BadBallot(BallotError::UnknownOption(name)) = defect else { return defect };
    let has_it = |other: &&OpenDecision| other.agenda().slate.position(&name).is_some();
    ResponseDefect::NotAnOption {
        option_of: room.decisions.open().iter().find(has_it).map(OpenDecision::seq),
        slate: decision.agenda().slate.clone().into(),
        may_propose: may_propose(room, decision, by),
        name,
    }
}
