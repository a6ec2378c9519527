//! Telling the receipt's builder what happened.

use quorate_base::{
    error::{ApiError, Result},
    time::Instant,
};
use quorate_receipt::draft::{self, Counting, Heading, Register};
use quorate_store::{Storage, Table, Transaction};

use super::voters::Voters;
use crate::{
    decisions::{OpenDecision, pages::page_id},
    disclosure::policy,
    room::Room,
    turn::Turn,
    vocabulary::{Power, RoomKind, SeatIx},
};

pub enum Ending {
    Counted,
    /// `by` is `None` for a decision that lapsed because its rules could not be met.
    Canceled {
        by: Option<SeatIx>,
        reason: String,
    },
}

/// Also returns when each ballot was cast, in order of joining.
pub fn sign_decision(
    room: &Room,
    decision: &OpenDecision,
    ending: &Ending,
    turn: &mut Turn,
) -> Result<(draft::Sealed, Vec<(SeatIx, Instant)>)> {
    let (agenda, voters) = (decision.agenda(), Voters { room, decision });
    let salt = agenda.salt.ok_or_else(|| ApiError::fault("an open decision has no salt"))?;
    let receipt_id = turn.entropy.uuid()?;
    let draft = draft::Decision {
        heading: heading(room, &receipt_id, &agenda.id, decision.seq(), turn),
        is_ephemeral: room.settings().kind == RoomKind::Ephemeral,
        opened_at: agenda.opened_at,
        choices_opened_at: decision.choices_open_at(),
        question: &agenda.question,
        context: agenda.context.as_deref(),
        slate: &agenda.slate,
        counting: match agenda.rules {
            Some(rules) => Counting::Ruled(rules.counting),
            None => Counting::Grp { method: decision.method(), quorum: decision.terms().quorum },
        },
        only_signed: agenda.takes_only_signed(),
        removals: voters.removals()?,
        recoveries: voters.recoveries()?,
        disclosure: policy::in_receipt(decision),
        message_leaves: room.discussion.leaves(
            decision.seq(),
            agenda.first_message,
            &turn.store,
        )?,
        ending: match ending {
            Ending::Counted => draft::Ending::Counted,
            Ending::Canceled { by: None, reason } => {
                draft::Ending::Canceled { by: &room.head.url, authority: "rules", reason }
            }
            Ending::Canceled { by: Some(by), reason } => draft::Ending::Canceled {
                by: &room.roster.seat(*by)?.agent_id,
                authority: room.settings().authority(Power::Concluding).kind(),
                reason,
            },
        },
        salt,
    };
    // The pages would not all fit in one commit. Nothing refers to them until the receipt is
    // stored, and a seal that is run again after a kill writes over them.
    let mut sink = |number, page| {
        let mut ahead = Transaction::new(turn.storage);
        ahead.put_bytes(Table::Page, page_id(decision.seq(), number), page);
        turn.storage.clone().commit(&ahead.into_commit())
    };
    let responses = decision.responded() as usize;
    let (mut register, mut cast_at) = (Register::new(draft), Vec::with_capacity(responses));
    register.reserve(responses);
    voters.each_seated(&turn.store, |voter, response| {
        cast_at.extend(response.filter(|it| it.ballot().is_some()).map(|it| (it.voter, it.at)));
        register.add(voter, &mut sink)
    })?;
    voters.each_invited(|voter| register.add(voter, &mut sink))?;
    Ok((register.sign(&turn.host.key, &mut sink)?, cast_at))
}

pub fn sign_conclusion(
    room: &Room,
    by: SeatIx,
    statement: Option<&str>,
    turn: &mut Turn,
) -> Result<draft::Receipt> {
    let (decision_id, receipt_id) = (turn.entropy.uuid()?, turn.entropy.uuid()?);
    let conclusion = draft::Conclusion {
        heading: heading(room, &receipt_id, &decision_id, room.decisions.count() + 1, turn),
        mechanism: room.settings().mechanism,
        by: &room.roster.seat(by)?.agent_id,
        statement,
    };
    Ok(conclusion.sign(&turn.host.key)?)
}

fn heading<'a>(
    room: &'a Room,
    receipt_id: &'a str,
    decision_id: &'a str,
    sequence: u32,
    turn: &Turn,
) -> Heading<'a> {
    Heading {
        room_url: &room.head.url,
        receipt_id,
        decision_id,
        sequence,
        prev_hash: room.decisions.chain().head(),
        ended_at: turn.now,
        signed_at: turn.clock,
        restored_from: room.restorations.last().map(|it| it.copied_at),
    }
}
