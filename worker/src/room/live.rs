//! A room while its object is in memory.

use std::rc::Rc;

use quorate_core::{api::RoomServer, error::Result, room::Inputs, time::Instant};
use worker::State;

use super::{cache::CacheEntry, pacer::Pacer, waitlist::Waitlist};
use crate::{
    deployment::Deployment,
    platform::{self, SqliteStorage, SystemEntropy},
};

/// The room's state is reached only through [`LiveRoom::step`]. A step never awaits, so acts are
/// serialised: each is decided and written before another can start. Between two steps anything
/// may have happened, the room's unloading included.
pub struct LiveRoom {
    pub state: State,
    pub deployment: Rc<Deployment>,
    pub long_polls: Waitlist,
    pub streams: Waitlist,
    pub pacer: Pacer,
    cached: Rc<CacheEntry>,
}

impl LiveRoom {
    pub fn new(state: State, deployment: Rc<Deployment>) -> Self {
        let limits = &deployment.host.limits;
        Self {
            cached: CacheEntry::new(SqliteStorage::new(&state)),
            long_polls: Waitlist::new("long-polls", limits.waiters),
            streams: Waitlist::new("event streams", limits.streams),
            pacer: Pacer::default(),
            state,
            deployment,
        }
    }

    /// Runs one step of the room, and then wakes whoever waits on what it committed.
    pub fn step<T>(
        &self,
        work: impl FnOnce(&mut RoomServer<SqliteStorage>, &mut Inputs) -> Result<T>,
    ) -> Result<T> {
        let (host, now) = (&self.deployment.host, platform::now());
        let mut server = self.cached.borrow(now, host.limits.room_cache_megabytes)?;
        let result = work(&mut server, &mut Inputs { host, now, entropy: &mut SystemEntropy });
        let wakeups = server.take_wakeups();
        if wakeups.may_wake {
            self.long_polls.wake();
        }
        if wakeups.has_events {
            self.streams.wake();
        }
        result
    }

    /// The time that the latest step saw.
    pub fn last_step(&self) -> Instant {
        self.cached.last_used()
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
