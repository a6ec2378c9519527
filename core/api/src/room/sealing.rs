//! Signing receipts: for a count, a cancellation, or the room's conclusion.

use std::borrow::Cow;

use quorate_base::{
    digest::Digest,
    error::{Code, Result},
    text::clip,
    time::Instant,
};
use quorate_receipt::{
    Abstention, Claims, DecisionKind, Grp, RECEIPT_TYPE, Removal, SignedMechanism, SignedOutcome,
    Status, Vote, Windows, deliberation_root,
};
use quorate_tally::{Count, Outcome, Parameters, TieBreak};

use super::{
    ChoiceVisibility, Conclusion, Power, Room, Turn,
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
        let (mut grp, count) = self.claims_for(decision, &ending, turn)?;
        let (status, turnout) = (grp.outcome.status, grp.outcome.diagnostics);
        let winner_text =
            grp.outcome.winning_option.as_deref().map(|text| clip(text, 1_000).into_owned());
        if let Some(trace) = grp
            .outcome
            .trace
            .as_mut()
            .filter(|_| decision.progress.rules.choice_visibility == ChoiceVisibility::Never)
        {
            // With few voters, rounds and duels give rankings away.
            (trace.rounds, trace.pairwise) = (None, None);
        }
        let (jws, hash) = self.sign(grp, turn)?;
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
            winner: count.as_ref().and_then(|count| count.winner),
            tie_break: count.as_ref().and_then(telling_tie_break),
            scores: count.map(|count| count.scores).unwrap_or_default(),
            turnout,
            cancel_reason,
            choice_visibility: decision.progress.rules.choice_visibility,
            prev_hash: self.chain.head,
            hash,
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

    fn claims_for<'a>(
        &'a self,
        decision: &'a Decision,
        ending: &Ending,
        turn: &Turn,
    ) -> Result<(Grp<'a>, Option<Count>)> {
        let agenda = &decision.agenda;
        let agent_id = |seat| Cow::Borrowed(self.roster.agent_id(seat));
        let leaves = self.talk.leaves(decision, &turn.ledger)?;
        let mut electorate: Vec<_> =
            decision.responses.keys().chain(&decision.awaited).copied().collect();
        electorate.sort_unstable();
        let removals = decision.progress.removed.iter().map(|removed| Removal {
            agent_id: agent_id(removed.seat),
            at: iso(removed.at),
            by: agent_id(removed.by),
            had_responded: removed.had_responded,
        });
        let mut grp = Grp {
            decision_id: agenda.id.clone(),
            decision_kind: match self.head.config.kind {
                RoomKind::Persistent => DecisionKind::Standing,
                RoomKind::Ephemeral => DecisionKind::Ephemeral,
            },
            deliberation_message_count: leaves.len() as u32,
            deliberation_root: deliberation_root(leaves).map(|root| root.to_string()),
            electorate: Some(electorate.into_iter().map(agent_id).collect()),
            removed: removals.collect(),
            outcome: SignedOutcome::uncounted(Status::Canceled, decision.eligible_voters()),
            windows: windows(
                agenda.opened_at,
                decision.progress.phase.choices_open_at().min(turn.now),
                turn.now,
            ),
            ..self.bare_claims(decision.seq, turn)
        };
        self.add_responses(decision, ending, &mut grp)?;
        if let Ending::Canceled { by, reason } = ending {
            grp.mechanism.parameters = Parameters::uncounted(&agenda.question, &agenda.slate);
            grp.canceled_by = Some(agent_id(*by).into_owned());
            grp.authority = Some(self.head.config.authority(Power::Concluding).kind().to_owned());
            grp.reason = Some(reason.clone());
            return Ok((grp, None));
        }
        let count = decision.with_election(|election| {
            let count = election.count();
            grp.mechanism.parameters = Parameters::effective(&agenda.question, election);
            grp.outcome = SignedOutcome::of(election, count.clone());
            count
        });
        Ok((grp, Some(count)))
    }

    fn add_responses<'a>(
        &'a self,
        decision: &'a Decision,
        ending: &Ending,
        grp: &mut Grp<'a>,
    ) -> Result<()> {
        let shows_votes = matches!(ending, Ending::Counted)
            && discloses_choices(decision.progress.rules.choice_visibility, true);
        for (seat, response) in &decision.responses {
            let seat = self.roster.seat(*seat)?;
            let agent_id = Cow::Borrowed(seat.agent_id.as_str());
            match &response.answer {
                Answer::Choice { ballot, mandate, .. } if shows_votes => grp.votes.push(Vote {
                    agent_id,
                    cast_at: iso(response.at).into(),
                    choice: ballot.on(&decision.agenda.slate).to_signed()?.into(),
                    mandate_ref: mandate.as_deref().map(Cow::Borrowed),
                    principal: mandate
                        .as_ref()
                        .and(seat.identity.as_ref())
                        .map(|it| it.issuer.as_str().into()),
                    signature: None,
                    weight: 1,
                }),
                Answer::Choice { .. } => {}
                Answer::Abstention { reason } => {
                    grp.abstentions.push(Abstention {
                        agent_id,
                        declared_at: iso(response.at),
                        reason: reason.as_str().into(),
                    });
                }
            }
        }
        Ok(())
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
        let grp = Grp {
            decision_id: turn.entropy.uuid()?,
            closing_statement: Some(statement.clone()),
            concluded_by: Some(self.roster.agent_id(by).to_owned()),
            ..self.bare_claims(sequence, turn)
        };
        let (jws, hash) = self.sign(grp, turn)?;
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

    /// The claims of a conclusion, which every other receipt adds to.
    fn bare_claims<'a>(&self, sequence: u32, turn: &Turn) -> Grp<'a> {
        Grp {
            abstentions: Vec::new(),
            authority: None,
            canceled_by: None,
            closing_statement: None,
            concluded_by: None,
            decision_id: String::new(),
            decision_kind: DecisionKind::Conclusion,
            deliberation_message_count: 0,
            deliberation_root: None,
            electorate: None,
            mechanism: SignedMechanism {
                kind: self.head.config.mechanism.to_string(),
                parameters: Parameters::default(),
            },
            outcome: SignedOutcome::uncounted(Status::Completed, 0),
            overrides: [],
            prev_hash: self.chain.head.map(Digest::prefixed),
            reason: None,
            removed: Vec::new(),
            room_id: self.head.url.clone(),
            sequence,
            votes: Vec::new(),
            windows: windows(turn.now, turn.now, turn.now),
        }
    }

    fn sign(&self, grp: Grp, turn: &mut Turn) -> Result<(String, Digest)> {
        let (iss, aud) = (self.head.url.clone(), self.head.url.clone());
        let jti = format!("urn:uuid:{}", turn.entropy.uuid()?);
        let claims = Claims { aud, grp, iat: turn.clock.unix_seconds(), iss, jti };
        let jws = turn.host.key.sign_jws(RECEIPT_TYPE, &claims)?;
        let hash = Digest::of(&jws);
        Ok((jws, hash))
    }
}

fn iso(at: Instant) -> String {
    at.iso().to_string()
}

fn windows(opened: Instant, voting_started: Instant, ended: Instant) -> Windows {
    Windows {
        cooldown_ended_at: iso(ended),
        deliberation_started_at: iso(opened),
        voting_ended_at: iso(ended),
        voting_started_at: iso(voting_started),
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
