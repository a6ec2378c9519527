//! Recounting a receipt's ballots with the code that a host seals with.

use foldhash::{HashSet, HashSetExt};
use quorate_base::text::quote;
use quorate_tally::{
    Arithmetic, Ballot, CREDITS_PER_VOTER, Count, Election, MAX_SCORE, Mechanism, Method,
    Parameters, Shape, Slate,
};
use serde::Serialize;

use super::{
    check::{Check, Doubt, HIDDEN, counted, failed, show, unavailable},
    payload::{Form, Payload, ReadBallot},
    ruled,
};
use crate::{
    claims::{DecisionKind, Grp},
    form::{EXACT_TIE_BREAK, Feature, RULED_KIND},
    outcome::{Diagnostics, SignedOutcome, Status},
};

pub(super) fn recount(payload: &Payload, read: ReadBallot) -> Check {
    let grp = &payload.claims.grp;
    if grp.decision_kind == DecisionKind::Conclusion {
        return uncounted(grp, "a conclusion");
    }
    if grp.outcome.status == Status::Canceled {
        return uncounted(grp, "a canceled decision");
    }
    match count_again(payload, read) {
        // Quorate signs every input, so in its form a spoiled one must not excuse the count.
        Err(Doubt::Unavailable(reason)) if payload.form.is_quorate() && reason != HIDDEN => {
            failed(reason)
        }
        Err(Doubt::Unavailable(reason)) => winner_is_possible(grp).and(unavailable(reason)),
        Ok(()) if grp.hides_ballots() => unavailable(HIDDEN),
        checked => checked.map(|()| {
            format!(
                "recounting {} gives the signed result",
                counted(grp.outcome.diagnostics.cast_votes as usize, "ballot")
            )
        }),
    }
}

/// From the ballots or, where they are hidden, from the tallies.
fn count_again(payload: &Payload, read: ReadBallot) -> Result<(), Doubt> {
    let grp = &payload.claims.grp;
    if let Some(error) = &payload.unread {
        return unavailable(format!("the inputs of the count are in an unknown form: {error}"));
    }
    let has_rules = grp.mechanism.kind == RULED_KIND || grp.mechanism.parameters.rules.is_some();
    if payload.form == Form::Second && has_rules {
        let participating_voters = Some(turnout(grp, payload.form)?);
        let turnout = Diagnostics { participating_voters, ..grp.outcome.diagnostics };
        return compare(grp, &ruled::count_again(grp, turnout, read)?);
    }
    if grp.ballots.is_some() {
        return failed("it lists anonymous ballots, which only a count under rules has");
    }
    let (method, slate, quorum) = rules(grp, payload.form)?;
    let participating_voters = turnout(grp, payload.form)?;
    let mut election = Election {
        method,
        slate: &slate,
        ballots: &[],
        eligible_voters: grp.outcome.diagnostics.eligible_voters,
        participating_voters,
        quorum,
        seed: &grp.decision_id,
        arithmetic: match payload.form {
            Form::Second => Arithmetic::Exact,
            Form::First | Form::Foreign => Arithmetic::Reference,
        },
    };
    let signed = &grp.mechanism.parameters;
    let mut preset = Parameters::effective(&signed.question, &election);
    if payload.form == Form::Second && grp.requires.iter().any(|it| it == Feature::ExactTies.name())
    {
        preset.tie_break = Some(EXACT_TIE_BREAK.into());
    }
    supported(signed, &preset)?;
    if method.is_agreement() && quorum != 1.0 {
        return failed(format!("an agreement needs everyone, but its quorum is {}", show(&quorum)));
    }

    let ballots = ballots(grp, payload.form, method.mechanism(), &slate, read)?;
    let ballots: Vec<&Ballot> = ballots.iter().collect();
    election.ballots = &ballots;
    let count = if grp.hides_ballots() {
        count_tallies(&grp.outcome, &election)?
    } else {
        election.count()
    };
    let recount = SignedOutcome::of(&election, count);
    let turnout_is_signed = grp.outcome.diagnostics.participating_voters.is_some();
    if recount.status == Status::NoQuorum
        && grp.outcome.status != Status::NoQuorum
        && !(turnout_is_signed || method.is_agreement())
    {
        return unavailable("its ballots alone miss the quorum, and it signs no abstentions");
    }
    compare(grp, &recount)
}

fn uncounted(grp: &Grp, what: &str) -> Check {
    let SignedOutcome { winning_option, winners, carried, .. } = &grp.outcome;
    match winning_option.as_ref().or(winners.iter().flatten().next()) {
        None if *carried == Some(true) => failed(format!("{what} carries no motion")),
        Some(winner) => failed(format!("{what} has no winner, but it names {}", quote(winner))),
        None => unavailable(format!("{what} records no count")),
    }
}

