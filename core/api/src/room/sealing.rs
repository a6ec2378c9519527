//! Signing receipts: for a count, a cancellation, or the room's conclusion.

use quorate_base::{
    digest::Digest,
    error::{Code, Result},
    text::clip,
};
use quorate_receipt::{
    Salt,
    draft::{self, Disclosure, Heading, Receipt, Sealed},
};
use quorate_tally::{Count, Outcome, TieBreak};

use super::{
    Conclusion, Power, Room, Turn,
    asking::OpenIx,
    brief,
    chain::{Link, Verdict},
    config::RoomKind,
    decision::{Answer, Decision, Progress},
    journal::Fact,
    json,
    lens::discloses_choices,
    responding::plain_reason,
    roster::SeatIx,
};
use crate::{
    replies::Closed,
    requests::{Cancel, Close},
    views::Resolution,
};

const UNSEEN_RESULTS: usize = 5;

pub enum Ending {
    Counted,
    Canceled { by: SeatIx, reason: String },
}

impl Room {
    pub(super) fn cancel(
        &mut self,
        request: Cancel,
        by: SeatIx,
        turn: &mut Turn,
    ) -> Result<String> {
        let ix = self.select(request.decision)?;
        let seq = self.decision(ix)?.seq;
        self.seal(ix, Ending::Canceled { by, reason: plain_reason(request.reason)? }, turn)?;
        self.asked(seq, false, turn)
    }

    /// Ends a decision. A count always starts again from the ballots.
    pub(super) fn seal(&mut self, ix: OpenIx, ending: Ending, turn: &mut Turn) -> Result<()> {
        let decision = self.decision(ix)?;
        let (seq, agenda) = (decision.seq, &decision.agenda);
        let salt = Salt(turn.entropy.bytes()?);
        let Sealed { receipt: Receipt { jws, hash }, status, turnout, count } =
            self.sign_decision(decision, &ending, salt, turn)?;
        let winner = count.as_ref().and_then(|count| count.winner);
        let winner_text = winner.map(|winner| clip(agenda.slate.text(winner), 1_000).into_owned());
        debug_assert!(
            jws.len() as u64 / 4 * 3 <= decision.load.bytes(),
            "a receipt outgrew its budget"
        );
        let (canceled_by, cancel_reason) = match ending {
            Ending::Counted => (None, None),
            Ending::Canceled { by, reason } => (Some(by), Some(reason)),
        };
        let mut verdict = Verdict {
            seq,
            opened_by: agenda.opened_by,
            sealed_at: turn.now,
            choices_opened_at: decision.progress.phase.choices_open_at(),
            status,
            resolution: match count.as_ref().map(|count| count.outcome) {
                Some(Outcome::Pass) => Resolution::Pass,
                Some(Outcome::PluralityPass) => Resolution::PluralityPass,
                Some(Outcome::NoPass) => Resolution::NoPass,
                None => Resolution::Canceled,
            },
            winner,
            tie_break: count.as_ref().and_then(telling_tie_break),
            scores: count.map(|count| count.scores).unwrap_or_default(),
            turnout,
            cancel_reason,
            choice_visibility: decision.progress.rules.choice_visibility,
            prev_hash: self.chain.head,
            hash,
            salt: Some(salt),
            question: agenda.question.clone(),
            winner_text,
            summary: String::new(),
        };
        verdict.summary = brief::result_sentence(&verdict, decision);

        let opener = agenda.opened_by;
        self.open.retain(|decision| decision.seq != seq);
        self.talk.forget(seq);
        turn.ledger.delete::<Progress>(seq)?;
        self.chain.append(seq, jws, Link { decision: Some(seq), hash }, &mut turn.ledger)?;
        self.chain.remember(verdict, &mut turn.ledger)?;
        self.roster.update(opener, &mut turn.ledger, |seat| {
            seat.unseen_results.push(seq);
            seat.unseen_results.drain(..seat.unseen_results.len().saturating_sub(UNSEEN_RESULTS));
        })?;
        self.record(canceled_by, Some(seq), Fact::Sealed, turn).map(drop)
    }

