//! Decisions, their options and their ballots.

use std::borrow::Cow;

use quorate_base::{digest::Digest, text::clip};
use quorate_receipt::Status;
use quorate_room::{
    DecisionView, Power,
    stored::{Sealed, Terms},
};
use quorate_tally::{Ballot, Marks, OptionIx, Slate, Tallies, TieBreak};
use serde_json::Value;

use super::{brief, presenter::Presenter, rules};
use crate::views::{Counted, Current, DecisionSummary, Incidents, Ruled, Rules, Settling};

/// The characters that a slate may take where it is shown in brief.
const BRIEF_SLATE_CHARS: usize = 64_000;
const OUTLINE_OPTION_CHARS: usize = 100;
const BRIEF_ELECTORATE: usize = 100;
/// A longer option is named by its number in a ballot that is shown.
const LONGEST_NAME_BYTES: usize = 200;

#[derive(Clone, Copy, PartialEq)]
pub enum Detail {
    /// Long options are clipped, and long lists of names left out.
    Brief,
    /// Briefer still: enough to tell the options apart.
    Outline,
    Full,
}

pub fn options(slate: &Slate, detail: Detail) -> Vec<Cow<'_, str>> {
    slate.options().iter().map(|text| option(text, slate, detail)).collect()
}

fn longest_option(slate: &Slate, detail: Detail) -> usize {
    match detail {
        Detail::Full => usize::MAX,
        Detail::Brief => BRIEF_SLATE_CHARS / slate.len().max(1),
        Detail::Outline => OUTLINE_OPTION_CHARS,
    }
}

pub fn ruled(decision: &DecisionView, detail: Detail) -> Option<Ruled<'_>> {
    let agenda = &decision.agenda;
    rules::ruled(agenda, decision.sealed(), longest_option(&agenda.slate, detail))
}

fn option<'a>(text: &'a str, slate: &Slate, detail: Detail) -> Cow<'a, str> {
    match clip(text, longest_option(slate, detail)) {
        Cow::Owned(clipped) => Cow::Owned(
            clipped + " [clipped: choose it by number; the list of decisions has all of it]",
        ),
        whole => whole,
    }
}

fn winner(decision: &DecisionView, detail: Detail) -> Option<Cow<'_, str>> {
    Some(option(decision.winner()?, &decision.agenda.slate, detail))
}

/// A ballot with its options' names, and a single choice's option number.
pub fn ballot(ballot: &Ballot, slate: &Slate) -> (Value, Option<u32>) {
    let name = |option: &OptionIx| match slate.text(*option) {
        text if text.len() <= LONGEST_NAME_BYTES => text.to_owned(),
        _ => format!("#{}", option + 1),
    };
    // Whole numbers are shown without a fraction.
    let number =
        |amount: f64| if amount.fract() == 0.0 { Value::from(amount as u8) } else { amount.into() };
    match &ballot.marks() {
        Marks::One(option) => (name(option).into(), Some(u32::from(*option) + 1)),
        Marks::List(options) => (options.iter().map(name).collect(), None),
        Marks::Amounts(amounts) => {
            (amounts.iter().map(|(option, amount)| (name(option), number(*amount))).collect(), None)
        }
    }
}

pub fn settling<'a>(presenter: &Presenter, decision: &'a DecisionView) -> Option<Settling<'a>> {
    let settling = decision.settling()?;
    Some(Settling {
        seals_in_seconds: presenter.now.seconds_until(settling.until),
        presumptive: settling.winner.map(|winner| clip(decision.agenda.slate.text(winner), 1_000)),
    })
}

/// `None` where repeating the options as its keys could take a reply past what clients accept.
pub fn tallies(slate: &Slate, sealed: &Sealed) -> Option<Tallies> {
    let is_short = slate.options().iter().map(String::len).sum::<usize>() <= BRIEF_SLATE_CHARS;
    let scores = slate.options().iter().zip(&sealed.scores);
    is_short
        .then(|| scores.filter_map(|(option, score)| Some((option.clone(), (*score)?))).collect())
}

pub fn tie_break(sealed: &Sealed) -> Option<TieBreak> {
    let draw = sealed.draw.as_ref()?;
    Some(TieBreak { picked: draw.picked, round: draw.round, tied: draw.tied.clone() })
}

pub fn incidents(sealed: &Sealed) -> Incidents {
    Incidents { removed_voters: sealed.turnout.removed, recovered_seats: sealed.turnout.recovered }
}

fn choices_lock(terms: Terms) -> &'static str {
    if terms.early_close { "when_determined" } else { "at_close" }
}

