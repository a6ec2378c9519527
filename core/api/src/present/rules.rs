//! What a group's own rules add to views, prose and refusals.

use quorate_base::{
    error::{ApiError, Code, invalid},
    text::{clip, list_some, quote},
};
use quorate_receipt::Status;
use quorate_room::{
    DecisionView, OpenDecision,
    refusal::{KeyRefusal, ProxyRefusal, RulesRefusal},
    stored::{Agenda, Sealed},
};

use super::hints::Hints;
use crate::{
    operations::Op,
    views::{RollSize, Ruled},
};

const WINNERS_NAMED: usize = 10;

/// `None` for a decision without rules. A winner's text is cut to `longest` characters.
pub fn ruled<'a>(agenda: &'a Agenda, sealed: Option<&Sealed>, longest: usize) -> Option<Ruled<'a>> {
    let (rules, result) = (agenda.rules?, sealed.and_then(|sealed| sealed.ruled.as_ref()));
    let winners = result.iter().flat_map(|result| &result.winners);
    let winners = winners.map(|option| clip(agenda.slate.text(*option), longest));
    // A sealed decision's sentence is its receipt's, whose roll shows the weights.
    let is_level = rules.one_vote_each && sealed.is_none();
    Some(Ruled {
        rules: rules.counting.to_string() + if is_level { " Each voter has one vote." } else { "" },
        mechanism: sealed.is_none().then(|| rules.counting.system()),
        signed: rules.signed,
        roll: rules.roll.map(|roll| RollSize { voters: roll.voters, weight: roll.weight }),
        winners: sealed.map(|_| winners.collect()),
        carried: result.and_then(|result| result.carried),
    })
}

/// The responses so far, in votes where voters weigh more than one.
pub fn turnout(decision: &OpenDecision) -> Option<String> {
    let roll =
        decision.agenda().rules?.roll.filter(|roll| roll.weight != u64::from(roll.voters))?;
    Some(format!(" ({} of {} votes)", decision.responded_weight()?, roll.weight))
}

pub fn missing_quorum(decision: &OpenDecision) -> Option<String> {
    let rules = decision.agenda().rules.filter(|rules| rules.counting.quorum().is_some())?;
    let needed = rules.counting.responses_needed(rules.roll?.weight);
    (decision.responded_weight()? < needed)
        .then(|| format!("Quorum needs {needed} of the roll's votes"))
}

/// The result of a count under rules, but for a single winner's, which reads as any other does.
pub fn result(decision: &DecisionView) -> Option<String> {
    let (agenda, sealed) = (&decision.agenda, decision.sealed()?);
    let (rules, result) = (agenda.rules?, sealed.ruled.as_ref()?);
    let (roll, voters) = (rules.roll?, sealed.turnout.participating_voters);
    let mut turnout = format!("{voters}/{} responded", roll.voters);
    if roll.weight != u64::from(roll.voters) {
        turnout += &format!(", with {} of {} votes", result.responded, roll.weight);
    }
    let option = |ix| quote(&clip(agenda.slate.text(ix), 60));
    let votes = |ix: usize| sealed.scores.get(ix).copied().flatten().unwrap_or(0.0);
    Some(match (result.carried, result.needed_to_carry, result.winners.as_slice()) {
        _ if sealed.status == Status::NoQuorum => {
            let needed = rules.counting.responses_needed(roll.weight);
            format!("no quorum ({turnout}; {needed} needed).")
        }
        (Some(carried), Some(needed), _) => format!(
            "the motion was {} ({} {}, needing {needed}; {} {}; {turnout}).",
            if carried { "carried" } else { "not carried" },
            option(0),
            votes(0),
            option(1),
            votes(1)
        ),
        (.., winners @ [_, _, ..]) => {
            let named = winners.iter().take(WINNERS_NAMED).map(|ix| option(*ix));
            let named = list_some(named, winners.len());
            let drawn =
                (result.drawn > 1).then(|| format!(" The last {} were drawn.", result.drawn));
            format!("elected in this order: {named} ({turnout}).{}", drawn.unwrap_or_default())
        }
        _ => return None,
    })
}

pub fn rules_refusal(refusal: RulesRefusal) -> ApiError {
    let code = match refusal {
        RulesRefusal::NotOrganiser => Code::AuthorityDenied,
        _ => Code::InputInvalid,
    };
    let error = code.because(format!("rules: {refusal}"));
    match refusal {
        RulesRefusal::RoomHasNone => error.hint(r#"create a room with "config": {"rules": {}}"#),
        _ => error,
    }
}

pub fn proxy_refusal(refusal: ProxyRefusal) -> ApiError {
    use ProxyRefusal::*;
    let denied =
        |name: String, why| Code::AuthorityDenied.because(format!("{} {why}", quote(&name)));
    match refusal {
        Oneself => invalid("to: a proxy is another member than yourself"),
        SeatHasKey => invalid("only its key responds for your seat, so it cannot have a proxy")
            .hint("withdraw the key first"),
        Observer(name) => {
            invalid(format!("to: {} is an observer, who cannot respond", quote(&name)))
        }
        NotAppointed(name) => {
            denied(name, "has not named you as their proxy, and a proxy cannot be passed on")
        }
        NeedsSignature(name) => {
            denied(name, "must sign their own response, which a proxy cannot do")
        }
        HasResponded(name) => denied(name, "has responded in person, which a proxy cannot replace"),
        NotOnRoll(name) => {
            Code::NotEligible.because(format!("{} is not on this decision's roll", quote(&name)))
        }
    }
}

pub fn key_refusal(refusal: KeyRefusal, hints: Hints) -> ApiError {
    use KeyRefusal::*;
    let set_key = format!("give the seat a public key: {}", hints.call(Op::SetKey, "key"));
    const SIGN: &str = "`quorate mcp`, `quorate choose` and the package's client sign for you";
    match refusal {
        NoKey => invalid(
            "signature: your seat has no key, so it cannot make a signed response or change",
        )
        .hint(set_key),
        ResponseIsUnsigned => {
            invalid("signature: your seat has a key, and responds only with its signature")
                .hint(SIGN)
        }
        ChangeIsUnsigned => {
            invalid("signature: a seat's key is replaced only with its own signature")
                .hint("if it is lost, recover the seat with its invite")
        }
        BadSignature(error) => invalid(format!("signature: {error}")),
        CounterIsOld { standing } => invalid(format!(
            "signature: its counter must be above {standing}, that of the response which it would replace"
        )),
        NotTheMandates => invalid("key: is not the one that your mandate names in cnf"),
        MandateNamesAnother => {
            invalid("your mandate names a key in cnf that is not your seat's").hint(set_key)
        }
        SeatExists => {
            invalid("key: you already have a seat, and joining again cannot change its key")
                .hint(set_key)
        }
    }
}
