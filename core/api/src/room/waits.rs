//! Long-polls. A wait is only a question that the Worker asks again whenever the room changes.

use quorate_base::{
    error::{Code, Result, invalid},
    time::Instant,
};

use super::{
    Room, Turn,
    journal::Fact,
    json,
    lens::{Detail, Lens},
    roster::SeatIx,
};
use crate::{
    MAX_WAIT_SECONDS, Pass,
    replies::{EventPointer, Woken},
    requests::WaitTarget,
};

const DEFAULT_WAIT_SECONDS: f64 = 25.0;

pub struct Wait {
    pub pass: Pass,
    pub until: Instant,
    /// A wait of zero only looks, and uses nothing up.
    blocks: bool,
    condition: Condition,
    /// The decisions that had sealed when it began.
    sealed_before: u32,
    /// The wait still blocks, because GRP's CLI calls again without a pause.
    room_is_closed: bool,
}

#[derive(Clone, Copy)]
enum Condition {
    ChoiceOwed,
    /// Or an event after this seq, by someone else.
    Activity {
        after: u64,
    },
    SealOfDecision {
        above: u64,
    },
    /// The chain is longer than this.
    NextSeal {
        sealed: u32,
    },
}

impl Wait {
    pub fn timed_out(&self, now: Instant) -> Result<String> {
        let hint = match self.room_is_closed {
            true => "The room is closed. Stop waiting, and read its outcome.",
            false => "Nothing needs you yet. Call again.",
        };
        json(&Woken::Timeout { next_poll_at: now.iso(), hint })
    }
}

impl Room {
    pub(super) fn begin_wait(
        &self,
        target: WaitTarget,
        since: Option<u64>,
        seconds: Option<f64>,
        pass: Pass,
        now: Instant,
    ) -> Result<Wait> {
        let seconds = seconds.unwrap_or(DEFAULT_WAIT_SECONDS);
        if seconds.is_nan() || seconds < 0.0 {
            return Err(invalid("wait: must be a number of seconds, zero or more"));
        }
        let condition = match (target, since) {
            (WaitTarget::MyChoice, _) => Condition::ChoiceOwed,
            (WaitTarget::Activity, since) => {
                Condition::Activity { after: since.unwrap_or(self.journal.last_seq) }
            }
            (WaitTarget::Completion, Some(above)) => Condition::SealOfDecision { above },
            // With nothing open, the result that the caller is after has just come in.
            (WaitTarget::Completion, None) => Condition::NextSeal {
                sealed: self.chain.sealed.saturating_sub(self.open.is_empty().into()),
            },
        };
        let until = Instant(now.0 + (seconds.min(MAX_WAIT_SECONDS.into()) * 1000.0) as i64);
        Ok(Wait {
            pass,
            until,
            blocks: until > now,
            condition,
            sealed_before: self.chain.sealed,
            room_is_closed: false,
        })
    }

    /// The reply, if the wait is over.
    pub(super) fn poll(&mut self, wait: &mut Wait, turn: &mut Turn) -> Result<Option<String>> {
        let seat = self.readmit(&wait.pass, turn.now)?;
        let seat = seat
            .ok_or_else(|| Code::JoinRequired.because("you no longer hold a seat in this room"))?;
        wait.room_is_closed = self.head.conclusion.is_some();
        let is_sealed = |seq: &u32| self.open.iter().all(|decision| decision.seq != *seq);
        let sealed = match wait.condition {
            Condition::ChoiceOwed => {
                return self.what_is_owed(seat, WaitTarget::MyChoice, wait, turn);
            }
            Condition::Activity { after } => {
                return match self.what_is_owed(seat, WaitTarget::Activity, wait, turn)? {
                    Some(reply) => Ok(Some(reply)),
                    None => {
                        wait.condition =
                            Condition::Activity { after: after.max(self.journal.last_seq) };
                        self.activity_after(after, seat, turn)
                    }
                };
            }
            Condition::SealOfDecision { above } => {
                (u32::try_from(above).unwrap_or(u32::MAX).saturating_add(1)
                    ..=self.decisions_opened())
                    .find(is_sealed)
            }
            Condition::NextSeal { sealed } => {
                self.chain.recent.back().filter(|_| self.chain.sealed > sealed).map(|it| it.seq)
            }
        };
        self.actionable(WaitTarget::Completion, sealed.as_slice(), turn)
    }

    /// The choices that a seat owes or, failing those, a result of a question that it asked.
    fn what_is_owed(
        &mut self,
        seat: SeatIx,
        target: WaitTarget,
        wait: &Wait,
        turn: &mut Turn,
    ) -> Result<Option<String>> {
        let mut decisions: Vec<u32> =
            self.open.iter().filter(|it| it.needs(seat)).map(|it| it.seq).collect();
        // Every wait that saw the seal is told, since the first may have lost its client.
        let sealed_since = self.chain.sealed.saturating_sub(wait.sealed_before) as usize;
        let mut seen = self.chain.recent.iter().rev().take(sealed_since);
        let seen = seen.find(|verdict| verdict.opened_by == seat).map(|verdict| verdict.seq);
        let unseen = self.roster.seat(seat)?.unseen_results.first().copied();
        if decisions.is_empty() {
            decisions.extend(unseen.or(seen));
            if unseen.is_some() && wait.blocks {
                self.roster.update(seat, &mut turn.ledger, |seat| {
                    seat.unseen_results.retain(|seq| Some(*seq) != unseen)
                })?;
            }
        }
        self.actionable(target, &decisions, turn)
    }

    fn actionable(
        &self,
        target: WaitTarget,
        decisions: &[u32],
        turn: &Turn,
    ) -> Result<Option<String>> {
        let lens = Lens::new(self, &turn.ledger);
        let subjects =
            decisions.iter().map(|seq| lens.subject(*seq)).collect::<Result<Vec<_>>>()?;
        let mut summaries = subjects.iter().map(|subject| self.summary(subject, Detail::Brief));
        let first = summaries.next();
        first
            .map(|it| {
                json(&Woken::Actionable {
                    target,
                    decision: it.into(),
                    also_actionable: summaries.collect(),
                })
            })
            .transpose()
    }

    fn activity_after(&self, after: u64, seat: SeatIx, turn: &Turn) -> Result<Option<String>> {
        let lens = Lens::new(self, &turn.ledger);
        for row in self.journal.after(after, &turn.ledger) {
            let (seq, event) = row?;
            let is_acceptance = match (&event.fact, event.decision) {
                (Fact::Chose { .. }, Some(decision)) => lens.subject(decision)?.agenda.agreement,
                _ => false,
            };
            if (event.fact.is_activity() || is_acceptance) && event.by != Some(seat) {
                let who = event.by.map(|seat| self.roster.name(seat));
                return json(&Woken::Activity {
                    event: EventPointer { seq, event_type: event.fact.event_type(), who },
                })
                .map(Some);
            }
        }
        Ok(None)
    }
}
