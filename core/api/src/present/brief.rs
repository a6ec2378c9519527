//! Where things stand, in as few words as will do. Agents pay for each, and GRP's command line
//! prints little else about progress.

use std::borrow::Cow;

use quorate_base::{
    error::Result,
    grp_cli,
    text::{clip, list_some, quote},
};
use quorate_receipt::Status;
use quorate_room::{
    DecisionView, OpenDecision, Stage,
    stored::{Sealed, Turnout},
};
use quorate_tally::Shape;
use quorate_tally::{Mechanism, Numbering};

use super::{presenter::Presenter, rules};

const NAMES_SHOWN: usize = 5;
const LEADERS_SHOWN: usize = 3;

pub fn brief(presenter: &Presenter, last_result: Option<&str>) -> String {
    let invites = presenter.room.invites();
    let standing = match state(presenter) {
        _ if presenter.room.head().is_concluded() => grp_cli::CLOSED_BRIEF.to_owned(),
        Some(state) => state,
        None if invites.awaited().len() == 0 => "No question is open.".to_owned(),
        None => format!("No question is open. Yet to join: {}.", names(invites.awaited())),
    };
    match last_result {
        Some(result) => format!("{standing} Last result: {result}"),
        None => standing,
    }
}

pub fn last_result(presenter: &Presenter) -> Result<Option<String>> {
    let Some(last) = presenter.room.decisions().chain().recent().back() else { return Ok(None) };
    Ok(result(presenter, &presenter.reader.decision(last.seq)?).map(Cow::into_owned))
}

/// The open decisions, if there are any.
pub fn state(presenter: &Presenter) -> Option<String> {
    let open = presenter.room.decisions().open().iter();
    let sentences: Vec<_> = open.map(|decision| progress(presenter, decision)).collect();
    (!sentences.is_empty()).then(|| sentences.join(" "))
}

fn progress(presenter: &Presenter, decision: &OpenDecision) -> String {
    let (seq, question) = (decision.seq(), quote(&decision.agenda().question));
    let left = |until| duration(presenter.now.seconds_until(until));
    if decision.stage() == Stage::Proposing {
        let (options, left) = (decision.agenda().slate.len(), left(decision.choices_open_at()));
        return format!(
            "Collecting options for decision {seq}, {question}: {options} so far; choices open in {left}, or on start-choosing."
        );
    }
    let (responded, voters) = (decision.responded(), decision.eligible_voters());
    let awaited = match decision.awaited() {
        nobody if nobody.is_empty() => String::new(),
        seats => format!(", awaiting {}", names(seats.iter().map(|seat| presenter.name(seat)))),
    };
    let (left, why) = (left(decision.ends_at()), why_unsealed(presenter, decision));
    let votes = rules::turnout(decision).unwrap_or_default();
    let ruled = decision.agenda().rules.map(|it| format!(" {}", it.counting)).unwrap_or_default();
    format!(
        "Deciding now (decision {seq}): {question}.{ruled} {responded}/{voters} responded{votes}{awaited}; {left} left. {why}."
    )
}

fn why_unsealed(presenter: &Presenter, decision: &OpenDecision) -> String {
    let (terms, invites) = (decision.terms(), presenter.room.invites());
    if let Some(until) = decision.settles_at() {
        let left = duration(presenter.now.seconds_until(until));
        format!("The outcome is determined, and seals in {left} unless it changes")
    } else if decision.agenda().slate.is_empty() {
        "It has no options yet: propose one".to_owned()
    } else if terms.early_close && decision.awaits_invitees(invites) {
        format!("It cannot seal early until invitees join: {}", names(invites.awaited()))
    } else if decision.agenda().agreement && decision.seated_voters() >= decision.needed() {
        let when = if terms.early_close { "" } else { " when the window closes" };
        format!("It passes only if everyone accepts the same option{when}")
    } else if let Some(quorum) = terms.quorum.filter(|quorum| decision.responded() < *quorum) {
        format!("Quorum needs {quorum} responses")
    } else if let Some(missing) = rules::missing_quorum(decision) {
        missing
    } else if terms.early_close {
        "It seals once the outcome cannot change".to_owned()
    } else {
        "It seals when the window closes".to_owned()
    }
}

pub fn your_status(presenter: &Presenter) -> Option<String> {
    let (open, viewer) = (presenter.room.decisions().open(), presenter.viewer?);
    let owed =
        open.iter().filter(|it| it.stage() == Stage::Voting && it.awaited().contains(&viewer));
    grp_cli::your_status(&owed.map(|it| it.seq().to_string()).collect::<Vec<_>>(), open.len())
}

