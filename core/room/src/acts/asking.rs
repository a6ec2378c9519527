//! Opening a decision and building its slate.

use std::{collections::BTreeSet, rc::Rc};

use quorate_base::{error::Result, time::Instant};
use quorate_receipt::Salt;
use quorate_tally::{Method, Slate};

use crate::{
    decisions::OpenDecision,
    refusal::{DecisionRefusal, Ineligible, LimitRefusal, Refusal, RulesRefusal},
    room::{Change, Room},
    rules,
    sealing::{self, Ending},
    stored::{
        Agenda, Authority, DecisionRules, EventKind, Phase, Progress, Roll, Terms, WrittenRules,
    },
    turn::Turn,
    vocabulary::{MAX_LISTED, ORGANISER, Power, SeatIx, Stage},
};

#[derive(Default)]
pub struct Question {
    pub text: String,
    pub context: Option<String>,
    pub options: Vec<String>,
    pub voting_seconds: Option<u32>,
    pub proposal_seconds: Option<u32>,
    /// An explicit electorate is those named in either list.
    pub eligible_names: Option<Vec<String>>,
    pub eligible_ids: Option<Vec<String>>,
    pub agreement: bool,
    /// Its own rules, whole, in place of the room's.
    pub rules: Option<OwnRules>,
}

#[derive(Clone, Copy)]
pub struct OwnRules {
    pub written: WrittenRules,
    pub closes_at: Option<Instant>,
}

/// Yields the new decision's number.
pub fn ask(
    room: &Room,
    by: SeatIx,
    question: Question,
    turn: &mut Turn,
) -> Result<Change<u32>, Refusal> {
    let (rules, terms) = rules_and_terms(room, by, &question, turn.now)?;
    let (settings, options) = (room.settings(), question.options);
    if room.decisions.open().len() >= settings.max_open_decisions as usize {
        return Err(DecisionRefusal::TooManyOpen { open: room.decisions.mentions() }.into());
    }
    if question.agreement && Method::agreement(settings.mechanism).is_none() {
        return Err(DecisionRefusal::AgreementUnder(settings.mechanism).into());
    }
    check_option_count(room, options.len())?;
    if options.len() < 2 && settings.option_proposal_authority == Authority::None {
        return Err(DecisionRefusal::TooFewOptions.into());
    }
    let agenda = Agenda {
        id: turn.entropy.uuid()?,
        question: question.text,
        context: question.context,
        proposers: vec![None; options.len()],
        slate: Slate::asked(options).map_err(DecisionRefusal::BadSlate)?,
        agreement: question.agreement,
        eligible: electorate_named(room, question.eligible_names, question.eligible_ids)?,
        opened_by: by,
        opened_at: turn.now,
        opened_in: room.last_seq() + 1,
        has_slate_phase: question.proposal_seconds.is_some(),
        voting_seconds: question.voting_seconds.unwrap_or(settings.voting_window),
        first_message: room.discussion.count(),
        salt: Some(Salt(turn.entropy.bytes()?)),
        rules,
    };
    let progress = Progress {
        phase: match question.proposal_seconds {
            Some(seconds) => Phase::Proposing { until: turn.now.plus_seconds(seconds) },
            None => {
                Phase::Voting { since: turn.now, slate_frozen: rules.is_some(), settling: None }
            }
        },
        terms,
        restarts: 0,
        removed: Vec::new(),
        recovered: BTreeSet::new(),
        revoked: Vec::new(),
    };
    let seq = room.decisions.count() + 1;
    let decision =
        OpenDecision::new(seq, Rc::new(agenda), progress, settings.mechanism, &room.roster);
    decision.check_quorum_is_reachable()?;
    room.decisions.check_budget_with(std::slice::from_ref(&decision))?;
    let roll = match decision.stage() {
        Stage::Proposing => rules::check_prospects(room, &decision).map(|()| None)?,
        _ => rules::draw_roll(room, &decision)?,
    };

    let authority = match by {
        _ if room.is_organiser(by) => Authority::Operator.kind(),
        _ => settings.authority(Power::Opening).kind(),
    };
    Ok(Change::new(move |room, turn| {
        room.decisions.add(decision, &mut turn.store)?;
        fix_roll(room, seq, roll, turn)?;
        room.record(Some(by), Some(seq), EventKind::Opened { authority: authority.into() }, turn)?;
        Ok(seq)
    }))
}

