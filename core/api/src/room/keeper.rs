//! Runs a room against its storage: loads it, moves time, and commits each act.

use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result},
    ids::Entropy,
    time::Instant,
};
use quorate_settings::Host;
use quorate_store::{Ledger, Storage, migrate};

use super::{
    Attempt, Delivery, Feed, Pages, Reply, Room, Turn, Wait, WebhookIx, passwords::Guess, replay,
    tombstone,
};
use crate::{Call, Op, Request};

/// Everything that a room depends on besides its storage and the call.
pub struct Inputs<'a> {
    pub host: &'a Host,
    pub now: Instant,
    pub entropy: &'a mut dyn Entropy,
}

/// What those who are waiting should hear of the latest commits.
#[derive(Clone, Copy, Debug, Default)]
pub struct News {
    pub has_events: bool,
    /// Whether a long-poll might now be over. An ordinary choice or join ends none.
    pub may_wake: bool,
}

impl News {
    const EVERYTHING: Self = Self { has_events: true, may_wake: true };
}

pub fn room_not_found() -> ApiError {
    Code::RoomNotFound
        .because("there is no such room")
        .hint("check the slug: it is the last part of the room's /r/<slug> link")
}

pub struct Keeper<S> {
    storage: S,
    /// A cache of storage, dropped whenever the two might differ.
    room: Option<Room>,
    /// The alarm rings by this time. An early alarm does no harm, so it is only ever moved forward.
    armed: Option<Instant>,
    news: News,
}

impl<S: Storage> Keeper<S> {
    pub fn new(storage: S) -> Self {
        Self { storage, room: None, armed: None, news: News::default() }
    }

    pub fn storage(&mut self) -> &mut S {
        &mut self.storage
    }

    /// Frees the room's memory. The next call loads it again.
    pub fn unload(&mut self) {
        self.room = None;
    }

    pub fn take_news(&mut self) -> News {
        std::mem::take(&mut self.news)
    }

    /// `stretched` answers an earlier [`Reply::Stretch`].
    pub fn handle(
        &mut self,
        call: &Call,
        stretched: Option<Digest>,
        inputs: &mut Inputs,
    ) -> Result<Reply> {
        let request = call.op.parse(&call.arguments);
        if call.op == Op::CreateRoom && !call.replay_only && !self.load(inputs)? {
            return self.create(request?, call, stretched, inputs);
        }
        // The outer result decides whether to commit. A wrong password is refused, yet counted.
        let reply = self.act(inputs, |room, turn| {
            if let Some(key) = &call.replay {
                if let Some(grant) = call.pass.grant() {
                    grant.check_validity(turn.now)?;
                }
                let is_revoked = call.pass.grant().is_some_and(|grant| grant.revoked);
                if let Some(reply) = replay::recall(key, turn)?.filter(|_| !is_revoked) {
                    return Ok(Ok(Reply::Json(reply)));
                }
            }
            if call.replay_only {
                return Err(room_not_found());
            }
            let password = room.password_offered(call, request.as_ref().ok());
            if let Some(password) = password {
                match room.try_password(call, stretched, turn)? {
                    Guess::Right => {}
                    Guess::Unstretched => return Ok(Ok(Reply::Stretch(password.to_owned()))),
                    Guess::Wrong => {
                        return Ok(Err(
                            Code::InvalidPassword.because("that is not the room's password")
                        ));
                    }
                }
            }
            let caller = room.authorize(call, request.as_ref().ok(), password.is_some(), turn)?;
            turn.metered = caller.grant.is_some() && call.op.mutates();
            let reply = room.perform(request?, call, &caller, turn)?;
            if let (Some(key), Reply::Json(reply), false) =
                (&call.replay, &reply, call.op == Op::DeleteRoom)
            {
                room.remember_reply(key, reply, turn)?;
            }
            Ok(Ok(reply))
        })??;
        if call.op == Op::DeleteRoom && matches!(reply, Reply::Json(_)) {
            let reserved_until = self.room.take().and_then(|room| room.head.slug_recurs_until);
            (self.armed, self.news) = (None, News::EVERYTHING);
            tombstone::bury(&mut self.storage, reserved_until, inputs.now)?;
        }
        Ok(reply)
    }

    fn create(
        &mut self,
        request: Request,
        call: &Call,
        stretched: Option<Digest>,
        inputs: &mut Inputs,
    ) -> Result<Reply> {
        let Request::CreateRoom(request) = request else { return Err(room_not_found()) };
        if let (Some(password), None) = (&request.password, stretched) {
            return Ok(Reply::Stretch(password.to_string()));
        }
        let mut turn = Turn::new(&self.storage, inputs, Instant::default());
        tombstone::check_is_free(&turn.ledger)?;
        let (mut room, reply) = Room::create(request, call, stretched, &mut turn)?;
        if let Some(key) = &call.replay {
            room.remember_reply(key, &reply, &mut turn)?;
        }
        let effects = turn.finish();
        self.commit(room, effects, inputs)?;
        Ok(Reply::Json(reply))
    }

    pub fn poll(&mut self, wait: &mut Wait, inputs: &mut Inputs) -> Result<Option<String>> {
        self.act(inputs, |room, turn| room.poll(wait, turn))
    }

