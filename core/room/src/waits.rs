//! Long-polls. A wait is only a question, which its holder asks again whenever the room changes.

use quorate_base::{error::Result, time::Instant};

use crate::{
    access::readmit,
    disclosure::{Reader, needs},
    reading::note_shown,
    refusal::{AccessRefusal, Refusal},
    room::Room,
    stored::{Credential, Event, EventKind},
    turn::Turn,
    vocabulary::{SeatIx, WaitTarget},
};

/// One member's wait. Poll it at once, and then after each commit that may wake it.
pub struct Wait {
    /// It is checked again at each poll.
    pub credential: Credential,
    pub until: Instant,
    /// A wait of zero only looks, and uses nothing up.
    blocks: bool,
    condition: Condition,
    wakes_for_choices: bool,
    /// GRP tells only a question's asker of its result.
    tells_every_result: bool,
    /// How many decisions had sealed when it began.
    sealed_before: u32,
    room_is_closed: bool,
}

#[derive(Clone, Copy)]
enum Condition {
    ChoiceOwed,
    /// A choice is owed, or someone else has acted after this event.
    Activity {
        after: u64,
    },
    /// A decision numbered above this has sealed.
    SealAbove {
        seq: u64,
    },
    /// More decisions than this have sealed.
    NextSeal {
        sealed: u32,
    },
}

/// Why a wait is over.
pub enum Wake {
    /// These decisions await the seat's choice, or this one has sealed.
    Decisions {
        target: WaitTarget,
        seqs: Vec<u32>,
    },
    Activity {
        seq: u64,
        event_type: &'static str,
        by: Option<SeatIx>,
    },
}

impl Wait {
    /// `since` is an event's seq for activity, and a decision's number for completion.
    pub fn new(
        room: &Room,
        credential: Credential,
        (target, since): (WaitTarget, Option<u64>),
        now: Instant,
        until: Instant,
    ) -> Self {
        let sealed = room.decisions.chain().sealed();
        let condition = match (target, since) {
            (WaitTarget::MyChoice, _) => Condition::ChoiceOwed,
            (WaitTarget::Activity, _) => {
                Condition::Activity { after: since.unwrap_or(room.last_seq()) }
            }
            (WaitTarget::Completion, Some(seq)) => Condition::SealAbove { seq },
            // With nothing open, the result that the caller is after has just come in.
            (WaitTarget::Completion, None) => Condition::NextSeal {
                sealed: sealed.saturating_sub(room.decisions.open().is_empty().into()),
            },
        };
        let blocks = until > now;
        Self {
            credential,
            until,
            blocks,
            condition,
            wakes_for_choices: true,
            tells_every_result: false,
            sealed_before: sealed,
            room_is_closed: false,
        }
    }

    /// For a member who wants to hear the others before choosing.
    pub fn despite_choices_owed(self) -> Self {
        Self { wakes_for_choices: false, ..self }
    }

    /// Each member is then told once of a result, whoever asked the question.
    pub fn telling_every_result(self) -> Self {
        Self { tells_every_result: true, ..self }
    }

    /// As of the last poll. Nothing will wake the wait if it is.
    pub fn room_is_closed(&self) -> bool {
        self.room_is_closed
    }

    pub fn poll(&mut self, room: &mut Room, turn: &mut Turn) -> Result<Option<Wake>, Refusal> {
        let seat = readmit(room, &self.credential, turn.now)?.ok_or(AccessRefusal::SeatLost)?;
        self.room_is_closed = room.head.is_concluded();
        let decisions = &room.decisions;
        let sealed = match self.condition {
            Condition::ChoiceOwed => {
                let owed = self.owed(room, seat, WaitTarget::MyChoice, turn)?;
                return Ok(owed.map_or_else(|| self.untold(room, seat, turn), |it| Ok(Some(it)))?);
            }
            Condition::Activity { after } => {
                if self.wakes_for_choices
                    && let Some(wake) = self.owed(room, seat, WaitTarget::Activity, turn)?
                {
                    return Ok(Some(wake));
                }
                self.condition = Condition::Activity { after: after.max(room.last_seq()) };
                return Ok(first_activity(room, after, seat, turn)?);
            }
            Condition::SealAbove { seq } => {
                let first = u32::try_from(seq).unwrap_or(u32::MAX).saturating_add(1);
                (first..=decisions.count()).find(|seq| decisions.find_open(*seq).is_none())
            }
            Condition::NextSeal { sealed } => {
                let chain = decisions.chain();
                chain.recent().back().filter(|_| chain.sealed() > sealed).map(|last| last.seq)
            }
        };
        let latest = decisions.chain().recent().back().map(|last| last.seq);
        if sealed.is_some() && sealed == latest {
            self.note_told(room, seat, turn)?;
        }
        Ok(sealed.map(|seq| Wake::Decisions { target: WaitTarget::Completion, seqs: vec![seq] }))
    }

