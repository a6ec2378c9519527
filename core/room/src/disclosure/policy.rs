//! The rules of secrecy, for reads, wakes, receipts and refusals alike.

use quorate_receipt::draft::Disclosure;

use crate::{
    decisions::OpenDecision,
    refusal::RulesRefusal,
    stored::{Response, Roll, Seat, Terms},
    vocabulary::{ChoiceVisibility, SeatIx, Stage},
};

/// Which ballots of a decision may be shown.
#[derive(Clone, Copy, PartialEq)]
pub enum Shown {
    /// Each one as it was cast, also if it was later replaced.
    All,
    /// Only those that were counted. One cast in secret and then replaced stays secret.
    Counted,
    Nothing,
}

/// A canceled decision was never counted, so what was hidden stays hidden.
pub fn shown(visibility: ChoiceVisibility, is_counted: bool) -> Shown {
    match visibility {
        ChoiceVisibility::Live => Shown::All,
        ChoiceVisibility::AfterDecided if is_counted => Shown::Counted,
        // Anonymous ballots appear in the receipt alone, where nothing stands beside them.
        ChoiceVisibility::AfterDecided | ChoiceVisibility::Never | ChoiceVisibility::Anonymous => {
            Shown::Nothing
        }
    }
}

/// What the receipt of a count holds.
pub fn in_receipt(decision: &OpenDecision) -> Disclosure {
    match decision.terms().choice_visibility {
        ChoiceVisibility::Live | ChoiceVisibility::AfterDecided => Disclosure::Attributed,
        ChoiceVisibility::Never => Disclosure::Hidden,
        ChoiceVisibility::Anonymous => Disclosure::Anonymous,
    }
}

pub fn shows_choices_as_cast(terms: Terms) -> bool {
    shown(terms.choice_visibility, false) == Shown::All
}

fn is_hidden(decision: &OpenDecision) -> bool {
    !shows_choices_as_cast(decision.terms())
}

/// Whether each ballot has a tracker, by which only its voter can find it in the receipt.
pub fn tracks_ballots(decision: &OpenDecision) -> bool {
    in_receipt(decision) == Disclosure::Anonymous
}

/// A signature, or the moment of an early close, would tell whose an anonymous ballot is.
pub fn check_rules(terms: Terms, is_signed: bool) -> Result<(), RulesRefusal> {
    match terms.choice_visibility {
        ChoiceVisibility::Anonymous if is_signed => Err(RulesRefusal::AnonymousAndSigned),
        ChoiceVisibility::Anonymous if terms.early_close => Err(RulesRefusal::AnonymousAndEarly),
        _ => Ok(()),
    }
}

/// Totals of unequal weights would tell who chose what. A decision with rules keeps its terms, and
/// a roll its weights, so no later act can undo this check.
pub fn check_roll(decision: &OpenDecision, roll: &Roll) -> Result<(), RulesRefusal> {
    let is_secret = in_receipt(decision) != Disclosure::Attributed;
    match is_secret && roll.weights().min() != roll.weights().max() {
        true => Err(RulesRefusal::SecretAndWeighted),
        false => Ok(()),
    }
}

/// Whether the decision is waiting on this seat in particular. One that has responded owes nothing,
/// even in a split agreement: its waits would otherwise never block.
///
/// An agreement needs its last voter once the others have accepted one option. Where choices are
/// hidden that would tell whether they agree, so there it is enough that they have responded.
pub fn needs(decision: &OpenDecision, seat: SeatIx) -> bool {
    let is_last_voter_due = || {
        decision.responded() + 1 == decision.eligible_voters()
            && (is_hidden(decision) || decision.is_unanimous_so_far())
    };
    decision.stage() == Stage::Voting
        && !decision.agenda().slate.is_empty()
        && decision.awaited().contains(&seat)
        && (!decision.method().is_agreement() || is_last_voter_due())
}

/// Whether a voter has a hidden ballot from before `seat`, their own or their proxy's, was
/// recovered. Whoever issued an invite can
/// recover its seat, and nobody could see that such a ballot had been tampered with.
pub fn is_locked_by_recovery(decision: &OpenDecision, ix: SeatIx, seat: &Seat) -> bool {
    is_hidden(decision) && predates_recovery(decision.responses().respondents().cast_in(ix), seat)
}

/// Whether the holder of `viewer` may see a ballot that is hidden from others. It must be the seat's
/// own or one that it cast as a proxy, and from the time of the present holder.
pub fn is_own(response: &Response, voter: SeatIx, (viewer, seat): (SeatIx, &Seat)) -> bool {
    (viewer == voter || response.cast_by == Some(viewer))
        && !predates_recovery(response.cast_in(), seat)
}

fn predates_recovery(cast_in: Option<u64>, seat: &Seat) -> bool {
    seat.recovery.as_ref().zip(cast_in).is_some_and(|(it, cast_in)| cast_in < it.event)
}
