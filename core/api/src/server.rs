//! One room behind the table of operations.

use std::collections::BTreeMap;

use quorate_base::{
    digest::Digest,
    error::{ApiError, Code, Result},
    text::nfc,
};
use quorate_room::{
    Attempt, AuthMode, Credential, Engine, Guess, Inputs, Milestone, PasswordAttempt, ReplySlot,
    Room, Turn, Wakeups, WebhookIx,
    access::{self, Access, Intent},
    refusal::{AccessRefusal, Refusal},
    sending::{self, DueWork},
};
use quorate_store::Storage;
use quorate_tally::Shape;
use serde_json::value::RawValue;

use crate::{
    call::Call,
    dialect::{
        Dialect, Wording,
        a2a::{LastCall, Task},
    },
    handlers::{context::Context, creation},
    long_poll::LongPoll,
    operations::{Op, Request},
    present::{
        agent_view::SharedParts, changes::changes, hints::Hints, overview, presenter::Presenter,
        refusals::explain,
    },
    replies::to_json,
    reply::{Broadcast, Delivery, Feed, Pages, Reply, SharedFrames},
};

/// Answers calls to one room, over its storage.
///
/// Every method runs to its end without waiting, and must not be entered again meanwhile. Whatever
/// takes time is handed back as a [`Reply`] or as [`DueWork`]. After each method, wake those whom
/// [`Self::take_wakeups`] names; when the storage's alarm goes off, call [`Self::handle_alarm`].
pub struct RoomServer<S> {
    pub(crate) engine: Engine<S>,
    shared_view: Option<SharedParts>,
    /// That of the last call, for the hints of later steps.
    slug: String,
}