    pub fn frames(&mut self, feed: &mut Feed, inputs: &mut Inputs) -> Result<String> {
        self.act(inputs, |room, turn| room.frames(feed, turn))
    }

    pub fn next_chunk(&mut self, pages: &mut Pages, inputs: &mut Inputs) -> Result<String> {
        self.act(inputs, |room, turn| room.next_chunk(pages, turn))
    }

    /// Handles the alarm. Returns the webhooks to send for, and whether receipts await publishing.
    pub fn ring(&mut self, inputs: &mut Inputs) -> Result<(Vec<WebhookIx>, bool)> {
        if !self.load(inputs)? {
            return tombstone::tend(&mut self.storage, inputs.now).map(|()| (Vec::new(), false));
        }
        self.armed = None;
        self.act(inputs, |room, turn| {
            let publishes = turn.host.audit_log
                && room.chain.publishing_due().is_some_and(|at| at <= turn.clock);
            if publishes {
                room.chain.defer_publishing(turn.clock);
            }
            Ok((room.webhooks.lease_due(room.journal.last_seq, turn.clock), publishes))
        })
    }

    pub fn next_delivery(
        &mut self,
        webhook: WebhookIx,
        inputs: &mut Inputs,
    ) -> Result<Option<Delivery>> {
        self.act(inputs, |room, turn| room.next_delivery(webhook, turn))
    }

    pub fn finish_delivery(
        &mut self,
        webhook: WebhookIx,
        seq: u64,
        attempt: Attempt,
        inputs: &mut Inputs,
    ) -> Result<()> {
        self.act(inputs, |room, turn| room.webhooks.finish(webhook, seq, attempt, turn))
    }

    /// Receipt hashes that have not been handed on, and the count to confirm once they have.
    pub fn unpublished(&mut self, inputs: &mut Inputs) -> Result<(Vec<Digest>, u32)> {
        self.act(inputs, |room, turn| room.chain.unpublished(&turn.ledger))
    }

    pub fn confirm_published(&mut self, count: u32, inputs: &mut Inputs) -> Result<()> {
        self.act(inputs, |room, turn| room.chain.confirm_published(count, &mut turn.ledger))
    }

    /// Whether there is a room.
    fn load(&mut self, inputs: &Inputs) -> Result<bool> {
        if self.room.is_none() {
            migrate(&mut self.storage)?;
            let Some(room) = Room::load(&Ledger::new(&self.storage))? else { return Ok(false) };
            // The commit that made a deadline also armed the alarm, so reading need not write.
            self.armed = room.next_wake(inputs.host.audit_log).filter(|at| *at > inputs.now);
            self.room = Some(room);
        }
        Ok(true)
    }

    /// Moves time first, in a commit of its own, which stands even if the act is then refused.
    fn act<T>(
        &mut self,
        inputs: &mut Inputs,
        act: impl FnOnce(&mut Room, &mut Turn) -> Result<T>,
    ) -> Result<T> {
        self.load(inputs)?;
        if self.room.as_ref().is_some_and(|room| room.is_overdue(inputs.now)) {
            self.transact(inputs, Room::advance)?;
        }
        self.transact(inputs, act)
    }

    fn transact<T>(
        &mut self,
        inputs: &mut Inputs,
        act: impl FnOnce(&mut Room, &mut Turn) -> Result<T>,
    ) -> Result<T> {
        // The room is put back only when it is known to equal storage.
        let mut room = self.room.take().ok_or_else(room_not_found)?;
        let mut turn = Turn::new(&self.storage, inputs, room.journal.last_at);
        let result = act(&mut room, &mut turn);
        let effects = turn.finish();
        match &result {
            Ok(_) => self.commit(room, effects, inputs)?,
            Err(error) if error.code != Code::Internal && effects.0.is_empty() => {
                self.room = Some(room)
            }
            Err(_) => {}
        }
        result
    }

    fn commit(
        &mut self,
        mut room: Room,
        (mut commit, news): Effects,
        inputs: &Inputs,
    ) -> Result<()> {
        if !commit.is_empty() {
            room.shared_view.take();
        }
        // An alarm set for the very moment at which one is ringing can be lost.
        let wake =
            room.next_wake(inputs.host.audit_log).map(|at| at.max(Instant(inputs.now.0 + 1)));
        commit.alarm = wake.filter(|wake| self.armed.is_none_or(|armed| *wake < armed));
        // Set before the write, since one that reports failure may yet have been stored.
        self.news.has_events |= news.has_events;
        self.news.may_wake |= news.may_wake;
        if !commit.is_empty() {
            self.storage.commit(&commit)?;
        }
        (self.room, self.armed) = (Some(room), commit.alarm.or(self.armed));
        Ok(())
    }
}

type Effects = (quorate_store::Commit, News);

impl<'a> Turn<'a> {
    /// A room's time never runs back before `latest`, whatever the platform's clock does.
    fn new(storage: &'a dyn Storage, inputs: &'a mut Inputs, latest: Instant) -> Self {
        let Inputs { host, now, entropy } = inputs;
        Self {
            ledger: Ledger::new(storage),
            host,
            entropy: *entropy,
            now: latest.max(*now),
            clock: *now,
            metered: false,
            news: News::default(),
        }
    }

    fn finish(self) -> Effects {
        (self.ledger.into_commit(), self.news)
    }
}
