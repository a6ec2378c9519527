//! Whether an open decision's outcome can still change.

use std::collections::BTreeMap;

use quorate_tally::{Arithmetic, Ballot, Election, Mechanism, OptionIx, RuledElection};

use super::open::OpenDecision;
use crate::{roster::Invites, vocabulary::SeatIx};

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
        let totals = decision.responses().totals();
        let (certain, is_complete) = match decision.roll() {
            Some(roll) => {
                let (roll, responded) = (roll.size().weight, totals.weight);
                let winners = totals.ruled.as_ref()?.certain_winners(roll, responded);
                (winners.map(|winners| winners.first().copied()), responded == roll)
            }
            None if decision.awaits_invitees(invites) => return None,
            None if decision.responded() < decision.needed() => return None,
            None => {
                let remaining = decision.eligible_voters() - decision.responded();
                let is_complete = remaining == 0 && !decision.method().is_agreement();
                (totals.standings.certain_winner(remaining).map(Some), is_complete)
            }
        };
        certain.map(Self::Certain).or(is_complete.then_some(Self::FullTurnout))
    }
}

/// The winner if the decision were counted now. Adds the count's cells to `work`.
pub(super) fn count_winner(
    decision: &OpenDecision,
    ballots: &BTreeMap<SeatIx, Ballot>,
    work: &mut u64,
) -> Option<OptionIx> {
    let (agenda, method) = (decision.agenda(), decision.method());
    let options = agenda.slate.len() as u64;
    let is_pairwise = method.mechanism() == Mechanism::RankedPairwise;
    *work +=
        (u64::from(decision.ballots_cast()) + options) * options.pow(1 + u32::from(is_pairwise));
    if let Some((rules, roll)) = agenda.rules.zip(decision.roll()) {
        let weighed = |(seat, ballot): (&_, _)| (ballot, roll.weight_of(*seat).unwrap_or_default());
        let election = RuledElection {
            rules: rules.counting,
            slate: &agenda.slate,
            ballots: &ballots.iter().map(weighed).collect::<Vec<_>>(),
            roll: roll.size().weight,
            responded: decision.responses().totals().weight,
            seed: &agenda.id,
        };
        return election.count().winner;
    }
    let election = Election {
        method,
        slate: &agenda.slate,
        ballots: &ballots.values().collect::<Vec<_>>(),
        eligible_voters: decision.eligible_voters(),
        participating_voters: decision.responded(),
        quorum: f64::from(decision.needed()) / f64::from(decision.eligible_voters().max(1)),
        seed: &agenda.id,
        arithmetic: Arithmetic::Exact,
    };
    election.count().winner
}