/// The ballot's shape and, where an option is itself a number, which form of number to use.
pub fn how_to_choose(presenter: &Presenter, decision: Option<&DecisionView>) -> Cow<'static, str> {
    let settings = presenter.room.settings();
    let by_default = || settings.rules?.counting.check(settings.mechanism, None, None).ok();
    let rules = decision.map_or_else(by_default, |it| Some(it.agenda.rules?.counting));
    let mechanism = rules.map_or(settings.mechanism, |rules| rules.system().ballots_as());
    let shape = match mechanism.shape() {
        Shape::Single => grp_cli::how_to_choose::SINGLE,
        Shape::Approvals => grp_cli::how_to_choose::APPROVALS,
        Shape::Ranking => grp_cli::how_to_choose::RANKING,
        Shape::Scores => grp_cli::how_to_choose::SCORES,
        Shape::Credits => grp_cli::how_to_choose::CREDITS,
    };
    let advice = match decision.map_or(Numbering::Either, |it| it.agenda.slate.numbering()) {
        Numbering::Either => return shape.into(),
        Numbering::HashOnly => r##"2 means the option with that text; write "#2" for the second"##,
        Numbering::PlainOnly => r##""#2" means the option with that text; write 2 for the second"##,
        Numbering::TextOnly => "only an option's exact text names it",
    };
    format!("{shape}. Here some options are themselves numbers, so {advice}").into()
}

/// A sealed decision's result, with its tally, any draw, and whatever befell its voters.
pub fn result<'a>(presenter: &Presenter, decision: &'a DecisionView) -> Option<Cow<'a, str>> {
    let sealed = decision.sealed()?;
    if let Some(stored) = &sealed.summary {
        return Some(stored.into());
    }
    let Turnout { participating_voters: responded, needed, removed, recovered, .. } =
        sealed.turnout;
    let subject = format!("decision {}, {}", sealed.seq, quote(&sealed.question));
    let mut sentence = match (&sealed.cancel_reason, rules::result(decision)) {
        (Some(reason), _) => format!("{subject}, was canceled: {}.", quote(reason)),
        (None, Some(result)) => format!("{subject}: {result}{}", draw(decision, sealed)),
        _ if sealed.status == Status::NoQuorum && !decision.agenda.agreement => {
            format!("{subject}: no quorum, with {responded} of {needed} responses needed.")
        }
        _ => format!("{subject}: {}", count(presenter, decision, sealed)),
    };
    for (times, one, many) in [
        (removed, "voter left or was removed", "voters left or were removed"),
        (recovered, "seat was recovered", "seats were recovered"),
    ] {
        if times > 0 {
            sentence +=
                &format!(" {times} {} while it was open.", if times == 1 { one } else { many });
        }
    }
    Some(sentence.into())
}

fn count(presenter: &Presenter, decision: &DecisionView, sealed: &Sealed) -> String {
    let option = |ix| quote(&clip(decision.agenda.slate.text(ix), 60));
    let result = match (sealed.winner, sealed.status) {
        (Some(winner), _) => format!("{} won", option(winner)),
        _ if decision.agenda.agreement => "no agreement".to_owned(),
        (_, Status::Tied) => "tied, no winner".to_owned(),
        _ => "no option passed".to_owned(),
    };
    let mut scores: Vec<_> =
        (0..).zip(&sealed.scores).filter_map(|(ix, score)| Some((ix, (*score)?))).collect();
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    let shown = scores.iter().take(LEADERS_SHOWN);
    let shown =
        shown.map(|(ix, score)| format!("{} {}", option(*ix), (score * 100.0).round() / 100.0));
    let tally =
        if scores.is_empty() { "no options".to_owned() } else { list_some(shown, scores.len()) };
    let measure = match decision.agenda.method(presenter.room.settings().mechanism).mechanism() {
        Mechanism::RankedChoice => "final round: ",
        Mechanism::RankedPairwise => "net wins: ",
        _ => "",
    };
    let Turnout { participating_voters: responded, eligible_voters: voters, .. } = sealed.turnout;
    format!(
        "{result} ({measure}{tally}; {responded}/{voters} responded).{}",
        draw(decision, sealed)
    )
}

fn draw(decision: &DecisionView, sealed: &Sealed) -> String {
    let Some(draw) = &sealed.draw else { return String::new() };
    let option = |ix| quote(&clip(decision.agenda.slate.text(ix), 60));
    let tied = draw.tied.iter().take(LEADERS_SHOWN).map(|ix| option(*ix));
    let is_out = draw.round.is_some()
        && sealed.ruled.as_ref().is_none_or(|it| !it.winners.contains(&draw.picked));
    let (tied, effect) =
        (list_some(tied, draw.tied.len()), if is_out { "eliminated" } else { "picked" });
    format!(" A seeded tie-break among {tied} {effect} {}.", option(draw.picked))
}

pub fn names<'a>(names: impl ExactSizeIterator<Item = &'a str>) -> String {
    let total = names.len();
    list_some(names.take(NAMES_SHOWN).map(str::to_owned), total)
}

fn duration(seconds: u64) -> String {
    match seconds {
        0..120 => format!("{seconds}s"),
        120..7_200 => format!("{}m", seconds / 60),
        7_200..172_800 => format!("{}h", seconds / 3_600),
        _ => format!("{}d", seconds / 86_400),
    }
}
