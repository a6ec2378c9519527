//! Where things stand, in as few words as will do. Agents pay for each, and GRP's CLI prints
//! little else about progress.

use quorate_base::{
    text::{clip, list_some, quote},
    time::Instant,
};
use quorate_receipt::Status;
use quorate_tally::{Mechanism, Shape};

use super::{
    Room,
    chain::Verdict,
    decision::{Decision, Phase},
    roster::SeatIx,
};

const NAMES_SHOWN: usize = 5;

impl Room {
    pub(super) fn brief(&self, now: Instant) -> String {
        let standing = match (self.state(now), &self.head.conclusion) {
            (_, Some(_)) => "Room closed; it is read-only.".to_owned(),
            (Some(state), _) => state,
            (None, _) => match self.invites.awaited().len() {
                0 => "No question is open.".to_owned(),
                _ => {
                    format!("No question is open. Yet to join: {}.", names(self.invites.awaited()))
                }
            },
        };
        standing
            + &self
                .last_result()
                .map(|result| format!(" Last result: {result}"))
                .unwrap_or_default()
    }

    pub(super) fn last_result(&self) -> Option<&str> {
        self.chain.recent.back().map(|verdict| verdict.summary.as_str())
    }

    /// The open decisions, if there are any.
    pub(super) fn state(&self, now: Instant) -> Option<String> {
        let sentences: Vec<_> =
            self.open.iter().map(|decision| self.progress(decision, now)).collect();
        (!sentences.is_empty()).then(|| sentences.join(" "))
    }

    fn progress(&self, decision: &Decision, now: Instant) -> String {
        let (seq, question) = (decision.seq, quote(&decision.agenda.question));
        if let Phase::Proposing { until } = decision.progress.phase {
            let (options, left) = (decision.agenda.slate.len(), duration(now.seconds_until(until)));
            return format!(
                "Collecting options for decision {seq}, {question}: {options} so far; choices open in {left}, or on start-choosing."
            );
        }
        let (responded, voters) = (decision.responded(), decision.eligible_voters());
        let left = duration(now.seconds_until(decision.ends_at()));
        let awaited = match decision.awaited.len() {
            0 => String::new(),
            _ => format!(
                ", awaiting {}",
                names(decision.awaited.iter().map(|seat| self.roster.name(*seat)))
            ),
        };
        let why = self.why_unsealed(decision, now);
        format!(
            "Deciding now (decision {seq}): {question}. {responded}/{voters} responded{awaited}; {left} left. {why}."
        )
    }

    fn why_unsealed(&self, decision: &Decision, now: Instant) -> String {
        let rules = decision.progress.rules;
        if let Some(settling) = decision.progress.phase.settling() {
            format!(
                "The outcome is determined, and seals in {} unless it changes",
                duration(now.seconds_until(settling.until))
            )
        } else if decision.agenda.slate.is_empty() {
            "It has no options yet: propose one".to_owned()
        } else if rules.early_close && decision.awaits_invitees(&self.invites) {
            format!("It cannot seal early until invitees join: {}", names(self.invites.awaited()))
        } else if decision.method.is_agreement() && decision.seated_voters() >= decision.needed() {
            let when = if rules.early_close { "" } else { " when the window closes" };
            format!("It passes only if everyone accepts the same option{when}")
        } else if let Some(quorum) = rules.quorum.filter(|quorum| decision.responded() < *quorum) {
            format!("Quorum needs {quorum} responses")
        } else if rules.early_close {
            "It seals once the outcome cannot change".to_owned()
        } else {
            "It seals when the window closes".to_owned()
        }
    }

    /// GRP's CLI matches these words.
    pub(super) fn your_status(&self, viewer: Option<SeatIx>) -> Option<String> {
        let owes = |decision: &&Decision| {
            matches!(decision.progress.phase, Phase::Voting { .. })
                && viewer.is_some_and(|seat| decision.awaited.contains(&seat))
        };
        let owed: Vec<_> =
            self.open.iter().filter(owes).map(|decision| decision.seq.to_string()).collect();
        match (owed.as_slice(), self.open.len()) {
            ([], _) => None,
            (_, 1) => Some("you have not chosen on the open decision".to_owned()),
            ([one], _) => Some(format!(
                "you have not chosen on decision {one} (target each with decision: <seq>)"
            )),
            (several, _) => Some(format!(
                "you have not chosen on decisions {} (target each with decision: <seq>)",
                several.join(" and ")
            )),
        }
    }
}

/// GRP's CLI tells the ballot's shape from these words.
pub fn how_to_choose(mechanism: Mechanism) -> &'static str {
    match mechanism.shape() {
        Shape::Single => "choose with a single option: its exact text or its number",
        Shape::Approvals => {
            "choose with an array of every option that you approve, by text or number"
        }
        Shape::Ranking => "choose with a ranked array of options, best first, by text or number",
        Shape::Scores => "choose with a map of options to scores from 0 to 5, at least one above 0",
        Shape::Credits => {
            "choose with a map of options to whole credits, 9 at most in all; each counts as its square root"
        }
    }
}

/// A result with its tally and any tie-break.
pub fn result_sentence(verdict: &Verdict, decision: &Decision) -> String {
    let option = |ix| quote(&clip(decision.agenda.slate.text(ix), 60));
    let subject = format!("decision {}, {}", verdict.seq, quote(&verdict.question));
    if let Some(reason) = &verdict.cancel_reason {
        return format!("{subject}, was canceled: {}.", quote(reason));
    }
    let (responded, needed) = (decision.responded(), decision.needed());
    let result = match (verdict.winner, verdict.status) {
        (Some(winner), _) => format!("{} won", option(winner)),
        _ if decision.method.is_agreement() => "no agreement".to_owned(),
        (_, Status::NoQuorum) => {
            return format!("{subject}: no quorum, with {responded} of {needed} responses needed.");
        }
        (_, Status::Tied) => "tied, no winner".to_owned(),
        _ => "no option passed".to_owned(),
    };

    let mut scores: Vec<_> =
        (0..).zip(&verdict.scores).filter_map(|(ix, score)| Some((ix, (*score)?))).collect();
    scores.sort_by(|a, b| b.1.total_cmp(&a.1));
    let shown = scores
        .iter()
        .take(3)
        .map(|(ix, score)| format!("{} {}", option(*ix), (score * 100.0).round() / 100.0));
    let measure = match decision.method.mechanism() {
        Mechanism::RankedChoice => "final round: ",
        Mechanism::RankedPairwise => "net wins: ",
        _ => "",
    };
    let tally =
        if scores.is_empty() { "no options".to_owned() } else { list_some(shown, scores.len()) };
    let draw = verdict.tie_break.as_ref().map(|draw| {
        let tied = list_some(draw.tied.iter().take(3).map(|ix| option(*ix)), draw.tied.len());
        let effect = if draw.round.is_some() { "eliminated" } else { "picked" };
        format!(" A seeded tie-break among {tied} {effect} {}.", option(draw.picked))
    });
    let voters = verdict.turnout.eligible_voters;
    format!(
        "{subject}: {result} ({measure}{tally}; {responded}/{voters} responded).{}",
        draw.unwrap_or_default()
    )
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
