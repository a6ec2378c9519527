//! Opening a decision and building its slate.

use std::{collections::BTreeSet, rc::Rc};

use quorate_base::{
    error::{ApiError, Code, Result, invalid},
    text::quote,
};
use quorate_tally::{Method, Slate};

use super::{
    Authority, Power, Room, Turn, budget,
    decision::{Agenda, Decision, Phase, Progress},
    journal::Fact,
    json,
    lens::{Detail, Lens, shown_options},
    roster::{OPERATOR, SeatIx},
};
use crate::{
    replies::{Asked, Proposed},
    requests::{Ask, Propose, StartChoosing},
    views::Stage,
};

/// An index into the open decisions, valid until one of them seals.
pub type OpenIx = usize;

impl Room {
    /// Opens a decision and returns its number.
    pub(super) fn ask(&mut self, request: Ask, by: SeatIx, turn: &mut Turn) -> Result<u32> {
        let config = &self.head.config;
        if self.open.len() >= config.max_open_decisions.get() as usize {
            return Err(Code::DecisionAlreadyOpen
                .because(format!(
                    "the room is at its limit of open decisions: {}",
                    self.open_listing()
                ))
                .hint("choose on one of them, or wait for one to seal"));
        }
        let agreement = request.agreement.unwrap_or(false);
        if agreement && Method::agreement(config.mechanism).is_none() {
            return Err(invalid(format!(
                "agreement: needs simple_majority or supermajority, and this room uses {}",
                config.mechanism
            )));
        }
        let options: Vec<String> =
            request.options.into_iter().flatten().map(String::from).collect();
        self.check_option_count(options.len())?;
        if options.len() < 2 && config.option_proposal_authority == (Authority::None {}) {
            return Err(invalid(
                "options: at least 2 are needed, because nobody may propose more in this room",
            ));
        }
        let agenda = Agenda {
            id: turn.entropy.uuid()?,
            question: request.question.into(),
            context: request.context.map(String::from),
            proposers: vec![None; options.len()],
            slate: Slate::try_from(options)
                .map_err(|error| invalid(format!("options: {error}")))?,
            agreement,
            eligible: self.electorate_named(request.eligible, request.eligible_participant_ids)?,
            opened_by: by,
            opened_at: turn.now,
            has_slate_phase: request.proposal_window.is_some(),
            voting_seconds: request.voting_window.map_or(config.voting_window.get(), |it| it.get()),
            first_message: self.talk.count,
        };
        let phase = match request.proposal_window {
            Some(window) => Phase::Proposing { until: turn.now.plus_seconds(window.get()) },
            None => Phase::Voting { since: turn.now, slate_frozen: false, settling: None },
        };
        let progress = Progress { phase, rules: config.into(), restarts: 0, removed: Vec::new() };
        let seq = self.decisions_opened() + 1;
        let decision =
            Decision::new(seq, Rc::new(agenda), progress, config.mechanism, &self.roster);
        check_quorum_is_reachable(&decision)?;
        budget::check(self.open.iter().chain([&decision]).map(|it| it.load), Code::InputInvalid)?;

        turn.ledger.put(seq, &*decision.agenda)?;
        decision.save_progress(turn)?;
        let authority =
            if by == OPERATOR { "operator" } else { config.authority(Power::Opening).kind() };
        self.open.push(decision);
        self.record(Some(by), Some(seq), Fact::Opened { authority: authority.into() }, turn)?;
        Ok(seq)
    }

    pub(super) fn may_add_option(&self, decision: &Decision, seat: SeatIx) -> bool {
        decision.progress.phase.takes_proposals()
            && decision.agenda.slate.len() < self.head.config.max_options.get() as usize
            && self.holds(seat, Power::Proposing)
    }

    fn check_option_count(&self, count: usize) -> Result<()> {
        match self.head.config.max_options.get() {
            most if count > most as usize => Err(invalid(format!(
                "a decision in this room has at most {most} options (max_options, which goes up to 500)"
            ))),
            _ => Ok(()),
        }
    }