/// What can be said of a count that cannot be repeated.
fn winner_is_possible(grp: &Grp) -> Result<(), Doubt> {
    let (tallies, options) = (&grp.outcome.tallies, &grp.mechanism.parameters.options);
    let is_known = grp.grp_mechanism().is_some();
    let Some(winner) = grp.outcome.winning_option.as_ref().filter(|_| is_known) else {
        return Ok(());
    };
    let leads = |score: &f64| tallies.values().all(|rival| rival <= score);
    if tallies.get(winner).is_some_and(leads) && (options.is_empty() || options.contains(winner)) {
        return Ok(());
    }
    failed(format!("its winner {} is not an option that leads its own tallies", quote(winner)))
}

/// The result that the signed tallies give, if that many ballots could have made them.
fn count_tallies(signed: &SignedOutcome, election: &Election) -> Result<Count, Doubt> {
    let (tallies, cast) = (&signed.tallies, signed.diagnostics.cast_votes);
    if tallies.is_empty() {
        return unavailable("it signs neither ballots nor tallies");
    }
    let mechanism = election.method.mechanism();
    let (ballots, total) = (f64::from(cast), tallies.values().sum::<f64>());
    let is_possible = |tally: &f64| {
        let is_headcount = (0.0..=ballots).contains(tally) && tally.fract() == 0.0;
        match mechanism.shape() {
            Shape::Single => is_headcount && total == ballots,
            Shape::Approvals => is_headcount,
            Shape::Ranking if mechanism == Mechanism::RankedPairwise => true,
            Shape::Ranking => is_headcount && total <= ballots,
            Shape::Scores => (0.0..=ballots * MAX_SCORE).contains(tally),
            Shape::Credits => (0.0..=ballots * CREDITS_PER_VOTER).contains(tally),
        }
    };
    if !tallies.values().all(is_possible) {
        return failed(format!("{} cannot give its tallies", counted(cast as usize, "ballot")));
    }
    // Only a runoff leaves options out of its tallies.
    let missing = (mechanism != Mechanism::RankedChoice).then_some(0.0);
    let score = |option| tallies.get(option).copied().or(missing);
    Ok(election
        .count_with(cast as usize, &|_| election.slate.options().iter().map(score).collect()))
}

fn rules(grp: &Grp, form: Form) -> Result<(Method, Slate, f64), Doubt> {
    let (kind, parameters) = (&grp.mechanism.kind, &grp.mechanism.parameters);
    let Some(mechanism) = grp.grp_mechanism() else {
        return unavailable(format!("the mechanism {} is not one of GRP's eight", quote(kind)));
    };
    let Some(method) = parameters.method(mechanism) else {
        return unavailable(format!("{mechanism} has no form that needs unanimity"));
    };
    let Some(quorum) = parameters.quorum else {
        return unavailable("it does not sign the quorum that the count used");
    };
    if !(0.0..=1.0).contains(&quorum) {
        return unavailable(format!("its quorum, {}, is not a share from 0 to 1", show(&quorum)));
    }
    if form == Form::Foreign && grp.outcome.diagnostics.eligible_voters == 0 {
        return unavailable("it does not sign the number of eligible voters");
    }
    if form == Form::Foreign && parameters.options.is_empty() {
        return unavailable("it does not sign the options");
    }
    if grp.votes.iter().any(|vote| vote.weight != 1) {
        return unavailable("its ballots are weighted");
    }
    match Slate::try_from(parameters.options.clone()) {
        Ok(slate) => Ok((method, slate, quorum)),
        Err(error) => failed(error.to_string()),
    }
}

/// A parameter that a receipt leaves out is taken to be its mechanism's preset.
fn supported(signed: &Parameters, preset: &Parameters) -> Result<(), Doubt> {
    macro_rules! same_if_signed {
        ($($name:ident),*) => {$(
            if signed.$name.is_some() && preset.$name.is_some() && signed.$name != preset.$name {
                return unsupported(stringify!($name), show(&signed.$name), show(&preset.$name));
            }
        )*};
    }
    fn unsupported(name: &str, signed: String, preset: String) -> Result<(), Doubt> {
        unavailable(format!("its {name} is {signed}, and only the preset {preset} is supported"))
    }
    same_if_signed!(ballot_mode, pass_threshold, pass_threshold_comparison, plurality_fallthrough);
    same_if_signed!(tie_break, min_score, max_score, credits_per_voter);
    Ok(())
}