impl<S: Storage + 'static> RoomServer<S> {
    pub fn new(storage: S) -> Self {
        Self { engine: Engine::new(storage), shared_view: None, slug: String::new() }
    }

    pub fn storage(&mut self) -> std::cell::RefMut<'_, S> {
        self.engine.storage()
    }

    pub fn is_loaded(&self) -> bool {
        self.engine.is_loaded()
    }

    /// Frees the room's memory. The next call loads it again.
    pub fn unload(&mut self) {
        self.engine.unload();
        self.shared_view = None;
    }

    pub fn take_wakeups(&mut self) -> Wakeups {
        self.engine.take_wakeups()
    }

    pub fn take_milestones(&mut self) -> Vec<Milestone> {
        self.engine.take_milestones()
    }

    /// Empty until the room has been loaded or created.
    pub fn slug(&self) -> &str {
        self.engine.slug()
    }

    /// `stretched` is empty, or answers an earlier [`Reply::Stretch`].
    pub fn handle(
        &mut self,
        call: &Call,
        stretched: &[Digest],
        inputs: &mut Inputs,
    ) -> Result<Reply> {
        self.slug.clone_from(&call.slug);
        let is_new_room =
            call.op == Op::CreateRoom && !call.recall_only && !self.engine.exists(inputs)?;
        let reply = match is_new_room {
            true => self.create(call, stretched, inputs),
            false => self.answer(call, stretched, inputs),
        };
        if let Dialect::A2a(last) = &call.dialect {
            return self.end_a2a_request(call, last, reply, inputs);
        }
        match self.explained(reply, call.wording())? {
            Reply::Json(json) if call.op == Op::DeleteRoom => {
                self.engine.erase(None, inputs.now)?;
                in_dialect(json, call).map(Reply::Json)
            }
            Reply::Json(json) => in_dialect(json, call).map(Reply::Json),
            other => Ok(other),
        }
    }

    pub fn poll(&mut self, poll: &mut LongPoll, inputs: &mut Inputs) -> Result<Option<String>> {
        let polled = self.engine.run(inputs, |room, turn| poll.poll(room, turn));
        self.explained(polled, poll.wording)
    }

    pub fn frames(&mut self, feed: &mut Feed, inputs: &mut Inputs) -> Result<String> {
        self.run(inputs, |room, turn| feed.frames(room, turn))
    }

    /// After an error, the feeds may have moved past events that they were not sent.
    pub fn shared_frames(
        &mut self,
        feeds: &mut [&mut Feed],
        inputs: &mut Inputs,
    ) -> Result<SharedFrames> {
        self.run(inputs, |room, turn| Ok(Feed::shared_frames(feeds, room, turn)?))
    }

    /// What has changed from the event `first` on. Before that, `screen` is handed the test of
    /// whether a credential may still read.
    pub fn changes(
        &mut self,
        first: u64,
        screen: impl FnOnce(&dyn Fn(&Credential) -> bool),
        inputs: &mut Inputs,
    ) -> Result<Broadcast> {
        self.run(inputs, |room, turn| {
            screen(&|credential| access::readmit(room, credential, turn.now()).is_ok());
            let (presenter, head) = (Presenter::new(room, turn, None), room.last_seq());
            let open = overview::open_decisions(&presenter);
            let changes = changes(&presenter, &open, head.min(first.saturating_sub(1)))?;
            let next_event = (changes.through < head).then_some(changes.through + 1);
            Ok(Broadcast { json: serde_json::to_string(&changes)?, next_event })
        })
    }

    pub fn next_chunk(&mut self, pages: &mut Pages, inputs: &mut Inputs) -> Result<String> {
        let chunk = self.engine.run(inputs, |room, turn| pages.next_chunk(room, turn));
        self.explained(chunk, pages.wording)
    }

    pub fn handle_alarm(&mut self, inputs: &mut Inputs) -> Result<DueWork> {
        let due = self.engine.handle_alarm(inputs);
        self.explained(due, Wording::Paths)
    }

    /// A leased webhook's next event. `None` ends the lease.
    pub fn next_delivery(
        &mut self,
        webhook: WebhookIx,
        inputs: &mut Inputs,
    ) -> Result<Option<Delivery>> {
        self.run(inputs, |room, turn| Ok(Delivery::next(room, webhook, turn)?))
    }

    pub fn finish_delivery(
        &mut self,
        webhook: WebhookIx,
        seq: u64,
        attempt: Attempt,
        inputs: &mut Inputs,
    ) -> Result<()> {
        self.run_even_if_held(inputs, |room, turn| {
            Ok(sending::finish_delivery(room, webhook, seq, attempt, turn)?)
        })
    }

    /// Receipt hashes that have not been handed on, and the count to confirm once they have.
    pub fn unpublished(&mut self, inputs: &mut Inputs) -> Result<(Vec<Digest>, u32)> {
        self.run_even_if_held(inputs, |room, turn| Ok(sending::unpublished(room, turn)?))
    }

    pub fn confirm_published(&mut self, count: u32, inputs: &mut Inputs) -> Result<()> {
        self.run_even_if_held(inputs, |room, turn| {
            Ok(sending::confirm_published(room, count, turn)?)
        })
    }

    pub(crate) fn run<T>(
        &mut self,
        inputs: &mut Inputs,
        work: impl FnOnce(&mut Room, &mut Turn) -> Result<T, Refusal>,
    ) -> Result<T> {
        let result = self.engine.run(inputs, work);
        self.explained(result, Wording::Paths)
    }

    pub(crate) fn run_even_if_held<T>(
        &mut self,
        inputs: &mut Inputs,
        work: impl FnOnce(&mut Room, &mut Turn) -> Result<T, Refusal>,
    ) -> Result<T> {
        let result = self.engine.run_even_if_held(inputs, work);
        self.explained(result, Wording::Paths)
    }

    pub(crate) fn explained<T>(&self, result: Result<T, Refusal>, wording: Wording) -> Result<T> {
        result.map_err(|refusal| explain(refusal, Hints { slug: &self.slug, wording }))
    }

    /// Follows an act's reply with its task. A read of the task is the whole response already.
    fn end_a2a_request(
        &mut self,
        call: &Call,
        last: &LastCall,
        reply: Result<Reply, Refusal>,
        inputs: &mut Inputs,
    ) -> Result<Reply> {
        match self.explained(reply, Wording::Paths) {
            Ok(Reply::Json(json)) if call.op.mutates() => {
                let mut last = last.clone();
                last.progress.learn(call.op, RawValue::from_string(json)?);
                let read =
                    call.reading_task(last.progress.seq(), Dialect::A2a(last.clone().into()));
                // The act stands, and its reply must arrive, even if the room is now out of reach.
                Ok(self
                    .answer(&read, &[], inputs)
                    .unwrap_or_else(|_| Reply::Json(last.without_task())))
            }
            Err(error) if error.code == Code::DecisionNotFound && !call.op.mutates() => {
                Ok(Reply::Json(last.without_task()))
            }
            Err(error) if last.continues_task && error.code != Code::Internal => {
                // Only a caller who may read the task learns that it has ended.
                let seq = last.progress.seq();
                let refusal = match self.handle(&call.reading_task(seq, Dialect::Rest), &[], inputs)
                {
                    Ok(_) => self.run(inputs, |room, _| {
                        let open = seq.and_then(|seq| room.decisions().find_open(seq));
                        Ok(open.is_none().then(Task::ended))
                    })?,
                    Err(error) if error.code == Code::DecisionNotFound => Some(Task::not_found()),
                    _ => None,
                };
                refusal.map(|it| Reply::Json(last.failure(it).body)).ok_or(error)
            }
            reply => reply,
        }
    }

    fn create(
        &mut self,
        call: &Call,
        stretched: &[Digest],
        inputs: &mut Inputs,
    ) -> Result<Reply, Refusal> {
        let Request::CreateRoom(request) = call.op.parse(&call.arguments)? else {
            return Err(ApiError::fault("a creation parsed as something else").into());
        };
        if let (Some(password), []) = (&request.password, stretched) {
            return Ok(Reply::Stretch(vec![nfc(password).into_owned()]));
        }
        let new = creation::new_room(&request, call, stretched.first().copied())?;
        self.engine.create(new, inputs, |room, token, turn| {
            let json = to_json(&creation::created(room, token, call, turn)?, says_ok(call))?;
            call.idempotency
                .iter()
                .try_for_each(|it| it.slot(turn)?.remember(&json, room, turn))?;
            Ok(Reply::Json(json))
        })
    }

    fn answer(
        &mut self,
        call: &Call,
        stretched: &[Digest],
        inputs: &mut Inputs,
    ) -> Result<Reply, Refusal> {
        // A request that does not parse is reported only to those who may make the call.
        let request = call.op.parse(&call.arguments);
        let shared_view = &mut self.shared_view;
        // The outer result decides whether to commit. A wrong password is refused, yet counted.
        self.engine.run(inputs, |room, turn| {
            let slot = call.idempotency.map(|key| key.slot(turn)).transpose()?;
            if let Some(json) = remembered(call, slot.as_ref(), turn)? {
                return Ok(Ok(Reply::Json(json)));
            }
            if call.recall_only {
                return Err(AccessRefusal::NoRoom.into());
            }
            let stranger = (call.enters_as_person() && room.settings().auth == AuthMode::TokenOnly)
                .then(|| Call { credential: Credential::Anonymous, ..call.clone() });
            let call = stranger.as_ref().unwrap_or(call);
            let password = password_offered(room, call, request.as_ref().ok());
            if let Some(password) = password {
                let attempt = PasswordAttempt { password, stretched, client: &call.client };
                match access::try_password(room, &attempt, turn)? {
                    Guess::Right => {}
                    Guess::Unstretched(spellings) => return Ok(Ok(Reply::Stretch(spellings))),
                    Guess::Wrong => return Ok(Err(AccessRefusal::WrongPassword.into())),
                }
            }
            let intent = intent(room, call, request.as_ref().ok(), password.is_some());
            let caller = access::authorize(room, &intent, turn)?;
            let says_ok = says_ok(call);
            let reply = request?.dispatch(&mut Context {
                room,
                turn,
                call,
                caller,
                says_ok,
                shared_view,
            })?;
            if let (Some(slot), Reply::Json(json)) = (slot, &reply)
                && call.op != Op::DeleteRoom
            {
                slot.remember(json, room, turn)?;
            }
            Ok(Ok(reply))
        })?
    }
}

