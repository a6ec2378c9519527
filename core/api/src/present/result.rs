//! One decision's result, cut to a size that costs an agent little whatever was asked.

use quorate_base::{
    error::Result,
    text::{fit, json_len},
};
use quorate_receipt::Status;
use quorate_room::{DecisionView, stored::Sealed};
use quorate_tally::OptionIx;

use super::{decisions, source::Source};
use crate::{
    json_stream::Deferred,
    replies::Acknowledged,
    views::{DecisionResult, Ending, Verification},
};

const RESULT_BYTES: usize = 600;

/// How much is shown: the bytes of each text, and how many winners and leaders.
#[derive(Clone, Copy)]
struct Cut {
    text: usize,
    winners: usize,
    leaders: usize,
}

/// The first that fits is used.
const CUTS: [Cut; 6] = [
    Cut { text: 400, winners: 50, leaders: 3 },
    Cut { text: 400, winners: 50, leaders: 0 },
    Cut { text: 100, winners: 20, leaders: 0 },
    Cut { text: 50, winners: 10, leaders: 0 },
    Cut { text: 24, winners: 5, leaders: 0 },
    Cut { text: 24, winners: 2, leaders: 0 },
];
/// This fits even with every optional member present.
const SHORTEST: Cut = Cut { text: 12, winners: 1, leaders: 0 };
/// The rules are a whole sentence, and so get this many times the space of other texts.
const RULES_SHARE: usize = 8;

/// With `keys`, a sealed decision's receipt is added, to be verified by those.
pub fn result<'a>(
    decision: &'a DecisionView,
    keys: Option<Verification>,
) -> Result<DecisionResult<'a>> {
    let fits = |result: &DecisionResult| json_len(&Acknowledged::new(result)) < RESULT_BYTES;
    let fitting = CUTS.into_iter().map(|cut| cut.result(decision)).find(fits);
    let mut result = fitting.unwrap_or_else(|| SHORTEST.result(decision));
    if let Some(keys) = keys.filter(|_| decision.sealed().is_some()) {
        let receipt = Source::Receipt { sequence: decision.seq, part: 0 };
        result.receipt_jws = Some(Deferred::text(&receipt)?);
        result.jwks_url = Some(keys.jwks_url);
    }
    Ok(result)
}

impl Cut {
    fn result(self, decision: &DecisionView) -> DecisionResult<'_> {
        let rules = decision.agenda.rules.map(|rules| rules.counting.to_string());
        DecisionResult {
            decision: decision.seq,
            question: fit(&decision.agenda.question, self.text),
            status: decision.stage(),
            rules: rules.map(|rules| fit(&rules, self.text * RULES_SHARE).into_owned()),
            ending: decision.sealed().map(|sealed| self.ending(decision, sealed)),
            receipt_jws: None,
            jwks_url: None,
        }
    }

    fn ending<'a>(self, decision: &'a DecisionView, sealed: &'a Sealed) -> Ending<'a> {
        let option = |ix: OptionIx| fit(decision.agenda.slate.text(ix), self.text);
        let winners = sealed.ruled.as_ref().map_or(&[][..], |ruled| &ruled.winners);
        let mut scores: Vec<_> =
            (0..).zip(&sealed.scores).filter_map(|(ix, score)| Some((ix, (*score)?))).collect();
        scores.sort_by(|a, b| b.1.total_cmp(&a.1));
        let leaders = scores.into_iter().take(self.leaders);
        let shown = || winners.iter().take(self.winners).map(|ix| option(*ix)).collect();
        Ending {
            resolved_outcome: sealed.resolution,
            resolved_winner: sealed.winner.map(option),
            winner_number: sealed.winner.map(|ix| u32::from(ix) + 1),
            winners: decision.agenda.rules.map(|_| shown()),
            winners_more: winners.len().saturating_sub(self.winners),
            carried: sealed.ruled.as_ref().and_then(|ruled| ruled.carried),
            leaders: leaders
                .map(|(ix, score)| (option(ix), (score * 100.0).round() / 100.0))
                .collect(),
            cast_votes: sealed.turnout.cast_votes,
            eligible_voters: sealed.turnout.eligible_voters,
            no_quorum: sealed.status == Status::NoQuorum,
            drawn: sealed.draw.is_some(),
            cancel_reason: sealed.cancel_reason.as_deref().map(|reason| fit(reason, self.text)),
            incidents: decisions::incidents(sealed),
            receipt_hash: sealed.hash.prefixed(),
        }
    }
}