/// The number who responded, once the lists and the numbers are found to agree.
fn turnout(grp: &Grp, form: Form) -> Result<u32, Doubt> {
    let signed = grp.outcome.diagnostics;
    let (cast, eligible) = (signed.cast_votes, signed.eligible_voters);
    if !grp.votes.is_empty() && grp.votes.len() != cast as usize {
        return failed(format!("it lists {} but counts {cast}", counted(grp.votes.len(), "vote")));
    }
    let listed = cast.saturating_add(grp.abstentions.len() as u32);
    let participating = signed.participating_voters.unwrap_or(listed);
    // Another host may count abstentions that it lists under another name.
    if participating < listed || (participating > listed && form.is_quorate()) {
        return failed(format!("it counts {participating} responses but accounts for {listed}"));
    }
    if participating > eligible {
        return failed(format!("it counts {participating} responses from {eligible} voters"));
    }
    respondents_are_entitled(grp, form)?;
    Ok(participating)
}

fn respondents_are_entitled(grp: &Grp, form: Form) -> Result<(), Doubt> {
    let mut responded = HashSet::with_capacity(grp.votes.len() + grp.abstentions.len());
    let voters = grp.votes.iter().map(|vote| &*vote.agent_id);
    let mut respondents = voters.chain(grp.abstentions.iter().map(|it| &*it.agent_id));
    if let Some(again) = respondents.clone().find(|agent| !responded.insert(*agent)) {
        return failed(format!("{} responds more than once", quote(again)));
    }
    if form == Form::Foreign {
        return Ok(());
    }
    let Some(electorate) = grp.voters() else { return failed("it does not list its voters") };
    let mut members = HashSet::with_capacity(electorate.len());
    if let Some(again) = electorate.iter().find(|agent| !members.insert(**agent)) {
        return failed(format!("{} is in the electorate twice", quote(again)));
    }
    if let Some(outsider) = respondents.find(|agent| !members.contains(agent)) {
        return failed(format!("{} responds but is not in the electorate", quote(outsider)));
    }
    // A quorum above the number of voters is signed as the number eligible, with a share of 1.
    let (size, eligible) = (electorate.len(), grp.outcome.diagnostics.eligible_voters as usize);
    if eligible < size || (eligible > size && grp.mechanism.parameters.quorum != Some(1.0)) {
        return failed(format!("it counts {eligible} eligible voters but lists {size}"));
    }
    Ok(())
}

fn ballots(
    grp: &Grp,
    form: Form,
    mechanism: Mechanism,
    slate: &Slate,
    read: ReadBallot,
) -> Result<Vec<Ballot>, Doubt> {
    // GRP does not say how arrays and maps are signed. Quorate uses JCS text.
    let form_is_known = form.is_quorate() || mechanism.shape() == Shape::Single;
    let ballots = grp.votes.iter().map(|vote| {
        read(&vote.choice, mechanism, slate).or_else(|error| {
            let voter = quote(&vote.agent_id);
            match form_is_known {
                true => failed(format!("the ballot of {voter} does not count: {error}")),
                false => unavailable(format!("the ballot of {voter} cannot be read: {error}")),
            }
        })
    });
    ballots.collect()
}

fn compare(grp: &Grp, recount: &SignedOutcome) -> Result<(), Doubt> {
    let (signed, is_hidden) = (&grp.outcome, grp.hides_ballots());
    same("list of winners", &signed.winners, &recount.winners)?;
    same("verdict on the motion", &signed.carried, &recount.carried)?;
    same("winner", &signed.winning_option, &recount.winning_option)?;
    let mut options = signed.tallies.keys().chain(recount.tallies.keys());
    if let Some(option) = options.find(|it| signed.tallies.get(*it) != recount.tallies.get(*it)) {
        let what = format!("tally for {}", quote(option));
        same(&what, &signed.tallies.get(option), &recount.tallies.get(option))?;
    }
    // Hosts differ on the word for level leaders.
    if (signed.status, recount.status) != (Status::Rejected, Status::Tied) {
        same("status", &signed.status, &recount.status)?;
    }
    if signed.mechanism_outcome.is_some() {
        same("mechanism_outcome", &signed.mechanism_outcome, &recount.mechanism_outcome)?;
    }
    if signed.quorum_met.is_some() {
        same("quorum_met", &signed.quorum_met, &recount.quorum_met)?;
    }
    let (Some(signed), Some(recount)) = (&signed.trace, &recount.trace) else { return Ok(()) };
    // Tallies tell who leads and who is drawn from the leaders, but not the rounds before.
    let top_draw = signed.tie_breaks.iter().find(|draw| draw.round.is_none());
    let ends_alike = signed.leaders == recount.leaders && top_draw == recount.tie_breaks.last();
    if signed != recount && !(is_hidden && ends_alike) {
        return failed("its rounds, pairwise table or tie-breaks are not those of the recount");
    }
    Ok(())
}

fn same<T: PartialEq + Serialize>(what: &str, signed: &T, recount: &T) -> Result<(), Doubt> {
    if signed == recount {
        return Ok(());
    }
    let (signed, recount) = (show(signed), show(recount));
    failed(format!("the signed {what} is {signed}, but recounting gives {recount}"))
}
