//! A room while its object is in memory.

use std::rc::{Rc, Weak};

use quorate_core::{api::RoomServer, error::Result, room::Inputs, time::Instant};
use wasm_bindgen::{JsCast, JsValue};
use wasm_bindgen_futures::spawn_local;
use worker::{State, worker_sys::DurableObjectState};

use super::{
    cache::CacheEntry, followers::Followers, pacer::Pacer, waitlist::Waitlist, watchers::Watchers,
};
use crate::{
    deployment::Deployment,
    log,
    platform::{self, SqliteStorage, SystemEntropy, management::Address},
};

/// Changes that come within this many milliseconds of a message share the next. Each two watchers
/// add one, so that a crowd cannot take up the room's time.
const BROADCAST_PAUSE: std::ops::RangeInclusive<usize> = 50..=1_000;

/// The room's state is reached only through [`LiveRoom::step`]. A step never awaits, so acts are
/// serialised: each is decided and written before another can start. Between two steps anything
/// may have happened, the room's unloading included.
pub struct LiveRoom {
    pub state: State,
    pub deployment: Rc<Deployment>,
    pub long_polls: Waitlist,
    /// It only admits them, and ends them.
    pub streams: Waitlist,
    pub followers: Followers,
    pub watchers: Watchers,
    pub pacer: Pacer,
    cached: Rc<CacheEntry>,
    this: Weak<Self>,
}

impl LiveRoom {
    pub fn new(state: DurableObjectState, deployment: Rc<Deployment>) -> Rc<Self> {
        let watchers = Watchers::new(JsValue::from(&state).unchecked_into());
        let (state, limits) = (State::from(state), &deployment.host.limits);
        Rc::new_cyclic(|this| Self {
            cached: CacheEntry::new(SqliteStorage::new(&state)),
            long_polls: Waitlist::new("long-polls", limits.waiters),
            streams: Waitlist::new("event streams", limits.streams),
            followers: Followers::default(),
            pacer: Pacer::default(),
            watchers,
            state,
            deployment: deployment.clone(),
            this: this.clone(),
        })
    }

    /// Runs one step of the room, and then wakes whoever waits on what it committed.
    pub fn step<T>(
        &self,
        work: impl FnOnce(&mut RoomServer<SqliteStorage>, &mut Inputs) -> Result<T>,
    ) -> Result<T> {
        let (host, now) = (&self.deployment.host, platform::now());
        let mut server = self.cached.borrow(now, host.limits.room_cache_megabytes)?;
        let result = work(&mut server, &mut Inputs { host, now, entropy: &mut SystemEntropy });
        server.take_milestones().into_iter().for_each(|it| log::milestone(it, server.slug()));
        let wakeups = server.take_wakeups();
        if wakeups.may_wake {
            self.long_polls.wake();
        }
        if wakeups.has_changes {
            if self.followers.note_change() {
                self.this.upgrade().into_iter().for_each(|room| spawn_local(room.relay()));
            }
            if self.watchers.note_change(wakeups.first_event) {
                self.this.upgrade().into_iter().for_each(|room| spawn_local(room.broadcast()));
            }
        }
        result
    }

    /// Tells the sockets what has changed, until nothing more has.
    async fn broadcast(self: Rc<Self>) {
        let (watchers, (shortest, longest)) = (&self.watchers, BROADCAST_PAUSE.into_inner());
        platform::sleep(0).await;
        while watchers.has_unsent() {
            for mut watcher in watchers.under_mandates() {
                let found = self.deployment.refresh(&mut watcher.credential, &watcher.site).await;
                watchers.update(watcher, found.is_ok());
            }
            let first = watchers.next_unsent().unwrap_or(u64::MAX);
            let screen = |may_read: &dyn Fn(&_) -> bool| watchers.drop_unless(may_read);
            match self.step(|server, inputs| server.changes(first, screen, inputs)) {
                Ok(message) => {
                    watchers.send(&message.json);
                    message.next_event.map(|next| watchers.note_change(Some(next)));
                }
                Err(error) => watchers.drop_all(error.code.name()),
            }
            platform::sleep((watchers.count() / 2).clamp(shortest, longest) as i64).await;
        }
    }

    /// Sends new events to the streams, until there are no more. A few streams need no pause.
    async fn relay(self: Rc<Self>) {
        platform::sleep(0).await;
        while self.followers.take_unsent() {
            self.followers
                .send(|feeds| self.step(|server, inputs| server.shared_frames(feeds, inputs)));
            platform::sleep((self.followers.count() / 2).min(*BROADCAST_PAUSE.end()) as i64).await;
        }
    }

    /// The time that the latest step saw.
    pub fn last_step(&self) -> Instant {
        self.cached.last_used()
    }

    /// Empty for an object that an alarm woke, if its room cannot be read.
    pub fn slug(&self) -> String {
        self.state.id().name().unwrap_or_else(|| self.cached.slug())
    }

    pub fn unload(&self) {
        self.cached.release();
    }

    pub async fn check_not_lost(&self) -> Result<()> {
        if self.step(|server, inputs| server.is_vacant(inputs))? {
            self.deployment.check_not_lost(Address::Id(&self.state.id().to_string())).await?;
        }
        Ok(())
    }

    /// Tells the administrator's index how the room stands.
    pub async fn send_notice(&self) -> Result<()> {
        let (notice, mark) = self.step(|server, inputs| server.notice(inputs))?;
        self.deployment.note_room(self.state.id().to_string(), notice).await?;
        self.step(|server, inputs| server.confirm_notice(mark, inputs))
    }

    /// Hands one batch of receipts to the audit log. If more remain, the alarm falls due again.
    pub async fn publish_receipts(&self) -> Result<()> {
        let (hashes, count) = self.step(|server, inputs| server.unpublished(inputs))?;
        if hashes.is_empty() {
            return Ok(());
        }
        self.deployment.log_receipts(&hashes).await?;
        self.step(|server, inputs| server.confirm_published(count, inputs))
    }
}