/// Those of `decision` or, without one, those that the next decision will have.
pub fn rules(presenter: &Presenter, decision: Option<&DecisionView>) -> Rules {
    let terms =
        decision.and_then(DecisionView::terms).unwrap_or_else(|| presenter.room.default_terms());
    Rules {
        how_to_choose: brief::how_to_choose(presenter, decision),
        can_propose: presenter.may(Power::Proposing),
        choices_lock: choices_lock(terms),
        choices_visible: decision.map_or(terms.choice_visibility, DecisionView::choice_visibility),
    }
}

pub fn summary<'a>(
    presenter: &Presenter<'a>,
    decision: &'a DecisionView,
    detail: Detail,
) -> DecisionSummary<'a> {
    let (roster, agenda, sealed) = (presenter.room.roster(), &*decision.agenda, decision.sealed());
    let proposers = || agenda.proposers.iter().map(|by| by.map(|it| roster.name(it))).collect();
    let listed = if detail == Detail::Full { usize::MAX } else { BRIEF_ELECTORATE };
    let eligible = agenda.eligible.as_ref().map(|seats| seats.iter().take(listed));
    DecisionSummary {
        id: &agenda.id,
        seq: decision.seq,
        question: &agenda.question,
        context: agenda.context.as_deref(),
        options: options(&agenda.slate, detail),
        option_proposers: (detail == Detail::Full).then(proposers),
        eligible_participant_ids: eligible.map(|seats| seats.map(|it| roster.id(*it)).collect()),
        status: decision.stage(),
        agreement: agenda.agreement,
        ruled: ruled(decision, detail),
        choice_visibility: decision.choice_visibility(),
        quorum: decision.terms().and_then(|terms| terms.quorum),
        choices_lock: decision.terms().map(choices_lock),
        proposals_open: decision.takes_proposals(),
        voting_opens_at: agenda.has_slate_phase.then(|| decision.choices_open_at().iso()),
        voting_ends_at: decision.ends_at().iso(),
        resolved_at: sealed.map(|sealed| sealed.sealed_at.iso()),
        resolved_outcome: sealed.map(|sealed| sealed.resolution),
        resolved_winner: winner(decision, detail),
        summary: brief::result(presenter, decision),
        incidents: sealed.map(incidents).unwrap_or_default(),
        cancel_reason: sealed.and_then(|sealed| sealed.cancel_reason.as_deref()),
        prev_hash: sealed.and_then(|sealed| sealed.prev_hash).map(Digest::prefixed),
        receipt_hash: sealed.map(|sealed| sealed.hash.prefixed()),
    }
}

pub fn current<'a>(
    presenter: &Presenter<'a>,
    decision: Option<&'a DecisionView>,
    detail: Detail,
) -> Current<'a> {
    let sealed = decision.and_then(DecisionView::sealed);
    let counted = decision.zip(sealed.filter(|sealed| sealed.status != Status::Canceled));
    Current {
        slug: presenter.slug(),
        status: presenter.room.stage(),
        created_at: presenter.room.head().created_at.iso(),
        question: decision.map_or("", |it| &it.agenda.question),
        context: decision.and_then(|it| it.agenda.context.as_deref()),
        options: decision.map_or(Vec::new(), |it| options(&it.agenda.slate, detail)),
        resolved_at: sealed.map(|sealed| sealed.sealed_at.iso()),
        resolved_outcome: sealed.map(|sealed| sealed.resolution),
        resolved_winner: decision.and_then(|it| winner(it, detail)),
        resolution_payload: counted.map(|(decision, sealed)| Counted {
            outcome: sealed.resolution,
            per_option_score: tallies(&decision.agenda.slate, sealed),
            cast_votes: sealed.turnout.cast_votes,
            eligible_voters: sealed.turnout.eligible_voters,
            quorum_met: sealed.status != Status::NoQuorum,
            tie_break: tie_break(sealed),
            ruled: ruled(decision, detail),
            incidents: incidents(sealed),
        }),
    }
}

/// The current decision's eligible voters and ballots; before any, those who would vote.
pub fn turnout(presenter: &Presenter) -> (u32, u32) {
    let (room, decisions) = (presenter.room, presenter.room.decisions());
    match (decisions.open().first(), decisions.chain().recent().back()) {
        (Some(open), _) => (open.eligible_voters(), open.ballots_cast()),
        (None, Some(sealed)) => (sealed.turnout.eligible_voters, sealed.turnout.cast_votes),
        (None, None) => {
            let settings = room.settings();
            let voters =
                room.roster().participant_count() as u32 - u32::from(!settings.creator_votes);
            match settings.rules {
                Some(_) => (voters + room.invites().awaited().len() as u32, 0),
                None => (voters.max(settings.quorum.unwrap_or(0)), 0),
            }
        }
    }
}
