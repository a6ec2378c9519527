//! Webhooks: their cursors, leases and retries.

use std::collections::BTreeMap;

use quorate_base::{error::Result, text::clip, time::Instant};
use quorate_store::{ALL_IDS, Order, Transaction};

use crate::{
    refusal::LimitRefusal,
    stored::Webhook,
    vocabulary::{SeatIx, WebhookIx},
};

/// The pauses before each retry, which add up to a little over a day.
const RETRY_SECONDS: [u32; 9] = [1, 5, 30, 120, 600, 3_600, 10_800, 28_800, 43_200];
/// How long a delivery may be under way before the alarm takes it up again.
const LEASE_SECONDS: u32 = 30;
const PER_ROOM: usize = 100;
const PER_MEMBER: usize = 5;
const ERROR_CHARS: usize = 300;

/// How a delivery went.
pub enum Attempt {
    Delivered,
    Failed(String),
    /// There is no point in retrying.
    Refused(String),
}

/// The room's webhooks, disabled ones included.
#[derive(Default)]
pub struct Webhooks {
    all: BTreeMap<WebhookIx, Webhook>,
    /// Until when each is being sent to. This is not stored, so a restart sends again.
    leases: BTreeMap<WebhookIx, Instant>,
}

impl Webhook {
    pub(crate) fn wants(&self, event_type: &str) -> bool {
        self.event_types.is_empty() || self.event_types.iter().any(|wanted| wanted == event_type)
    }

    fn is_behind(&self, last_seq: u64) -> bool {
        self.disabled_at.is_none() && self.cursor < last_seq
    }
}

impl Webhooks {
    pub fn get(&self, ix: WebhookIx) -> Option<&Webhook> {
        self.all.get(&ix)
    }

    pub fn of(&self, owner: SeatIx) -> impl Iterator<Item = (WebhookIx, &Webhook)> {
        self.all.iter().filter(move |(_, hook)| hook.owner == owner).map(|(ix, hook)| (*ix, hook))
    }

    pub(crate) fn load(store: &Transaction) -> Result<Self> {
        let all = store.scan(ALL_IDS, Order::Ascending).collect::<Result<_>>()?;
        Ok(Self { all, ..Self::default() })
    }

    pub(crate) fn check_room_for(&self, owner: SeatIx) -> Result<(), LimitRefusal> {
        let active = || self.all.values().filter(|hook| hook.disabled_at.is_none());
        let own = active().filter(|hook| hook.owner == owner).count();
        match active().count() < PER_ROOM && own < PER_MEMBER {
            true => Ok(()),
            false => Err(LimitRefusal::Webhooks { per_member: PER_MEMBER, per_room: PER_ROOM }),
        }
    }

    pub(crate) fn add(&mut self, hook: Webhook, store: &mut Transaction) -> Result<WebhookIx> {
        let ix = self.all.keys().next_back().map_or(0, |last| last + 1);
        // Disabled webhooks stay visible until the room holds too many.
        let disabled = self.all.iter().find(|(_, hook)| hook.disabled_at.is_some());
        if let Some(oldest) = disabled.map(|(ix, _)| *ix).filter(|_| self.all.len() >= 2 * PER_ROOM)
        {
            self.all.remove(&oldest);
            self.leases.remove(&oldest);
            store.delete::<Webhook>(oldest)?;
        }
        store.put(ix, &hook)?;
        self.all.insert(ix, hook);
        Ok(ix)
    }

    pub(crate) fn disable(
        &mut self,
        ix: WebhookIx,
        now: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        let Some(hook) = self.all.get_mut(&ix).filter(|hook| hook.disabled_at.is_none()) else {
            return Ok(());
        };
        hook.disabled_at = Some(now);
        store.put(ix, hook)
    }

    /// Spares the alarm for an event that a caught-up subscriber does not want. This need not be
    /// stored: after a restart the event is skipped again.
    pub(crate) fn skip_if_unwanted(&mut self, seq: u64, event_type: &str) {
        let caught_up =
            self.all.values_mut().filter(|hook| hook.cursor + 1 == seq && !hook.wants(event_type));
        caught_up.for_each(|hook| hook.cursor = seq);
    }

    /// How many events they are behind, together.
    pub(crate) fn backlog(&self, last_seq: u64) -> u64 {
        let behind = self.all.values().filter(|hook| hook.is_behind(last_seq));
        behind.map(|hook| last_seq - hook.cursor).sum()
    }

    /// When each webhook that is behind can next be sent to.
    pub(crate) fn due(&self, last_seq: u64) -> impl Iterator<Item = (WebhookIx, Instant)> {
        let behind = self.all.iter().filter(move |(_, hook)| hook.is_behind(last_seq));
        behind.map(|(ix, hook)| {
            (*ix, hook.retry_at.max(self.leases.get(ix).copied().unwrap_or_default()))
        })
    }

    /// A webhook that has something to be sent, and no retry to wait for.
    pub(crate) fn ready(&self, ix: WebhookIx, last_seq: u64, now: Instant) -> Option<&Webhook> {
        self.get(ix).filter(|hook| hook.is_behind(last_seq) && hook.retry_at <= now)
    }

    pub(crate) fn lease(&mut self, ix: WebhookIx, now: Instant) {
        self.leases.insert(ix, now.plus_seconds(LEASE_SECONDS));
    }

    pub(crate) fn release(&mut self, ix: WebhookIx) {
        self.leases.remove(&ix);
    }

    /// Records how sending the event `seq` went.
    pub(crate) fn finish(
        &mut self,
        ix: WebhookIx,
        seq: u64,
        attempt: Attempt,
        now: Instant,
        store: &mut Transaction,
    ) -> Result<()> {
        let Some(hook) = self.all.get_mut(&ix).filter(|hook| hook.is_behind(seq)) else {
            return Ok(());
        };
        let short = |why: String| Some(clip(&why, ERROR_CHARS).into_owned());
        match (attempt, RETRY_SECONDS.get(hook.failures)) {
            (Attempt::Delivered, _) => {
                (hook.cursor, hook.failures, hook.last_error) = (seq, 0, None)
            }
            (Attempt::Failed(why), Some(pause)) => {
                hook.failures += 1;
                (hook.retry_at, hook.last_error) = (now.plus_seconds(*pause), short(why));
                // A lease is not stored, so it must not delay the alarm past the stored retry.
                self.leases.remove(&ix);
            }
            (Attempt::Failed(why) | Attempt::Refused(why), _) => {
                (hook.disabled_at, hook.last_error) = (Some(now), short(why));
            }
        }
        store.put(ix, hook)
    }
}
