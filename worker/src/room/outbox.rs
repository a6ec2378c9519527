//! The alarm, and the sending that it starts. Alarms never overlap, so the handler does not wait
//! for any receiver: a slow one would otherwise delay the next seal.

use std::{
    cell::{Cell, RefCell},
    collections::HashSet,
    rc::Rc,
};

use async_lock::Semaphore;
use quorate_core::{
    api::Delivery,
    error::{ApiError, Code, Result},
    room::{Attempt, WebhookIx},
    settings::Runtime,
    time::Instant,
};

use super::{live::LiveRoom, mail};
use crate::{log, outbound, platform};

/// After a failure. The platform's own retries give up within minutes.
const ALARM_RETRY_SECONDS: u32 = 15;
/// Of the 50 that Cloudflare's free plan allows one alarm. The rest are for the log, the index and mail.
const SUBREQUESTS: u32 = 46;

/// Sends a room's webhooks, mail and receipts. The room stores what is owed; this holds only what is
/// under way, which outlives the room's unloading.
pub struct Outbox {
    room: Rc<LiveRoom>,
    sending: RefCell<HashSet<WebhookIx>>,
    /// Webhooks with more to send, for which the last alarm had no subrequests left.
    postponed: RefCell<Vec<WebhookIx>>,
    is_mailing: Cell<bool>,
    subrequests_left: Cell<u32>,
    connections: Semaphore,
}

impl Outbox {
    pub fn new(room: Rc<LiveRoom>) -> Rc<Self> {
        // Cloudflare queues a seventh request, which would use up its time behind silent receivers.
        let is_cloudflare = room.deployment.host.runtime == Runtime::Cloudflare;
        Rc::new(Self {
            room,
            sending: RefCell::default(),
            postponed: RefCell::default(),
            is_mailing: Cell::new(false),
            subrequests_left: Cell::new(0),
            connections: Semaphore::new(if is_cloudflare { 5 } else { u16::MAX.into() }),
        })
    }

    pub fn handle_alarm(self: Rc<Self>) -> Result<()> {
        let due = match self.room.step(|server, inputs| server.handle_alarm(inputs)) {
            Ok(work) => work,
            Err(error) => {
                self.log_failure("alarm", &error);
                return self.set_alarm(platform::now().plus_seconds(ALARM_RETRY_SECONDS));
            }
        };
        platform::descriptors::stays_open(&self.room.slug());
        let is_limited = self.room.deployment.host.runtime == Runtime::Cloudflare;
        self.subrequests_left.set(if is_limited { SUBREQUESTS } else { u32::MAX });
        for webhook in self.postponed.take().into_iter().chain(due.webhooks) {
            if !self.sending.borrow_mut().insert(webhook) {
                continue;
            }
            self.in_background("webhook", async move |outbox| {
                let result = outbox.deliver_all(webhook).await;
                outbox.sending.borrow_mut().remove(&webhook);
                result
            });
        }
        if due.has_mail && !self.is_mailing.replace(true) {
            self.in_background("mail", async |outbox| {
                let result = mail::send(&outbox.room).await;
                outbox.is_mailing.set(false);
                result
            });
        }
        if due.has_unpublished_receipts {
            self.in_background("audit_log", async |outbox| outbox.room.publish_receipts().await);
        }
        if due.has_notice {
            self.in_background("index", async |outbox| outbox.room.send_notice().await);
        }
        Ok(())
    }

    fn set_alarm(&self, at: Instant) -> Result<()> {
        self.room.step(|server, _| server.storage().set_alarm(at))
    }

    /// The room has leased the work and armed the alarm, so whatever fails is taken up again.
    fn in_background(
        self: &Rc<Self>,
        task: &'static str,
        work: impl AsyncFnOnce(&Self) -> Result<()> + 'static,
    ) {
        let outbox = self.clone();
        self.room.state.wait_until(async move {
            if let Err(error) = work(&outbox).await
                && !matches!(error.code, Code::RoomNotFound | Code::Suspended | Code::Moved)
            {
                outbox.log_failure(task, &error);
            }
        });
    }

    fn log_failure(&self, task: &str, error: &ApiError) {
        log::background_failure(task, error, &self.room.slug());
    }

    async fn deliver_all(&self, webhook: WebhookIx) -> Result<()> {
        loop {
            let _connection = self.connections.acquire().await;
            if self.subrequests_left.get() < 2 {
                return self.postpone(webhook);
            }
            let next = self.room.step(|server, inputs| server.next_delivery(webhook, inputs))?;
            let Some(delivery) = next else { return Ok(()) };
            // Under a mandate, the issuer's document may have to be fetched first.
            let cost = if delivery.credential.grant().is_some() { 2 } else { 1 };
            self.subrequests_left.set(self.subrequests_left.get() - cost);
            let seq = delivery.seq;
            let attempt = self.deliver(delivery).await;
            if let Attempt::Failed(why) | Attempt::Refused(why) = &attempt {
                self.log_failure("webhook", &Code::Unavailable.because(why));
            }
            self.room
                .step(|server, inputs| server.finish_delivery(webhook, seq, attempt, inputs))?;
        }
    }

    /// Leaves the rest to a new alarm. No attempt is recorded, since no receiver is at fault.
    fn postpone(&self, webhook: WebhookIx) -> Result<()> {
        let is_first = self.postponed.borrow().is_empty();
        self.postponed.borrow_mut().push(webhook);
        if is_first { self.set_alarm(Instant(platform::now().0 + 1)) } else { Ok(()) }
    }

    async fn deliver(&self, mut delivery: Delivery) -> Attempt {
        let deployment = &self.room.deployment;
        let standing = deployment.refresh(&mut delivery.credential, &delivery.site).await;
        match standing.and_then(|()| {
            delivery.credential.grant().map_or(Ok(()), |grant| grant.check_revocation())
        }) {
            Err(error) if error.code == Code::IssuerUnavailable => {
                return Attempt::Failed(error.message.clone());
            }
            Err(error) => return Attempt::Refused(error.message.clone()),
            Ok(()) => {}
        }
        let headers =
            [("content-type", "application/json"), ("webhook-signature", &delivery.signature)];
        match outbound::post(&deployment.host, &delivery.url, &headers, &delivery.body).await {
            Ok(()) => Attempt::Delivered,
            Err(why) => Attempt::Failed(why),
        }
    }
}
