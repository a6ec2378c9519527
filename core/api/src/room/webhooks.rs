//! Webhooks. A subscription is a cursor into the room's events, so the outbox is committed with
//! every act at no further cost, and delivery is in order.

use std::collections::BTreeMap;

use quorate_base::{
    digest::Digest,
    error::{Code, Result, invalid},
    site::Site,
    text::{clip, quote},
    time::Instant,
};
use quorate_store::{ALL_IDS, Ledger, Order, Record, Table};
use serde::{Deserialize, Serialize};

use super::{Room, Turn, journal::Fact, json, lens::Lens, roster::SeatIx};
use crate::{
    Call, Pass,
    replies::{self, Done, WebhookRegistered},
    requests::RegisterWebhook,
    views,
};

/// The pauses before each retry, which add up to a little over a day.
const RETRY_SECONDS: [u32; 9] = [1, 5, 30, 120, 600, 3_600, 10_800, 28_800, 43_200];
/// How long a delivery may be under way before the alarm takes it up again.
const LEASE_SECONDS: u32 = 30;
const PER_ROOM: usize = 100;
const PER_SEAT: usize = 5;

pub type WebhookIx = u64;

#[derive(Serialize, Deserialize)]
struct Subscription {
    id: String,
    owner: SeatIx,
    /// Deliveries end when this credential does.
    pass: Pass,
    /// Where it was registered, which decides the issuers that are accepted.
    site: Site,
    url: String,
    event_types: Vec<String>,
    secret: String,
    created_at: Instant,
    /// The seq of the last event that needs no more sending.
    cursor: u64,
    failures: usize,
    last_error: Option<String>,
    retry_at: Instant,
    disabled_at: Option<Instant>,
    #[serde(skip)]
    leased_until: Instant,
}

impl Record for Subscription {
    const TABLE: Table = Table::Webhook;
}

impl Subscription {
    fn wants(&self, event_type: &str) -> bool {
        self.event_types.is_empty() || self.event_types.iter().any(|wanted| wanted == event_type)
    }

    fn due_at(&self, last_seq: u64) -> Option<Instant> {
        (self.disabled_at.is_none() && self.cursor < last_seq)
            .then(|| self.retry_at.max(self.leased_until))
    }
}

/// One event, ready to post.
pub struct Delivery {
    pub seq: u64,
    pub url: String,
    pub body: String,
    /// The value of `Webhook-Signature`.
    pub signature: String,
    /// A mandate's standing must be looked up before sending.
    pub pass: Pass,
    pub site: Site,
}

pub enum Attempt {
    Delivered,
    Failed(String),
    /// There is no point in retrying.
    Refused(String),
}

#[derive(Default)]
pub struct Webhooks(BTreeMap<WebhookIx, Subscription>);

impl Webhooks {
    pub fn load(ledger: &Ledger) -> Result<Self> {
        ledger.scan(ALL_IDS, Order::Ascending).collect::<Result<_>>().map(Self)
    }

    pub fn next_due(&self, last_seq: u64) -> Option<Instant> {
        self.0.values().filter_map(|hook| hook.due_at(last_seq)).min()
    }

    /// Spares the alarm for an event that a caught-up subscriber does not want. This need not be
    /// stored: after a restart the event is skipped again.
    pub fn skip_if_unwanted(&mut self, seq: u64, event_type: &str) {
        let caught_up =
            self.0.values_mut().filter(|hook| hook.cursor + 1 == seq && !hook.wants(event_type));
        caught_up.for_each(|hook| hook.cursor = seq);
    }

    pub fn lease_due(&mut self, last_seq: u64, now: Instant) -> Vec<WebhookIx> {
        let due =
            self.0.iter_mut().filter(|(_, hook)| hook.due_at(last_seq).is_some_and(|at| at <= now));
        let lease = |(ix, hook): (&WebhookIx, &mut Subscription)| {
            hook.leased_until = now.plus_seconds(LEASE_SECONDS);
            *ix
        };
        due.map(lease).collect()
    }

    pub fn finish(
        &mut self,
        ix: WebhookIx,
        seq: u64,
        attempt: Attempt,
        turn: &mut Turn,
    ) -> Result<()> {
        let Some(hook) =
            self.0.get_mut(&ix).filter(|hook| hook.cursor < seq && hook.disabled_at.is_none())
        else {
            return Ok(());
        };
        match (attempt, RETRY_SECONDS.get(hook.failures)) {
            (Attempt::Delivered, _) => {
                (hook.cursor, hook.failures, hook.last_error) = (seq, 0, None)
            }
            (Attempt::Failed(why), Some(pause)) => {
                hook.failures += 1;
                // A lease is not stored, so it must not delay the alarm past the stored retry.
                hook.leased_until = Instant::default();
                (hook.retry_at, hook.last_error) =
                    (turn.now.plus_seconds(*pause), Some(clip(&why, 300).into_owned()));
            }
            (Attempt::Failed(why) | Attempt::Refused(why), _) => {
                (hook.disabled_at, hook.last_error) =
                    (Some(turn.now), Some(clip(&why, 300).into_owned()));
            }
        }
        turn.ledger.put(ix, hook)
    }
}

