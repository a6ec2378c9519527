//! Choosing and abstaining.

use quorate_base::{digest::Digest, error::Result};
use quorate_identity::Grant;
use quorate_receipt::{ballot::Statement, tracker_tag};
use quorate_tally::{Ballot, BallotError, Mechanism};

use super::{asking::may_propose, keys, proxies};
use crate::{
    access::check_storage,
    decisions::OpenDecision,
    disclosure::policy,
    refusal::{Mention, Refusal, ResponseDefect, ResponseRefusal},
    room::{Change, Room},
    sealing,
    stored::{Agenda, EventKind, Evidence, Response, ResponseKind},
    turn::Turn,
    vocabulary::{SeatIx, Stage},
};

/// How often a voter can still revise in a room that has used up its storage, so that filling a
/// room takes nobody's vote away.
const REVISIONS_WHEN_FULL: u32 = 10;

/// A response as it was sent.
pub struct Submission<'a> {
    pub by: SeatIx,
    pub grant: Option<&'a Grant>,
    /// The decision's number, if it names one.
    pub selector: Option<u32>,
    /// The id or name of the member whose proxy sends it.
    pub for_member: Option<&'a str>,
    /// A compact JWS by the seat's key.
    pub signature: Option<&'a str>,
    pub content: Content<'a>,
}

#[derive(Clone, Copy)]
pub enum Content<'a> {
    /// `choice` is JSON text. `tracker` is the secret by which an anonymous ballot will be found.
    Choice {
        choice: &'a str,
        rationale: Option<&'a str>,
        tracker: Option<&'a str>,
    },
    Abstention {
        reason: &'a str,
    },
}

pub struct Responded {
    pub seq: u32,
    /// The seat whose response it is.
    pub voter: SeatIx,
    /// The one that the caller sent; `None` for an abstention.
    pub ballot: Option<Ballot>,
    pub tracker: Option<String>,
}

pub fn respond(
    room: &Room,
    submission: Submission,
    turn: &mut Turn,
) -> Result<Change<Responded>, Refusal> {
    let Submission { by, grant, selector, content, .. } = submission;
    let decision = room.decisions.select(selector)?;
    let (seq, agenda) = (decision.seq(), decision.agenda());
    // A response that named no decision went to the oldest, and may have been meant for another.
    let is_ambiguous = selector.is_none() && room.decisions.open().len() > 1;
    let refuse = |why| {
        let others = if is_ambiguous { room.decisions.mentions() } else { Vec::new() };
        Refusal::from(ResponseRefusal { seq, why, others })
    };
    if decision.stage() == Stage::Proposing {
        return Err(refuse(ResponseDefect::StillProposing { until: decision.choices_open_at() }));
    }
    let represented = |member| proxies::represented(room, decision, by, member, turn);
    let voter = submission.for_member.map(represented).transpose()?.unwrap_or(by);
    if !decision.has_voter(voter) {
        return Err(refuse(ResponseDefect::NotAVoter { roll_is_fixed: decision.roll().is_some() }));
    }
    let earlier = decision.responses().of(voter, &turn.store)?;
    let earlier = earlier.as_deref();
    if let (None, None) = (selector, earlier)
        && let Some(earlier) = missed_decision_that_takes(content, room, (voter, by), turn)?
    {
        let why = ResponseDefect::MeantForEarlier { earlier, present: decision.mention() };
        return Err(ResponseRefusal { seq, why, others: Vec::new() }.into());
    }
    let ballot = content
        .read(agenda, room.settings().mechanism)
        .map_err(|defect| refuse(with_advice(defect, room, decision, by)))?;
    for holder in [voter, by] {
        if policy::is_locked_by_recovery(decision, voter, room.roster.seat(holder)?) {
            return Err(refuse(ResponseDefect::LockedByRecovery));
        }
    }
    if turn.payer.is_some()
        && earlier.is_some_and(|it| it.evidence.revisions >= REVISIONS_WHEN_FULL)
    {
        check_storage(turn)?;
    }

    let (cast_by, for_seat) = (voter != by).then_some((by, voter)).unzip();
    let check_signature = |statement: Statement| match cast_by {
        Some(_) if submission.signature.is_some() => Err(refuse(ResponseDefect::SignedByProxy)),
        Some(_) => Ok(None),
        None => keys::check_signature(
            room,
            decision,
            (by, grant),
            earlier,
            statement,
            submission.signature,
        ),
    };
    let revisions = earlier.map_or(0, |earlier| earlier.evidence.revisions.saturating_add(1));
    let (kind, fact, evidence, tracker) = match (content, &ballot) {
        (Content::Choice { rationale, tracker, .. }, Some(ballot)) => {
            check_weight_cap(grant, decision, voter, ballot)?;
            let is_signed = submission.signature.is_some();
            let text = is_signed.then(|| ballot.on(&agenda.slate).to_signed()).transpose()?;
            let signature = check_signature(Statement::Choice(&text.unwrap_or_default()))?;
            let (tracker, tag) = track(decision, earlier, tracker, turn)?.map_err(refuse)?.unzip();
            let mandate = grant.map(|grant| grant.jti.clone());
            let evidence = Evidence { revisions, mandate, tracker: tag.map(Box::new), signature };
            let fact = EventKind::Chose {
                ballot: Some(ballot.clone()),
                rationale: rationale.map(str::to_owned),
                revised: earlier.is_some(),
                for_seat,
                evidence: evidence.clone(),
            };
            let has_rationale = rationale.is_some();
            (
                ResponseKind::Choice { ballot: ballot.clone(), has_rationale },
                fact,
                evidence,
                tracker,
            )
        }
        (Content::Abstention { reason }, _) => {
            let signature = check_signature(Statement::Abstention(reason))?;
            let (reason, evidence) =
                (reason.to_owned(), Evidence { revisions, signature, ..Evidence::default() });
            let fact = EventKind::Abstained {
                reason: reason.clone(),
                for_seat,
                evidence: evidence.clone(),
            };
            (ResponseKind::Abstention { reason }, fact, evidence, None)
        }
        (Content::Choice { .. }, None) => {
            return Err(refuse(ResponseDefect::BadBallot(BallotError::Blank)));
        }
    };
    let response =
        Response { voter, event: room.last_seq() + 1, at: turn.now, kind, cast_by, evidence };
    let is_agreement = decision.method().is_agreement();
    Ok(Change::new(move |room, turn| {
        room.record(Some(by), Some(seq), fact, turn)?;
        // An acceptance is activity, and can leave one last voter to wake.
        turn.wakeups.may_wake |= is_agreement;
        room.decisions.get_mut(seq)?.respond(response, &turn.store)?;
        sealing::review_lock(room, seq, turn)?;
        Ok(Responded { seq, voter, ballot, tracker })
    }))
}

