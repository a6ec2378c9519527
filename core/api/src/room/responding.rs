//! Choosing and abstaining.

use quorate_base::{
    error::{ApiError, Code, Result, invalid},
    text::quote,
};
use quorate_identity::Grant;
use quorate_tally::{Ballot, BallotError, Naming};

use super::{
    Room, Turn,
    asking::OpenIx,
    decision::{Answer, Decision, Phase},
    journal::Fact,
    json,
    lens::Lens,
    roster::SeatIx,
};
use crate::{
    replies::{Recorded, Responded},
    requests::{Abstain, Choose, Reason},
};

/// A reason as a receipt signs it. Refusing control characters bounds its escaped size.
pub fn plain_reason(reason: Reason) -> Result<String> {
    match reason.contains(|it: char| it.is_control() && !matches!(it, '\n' | '\r' | '\t')) {
        true => Err(invalid("reason: must not contain control characters")),
        false => Ok(reason.into()),
    }
}

impl Room {
    pub(super) fn choose(
        &mut self,
        request: Choose,
        by: SeatIx,
        grant: Option<&Grant>,
        turn: &mut Turn,
    ) -> Result<String> {
        let redirect = |refusal| self.with_other_decisions(refusal, request.decision);
        let ix = self.select_for_response(request.decision, by).map_err(redirect)?;
        let decision = self.decision(ix)?;
        let (seq, agenda, revised) =
            (decision.seq, decision.agenda.clone(), decision.responses.contains_key(&by));
        let ballot = Ballot::from_json(
            request.choice.get(),
            decision.method.mechanism(),
            &agenda.slate,
            Naming::TextOrNumber,
        )
        .map_err(|error| redirect(self.explain(error, decision, by)))?;

        let rationale = request.rationale.filter(|text| !text.is_empty()).map(String::from);
        let has_rationale = rationale.is_some();
        let event = self.record(
            Some(by),
            Some(seq),
            Fact::Chose { ballot: ballot.clone(), rationale, revised },
            turn,
        )?;
        let mandate = grant.map(|grant| grant.jti.clone());
        let answer = Answer::Choice { ballot: ballot.clone(), mandate, event, has_rationale };
        // An acceptance can complete an offer for the last voter.
        turn.news.may_wake |= agenda.agreement;
        self.respond(
            ix,
            by,
            answer,
            Recorded::Choice { cast_choice: ballot.on(&agenda.slate) },
            turn,
        )
    }

    pub(super) fn abstain(
        &mut self,
        request: Abstain,
        by: SeatIx,
        turn: &mut Turn,
    ) -> Result<String> {
        let redirect = |refusal| self.with_other_decisions(refusal, request.decision);
        let ix = self.select_for_response(request.decision, by).map_err(redirect)?;
        let decision = self.decision(ix)?;
        if decision.method.is_agreement() {
            return Err(invalid("an agreement decision takes no abstentions, because it needs everyone's acceptance")
                .hint("accept an option, propose another, or say in the discussion why you will not"));
        }
        let (seq, reason) = (decision.seq, plain_reason(request.reason)?);
        self.record(Some(by), Some(seq), Fact::Abstained { reason: reason.clone() }, turn)?;
        let answer = Answer::Abstention { reason: reason.clone() };
        self.respond(
            ix,
            by,
            answer,
            Recorded::Abstention { abstained: true, reason: &reason },
            turn,
        )
    }

    fn select_for_response(&self, selector: Option<u32>, by: SeatIx) -> Result<OpenIx> {
        let ix = self.select(selector)?;
        let decision = self.decision(ix)?;
        let seq = decision.seq;
        if let Phase::Proposing { until } = decision.progress.phase {
            return Err(Code::DecisionProposing
                .because(format!(
                    "decision {seq} is still collecting options; choices open by {}",
                    until.iso()
                ))
                .hint("propose or discuss, then start choosing or wait"));
        }
        if !decision.is_eligible(by) {
            return Err(Code::NotEligible
                .because(format!("you are not among the voters on decision {seq}"))
                .hint("you can still read and discuss"));
        }
        Ok(ix)
    }

    /// A response that named no decision went to the oldest, and may have been meant for another.
    fn with_other_decisions(&self, refusal: ApiError, selector: Option<u32>) -> ApiError {
        match (selector, self.open.len()) {
            (None, 2..) => refusal
                .hint(format!("several are open, so pass `decision`: {}", self.open_listing())),
            _ => refusal,
        }
    }

    fn respond(
        &mut self,
        ix: OpenIx,
        by: SeatIx,
        answer: Answer,
        response: Recorded,
        turn: &mut Turn,
    ) -> Result<String> {
        let decision = self.decision_mut(ix)?;
        let seq = decision.seq;
        decision.respond(by, answer, turn)?;
        self.review_lock(ix, turn)?;

        let subject = Lens::new(self, &turn.ledger).subject(seq)?;
        json(&Responded {
            ok: true,
            slug: &self.head.slug,
            response,
            decision: seq,
            status: subject.stage(),
            resolved_winner: subject.winner(),
            resolved_outcome: subject.verdict().map(|verdict| verdict.resolution),
            agreement: subject.agenda.agreement,
            settling: subject.settling(turn.now),
        })
    }

    fn explain(&self, error: BallotError, decision: &Decision, by: SeatIx) -> ApiError {
        let BallotError::UnknownOption(name) = &error else {
            return invalid(format!("choice: {error}"));
        };
        let slate = &decision.agenda.slate;
        let listing = if slate.is_empty() { "none yet".to_owned() } else { slate.listing() };
        let elsewhere = self.open.iter().find(|other| other.agenda.slate.position(name).is_some());
        let advice = match (elsewhere, slate.resembling(name)) {
            (Some(other), _) => format!(" It is an option of decision {}.", other.seq),
            (_, Some(likely)) => format!(" Did you mean {}?", quote(likely)),
            _ if self.may_add_option(decision, by) => " To add it, propose it first.".to_owned(),
            _ => String::new(),
        };
        Code::InvalidOption
            .because(format!(
                "{error} of decision {}. Its options are {listing}.{advice}",
                decision.seq
            ))
            .hint("name an option by its exact text or its number")
    }
}
