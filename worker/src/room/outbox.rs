//! The alarm, and the sending that it starts. Alarms never overlap, so the handler does not wait
//! for any receiver: a slow one would otherwise delay the next seal.

use std::{cell::RefCell, collections::HashSet, rc::Rc};

use async_lock::Semaphore;
use quorate_core::{
    error::{ApiError, Code, Result},
    room::{Attempt, Delivery, WebhookIx},
    settings::Runtime,
};

use super::Resident;
use crate::{log, outbound, platform};

/// After a failure. The platform's own retries give up within minutes.
const RING_AGAIN_SECONDS: u32 = 15;

/// The webhooks that are being sent to. A room forgets its leases when it is unloaded; this stays.
pub struct Outbox {
    sending: RefCell<HashSet<WebhookIx>>,
    connections: Semaphore,
}

impl Outbox {
    /// Cloudflare queues a seventh request, which would use up its time behind silent receivers.
    pub fn new(runtime: Runtime) -> Self {
        let connections = if runtime == Runtime::Cloudflare { 5 } else { u16::MAX.into() };
        Self { sending: RefCell::default(), connections: Semaphore::new(connections) }
    }
}

impl Resident {
    pub(super) fn ring(self: Rc<Self>) -> Result<()> {
        let (webhooks, publishes) = match self.step(|keeper, inputs| keeper.ring(inputs)) {
            Ok(work) => work,
            Err(error) => {
                self.log_failure("alarm", &error);
                return self.step(|keeper, _| {
                    keeper.storage().set_alarm(platform::now().plus_seconds(RING_AGAIN_SECONDS))
                });
            }
        };
        for webhook in webhooks {
            if !self.outbox.sending.borrow_mut().insert(webhook) {
                continue;
            }
            self.in_background("webhook", async move |room| {
                let result = room.deliver_all(webhook).await;
                room.outbox.sending.borrow_mut().remove(&webhook);
                result
            });
        }
        if publishes {
            self.in_background("audit_log", async |room| room.publish_receipts().await);
        }
        Ok(())
    }

    /// The room has leased the work and armed the alarm, so whatever fails is taken up again.
    fn in_background(
        self: &Rc<Self>,
        task: &'static str,
        work: impl AsyncFnOnce(&Self) -> Result<()> + 'static,
    ) {
        let room = self.clone();
        self.state.wait_until(async move {
            if let Some(error) =
                work(&room).await.err().filter(|error| error.code != Code::RoomNotFound)
            {
                room.log_failure(task, &error);
            }
        });
    }

    fn log_failure(&self, task: &str, error: &ApiError) {
        log::background_failure(task, error, &self.state.id().name().unwrap_or_default());
    }

    async fn deliver_all(&self, webhook: WebhookIx) -> Result<()> {
        loop {
            let _connection = self.outbox.connections.acquire().await;
            let next = self.step(|keeper, inputs| keeper.next_delivery(webhook, inputs))?;
            let Some(delivery) = next else { return Ok(()) };
            let seq = delivery.seq;
            let attempt = self.deliver(delivery).await;
            if let Attempt::Failed(why) | Attempt::Refused(why) = &attempt {
                self.log_failure("webhook", &Code::Unavailable.because(why));
            }
            self.step(|keeper, inputs| keeper.finish_delivery(webhook, seq, attempt, inputs))?;
        }
    }

    async fn deliver(&self, mut delivery: Delivery) -> Attempt {
        let standing = self.deployment.refresh(&mut delivery.pass, &delivery.site).await;
        match standing
            .and_then(|()| delivery.pass.grant().map_or(Ok(()), |grant| grant.check_revocation()))
        {
            Err(error) if error.code == Code::IssuerUnavailable => {
                return Attempt::Failed(error.message.clone());
            }
            Err(error) => return Attempt::Refused(error.message.clone()),
            Ok(()) => {}
        }
        let headers =
            [("content-type", "application/json"), ("webhook-signature", &delivery.signature)];
        match outbound::post(&self.deployment.host, &delivery.url, &headers, &delivery.body).await {
            Ok(()) => Attempt::Delivered,
            Err(why) => Attempt::Failed(why),
        }
    }

    pub(super) async fn publish_receipts(&self) -> Result<()> {
        loop {
            let (hashes, count) = self.step(|keeper, inputs| keeper.unpublished(inputs))?;
            if hashes.is_empty() {
                return Ok(());
            }
            self.deployment.log_receipts(&hashes).await?;
            self.step(|keeper, inputs| keeper.confirm_published(count, inputs))?;
        }
    }
}
