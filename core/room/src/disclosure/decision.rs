//! A decision, open or sealed, as anyone may see it.

use std::rc::Rc;

use quorate_base::time::Instant;
use quorate_receipt::Status;

use super::policy::{self, Shown};
use crate::{
    decisions::OpenDecision,
    stored::{Agenda, Phase, Sealed, Settling, Terms},
    vocabulary::{ChoiceVisibility, Stage},
};

/// A decision as it stood when it was read. It is cheap to clone.
#[derive(Clone)]
pub struct DecisionView {
    pub seq: u32,
    pub agenda: Rc<Agenda>,
    state: State,
}

#[derive(Clone)]
enum State {
    Open(Phase, Terms),
    Sealed(Rc<Sealed>),
}

impl From<&OpenDecision> for DecisionView {
    fn from(open: &OpenDecision) -> Self {
        let state = State::Open(open.progress().phase, open.terms());
        Self { seq: open.seq(), agenda: open.agenda().clone(), state }
    }
}

impl DecisionView {
    pub(super) fn of_sealed((agenda, sealed): (Rc<Agenda>, Rc<Sealed>)) -> Self {
        Self { seq: sealed.seq, agenda, state: State::Sealed(sealed) }
    }

    /// `None` while it is open.
    pub fn sealed(&self) -> Option<&Sealed> {
        match &self.state {
            State::Open(..) => None,
            State::Sealed(sealed) => Some(sealed),
        }
    }

    /// `None` once it has sealed.
    pub fn terms(&self) -> Option<Terms> {
        match self.state {
            State::Open(_, terms) => Some(terms),
            State::Sealed(_) => None,
        }
    }

    pub fn stage(&self) -> Stage {
        match self.state {
            State::Open(phase, _) => phase.stage(),
            State::Sealed(_) => Stage::Resolved,
        }
    }

    pub fn takes_proposals(&self) -> bool {
        matches!(self.state, State::Open(phase, _) if phase.takes_proposals())
    }

    pub fn choices_open_at(&self) -> Instant {
        match &self.state {
            State::Open(phase, _) => phase.choices_open_at(),
            State::Sealed(sealed) => sealed.choices_opened_at,
        }
    }

    pub fn ends_at(&self) -> Instant {
        self.agenda.ends_at(self.choices_open_at())
    }

    pub fn winner(&self) -> Option<&str> {
        Some(self.agenda.slate.text(self.sealed()?.winner?))
    }

    /// It names no winner while choices are hidden.
    pub fn settling(&self) -> Option<Settling> {
        let State::Open(phase, _) = self.state else { return None };
        let Settling { until, winner } = phase.settling()?;
        Some(Settling { until, winner: winner.filter(|_| self.shows_choices()) })
    }

    pub fn choice_visibility(&self) -> ChoiceVisibility {
        match &self.state {
            State::Open(_, terms) => terms.choice_visibility,
            State::Sealed(sealed) => sealed.choice_visibility,
        }
    }

    pub fn shows_choices(&self) -> bool {
        self.shown() != Shown::Nothing
    }

    pub(super) fn shown(&self) -> Shown {
        let is_counted = self.sealed().is_some_and(|sealed| sealed.status != Status::Canceled);
        policy::shown(self.choice_visibility(), is_counted)
    }
}
