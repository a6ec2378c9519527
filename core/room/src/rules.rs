//! A group's own rules: whether they hold together, and drawing up the roll that they count.

use quorate_base::time::{DAY_SECONDS, Instant};
use quorate_tally::{Quantity, RuleSet};

use crate::{
    decisions::OpenDecision,
    disclosure::policy,
    refusal::RulesRefusal,
    room::Room,
    stored::{DecisionRules, Roll, Settings, Terms, Weights, WrittenRules},
    vocabulary::MAX_BALLOT_DAYS,
};

/// The rules and terms of a decision under `written`. GRP's settings fill in what that leaves out.
pub fn resolve(
    written: WrittenRules,
    settings: &Settings,
) -> Result<(DecisionRules, Terms), RulesRefusal> {
    let quorum = settings.quorum.map(|responses| Quantity::Number(responses.into()));
    let counting = written.counting.or(RuleSet { quorum, ..RuleSet::default() });
    let rules = DecisionRules {
        counting: counting.check(settings.mechanism, None, None)?,
        signed: written.signed.unwrap_or(false),
        one_vote_each: written.one_vote_each.unwrap_or(false),
        closes_at: None,
        roll: None,
    };
    let of_room = Terms::from(settings);
    let choice_visibility = written.choice_visibility.unwrap_or(of_room.choice_visibility);
    let terms = Terms { quorum: None, choice_visibility, ..of_room };
    policy::check_rules(terms, rules.signed)?;
    Ok((rules, terms))
}

pub fn check_closing_time(
    closes_at: Instant,
    choices_open_at: Instant,
    now: Instant,
) -> Result<(), RulesRefusal> {
    let latest = now.plus_seconds(MAX_BALLOT_DAYS * DAY_SECONDS);
    match closes_at {
        at if at <= choices_open_at => Err(RulesRefusal::ClosesTooSoon(choices_open_at.iso())),
        at if at > latest => Err(RulesRefusal::ClosesTooLate(latest.iso())),
        _ => Ok(()),
    }
}

/// The roll that a decision would have if its choices opened now; `None` if it has no rules.
pub fn draw_roll(room: &Room, decision: &OpenDecision) -> Result<Option<Roll>, RulesRefusal> {
    let agenda = decision.agenda();
    let Some(rules) = agenda.rules else { return Ok(None) };
    let seated = decision.awaited().iter();
    let seats = seated.filter_map(|ix| Some((ix, rules.weigh(room.roster.summary(ix)?.weight()))));
    let invitees = match agenda.eligible {
        Some(_) => Weights::default(),
        None => room
            .invites
            .expected_participants()
            .map(|(ix, weight)| (ix, rules.weigh(weight)))
            .collect(),
    };
    let roll = Roll { seats: seats.collect(), invitees };
    let size = roll.size();
    if size.voters == 0 {
        return Err(RulesRefusal::EmptyRoll);
    }
    policy::check_roll(decision, &roll)?;
    if agenda.slate.is_empty() {
        return Err(RulesRefusal::NoOptions);
    }
    let (options, weight) = (Some(agenda.slate.len()), Some(size.weight));
    RuleSet::from(rules.counting).check(decision.method().mechanism(), options, weight)?;
    match room.decisions.has_budget_for_roll(decision, &roll) {
        true => Ok(Some(roll)),
        false => Err(RulesRefusal::RollTooLong(size.voters)),
    }
}

/// What can be told of a decision that is still collecting options, whose roll may yet grow.
pub fn check_prospects(room: &Room, decision: &OpenDecision) -> Result<(), RulesRefusal> {
    let agenda = decision.agenda();
    let Some(rules) = agenda.rules else { return Ok(()) };
    let weight_of =
        |ix: &_| room.roster.summary(*ix).map_or(0, |seat| u64::from(rules.weigh(seat.weight())));
    let named = agenda.eligible.as_ref().map(|seats| seats.iter().map(weight_of).sum());
    let surplus = rules.counting.motion().and(Some(agenda.slate.len()).filter(|it| *it > 2));
    RuleSet::from(rules.counting).check(decision.method().mechanism(), surplus, named)?;
    match draw_roll(room, decision) {
        Err(refusal @ RulesRefusal::SecretAndWeighted) => Err(refusal),
        _ => Ok(()),
    }
}
