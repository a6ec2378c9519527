//! From an authorised request to the act that carries it out.

use quorate_base::error::{ApiError, Result, invalid};

use super::{Feed, Pages, Room, Turn, Wait, access::Caller, events, json, passwords::lasting_pass};
use crate::{Call, Request, replies::Deleted, requests::WaitTarget};

/// What the Worker must do next with a call.
pub enum Reply {
    Json(String),
    /// Send chunks from [`Keeper::next_chunk`](super::Keeper::next_chunk) until it is done.
    Pages(Pages),
    /// Ask [`Keeper::poll`](super::Keeper::poll) again on each change, until the wait's end.
    Wait(Wait),
    /// Send [`Keeper::frames`](super::Keeper::frames) on each change.
    Feed(Feed),
    /// Stretch this password, and repeat the call with the result.
    Stretch(String),
    /// Hand on the room's unpublished receipts, and repeat the call.
    Publish,
}

impl Room {
    pub(super) fn perform(
        &mut self,
        request: Request,
        call: &Call,
        caller: &Caller,
        turn: &mut Turn,
    ) -> Result<Reply> {
        let target = call.target.as_deref().unwrap_or_default();
        let pass = || lasting_pass(call, caller.knows_password);
        if matches!(request, Request::Outcome(_) | Request::Decisions(_)) {
            self.note_read(caller.seat, turn)?;
        }
        Ok(Reply::Json(match request {
            Request::Join(join) => self.join(join, caller, turn)?,
            Request::Leave(_) => self.leave(caller.member()?, turn)?,
            Request::Read(read) => {
                self.note_read(caller.seat, turn)?;
                match (read.include, read.since) {
                    (Some(_), _) => self.full_state(turn)?,
                    (None, Some(since)) => self.delta(since, caller.seat, turn)?,
                    (None, None) => self.agent_view(caller.seat, turn)?,
                }
            }
            Request::Embed(_) => self.embed(&call.site, turn)?,
            Request::Ask(ask) => {
                let seq = self.ask(ask, caller.member()?, turn)?;
                self.asked(seq, false, turn)?
            }
            Request::Propose(propose) => self.propose(propose, caller.member()?, turn)?,
            Request::StartChoosing(start) => self.start_choosing(start, caller.member()?, turn)?,
            Request::Discuss(discuss) => self.discuss(discuss, caller.member()?, turn)?,
            Request::Choose(choose) => self.choose(choose, caller.member()?, caller.grant, turn)?,
            Request::Abstain(abstain) => self.abstain(abstain, caller.member()?, turn)?,
            Request::Cancel(cancel) => self.cancel(cancel, caller.member()?, turn)?,
            Request::Close(close) => self.close(close, caller.member()?, turn)?,
            Request::CreateInvite(invite) => {
                self.create_invite(invite, caller.member()?, &call.site, turn)?
            }
            Request::ListInvites(_) => self.list_invites()?,
            Request::RevokeInvite(_) => self.revoke_invite(target, caller.member()?, turn)?,
            Request::SetRole(change) => self.set_role(target, change.role, turn)?,
            Request::UpdateSettings(update) => self.update_settings(update.settings, turn)?,
            Request::RegisterWebhook(hook) => {
                self.register_webhook(hook, caller.member()?, call, turn)?
            }
            Request::ListWebhooks(_) => self.list_webhooks(caller.member()?)?,
            Request::UnregisterWebhook(_) => {
                self.unregister_webhook(target, caller.member()?, turn)?
            }
            Request::Events(list) => self.list_events(list, turn)?,
            Request::StreamEvents(stream) => {
                let last_seen = call.target.as_deref().or(stream.since_event_id.as_deref());
                let after = events::cursor(last_seen, stream.since_seq)?.unwrap_or(0);
                return Ok(Reply::Feed(Feed { pass: pass(), after }));
            }
            Request::Outcome(page) => {
                return self.outcome(&page, pass(), &call.site, turn).map(Reply::Pages);
            }
            Request::Decisions(page) => return self.decisions(&page, pass()).map(Reply::Pages),
            Request::Export(_) => return self.export(pass(), &call.site, turn).map(Reply::Pages),
            Request::NextAction(it) => {
                return self.wait(
                    it.target.unwrap_or(WaitTarget::MyChoice),
                    it.since_seq,
                    it.wait,
                    call,
                    turn,
                );
            }
            Request::Wait(it) => {
                let target = it.since.map_or(WaitTarget::MyChoice, |_| WaitTarget::Activity);
                return self.wait(target, it.since, it.wait, call, turn);
            }
            Request::WaitOutcome(it) => {
                return self.wait(WaitTarget::Completion, it.since_seq, it.wait, call, turn);
            }
            Request::DeleteRoom(_) if target != self.head.slug => {
                return Err(invalid("deleting a room cannot be undone, so it must be confirmed")
                    .hint("send the room's slug as X-Confirm-Delete, or in MCP as `confirm`"));
            }
            Request::DeleteRoom(_)
                if turn.host.audit_log && self.chain.publishing_due().is_some() =>
            {
                return Ok(Reply::Publish);
            }
            // The keeper erases the room.
            Request::DeleteRoom(_) => {
                json(&Deleted { ok: true, deleted_room_slug: &self.head.slug })?
            }
            Request::CreateRoom(_) => return Err(ApiError::fault("a new room's slug is taken")),
        }))
    }

    fn wait(
        &mut self,
        target: WaitTarget,
        since: Option<u64>,
        seconds: Option<f64>,
        call: &Call,
        turn: &mut Turn,
    ) -> Result<Reply> {
        let mut wait = self.begin_wait(target, since, seconds, call.pass.clone(), turn.clock)?;
        Ok(match self.poll(&mut wait, turn)? {
            Some(reply) => Reply::Json(reply),
            None if wait.until > turn.clock => Reply::Wait(wait),
            None => Reply::Json(wait.timed_out(turn.clock)?),
        })
    }
}
