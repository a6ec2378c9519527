//! Telling the receipt's builder what happened.

use quorate_base::error::Result;
use quorate_receipt::{
    Salt,
    draft::{self, Heading},
};

use crate::{
    decisions::OpenDecision,
    disclosure::policy,
    room::Room,
    stored::{Removed, ResponseKind},
    turn::Turn,
    vocabulary::{Power, RoomKind, SeatIx},
};

pub enum Ending {
    Counted,
    Canceled { by: SeatIx, reason: String },
}

pub fn sign_decision(
    room: &Room,
    decision: &OpenDecision,
    ending: &Ending,
    salt: Salt,
    turn: &mut Turn,
) -> Result<draft::Sealed> {
    let (roster, agenda, progress) = (&room.roster, decision.agenda(), decision.progress());
    let mut seats: Vec<_> = decision.responses().keys().chain(decision.awaited()).collect();
    seats.sort_unstable();
    let removal = |&Removed { seat, by, at, had_responded }| {
        let (seat, by) = (roster.seat(seat)?, &roster.seat(by)?.agent_id);
        Ok(draft::Removal {
            agent_id: &seat.agent_id,
            display_name: &seat.name,
            by,
            at,
            had_responded,
        })
    };
    let recovered = progress.recovered.iter().filter_map(|ix| roster.seat(*ix).ok());
    let recoveries = recovered.filter_map(|seat| {
        Some(draft::Recovery { agent_id: &seat.agent_id, at: seat.recovery.as_ref()?.at })
    });
    let receipt_id = turn.entropy.uuid()?;
    let draft = draft::Decision {
        heading: heading(room, &receipt_id, &agenda.id, decision.seq(), turn),
        is_ephemeral: room.settings().kind == RoomKind::Ephemeral,
        opened_at: agenda.opened_at,
        choices_opened_at: decision.choices_open_at(),
        question: &agenda.question,
        context: agenda.context.as_deref(),
        slate: &agenda.slate,
        method: decision.method(),
        quorum: progress.terms.quorum,
        voters: seats.into_iter().map(|ix| voter(room, decision, *ix)).collect::<Result<_>>()?,
        removals: progress.removed.iter().map(removal).collect::<Result<_>>()?,
        recoveries: recoveries.collect(),
        disclosure: policy::in_receipt(decision),
        message_leaves: room.discussion.leaves(
            decision.seq(),
            agenda.first_message,
            &turn.store,
        )?,
        ending: match ending {
            Ending::Counted => draft::Ending::Counted,
            Ending::Canceled { by, reason } => draft::Ending::Canceled {
                by: &roster.seat(*by)?.agent_id,
                authority: room.settings().authority(Power::Concluding).kind(),
                reason,
            },
        },
        salt,
    };
    Ok(draft.sign(&turn.host.key)?)
}

fn voter<'a>(room: &'a Room, decision: &'a OpenDecision, ix: SeatIx) -> Result<draft::Voter<'a>> {
    let seat = room.roster.seat(ix)?;
    let principal = seat.identity.as_ref().map(|identity| identity.issuer.as_str());
    let response = decision.responses().get(&ix).map(|response| match &response.kind {
        ResponseKind::Choice { ballot, mandate, .. } => draft::Response::Choice {
            at: response.at,
            ballot,
            mandate: mandate.as_deref().map(|id| draft::Mandate { id, principal }),
        },
        ResponseKind::Abstention { reason } => {
            draft::Response::Abstention { at: response.at, reason }
        }
    });
    Ok(draft::Voter { agent_id: &seat.agent_id, display_name: &seat.name, response })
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
    }
}