    fn electorate_named(
        &self,
        names: Option<Vec<String>>,
        ids: Option<Vec<String>>,
    ) -> Result<Option<BTreeSet<SeatIx>>> {
        if names.is_none() && ids.is_none() {
            return Ok(None);
        }
        let by_name = names.iter().flatten().map(|name| (name, self.roster.with_name(name)));
        let by_id = ids.iter().flatten().map(|id| (id, self.roster.with_id(id)));
        let voter = |(given, seat): (&String, Option<SeatIx>)| {
            let refuse = |why| Err(invalid(format!("eligible: {} {why}", quote(given))));
            match seat.filter(|seat| self.roster.is_present(seat)) {
                None => {
                    refuse("is not a member of this room; only those who have joined can be named")
                }
                Some(OPERATOR) if !self.head.config.creator_votes => {
                    refuse("is the creator, who does not vote here")
                }
                Some(seat) if !self.roster.seat(seat)?.participates() => refuse("is an observer"),
                Some(seat) => Ok(seat),
            }
        };
        match by_name.chain(by_id).map(voter).collect::<Result<BTreeSet<_>>>()? {
            nobody if nobody.is_empty() => {
                Err(invalid("eligible: names nobody; leave it out to let every participant choose"))
            }
            electorate => Ok(Some(electorate)),
        }
    }

    pub(super) fn propose(
        &mut self,
        request: Propose,
        by: SeatIx,
        turn: &mut Turn,
    ) -> Result<String> {
        let ix = self.select(request.decision)?;
        let decision = self.decision(ix)?;
        let (seq, phase, option) =
            (decision.seq, decision.progress.phase, String::from(request.option));
        if !phase.takes_proposals() {
            return Err(invalid(format!(
                "the options of decision {seq} were frozen when choosing started"
            ))
            .hint("choose among them, or ask another question once it has sealed"));
        }
        let is_new = decision.agenda.slate.position(&option).is_none();
        if is_new {
            if decision.agenda.slate.check_proposal(&option).is_err() {
                let (given, suggested) = (quote(&option), quote(&format!("{option} (as a value)")));
                return Err(invalid(format!(
                    "option: {given} is how ballots name an existing option, so it would capture them; reword it, like {suggested}"
                )));
            }
            self.check_option_count(decision.agenda.slate.len() + 1)?;
            let load = decision.load.with_option(&option);
            budget::check(
                self.open.iter().map(|it| if it.seq == seq { load } else { it.load }),
                Code::InputInvalid,
            )?;

            let decision = self.decision_mut(ix)?;
            decision.load = load;
            let agenda = Rc::make_mut(&mut decision.agenda);
            let option = agenda.slate.push(option).map_err(ApiError::fault)?;
            agenda.proposers.push(Some(by));
            turn.ledger.put(seq, agenda)?;
            self.record(Some(by), Some(seq), Fact::Proposed { option }, turn)?;
        }
        let reply = json(&Proposed {
            accepted: is_new,
            reason: (!is_new).then_some("option already exists"),
            options: shown_options(&self.decision(ix)?.agenda.slate, Detail::Brief),
            choosing_open: phase.stage() == Stage::Voting,
        })?;
        // The slate is part of what a tie's draw hashes.
        self.review_lock(ix, turn)?;
        Ok(reply)
    }

