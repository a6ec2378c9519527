//! When decisions end: the early-close lock, and the deadlines. Time moves only in [`Room::advance`].

use quorate_base::{error::Result, time::Instant};
use quorate_tally::OptionIx;

use super::{
    Room, Turn,
    asking::OpenIx,
    decision::{Decision, Phase, Settling},
    invites::{InviteIx, Invites},
    sealing::Ending,
};

/// After this many restarts, a locked decision seals without settling again.
const MAX_RESTARTS: u32 = 4;

/// Deadlines that fall together fire in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Deadline {
    ChoicesOpen(OpenIx),
    /// The voting window closes, or settling ends.
    Seal(OpenIx),
    InviteExpires(InviteIx),
    SweepReplays,
}

enum Lock {
    /// No remaining voter can overtake this option.
    Certain(OptionIx),
    /// Everyone has responded; only a count can name the result.
    FullTurnout,
}

impl Decision {
    fn lock(&self, invites: &Invites) -> Option<Lock> {
        let is_gated = self.awaits_invitees(invites);
        if !self.progress.rules.early_close || is_gated || self.responded() < self.needed() {
            return None;
        }
        let remaining = self.eligible_voters() - self.responded();
        match self.standings.certain_winner(remaining) {
            Some(winner) => Some(Lock::Certain(winner)),
            None => (remaining == 0 && !self.method.is_agreement()).then_some(Lock::FullTurnout),
        }
    }
}

impl Room {
    /// Follows anything that changes who may vote.
    pub(super) fn review_locks(&mut self, turn: &mut Turn) -> Result<()> {
        let mut ix = 0;
        while ix < self.open.len() {
            let open_before = self.open.len();
            self.review_lock(ix, turn)?;
            ix += usize::from(self.open.len() == open_before);
        }
        Ok(())
    }

    /// Seals a decision, or starts, restarts or stops its settling, as its lock now requires.
    pub(super) fn review_lock(&mut self, ix: OpenIx, turn: &mut Turn) -> Result<()> {
        let lock = self.decision(ix)?.lock(&self.invites);
        let decision = self.decision_mut(ix)?;
        let Phase::Voting { since, slate_frozen, settling: before } = decision.progress.phase
        else {
            return Ok(());
        };
        let settle_seconds = decision.progress.rules.settle_seconds;
        // `Some(None)` is a locked outcome that has no winner.
        let locked_winner = match lock {
            None => None,
            Some(_) if settle_seconds == 0 => return self.seal(ix, Ending::Counted, turn),
            Some(Lock::Certain(winner)) => Some(Some(winner)),
            Some(Lock::FullTurnout) => {
                Some(decision.with_election(|election| election.count().winner))
            }
        };
        if locked_winner == before.map(|settling| settling.winner) {
            return Ok(());
        }
        decision.progress.restarts += u32::from(before.is_some());
        if locked_winner.is_some() && decision.progress.restarts >= MAX_RESTARTS {
            return self.seal(ix, Ending::Counted, turn);
        }
        let until = turn.now.plus_seconds(settle_seconds).min(decision.ends_at());
        let settling = locked_winner.map(|winner| Settling { until, winner });
        decision.progress.phase = Phase::Voting { since, slate_frozen, settling };
        decision.save_progress(turn)
    }

    fn next_deadline(&self) -> Option<(Instant, Deadline)> {
        let decisions =
            self.open.iter().enumerate().map(|(ix, decision)| match decision.progress.phase {
                Phase::Proposing { until } => (until, Deadline::ChoicesOpen(ix)),
                Phase::Voting { settling, .. } => {
                    (settling.map_or(decision.ends_at(), |it| it.until), Deadline::Seal(ix))
                }
            });
        let expiry =
            self.invites.next_expiry().map(|(at, invite)| (at, Deadline::InviteExpires(invite)));
        let sweep = self.head.sweep_at.map(|at| (at, Deadline::SweepReplays));
        decisions.chain(expiry).chain(sweep).min()
    }

    pub(super) fn is_overdue(&self, now: Instant) -> bool {
        self.next_deadline().is_some_and(|(at, _)| at <= now)
    }

    /// Fires overdue deadlines in order, each as of its own time.
    pub(super) fn advance(&mut self, turn: &mut Turn) -> Result<()> {
        while let Some((at, deadline)) = self.next_deadline().filter(|(at, _)| *at <= turn.clock) {
            turn.now = at;
            match deadline {
                Deadline::ChoicesOpen(ix) => self.open_choices(ix, None, turn)?,
                Deadline::Seal(ix) => self.seal(ix, Ending::Counted, turn)?,
                Deadline::InviteExpires(invite) => {
                    self.invites.lapse(invite, &mut turn.ledger)?;
                    self.review_locks(turn)?;
                }
                Deadline::SweepReplays => self.sweep_replays(turn)?,
            }
        }
        Ok(())
    }

    /// When the alarm must next ring: for a deadline, or for something to send.
    pub(super) fn next_wake(&self, publishes_receipts: bool) -> Option<Instant> {
        let deadline = self.next_deadline().map(|(at, _)| at);
        let publishing = self.chain.publishing_due().filter(|_| publishes_receipts);
        [deadline, self.webhooks.next_due(self.journal.last_seq), publishing]
            .into_iter()
            .flatten()
            .min()
    }
}
