//! Asking, discussing, responding and ending.

use quorate_base::{
    digest::Digest,
    error::{ApiError, invalid},
    fields::Bounded,
};
use quorate_room::acts::{
    asking::{self, Question, Target},
    discussing, ending,
    responding::{self, Submission},
};

use super::context::{Context, Handled};
use crate::{
    operations::{Handle, Operation, op},
    present::{
        decisions::{self, Detail},
        events::message_id,
    },
    replies::{Asked, Closed, Posted, Proposed, Recorded, Responded},
    reply::Reply,
    requests::{
        Abstain, Ask, Cancel, Choose, Close, Discuss, Propose, StartChoosing, plain_reason,
    },
};

impl Context<'_, '_> {
    fn reply_with_decision<O>(&mut self, seq: u32, already_open: bool) -> Handled<O>
    where
        O: for<'a> Operation<Reply<'a> = Asked<'a>>,
    {
        self.note_shown(seq)?;
        let presenter = self.presenter();
        let decision = presenter.reader.decision(seq)?;
        let decision = decisions::summary(&presenter, &decision, Detail::Full);
        self.reply(&Asked { slug: presenter.slug(), decision, already_open })
    }

    /// `reason` is that of an abstention.
    fn respond<O>(
        &mut self,
        selector: Option<u32>,
        submission: Submission,
        reason: &str,
    ) -> Handled<O>
    where
        O: for<'a> Operation<Reply<'a> = Responded<'a>>,
    {
        let change = responding::respond(self.room, self.seat()?, selector, submission, self.turn)?;
        let responding::Responded { seq, ballot } = self.apply(change)?;
        let presenter = self.presenter();
        let decision = presenter.reader.decision(seq)?;
        self.reply(&Responded {
            slug: presenter.slug(),
            response: match &ballot {
                Some(ballot) => Recorded::Choice { cast_choice: ballot.on(&decision.agenda.slate) },
                None => Recorded::Abstention { abstained: true, reason },
            },
            decision: seq,
            question: &decision.agenda.question,
            status: decision.stage(),
            resolved_winner: decision.winner(),
            resolved_outcome: decision.sealed().map(|sealed| sealed.resolution),
            incidents: decision.sealed().map(decisions::incidents).unwrap_or_default(),
            agreement: decision.agenda.agreement,
            settling: decisions::settling(&presenter, &decision),
        })
    }
}

impl Handle<op::Ask, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Ask) -> Handled<op::Ask> {
        let question = Question {
            text: request.question.into(),
            context: request.context.map(Into::into),
            options: request.options.into_iter().flatten().map(Into::into).collect(),
            voting_seconds: request.voting_window.map(Bounded::get),
            proposal_seconds: request.proposal_window.map(Bounded::get),
            eligible_names: request.eligible,
            eligible_ids: request.eligible_participant_ids,
            agreement: request.agreement.unwrap_or(false),
        };
        let change = asking::ask(self.room, self.seat()?, question, self.turn)?;
        let seq = self.apply(change)?;
        self.reply_with_decision(seq, false)
    }
}

impl Handle<op::Propose, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Propose) -> Handled<op::Propose> {
        let change =
            asking::propose(self.room, self.seat()?, request.decision, request.option.into())?;
        let asking::Proposed { seq, is_new, choices_are_open } = self.apply(change)?;
        let decision = self.presenter().reader.decision(seq)?;
        self.reply(&Proposed {
            accepted: is_new,
            reason: (!is_new).then_some("option already exists"),
            options: decisions::options(&decision.agenda.slate, Detail::Brief),
            choosing_open: choices_are_open,
        })
    }
}

impl Handle<op::StartChoosing, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: StartChoosing) -> Handled<op::StartChoosing> {
        let target = match (request.decision, request.decision_id) {
            (Some(_), Some(_)) => return Err(invalid("give either decision or decision_id").into()),
            (Some(seq), None) => Target::Number(seq),
            (None, Some(id)) => Target::Id(id),
            (None, None) => Target::Default,
        };
        let started = self.apply(asking::start_choosing(self.room, self.seat()?, target)?)?;
        self.reply_with_decision(started.seq, started.was_already_open)
    }
}

impl Handle<op::Discuss, Reply> for Context<'_, '_> {
    fn handle(&mut self, Discuss { body, stance, decision }: Discuss) -> Handled<op::Discuss> {
        let (length, longest) = (body.chars().count(), self.turn.host().limits.discussion_chars);
        if body.trim().is_empty() {
            Err(invalid(format!("body: must not be blank; it takes 1 to {longest} characters")))?;
        }
        if length > longest as usize {
            Err(invalid(format!("body: must be 1 to {longest} characters, and has {length}")))?;
        }
        let change =
            discussing::discuss(self.room, self.seat()?, decision, (body, stance), self.turn)?;
        let id = message_id(self.apply(change)?);
        self.reply(&Posted { id })
    }
}

impl Handle<op::Choose, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Choose) -> Handled<op::Choose> {
        let submission = Submission::Choice {
            choice: request.choice.get(),
            rationale: request.rationale.filter(|text| !text.is_empty()).map(Into::into),
            mandate: self.caller.grant.map(|grant| grant.jti.clone()),
        };
        self.respond(request.decision, submission, "")
    }
}

impl Handle<op::Abstain, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Abstain) -> Handled<op::Abstain> {
        let reason = plain_reason(request.reason)?;
        self.respond(request.decision, Submission::Abstention { reason: reason.clone() }, &reason)
    }
}

impl Handle<op::Cancel, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Cancel) -> Handled<op::Cancel> {
        let reason = plain_reason(request.reason)?;
        let seq = self.apply(ending::cancel(self.room, self.seat()?, request.decision, reason)?)?;
        self.reply_with_decision(seq, false)
    }
}

impl Handle<op::Close, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Close) -> Handled<op::Close> {
        let statement = request.statement.filter(|text| !text.is_empty()).map(Into::into);
        self.apply(ending::close(self.room, self.seat()?, statement)?)?;
        let head = self.room.head();
        let conclusion =
            head.conclusion.as_ref().ok_or_else(|| ApiError::fault("it is still open"))?;
        self.reply(&Closed {
            slug: &head.slug,
            concluded_at: conclusion.at.iso(),
            receipt_hash: conclusion.hash.prefixed(),
            prev_hash: conclusion.prev_hash.map(Digest::prefixed),
        })
    }
}
