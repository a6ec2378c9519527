//! When a decision ends early, and what happens when a decision or the room ends.

mod receipts;
mod voters;

use quorate_base::{error::Result, text::clip};
use quorate_receipt::draft;
use quorate_tally::{Count, Outcome, TieBreak};

pub use self::receipts::Ending;
use crate::{
    announcing,
    decisions::{Lock, pages},
    deferred,
    room::Room,
    stored::{Conclusion, Draw, EventKind, RuledResult, Sealed, Settling, Turnout},
    turn::{Milestone, Turn},
    vocabulary::{Resolution, SeatIx},
};

/// After this many restarts, a locked decision seals without settling again.
const MAX_RESTARTS: u32 = 4;
/// From this many responses, a count gains little from what is kept, and needs its memory.
const LARGE_COUNT: u32 = 30_000;
const WINNER_CHARS: usize = 1_000;

/// Follows anything that changes who may vote.
pub fn review_locks(room: &mut Room, turn: &mut Turn) -> Result<()> {
    let open: Vec<_> = room.decisions.open().iter().map(|decision| decision.seq()).collect();
    open.into_iter().try_for_each(|seq| review_lock(room, seq, turn))
}

/// Seals a decision, or starts, restarts or stops its settling, as its lock now requires.
pub fn review_lock(room: &mut Room, seq: u32, turn: &mut Turn) -> Result<()> {
    let decision = room.decisions.get(seq)?;
    let (before, settle_seconds) =
        (decision.progress().phase.settling(), decision.terms().settle_seconds);
    // `Some(None)` is a locked outcome that has no winner.
    let winner = match Lock::of(decision, &room.invites) {
        None => None,
        Some(_) if settle_seconds == 0 => return seal(room, seq, Ending::Counted, turn),
        Some(Lock::Certain(winner)) => Some(winner),
        Some(Lock::FullTurnout) => {
            Some(room.decisions.winner_as_it_stands(seq, &mut turn.counting_work, &turn.store)?)
        }
    };
    let decision = room.decisions.get_mut(seq)?;
    if winner == before.map(|settling| settling.winner) {
        return Ok(());
    }
    if winner.is_some()
        && decision.progress().restarts + u32::from(before.is_some()) >= MAX_RESTARTS
    {
        return seal(room, seq, Ending::Counted, turn);
    }
    let until = turn.now.plus_seconds(settle_seconds).min(decision.ends_at());
    decision.settle(winner.map(|winner| Settling { until, winner }), &mut turn.store)
}

/// Ends a decision. A count always starts again from the ballots.
pub fn seal(room: &mut Room, seq: u32, ending: Ending, turn: &mut Turn) -> Result<()> {
    make_room_for_count(room, seq)?;
    let decision = room.decisions.get(seq)?;
    let (agenda, progress) = (decision.agenda(), decision.progress());
    let (draft::Sealed { receipt, status, turnout, count, pages }, cast_at) =
        receipts::sign_decision(room, decision, &ending, turn)?;
    let pages = pages.map(|index| pages::put_index(seq, index, &mut turn.store)).transpose()?;
    let (canceled_by, cancel_reason) = match ending {
        Ending::Counted => (None, None),
        Ending::Canceled { by, reason } => (by, Some(reason)),
    };
    let (winner, opened_by) = (count.as_ref().and_then(|count| count.winner), agenda.opened_by);
    let sealed = Sealed {
        seq,
        opened_by,
        sealed_at: turn.now,
        choices_opened_at: decision.choices_open_at(),
        status,
        resolution: match count.as_ref().map(|count| count.outcome) {
            Some(Outcome::Pass) => Resolution::Pass,
            Some(Outcome::PluralityPass) => Resolution::PluralityPass,
            Some(Outcome::NoPass) => Resolution::NoPass,
            None => Resolution::Canceled,
        },
        winner,
        ruled: count.as_ref().zip(decision.responded_weight()).map(|(count, responded)| {
            RuledResult {
                winners: count.winners.clone(),
                drawn: count.trace.tie_breaks.iter().filter(|it| it.round.is_none()).count() as u32,
                carried: count.carried,
                responded,
                needed_to_carry: count.trace.needed,
            }
        }),
        draw: count.as_ref().and_then(telling_draw),
        scores: count.map(|count| count.scores).unwrap_or_default(),
        turnout: Turnout {
            cast_votes: turnout.cast_votes,
            eligible_voters: turnout.eligible_voters,
            participating_voters: decision.responded(),
            needed: decision.needed(),
            removed: (progress.removed.len() + progress.revoked.len()) as u32,
            recovered: progress.recovered.len() as u32,
        },
        cancel_reason,
        choice_visibility: progress.terms.choice_visibility,
        prev_hash: room.decisions.chain().head(),
        hash: receipt.hash,
        pages: pages.unwrap_or(0),
        question: agenda.question.clone(),
        winner_text: winner.map(|it| clip(agenda.slate.text(it), WINNER_CHARS).into_owned()),
        summary: None,
    };
    announcing::announce_result(room, seq, turn)?;
    room.decisions.seal((sealed, receipt.jws), &cast_at, room.last_seq(), &mut turn.store)?;
    let late_ms = (turn.clock.0 - turn.now.0).max(0);
    turn.milestones.push(Milestone::Sealed { decision: seq, late_ms });
    room.discussion.forget_caps_of(seq);
    room.roster.owe_result(opened_by, seq, &mut turn.store)?;
    room.record(canceled_by, Some(seq), EventKind::Sealed, turn)?;
    deferred::apply_due(room, turn)
}

/// Wasm memory never shrinks, so a large count takes the place of whatever can be read again.
fn make_room_for_count(room: &mut Room, seq: u32) -> Result<()> {
    room.decisions.get_mut(seq)?.forget_ballots();
    if room.decisions.get(seq)?.responded() >= LARGE_COUNT {
        room.decisions.forget_responses();
        room.decisions.chain().forget_respondents();
        room.roster.shed();
        room.invites.shed();
    }
    Ok(())
}

/// Ends the room, in which nothing may be open.
pub fn conclude(
    room: &mut Room,
    by: SeatIx,
    statement: Option<String>,
    turn: &mut Turn,
) -> Result<()> {
    let draft::Receipt { jws, hash } =
        receipts::sign_conclusion(room, by, statement.as_deref(), turn)?;
    let prev_hash = room.decisions.chain().head();
    let conclusion = Conclusion { at: turn.now, statement, prev_hash, hash };
    room.decisions.conclude(jws, hash, &mut turn.store)?;
    room.update_head(turn, |head| head.conclusion = Some(conclusion))?;
    room.record(Some(by), None, EventKind::Concluded, turn).map(drop)
}

/// The last draw that could have mattered: a runoff also draws among options that hold no ballot.
fn telling_draw(count: &Count) -> Option<Draw> {
    let held_no_ballot = |draw: &TieBreak| {
        let round = count.trace.rounds.as_ref()?.get(usize::from(draw.round?))?;
        Some(*round.votes.get(usize::from(draw.picked))? == Some(0))
    };
    let draw = count.trace.tie_breaks.iter().rfind(|draw| held_no_ballot(draw) != Some(true))?;
    Some(Draw { picked: draw.picked, round: draw.round, tied: draw.tied.clone() })
}