    /// The recent results of others' questions that no wait has told the seat, or that this one saw.
    fn untold(&self, room: &mut Room, ix: SeatIx, turn: &mut Turn) -> Result<Option<Wake>> {
        let (seat, chain) = (room.roster.seat(ix)?, room.decisions.chain());
        let count =
            chain.sealed().saturating_sub(seat.results_told.unwrap_or(0).min(self.sealed_before));
        let untold = chain.recent().iter().rev().take(count as usize).rev();
        let untold = untold.filter(|it| it.opened_by != ix && it.sealed_at >= seat.joined_at);
        let seqs: Vec<_> = untold.map(|sealed| sealed.seq).collect();
        if !self.tells_every_result || seqs.is_empty() {
            return Ok(None);
        }
        self.note_told(room, ix, turn)?;
        Ok(Some(Wake::Decisions { target: WaitTarget::MyChoice, seqs }))
    }

    fn note_told(&self, room: &mut Room, ix: SeatIx, turn: &mut Turn) -> Result<()> {
        let sealed = room.decisions.chain().sealed();
        match self.tells_every_result
            && self.blocks
            && room.roster.seat(ix)?.results_told < Some(sealed)
        {
            true => room.roster.note_results_told(ix, sealed, &mut turn.store),
            false => Ok(()),
        }
    }

    /// The choices that a seat owes or, failing those, a result of a question that it asked.
    fn owed(
        &self,
        room: &mut Room,
        seat: SeatIx,
        target: WaitTarget,
        turn: &mut Turn,
    ) -> Result<Option<Wake>> {
        let open = room.decisions.open().iter();
        let seqs: Vec<u32> = open.filter(|it| needs(it, seat)).map(|it| it.seq()).collect();
        if let Some(&first) = seqs.first() {
            note_shown(room, seat, first, turn)?;
            return Ok(Some(Wake::Decisions { target, seqs }));
        }
        let unseen = room.roster.seat(seat)?.unseen_results.first().copied();
        if let Some(seq) = unseen.filter(|_| self.blocks) {
            room.roster.note_result_seen(seat, seq, &mut turn.store)?;
        }
        // Every wait that saw the seal is told, since the first may have lost its client.
        let chain = room.decisions.chain();
        let sealed_since = chain.sealed().saturating_sub(self.sealed_before) as usize;
        let mut witnessed = chain.recent().iter().rev().take(sealed_since);
        let witnessed = witnessed.find(|sealed| sealed.opened_by == seat).map(|sealed| sealed.seq);
        Ok(unseen.or(witnessed).map(|seq| Wake::Decisions { target, seqs: vec![seq] }))
    }
}

/// The first event after `after` that wakes this seat's wait for activity.
pub fn first_activity(room: &Room, after: u64, seat: SeatIx, turn: &Turn) -> Result<Option<Wake>> {
    let reader = Reader::new(room, turn);
    let is_activity = |event: &Event| {
        use EventKind::*;
        Ok(match (&event.kind, event.decision) {
            (Chose { .. }, Some(seq)) => reader.decision(seq)?.agenda.agreement,
            (Opened { .. } | ChoosingStarted | Proposed { .. } | Said { .. }, _) => true,
            (Abstained { .. } | Sealed | Concluded | Restored { .. }, _) => true,
            _ => false,
        })
    };
    let found = room.journal.first_notable(after, seat, is_activity, &turn.store)?;
    Ok(found.map(|(seq, it)| Wake::Activity { seq, event_type: it.kind.event_type(), by: it.by }))
}