fn rules_and_terms(
    room: &Room,
    by: SeatIx,
    question: &Question,
    now: Instant,
) -> Result<(Option<DecisionRules>, Terms), RulesRefusal> {
    let (settings, own) = (room.settings(), question.rules);
    let Some(of_room) = settings.rules else {
        return own.map_or(Ok((None, settings.into())), |_| Err(RulesRefusal::RoomHasNone));
    };
    let closes_at = own.and_then(|own| own.closes_at);
    match closes_at {
        _ if own.is_some() && !room.is_organiser(by) => return Err(RulesRefusal::NotOrganiser),
        _ if question.agreement => return Err(RulesRefusal::Agreement),
        Some(_) if question.voting_seconds.is_some() => return Err(RulesRefusal::TwoDeadlines),
        Some(at) => rules::check_closing_time(
            at,
            now.plus_seconds(question.proposal_seconds.unwrap_or(0)),
            now,
        )?,
        None => {}
    }
    let (rules, terms) = rules::resolve(own.map_or(of_room, |own| own.written), settings)?;
    Ok((Some(DecisionRules { closes_at, ..rules }), terms))
}

fn fix_roll(room: &mut Room, seq: u32, roll: Option<Roll>, turn: &mut Turn) -> Result<()> {
    let decision = room.decisions.get_mut(seq)?;
    roll.map_or(Ok(()), |roll| decision.fix_roll(roll, &room.roster, &mut turn.store))
}

fn check_space_for_option(room: &Room, decision: &OpenDecision) -> Result<(), DecisionRefusal> {
    let agenda = decision.agenda();
    let is_motion = agenda.rules.is_some_and(|rules| rules.counting.motion().is_some());
    match agenda.slate.len() {
        2.. if is_motion => Err(DecisionRefusal::MotionIsComplete { seq: decision.seq() }),
        options => check_option_count(room, options + 1),
    }
}

fn check_option_count(room: &Room, count: usize) -> Result<(), DecisionRefusal> {
    match room.settings().max_options {
        most if count > most as usize => Err(DecisionRefusal::TooManyOptions { most }),
        _ => Ok(()),
    }
}

fn electorate_named(
    room: &Room,
    names: Option<Vec<String>>,
    ids: Option<Vec<String>>,
) -> Result<Option<BTreeSet<SeatIx>>, Refusal> {
    if names.is_none() && ids.is_none() {
        return Ok(None);
    }
    if names.iter().chain(&ids).any(|list| list.len() > MAX_LISTED) {
        return Err(LimitRefusal::Eligible.into());
    }
    let roster = &room.roster;
    let by_name = names.iter().flatten().map(|name| (name, roster.with_name(name)));
    let by_id = ids.iter().flatten().map(|id| (id, roster.with_id(id)));
    let voter = |(given, ix): (&String, Option<SeatIx>)| {
        let why = match ix.filter(|ix| roster.is_present(ix)) {
            None => Ineligible::NotAMember,
            Some(ORGANISER) if !room.settings().creator_votes => Ineligible::NonVotingOrganiser,
            Some(ix) => match roster.seat(ix)? {
                seat if seat.participates() && seat.demoted_after.is_none() => return Ok(ix),
                _ => Ineligible::Observer,
            },
        };
        Err(DecisionRefusal::CannotBeEligible { given: given.clone(), why }.into())
    };
    match by_name.chain(by_id).map(voter).collect::<Result<BTreeSet<_>, Refusal>>()? {
        nobody if nobody.is_empty() => Err(DecisionRefusal::NobodyEligible.into()),
        electorate => Ok(Some(electorate)),
    }
}