impl Room {
    pub(super) fn register_webhook(
        &mut self,
        request: RegisterWebhook,
        owner: SeatIx,
        call: &Call,
        turn: &mut Turn,
    ) -> Result<String> {
        let url =
            turn.host.outbound.check(&request.url).map_err(|why| invalid(format!("url: {why}")))?;
        let mut event_types = request.event_types.unwrap_or_default();
        if let Some(unknown) = event_types.iter().find(|name| !Fact::TYPES.contains(&name.as_str()))
        {
            return Err(invalid(format!(
                "event_types: there is no {}; the types are {}",
                quote(unknown),
                Fact::TYPES.join(", ")
            )));
        }
        event_types.sort();
        event_types.dedup();
        let hooks = &mut self.webhooks.0;
        let active = || hooks.values().filter(|hook| hook.disabled_at.is_none());
        if active().count() >= PER_ROOM
            || active().filter(|hook| hook.owner == owner).count() >= PER_SEAT
        {
            return Err(Code::AtCapacity
                .because(format!(
                    "a member can have {PER_SEAT} active webhooks, and a room {PER_ROOM}"
                ))
                .hint("unregister one first"));
        }
        let hook = Subscription {
            id: turn.entropy.name("wh_")?,
            owner,
            pass: call.pass.clone(),
            site: call.site.clone(),
            url: url.into(),
            event_types,
            secret: turn.entropy.secret("whsec_")?,
            created_at: turn.now,
            cursor: self.journal.last_seq,
            failures: 0,
            last_error: None,
            retry_at: Instant::default(),
            disabled_at: None,
            leased_until: Instant::default(),
        };
        let ix = hooks.keys().next_back().map_or(0, |last| last + 1);
        // Disabled webhooks stay visible until the room holds too many.
        let oldest_disabled =
            hooks.iter().find(|(_, hook)| hook.disabled_at.is_some()).map(|(ix, _)| *ix);
        if let Some(oldest) = oldest_disabled.filter(|_| hooks.len() >= 2 * PER_ROOM) {
            hooks.remove(&oldest);
            turn.ledger.delete::<Subscription>(oldest)?;
        }
        turn.ledger.put(ix, &hook)?;
        let hook = hooks.entry(ix).or_insert(hook);
        json(&WebhookRegistered {
            ok: true,
            webhook_id: &hook.id,
            signing_secret: &hook.secret,
            url: &hook.url,
            event_types: &hook.event_types,
        })
    }

    pub(super) fn list_webhooks(&self, owner: SeatIx) -> Result<String> {
        let webhooks = self.webhooks.0.values().filter(|hook| hook.owner == owner).map(|hook| {
            replies::Webhook {
                id: &hook.id,
                url: &hook.url,
                event_types: &hook.event_types,
                created_at: hook.created_at.iso(),
                disabled_at: hook.disabled_at.map(Instant::iso),
                last_error: hook.last_error.as_deref(),
                next_attempt_at: (hook.failures > 0 && hook.disabled_at.is_none())
                    .then(|| hook.retry_at.iso()),
            }
        });
        json(&replies::Webhooks { slug: &self.head.slug, webhooks: webhooks.collect() })
    }

    pub(super) fn unregister_webhook(
        &mut self,
        id: &str,
        owner: SeatIx,
        turn: &mut Turn,
    ) -> Result<String> {
        let found =
            self.webhooks.0.iter_mut().find(|(_, hook)| hook.id == id && hook.owner == owner);
        let (ix, hook) = found.ok_or_else(|| {
            Code::NotFound.because(format!("you have no webhook with the id {}", quote(id)))
        })?;
        if hook.disabled_at.is_none() {
            hook.disabled_at = Some(turn.now);
            turn.ledger.put(*ix, hook)?;
        }
        json(&Done { ok: true })
    }

    /// A leased subscription's next event. `None` ends the lease.
    pub(super) fn next_delivery(
        &mut self,
        ix: WebhookIx,
        turn: &mut Turn,
    ) -> Result<Option<Delivery>> {
        let last_seq = self.journal.last_seq;
        let is_ready =
            |hook: &&Subscription| hook.due_at(last_seq).is_some() && hook.retry_at <= turn.now;
        let mut delivery = None;
        if let Some(hook) = self.webhooks.0.get(&ix).filter(is_ready) {
            match self.readmit(&hook.pass, turn.now) {
                Ok(Some(_)) => delivery = self.first_wanted(hook, turn)?,
                _ => self.webhooks.finish(
                    ix,
                    last_seq,
                    Attempt::Refused("the credential that registered it has ended".into()),
                    turn,
                )?,
            }
            if delivery.is_none() {
                self.webhooks.finish(ix, last_seq, Attempt::Delivered, turn)?;
            }
        }
        if let Some(hook) = self.webhooks.0.get_mut(&ix) {
            hook.leased_until =
                delivery.as_ref().map(|_| turn.now.plus_seconds(LEASE_SECONDS)).unwrap_or_default();
        }
        Ok(delivery)
    }

    fn first_wanted(&self, hook: &Subscription, turn: &Turn) -> Result<Option<Delivery>> {
        #[derive(Serialize)]
        struct Body<'a> {
            #[serde(flatten)]
            event: views::Event,
            slug: &'a str,
        }
        let mut events = self.journal.after(hook.cursor, &turn.ledger);
        let wanted = events.find(|row| {
            row.as_ref().map_or(true, |(_, event)| hook.wants(event.fact.event_type()))
        });
        let Some((seq, event)) = wanted.transpose()? else { return Ok(None) };
        let body = json(&Body {
            event: Lens::new(self, &turn.ledger).event(seq, &event)?,
            slug: &self.head.slug,
        })?;
        let time = turn.clock.unix_seconds();
        let signature =
            format!("t={time},v1={}", Digest::keyed(&hook.secret, format!("{time}.{body}")));
        Ok(Some(Delivery {
            seq,
            url: hook.url.clone(),
            body,
            signature,
            pass: hook.pass.clone(),
            site: hook.site.clone(),
        }))
    }
}