impl Content<'_> {
    /// Its ballot in a decision with this agenda, if such a decision takes it.
    fn read(self, agenda: &Agenda, of_room: Mechanism) -> Result<Option<Ballot>, ResponseDefect> {
        match self {
            Self::Choice { choice, .. } => {
                agenda.read_ballot(choice, of_room).map(Some).map_err(ResponseDefect::BadBallot)
            }
            Self::Abstention { .. } if agenda.method(of_room).is_agreement() => {
                Err(ResponseDefect::AbstentionFromAgreement)
            }
            Self::Abstention { .. } => Ok(None),
        }
    }
}

/// A mandate's cap covers the weight that the roll gives a ballot, times any credits that it spends.
fn check_weight_cap(
    grant: Option<&Grant>,
    decision: &OpenDecision,
    voter: SeatIx,
    ballot: &Ballot,
) -> Result<()> {
    let (Some(grant), Some(weight)) = (grant, decision.weight_of(voter)) else { return Ok(()) };
    let credits = match (decision.method().mechanism(), ballot.marks()) {
        (Mechanism::QuadraticVote, quorate_tally::Marks::Amounts(credits)) => {
            credits.iter().map(|(_, credits)| credits).sum()
        }
        _ => 1.0,
    };
    grant.check_weight(f64::from(weight.get()) * credits)
}

/// An anonymous ballot's tracker, drawn here if the voter sent none, and the tag to publish.
fn track(
    decision: &OpenDecision,
    earlier: Option<&Response>,
    sent: Option<&str>,
    turn: &mut Turn,
) -> Result<Result<Option<(String, Digest)>, ResponseDefect>> {
    let is_anonymous = policy::tracks_ballots(decision);
    let tracker = match sent {
        None if !is_anonymous => return Ok(Ok(None)),
        Some(_) if !is_anonymous => return Ok(Err(ResponseDefect::TrackerIsNeedless)),
        Some(sent) => sent.to_owned(),
        None => turn.entropy.name("tr_")?,
    };
    let tag = tracker_tag(&decision.agenda().id, &tracker);
    let is_taken = decision.responses().has_tracker(tag);
    Ok(match is_taken && earlier.and_then(Response::tracker) != Some(tag) {
        true => Err(ResponseDefect::TrackerIsTaken),
        false => Ok(Some((tracker, tag))),
    })
}

/// A decision that ended while the voter owed it a response, would have taken this one, and is the
/// last that its sender was shown.
fn missed_decision_that_takes(
    content: Content,
    room: &Room,
    (voter, sender): (SeatIx, SeatIx),
    turn: &Turn,
) -> Result<Option<Mention>> {
    for seq in room.decisions.missed_by(voter, room.roster.seat(sender)?, &turn.store)? {
        let (agenda, _) = room.decisions.chain().read(seq, &turn.store)?;
        if content.read(&agenda, room.settings().mechanism).is_ok() {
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
