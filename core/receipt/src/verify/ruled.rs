//! Recounting a receipt that was counted under a group's own rules.

use foldhash::HashMap;
use quorate_base::text::quote;
use quorate_tally::{Ballot, Count, RuleSet, RuledElection, Rules, Shape, Slate, Weight};

use super::{
    check::{Doubt, HIDDEN, counted, failed, unavailable},
    payload::ReadBallot,
};
use crate::{
    anonymous::AnonymousBallot,
    claims::{Grp, RollEntry},
    form::RULED_KIND,
    outcome::{Diagnostics, SignedOutcome},
};

/// The outcome that the receipt should have signed. `turnout` has been checked against its lists.
pub(super) fn count_again(
    grp: &Grp,
    turnout: Diagnostics,
    read: ReadBallot,
) -> Result<SignedOutcome, Doubt> {
    let parameters = &grp.mechanism.parameters;
    let (Some(rules), Some(entries), RULED_KIND) =
        (parameters.rules, &grp.roll, &*grp.mechanism.kind)
    else {
        return failed("a count under rules must sign its rules, its roll and its kind");
    };
    let slate = Slate::try_from(parameters.options.clone()).or_else(|it| failed(it.to_string()))?;
    let roll = Roll::read(entries, turnout)?;
    if (parameters.roll_weight, parameters.responded_weight)
        != (Some(roll.weight), Some(roll.responded))
    {
        let Roll { weight, responded, .. } = roll;
        return failed(format!(
            "its roll weighs {weight}, of which {responded} responded, but it signs otherwise"
        ));
    }
    RuleSet::from(rules)
        .check(rules.system().ballots_as(), Some(slate.len()), Some(roll.weight))
        .or_else(|error| failed(format!("its rules cannot be met: {error}")))?;
    let abstained = grp.abstentions.iter().map(|it| roll.respondent(&it.agent_id).map(u64::from));
    let cast = roll.responded - abstained.sum::<Result<u64, _>>()?;

    let ballots = match &grp.ballots {
        Some(ballots) => anonymous(grp, ballots, &roll, (rules, &slate, read))?,
        None => attributed(grp, &roll, (rules, &slate, read))?,
    };
    let election = RuledElection {
        rules,
        slate: &slate,
        ballots: &ballots.iter().map(|(ballot, weight)| (ballot, *weight)).collect::<Vec<_>>(),
        roll: roll.weight,
        responded: roll.responded,
        seed: &grp.decision_id,
    };
    let count = match grp.hides_ballots() {
        true => count_tallies(&grp.outcome, &election, cast)?,
        false => election.count(),
    };
    Ok(SignedOutcome::ruled(&slate, turnout, count))
}

struct Roll<'a> {
    /// The weight of each voter who responded.
    respondents: HashMap<&'a str, Weight>,
    weight: u64,
    responded: u64,
}

impl<'a> Roll<'a> {
    fn read(entries: &'a [RollEntry], turnout: Diagnostics) -> Result<Self, Doubt> {
        let mut roll = Self { respondents: HashMap::default(), weight: 0, responded: 0 };
        for RollEntry { agent_id, cast_by, responded, weight } in entries {
            let Some((responded, weight)) = responded.zip(*weight) else {
                return failed(format!(
                    "the roll lacks the weight or the response of {}",
                    quote(agent_id)
                ));
            };
            if cast_by.as_ref().is_some_and(|proxy| proxy == agent_id || !responded) {
                return failed(format!(
                    "the roll names a proxy that {} cannot have had",
                    quote(agent_id)
                ));
            }
            roll.weight += u64::from(weight);
            if responded {
                roll.responded += u64::from(weight);
                roll.respondents.insert(agent_id, weight);
            }
        }
        match Some(roll.respondents.len() as u32) == turnout.participating_voters {
            true => Ok(roll),
            false => failed(format!(
                "its roll shows {}, but it counts otherwise",
                counted(roll.respondents.len(), "response")
            )),
        }
    }

    fn respondent(&self, agent_id: &str) -> Result<Weight, Doubt> {
        match self.respondents.get(agent_id) {
            Some(weight) => Ok(*weight),
            None => {
                failed(format!("{} responds, but its roll shows them as absent", quote(agent_id)))
            }
        }
    }
}

type Ballots = Vec<(Ballot, Weight)>;

fn read(choice: &str, (rules, slate, read): (Rules, &Slate, ReadBallot)) -> Result<Ballot, Doubt> {
    let ballot = rules.admit(read(choice, rules.system().ballots_as(), slate));
    ballot.or_else(|error| failed(format!("the ballot {} does not count: {error}", quote(choice))))
}

fn attributed(grp: &Grp, roll: &Roll, form: (Rules, &Slate, ReadBallot)) -> Result<Ballots, Doubt> {
    let ballots = grp.votes.iter().map(|vote| match roll.respondent(&vote.agent_id)? {
        weight if weight.get() == vote.weight => Ok((read(&vote.choice, form)?, weight)),
        _ => failed(format!(
            "the vote of {} has another weight than on the roll",
            quote(&vote.agent_id)
        )),
    });
    ballots.collect()
}

fn anonymous(
    grp: &Grp,
    ballots: &[AnonymousBallot],
    roll: &Roll,
    form: (Rules, &Slate, ReadBallot),
) -> Result<Ballots, Doubt> {
    let cast = grp.outcome.diagnostics.cast_votes;
    if ballots.len() != cast as usize || !grp.votes.is_empty() {
        return failed(format!(
            "it lists {} but counts {cast}",
            counted(ballots.len() + grp.votes.len(), "ballot")
        ));
    }
    // A repeated tag would let two voters take one ballot for their own.
    if !ballots.is_sorted_by(|a, b| a.tag < b.tag) {
        return failed("its anonymous ballots repeat a tag, or are not in the order of their tags");
    }
    let (lightest, heaviest) = (roll.respondents.values().min(), roll.respondents.values().max());
    if lightest != heaviest {
        return failed("its ballots are anonymous, but its voters' weights are unequal");
    }
    let weight = lightest.copied().unwrap_or_default();
    ballots.iter().map(|ballot| Ok((read(&ballot.choice, form)?, weight))).collect()
}

/// The result that the signed tallies give, if ballots of this weight could have made them.
fn count_tallies(
    signed: &SignedOutcome,
    election: &RuledElection,
    cast: u64,
) -> Result<Count, Doubt> {
    let (tallies, most) = (&signed.tallies, cast as f64);
    let is_possible = match election.rules.system().shape() {
        Shape::Single => {
            tallies.values().sum::<f64>() == most && tallies.values().all(|it| *it >= 0.0)
        }
        Shape::Approvals => tallies.values().all(|tally| (0.0..=most).contains(tally)),
        Shape::Ranking | Shape::Scores | Shape::Credits => true,
    };
    if !is_possible {
        return failed(format!("{} cannot give its tallies", counted(cast as usize, "vote")));
    }
    let scores = election.slate.options().iter().map(|option| tallies.get(option).copied());
    election.count_scores(cast, scores.collect()).map_or_else(|| unavailable(HIDDEN), Ok)
}