/// Every MCP result has `ok`. A reply that will be remembered is written as REST gives it, since
/// it may be asked for again by any transport.
fn says_ok(call: &Call) -> bool {
    call.op.spec().says_ok
        || (matches!(call.dialect, Dialect::Mcp(_)) && call.idempotency.is_none())
}

/// Adds `ok` to a remembered reply that MCP is about to carry.
fn in_dialect(json: String, call: &Call) -> Result<String> {
    if says_ok(call) || !matches!(call.dialect, Dialect::Mcp(_)) {
        return Ok(json);
    }
    to_json(&serde_json::from_str::<BTreeMap<&str, &RawValue>>(&json)?, true)
}

/// The earlier reply under the call's idempotency key, while its credential stands.
fn remembered(
    call: &Call,
    slot: Option<&ReplySlot>,
    turn: &Turn,
) -> Result<Option<String>, Refusal> {
    let Some(slot) = slot else { return Ok(None) };
    let grant = call.credential.grant();
    grant.map(|grant| grant.check_validity(turn.now())).transpose()?;
    Ok(slot.recall()?.filter(|_| !grant.is_some_and(|grant| grant.revoked)))
}

/// The password that the call depends on. A seat's credential or an invite makes it needless.
fn password_offered<'a>(
    room: &Room,
    call: &'a Call,
    request: Option<&'a Request>,
) -> Option<&'a str> {
    let offered = match request {
        Some(Request::Join(join)) if join.invite.is_none() => {
            join.password.as_deref().or(call.password.as_deref())
        }
        _ if call.op.spec().access == Access::Reader => call.password.as_deref(),
        _ => None,
    };
    offered.filter(|_| access::takes_password(room, &call.credential))
}

fn intent<'a>(
    room: &Room,
    call: &'a Call,
    request: Option<&Request>,
    knows_password: bool,
) -> Intent<'a> {
    let spec = call.op.spec();
    let weight = match request {
        Some(Request::Choose(choose)) if call.credential.grant().is_some() => {
            let (decisions, of_room) = (room.decisions(), room.settings().mechanism);
            let open =
                choose.decision.map_or(decisions.open().first(), |it| decisions.find_open(it));
            Some(match open.map_or(of_room, |open| open.method().mechanism()).shape() {
                Shape::Credits => credits_in(choose.choice.get()),
                _ => 1.0,
            })
        }
        _ => None,
    };
    let (credential, site) = (&call.credential, &call.site);
    Intent {
        access: spec.access,
        effect: spec.effect,
        action: spec.action,
        weight,
        credential,
        knows_password,
        site,
    }
}

/// The credits that a quadratic ballot spends, also if it came as JSON text in a string.
fn credits_in(choice: &str) -> f64 {
    let unquoted = serde_json::from_str::<String>(choice);
    let ballot =
        serde_json::from_str::<BTreeMap<String, f64>>(unquoted.as_deref().unwrap_or(choice));
    ballot.unwrap_or_default().values().sum()
}
