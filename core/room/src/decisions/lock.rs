//! Whether an open decision's outcome can still change.

use quorate_tally::{Arithmetic, Election, Mechanism, OptionIx};

use super::open::OpenDecision;
use crate::roster::Invites;

/// Why a decision could seal now.
pub(crate) enum Lock {
    /// No remaining voter can change this winner, or rescue a motion that has none.
    Certain(Option<OptionIx>),
    /// Everyone has responded; only a count can name the result.
    FullTurnout,
}

impl Lock {
    pub fn of(decision: &OpenDecision, invites: &Invites) -> Option<Self> {
        if !decision.terms().early_close || decision.responded() == 0 {
            return None;
        }
        let (certain, is_complete) = match decision.roll() {
            Some(roll) => (roll.certain_winner(), roll.is_complete()),
            None if decision.awaits_invitees(invites) => return None,
            None if decision.responded() < decision.needed() => return None,
            None => {
                let remaining = decision.eligible_voters() - decision.responded();
                let is_complete = remaining == 0 && !decision.method().is_agreement();
                (decision.standings().certain_winner(remaining).map(Some), is_complete)
            }
        };
        certain.map(Self::Certain).or(is_complete.then_some(Self::FullTurnout))
    }
}

/// The winner if the decision were counted now. Adds the count's cells to `work`.
pub(super) fn count_winner(decision: &OpenDecision, work: &mut u64) -> Option<OptionIx> {
    let (agenda, method) = (decision.agenda(), decision.method());
    let ballots = decision.responses().iter().filter_map(|(seat, it)| Some((*seat, it.ballot()?)));
    let options = agenda.slate.len() as u64;
    let is_pairwise = method.mechanism() == Mechanism::RankedPairwise;
    *work +=
        (u64::from(decision.ballots_cast()) + options) * options.pow(1 + u32::from(is_pairwise));
    if let Some(roll) = decision.roll() {
        return roll.winner(ballots, &agenda.slate, &agenda.id);
    }
    let election = Election {
        method,
        slate: &agenda.slate,
        ballots: &ballots.map(|(_, ballot)| ballot).collect::<Vec<_>>(),
        eligible_voters: decision.eligible_voters(),
        participating_voters: decision.responded(),
        quorum: f64::from(decision.needed()) / f64::from(decision.eligible_voters().max(1)),
        seed: &agenda.id,
        arithmetic: Arithmetic::Exact,
    };
    election.count().winner
}