    fn sign_decision(
        &self,
        decision: &Decision,
        ending: &Ending,
        salt: Salt,
        turn: &mut Turn,
    ) -> Result<Sealed> {
        let (agenda, progress) = (&decision.agenda, &decision.progress);
        let mut seats: Vec<_> = decision.responses.keys().chain(&decision.awaited).collect();
        seats.sort_unstable();
        let removals = progress.removed.iter().map(|removed| draft::Removal {
            agent_id: self.roster.agent_id(removed.seat),
            display_name: self.roster.name(removed.seat),
            by: self.roster.agent_id(removed.by),
            at: removed.at,
            had_responded: removed.had_responded,
        });
        let receipt_id = turn.entropy.uuid()?;
        let draft = draft::Decision {
            heading: self.heading(&receipt_id, &agenda.id, decision.seq, turn),
            is_ephemeral: matches!(self.head.config.kind, RoomKind::Ephemeral),
            opened_at: agenda.opened_at,
            choices_opened_at: progress.phase.choices_open_at(),
            question: &agenda.question,
            context: agenda.context.as_deref(),
            slate: &agenda.slate,
            method: decision.method,
            quorum: progress.rules.quorum,
            voters: seats.into_iter().map(|ix| self.voter(decision, *ix)).collect::<Result<_>>()?,
            removals: removals.collect(),
            recoveries: Vec::new(),
            disclosure: match discloses_choices(progress.rules.choice_visibility, true) {
                true => Disclosure::Attributed,
                false => Disclosure::Hidden,
            },
            message_leaves: self.talk.leaves(decision, &turn.ledger)?,
            ending: match ending {
                Ending::Counted => draft::Ending::Counted,
                Ending::Canceled { by, reason } => draft::Ending::Canceled {
                    by: self.roster.agent_id(*by),
                    authority: self.head.config.authority(Power::Concluding).kind(),
                    reason,
                },
            },
            salt,
        };
        Ok(draft.sign(&turn.host.key)?)
    }

    fn voter<'a>(&'a self, decision: &'a Decision, ix: SeatIx) -> Result<draft::Voter<'a>> {
        let seat = self.roster.seat(ix)?;
        let principal = seat.identity.as_ref().map(|identity| identity.issuer.as_str());
        let response = decision.responses.get(&ix).map(|response| match &response.answer {
            Answer::Choice { ballot, mandate, .. } => draft::Response::Choice {
                at: response.at,
                ballot,
                mandate: mandate.as_deref().map(|id| draft::Mandate { id, principal }),
            },
            Answer::Abstention { reason } => {
                draft::Response::Abstention { at: response.at, reason }
            }
        });
        Ok(draft::Voter { agent_id: &seat.agent_id, display_name: &seat.name, response })
    }

    pub(super) fn close(&mut self, request: Close, by: SeatIx, turn: &mut Turn) -> Result<String> {
        if !self.open.is_empty() {
            return Err(Code::DecisionNotOpen
                .because(format!(
                    "the room cannot close while a decision is open: {}",
                    self.open_listing()
                ))
                .hint("wait for it to seal, or cancel it"));
        }
        let (sequence, prev_hash) = (self.decisions_opened() + 1, self.chain.head);
        let statement = request.statement.filter(|text| !text.is_empty()).map(String::from);
        let (decision_id, receipt_id) = (turn.entropy.uuid()?, turn.entropy.uuid()?);
        let conclusion = draft::Conclusion {
            heading: self.heading(&receipt_id, &decision_id, sequence, turn),
            mechanism: self.head.config.mechanism,
            by: self.roster.agent_id(by),
            statement: statement.as_deref(),
        };
        let Receipt { jws, hash } = conclusion.sign(&turn.host.key)?;
        self.chain.append(sequence, jws, Link { decision: None, hash }, &mut turn.ledger)?;
        self.head.conclusion = Some(Conclusion { at: turn.now, statement, prev_hash, hash });
        self.save_head(turn)?;
        self.record(Some(by), None, Fact::Concluded, turn)?;
        json(&Closed {
            ok: true,
            slug: &self.head.slug,
            concluded_at: turn.now.iso(),
            receipt_hash: hash.prefixed(),
            prev_hash: prev_hash.map(Digest::prefixed),
        })
    }

    fn heading<'a>(
        &'a self,
        receipt_id: &'a str,
        decision_id: &'a str,
        sequence: u32,
        turn: &Turn,
    ) -> Heading<'a> {
        Heading {
            room_url: &self.head.url,
            receipt_id,
            decision_id,
            sequence,
            prev_hash: self.chain.head,
            ended_at: turn.now,
            signed_at: turn.clock,
        }
    }
}

/// The last draw that could have mattered: a runoff also draws among options that hold no ballot.
fn telling_tie_break(count: &Count) -> Option<TieBreak> {
    let held_no_ballot = |draw: &TieBreak| {
        let round = count.trace.rounds.as_ref()?.get(usize::from(draw.round?))?;
        Some(*round.votes.get(usize::from(draw.picked))? == Some(0))
    };
    count.trace.tie_breaks.iter().rfind(|draw| held_no_ballot(draw) != Some(true)).cloned()
}