pub fn may_propose(room: &Room, decision: &OpenDecision, seat: SeatIx) -> bool {
    decision.takes_proposals()
        && check_space_for_option(room, decision).is_ok()
        && room.holds(seat, Power::Proposing)
}

pub struct Proposed {
    pub seq: u32,
    /// False if the slate already had the option, or one that looks like it.
    pub is_new: bool,
    pub choices_are_open: bool,
}

pub fn propose(
    room: &Room,
    by: SeatIx,
    selector: Option<u32>,
    option: String,
) -> Result<Change<Proposed>, Refusal> {
    let decision = room.decisions.select(selector)?;
    let (seq, slate) = (decision.seq(), &decision.agenda().slate);
    if !decision.takes_proposals() {
        return Err(DecisionRefusal::SlateFrozen { seq }.into());
    }
    let is_new = slate.check_proposal(&option).map_err(DecisionRefusal::BadProposal)?.is_none();
    if is_new {
        check_space_for_option(room, decision)?;
        room.decisions.check_budget_with_option(seq, &option)?;
    }
    let proposed = Proposed { seq, is_new, choices_are_open: decision.stage() == Stage::Voting };
    Ok(Change::new(move |room, turn| {
        if is_new {
            let option = room.decisions.get_mut(seq)?.add_option(option, by, &mut turn.store)?;
            room.record(Some(by), Some(seq), EventKind::Proposed { option }, turn)?;
            sealing::review_lock(room, seq, turn)?;
        }
        Ok(proposed)
    }))
}

pub enum Target {
    /// The oldest decision that is collecting options, or else the oldest.
    Default,
    Number(u32),
    Id(String),
}

pub struct Started {
    pub seq: u32,
    pub was_already_open: bool,
}

pub fn start_choosing(room: &Room, by: SeatIx, target: Target) -> Result<Change<Started>, Refusal> {
    let decisions = &room.decisions;
    let find = |fits: &dyn Fn(&OpenDecision) -> bool| decisions.open().iter().find(|it| fits(it));
    let decision = match target {
        Target::Number(seq) => decisions.select(Some(seq))?,
        Target::Default => {
            find(&|it| it.stage() == Stage::Proposing).map_or_else(|| decisions.select(None), Ok)?
        }
        Target::Id(id) => find(&|it| it.agenda().id == id)
            .ok_or_else(|| DecisionRefusal::UnknownId { open: decisions.mentions() })?,
    };
    let (seq, was_already_open) = (decision.seq(), decision.stage() != Stage::Proposing);
    if !was_already_open && decision.agenda().slate.is_empty() {
        return Err(DecisionRefusal::SlateEmpty { seq }.into());
    }
    let roll = if was_already_open { None } else { rules::draw_roll(room, decision)? };
    Ok(Change::new(move |room, turn| {
        if !was_already_open {
            open_choices(room, seq, roll, Some(by), turn)?;
        }
        Ok(Started { seq, was_already_open })
    }))
}

/// Nobody is there to be refused, so a decision whose rules cannot be met lapses, and says why.
pub(crate) fn end_proposal_window(room: &mut Room, seq: u32, turn: &mut Turn) -> Result<()> {
    match rules::draw_roll(room, room.decisions.get(seq)?) {
        Ok(roll) => open_choices(room, seq, roll, None, turn),
        Err(why) => {
            let reason = format!("its rules could not be met when choices were to open ({why})");
            sealing::seal(room, seq, Ending::Canceled { by: None, reason }, turn)
        }
    }
}

fn open_choices(
    room: &mut Room,
    seq: u32,
    roll: Option<Roll>,
    by: Option<SeatIx>,
    turn: &mut Turn,
) -> Result<()> {
    fix_roll(room, seq, roll, turn)?;
    room.decisions.get_mut(seq)?.open_choices(turn.now, &mut turn.store)?;
    room.record(by, Some(seq), EventKind::ChoosingStarted, turn).map(drop)
}
