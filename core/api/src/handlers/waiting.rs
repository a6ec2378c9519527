//! Waits: GRP's `next-action`, and the two tools.

use quorate_base::{
    error::{Result, invalid},
    time::Instant,
};
use quorate_room::{Wait, WaitTarget};

use super::context::{Context, Handled};
use crate::{
    long_poll::{Cursor, LongPoll},
    operations::{Handle, ReplyTo, op},
    reply::Reply,
    requests::{self, MAX_WAIT_SECONDS, NextAction, WaitFor, WaitOutcome},
};

const DEFAULT_WAIT_SECONDS: f64 = 25.0;

impl Context<'_, '_> {
    fn wait(&self, target: WaitTarget, since: Option<u64>, seconds: Option<f64>) -> Result<Wait> {
        let seconds = seconds.unwrap_or(DEFAULT_WAIT_SECONDS);
        if seconds.is_nan() || seconds < 0.0 {
            return Err(invalid("wait: must be a number of seconds, zero or more"));
        }
        let now = self.turn.clock();
        let until = Instant(now.0 + (seconds.min(MAX_WAIT_SECONDS.into()) * 1000.0) as i64);
        Ok(Wait::new(self.room, self.call.credential.clone(), (target, since), now, until))
    }

    fn hold<O>(&mut self, wait: Wait, cursor: Option<Cursor>) -> Handled<O> {
        let (says_ok, wording, now) = (self.says_ok, self.call.wording(), self.turn.clock());
        let mut poll = LongPoll { wait, says_ok, wording, cursor };
        Ok(ReplyTo::new(match poll.poll(self.room, self.turn)? {
            Some(reply) => Reply::Json(reply),
            None if poll.wait.until > now => Reply::Wait(poll),
            None => Reply::Json(poll.timed_out(now)?),
        }))
    }
}

impl Handle<op::NextAction, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: NextAction) -> Handled<op::NextAction> {
        let target = request.target.unwrap_or(WaitTarget::MyChoice);
        self.hold(self.wait(target, request.since_seq, request.wait)?, None)
    }
}

impl Handle<op::Wait, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: requests::Wait) -> Handled<op::Wait> {
        let head = self.room.last_seq();
        let since = request.since.map_or(head, |since| since.min(head));
        let wait = |target| self.wait(target, Some(since), request.wait);
        let wait = match (request.target, request.since) {
            (Some(WaitFor::Discussion), _) => wait(WaitTarget::Activity)?.despite_choices_owed(),
            (None, Some(_)) => wait(WaitTarget::Activity)?,
            (Some(WaitFor::MyChoice), _) | (None, None) => {
                wait(WaitTarget::MyChoice)?.telling_every_result()
            }
        };
        self.hold(wait, Some(Cursor { seat: self.seat()?, since }))
    }
}

impl Handle<op::WaitOutcome, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: WaitOutcome) -> Handled<op::WaitOutcome> {
        let wait = self.wait(WaitTarget::Completion, request.since_seq, request.wait)?;
        self.hold(wait.telling_every_result(), None)
    }
}
