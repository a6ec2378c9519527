//! Asking, discussing, responding and ending.

use quorate_base::{
    digest::Digest,
    error::{ApiError, invalid},
    fields::Bounded,
};
use quorate_room::acts::{
    asking::{self, Question, Target},
    discussing, ending,
    responding::{self, Content, Submission},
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
    rules_config::RulesConfig,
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

    fn respond<O>(&mut self, submission: Submission) -> Handled<O>
    where
        O: for<'a> Operation<Reply<'a> = Responded<'a>>,
    {
        let Submission { by, content, .. } = submission;
        let change = responding::respond(self.room, submission, self.turn)?;
        let responding::Responded { seq, voter, ballot, tracker } = self.apply(change)?;
        let presenter = self.presenter();
        let decision = presenter.reader.decision(seq)?;
        self.reply(&Responded {
            slug: presenter.slug(),
            response: match (&ballot, content) {
                (Some(ballot), _) => {
                    Recorded::Choice { cast_choice: ballot.on(&decision.agenda.slate), tracker }
                }
                (None, Content::Abstention { reason }) => {
                    Recorded::Abstention { abstained: true, reason }
                }
                (None, Content::Choice { .. }) => Err(ApiError::fault("a choice has no ballot"))?,
            },
            for_member: (voter != by).then(|| presenter.name(voter)),
            ruled: decisions::ruled(&decision, Detail::Brief),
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
        self.check_seen(request.seen)?;
        let own_rules = |patch| RulesConfig::for_question(self.room.settings().rules, patch);
        let question = Question {
            text: request.question.into(),
            context: request.context.map(Into::into),
            options: request.options.into_iter().flatten().map(Into::into).collect(),
            voting_seconds: request.voting_window.map(Bounded::get),
            proposal_seconds: request.proposal_window.map(Bounded::get),
            eligible_names: request.eligible,
            eligible_ids: request.eligible_participant_ids,
            agreement: request.agreement.unwrap_or(false),
            rules: request.rules.map(own_rules).transpose()?,
        };
        let change = asking::ask(self.room, self.seat()?, question, self.turn)?;
        let seq = self.apply(change)?;
        self.reply_with_decision(seq, false)
    }
}

impl Handle<op::Propose, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Propose) -> Handled<op::Propose> {
        self.check_seen(request.seen)?;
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
        self.check_seen(request.seen)?;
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
    fn handle(
        &mut self,
        Discuss { body, stance, decision, seen }: Discuss,
    ) -> Handled<op::Discuss> {
        self.check_seen(seen)?;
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
        self.check_seen(request.seen)?;
        self.respond(Submission {
            by: self.seat()?,
            grant: self.caller.grant,
            selector: request.decision,
            for_member: request.for_member.as_deref(),
            signature: request.signature.as_deref(),
            content: Content::Choice {
                choice: request.choice.get(),
                rationale: request.rationale.as_deref().filter(|text| !text.is_empty()),
                tracker: request.tracker.as_deref(),
            },
        })
    }
}

impl Handle<op::Abstain, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Abstain) -> Handled<op::Abstain> {
        self.check_seen(request.seen)?;
        self.respond(Submission {
            by: self.seat()?,
            grant: self.caller.grant,
            selector: request.decision,
            for_member: request.for_member.as_deref(),
            signature: request.signature.as_deref(),
            content: Content::Abstention { reason: &plain_reason(request.reason)? },
        })
    }
}

impl Handle<op::Cancel, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Cancel) -> Handled<op::Cancel> {
        self.check_seen(request.seen)?;
        let reason = plain_reason(request.reason)?;
        let seq = self.apply(ending::cancel(self.room, self.seat()?, request.decision, reason)?)?;
        self.reply_with_decision(seq, false)
    }
}

impl Handle<op::Close, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Close) -> Handled<op::Close> {
        self.check_seen(request.seen)?;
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
