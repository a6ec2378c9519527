//! Registering and disabling webhooks.

use quorate_base::{site::Site, time::Instant};

use crate::{
    refusal::{MembershipRefusal, Refusal},
    room::{Change, Room},
    stored::{Credential, Webhook},
    vocabulary::{SeatIx, WebhookIx},
};

pub struct Subscription {
    /// It must have passed the host's guard on outbound addresses.
    pub url: String,
    pub event_types: Vec<String>,
    pub credential: Credential,
    pub site: Site,
}

pub fn register(
    room: &Room,
    owner: SeatIx,
    subscription: Subscription,
) -> Result<Change<WebhookIx>, Refusal> {
    room.webhooks.check_room_for(owner)?;
    let Subscription { url, event_types, credential, site } = subscription;
    Ok(Change::new(move |room, turn| {
        let hook = Webhook {
            id: turn.entropy.name("wh_")?,
            owner,
            credential,
            site,
            url,
            event_types,
            secret: turn.entropy.secret("whsec_")?,
            created_at: turn.now,
            cursor: room.last_seq(),
            failures: 0,
            last_error: None,
            retry_at: Instant::default(),
            disabled_at: None,
        };
        room.webhooks.add(hook, &mut turn.store)
    }))
}

pub fn unregister(room: &Room, owner: SeatIx, id: &str) -> Result<Change<()>, Refusal> {
    let found = room.webhooks.of(owner).find(|(_, hook)| hook.id == id);
    let (ix, _) = found.ok_or_else(|| MembershipRefusal::NoSuchWebhook(id.to_owned()))?;
    Ok(Change::new(move |room, turn| room.webhooks.disable(ix, turn.now, &mut turn.store)))
}
