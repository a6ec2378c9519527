//! Working through the outboxes: what is due, what to send next, and how it went.

use std::rc::Rc;

use quorate_base::{digest::Digest, error::Result, time::Instant};

use crate::{
    access::readmit, disclosure::Reader, outboxes::Attempt, room::Room, stored::Event, turn::Turn,
    vocabulary::WebhookIx,
};

/// What an alarm has leased. Whatever is not finished in time falls due again.
#[derive(Debug, Default)]
pub struct DueWork {
    pub webhooks: Vec<WebhookIx>,
    pub has_mail: bool,
    pub has_unpublished_receipts: bool,
}

fn publishing_due(room: &Room, audit_log_is_on: bool) -> Option<Instant> {
    room.audit_feed.due_at(room.decisions.chain().length()).filter(|_| audit_log_is_on)
}

pub fn has_unpublished_receipts(room: &Room, turn: &Turn) -> bool {
    publishing_due(room, turn.host.audit_log).is_some()
}

pub(crate) fn next_due(room: &Room, audit_log_is_on: bool) -> Option<Instant> {
    let webhooks = room.webhooks.due(room.last_seq()).map(|(_, at)| at);
    webhooks.chain(publishing_due(room, audit_log_is_on)).min()
}

pub(crate) fn lease_due(room: &mut Room, turn: &Turn) -> DueWork {
    let now = turn.clock;
    let due = room.webhooks.due(room.last_seq()).filter(|(_, at)| *at <= now);
    let webhooks: Vec<_> = due.map(|(ix, _)| ix).collect();
    webhooks.iter().for_each(|ix| room.webhooks.lease(*ix, now));
    let publishes = publishing_due(room, turn.host.audit_log).is_some_and(|at| at <= now);
    if publishes {
        room.audit_feed.lease(now);
    }
    let has_mail = room.mail.due_at(turn.host).is_some_and(|at| at <= now);
    if has_mail {
        room.mail.lease(now);
    }
    DueWork { webhooks, has_mail, has_unpublished_receipts: publishes }
}

/// A leased webhook's next event, as its subscriber may see it. `None` ends the lease.
pub fn next_event(
    room: &mut Room,
    ix: WebhookIx,
    turn: &mut Turn,
) -> Result<Option<(u64, Rc<Event>)>> {
    let last_seq = room.last_seq();
    room.webhooks.release(ix);
    let Some(hook) = room.webhooks.ready(ix, last_seq, turn.now) else { return Ok(None) };
    let attempt = match readmit(room, &hook.credential, turn.now) {
        Ok(Some(_)) => {
            let is_wanted = |row: &Result<(u64, Rc<Event>)>| {
                row.as_ref().map_or(true, |(_, event)| hook.wants(event.kind.event_type()))
            };
            let found = Reader::new(room, turn).events(hook.cursor + 1..u64::MAX).find(is_wanted);
            if let Some(event) = found.transpose()? {
                room.webhooks.lease(ix, turn.now);
                return Ok(Some(event));
            }
            Attempt::Delivered
        }
        _ => Attempt::Refused("the credential that registered it has ended".into()),
    };
    finish_delivery(room, ix, last_seq, attempt, turn).map(|()| None)
}

pub fn finish_delivery(
    room: &mut Room,
    ix: WebhookIx,
    seq: u64,
    attempt: Attempt,
    turn: &mut Turn,
) -> Result<()> {
    room.webhooks.finish(ix, seq, attempt, turn.now, &mut turn.store)
}

/// Receipt hashes that the audit log lacks, and the count to confirm once it has them.
pub fn unpublished(room: &Room, turn: &Turn) -> Result<(Vec<Digest>, u32)> {
    room.audit_feed.unpublished(room.decisions.chain().length(), &turn.store)
}

pub fn confirm_published(room: &mut Room, count: u32, turn: &mut Turn) -> Result<()> {
    room.audit_feed.confirm(count, room.decisions.chain().length(), &mut turn.store)
}