    pub(super) fn start_choosing(
        &mut self,
        request: StartChoosing,
        by: SeatIx,
        turn: &mut Turn,
    ) -> Result<String> {
        let is_proposing =
            |decision: &&Decision| decision.progress.phase.stage() == Stage::Proposing;
        let selector = match (request.decision, request.decision_id) {
            (Some(_), Some(_)) => return Err(invalid("give either decision or decision_id")),
            (Some(seq), None) => Some(seq),
            (None, None) => self.open.iter().find(is_proposing).map(|decision| decision.seq),
            (None, Some(id)) => {
                let named = self.open.iter().find(|decision| decision.agenda.id == id).ok_or_else(
                    || {
                        Code::DecisionNotOpen.because(format!(
                            "no open decision has that id; open: {}",
                            self.open_listing()
                        ))
                    },
                )?;
                Some(named.seq)
            }
        };
        let ix = self.select(selector)?;
        let decision = self.decision(ix)?;
        let (seq, already_open) = (decision.seq, !is_proposing(&decision));
        if !already_open {
            if decision.agenda.slate.is_empty() {
                return Err(invalid(format!("decision {seq} has no options to choose from"))
                    .hint("propose one first"));
            }
            self.open_choices(ix, Some(by), turn)?;
        }
        self.asked(seq, already_open, turn)
    }

    /// Starts the voting clock. A slate that is still empty goes on taking proposals.
    pub(super) fn open_choices(
        &mut self,
        ix: OpenIx,
        by: Option<SeatIx>,
        turn: &mut Turn,
    ) -> Result<()> {
        let decision = self.decision_mut(ix)?;
        let slate_frozen = !decision.agenda.slate.is_empty();
        decision.progress.phase = Phase::Voting { since: turn.now, slate_frozen, settling: None };
        decision.save_progress(turn)?;
        let seq = decision.seq;
        self.record(by, Some(seq), Fact::ChoosingStarted, turn).map(drop)
    }

    pub(super) fn asked(&self, seq: u32, already_open: bool, turn: &Turn) -> Result<String> {
        let subject = Lens::new(self, &turn.ledger).subject(seq)?;
        json(&Asked {
            ok: true,
            slug: &self.head.slug,
            decision: self.summary(&subject, Detail::Full),
            already_open,
        })
    }

    /// The open decision that a selector names, or the oldest.
    pub(super) fn select(&self, selector: Option<u32>) -> Result<OpenIx> {
        let found =
            self.open.iter().position(|decision| selector.is_none_or(|seq| decision.seq == seq));
        found.ok_or_else(|| match selector {
            None => Code::DecisionNotOpen
                .because("no decision is open")
                .hint("read the room for the last result, or ask a question"),
            Some(seq) if (1..=self.decisions_opened()).contains(&seq) => Code::DecisionNotOpen
                .because(format!(
                    "decision {seq} has been resolved; open: {}",
                    self.open_listing()
                )),
            Some(seq) => Code::DecisionNotFound
                .because(format!("there is no decision {seq}; open: {}", self.open_listing())),
        })
    }

    pub(super) fn open_listing(&self) -> String {
        let listed: Vec<_> = self
            .open
            .iter()
            .map(|it| format!("decision {} {}", it.seq, quote(&it.agenda.question)))
            .collect();
        if listed.is_empty() { "none".to_owned() } else { listed.join(", ") }
    }

    pub(super) fn decision(&self, ix: OpenIx) -> Result<&Decision> {
        self.open.get(ix).ok_or_else(not_open)
    }

    pub(super) fn decision_mut(&mut self, ix: OpenIx) -> Result<&mut Decision> {
        self.open.get_mut(ix).ok_or_else(not_open)
    }
}

fn not_open() -> ApiError {
    ApiError::fault("an open decision is missing")
}

/// Nobody can join an explicit electorate, so one smaller than the quorum could never decide.
pub fn check_quorum_is_reachable(decision: &Decision) -> Result<()> {
    let (voters, quorum) = (decision.seated_voters(), decision.progress.rules.quorum.unwrap_or(1));
    if decision.agenda.eligible.is_none() || voters >= quorum {
        return Ok(());
    }
    Err(invalid(format!(
            "decision {} would have {voters} eligible voters, and could never reach the quorum of {quorum}",
            decision.seq
        ))
        .hint("name more voters, or lower the room's quorum"))
}
