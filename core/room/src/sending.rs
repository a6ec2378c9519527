//! Working through the outboxes: what is due, what to send next, and how it went.

use std::rc::Rc;

use quorate_base::{digest::Digest, error::Result, time::Instant};
use quorate_settings::Host;

use crate::{
    access::readmit,
    disclosure::Reader,
    outboxes::Attempt,
    room::Room,
    stored::{Event, IndexMark},
    turn::Turn,
    vocabulary::WebhookIx,
};

/// What an alarm has leased. Whatever is not finished in time falls due again.
#[derive(Debug, Default)]
pub struct DueWork {
    pub webhooks: Vec<WebhookIx>,
    pub has_mail: bool,
    pub has_unpublished_receipts: bool,
    /// Whether the administrator's index must be told how the room stands.
    pub has_notice: bool,
}

fn publishing_due(room: &Room, audit_log_is_on: bool) -> Option<Instant> {
    room.audit_feed.due_at(room.decisions.chain().length()).filter(|_| audit_log_is_on)
}

pub fn has_unpublished_receipts(room: &Room, turn: &Turn) -> bool {
    publishing_due(room, turn.host.audit_log).is_some()
}

pub fn index_mark(room: &Room, audit_log_is_on: bool) -> IndexMark {
    let (last_seq, length) = (room.last_seq(), room.decisions.chain().length());
    IndexMark {
        last_seq,
        is_held: room.head.custody.is_held(),
        webhook_backlog: room.webhooks.backlog(last_seq),
        audit_backlog: if audit_log_is_on { room.audit_feed.backlog(length) } else { 0 },
    }
}

fn notice_due(room: &Room, audit_log_is_on: bool) -> Option<Instant> {
    room.index_feed.due_at(index_mark(room, audit_log_is_on), room.head.created_at)
}

fn webhooks_due(room: &Room) -> impl Iterator<Item = (WebhookIx, Instant)> {
    room.webhooks.due(room.last_seq()).filter(|_| !room.head.custody.is_held())
}

fn mail_due(room: &Room, host: &Host) -> Option<Instant> {
    room.mail.due_at(host).filter(|_| !room.head.custody.is_held())
}

pub(crate) fn next_due(room: &Room, host: &Host) -> Option<Instant> {
    let webhooks = webhooks_due(room).map(|(_, at)| at);
    let others = [
        publishing_due(room, host.audit_log),
        notice_due(room, host.audit_log),
        mail_due(room, host),
    ];
    webhooks.chain(others.into_iter().flatten()).min()
}

pub(crate) fn lease_due(room: &mut Room, turn: &Turn) -> DueWork {
    let now = turn.clock;
    let due = webhooks_due(room).filter(|(_, at)| *at <= now);
    let webhooks: Vec<_> = due.map(|(ix, _)| ix).collect();
    webhooks.iter().for_each(|ix| room.webhooks.lease(*ix, now));
    let publishes = publishing_due(room, turn.host.audit_log).is_some_and(|at| at <= now);
    if publishes {
        room.audit_feed.lease(now);
    }
    let has_mail = mail_due(room, turn.host).is_some_and(|at| at <= now);
    if has_mail {
        room.mail.lease(now);
    }
    let has_notice = notice_due(room, turn.host.audit_log).is_some_and(|at| at <= now);
    if has_notice {
        room.index_feed.lease(now);
    }
    DueWork { webhooks, has_mail, has_unpublished_receipts: publishes, has_notice }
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
