//! What every handler works with.

use quorate_base::error::ApiError;
use quorate_room::{
    Change, Credential, Room, SeatIx, Turn, access::Caller, reading, refusal::Refusal,
};

use crate::{
    call::Call,
    operations::{Operation, ReplyTo},
    present::{agent_view::SharedParts, presenter::Presenter},
    replies::to_json,
    reply::{Pages, Reply},
};

/// A handler's result, which can be made only from its operation's reply type.
pub type Handled<O> = Result<ReplyTo<O, Reply>, Refusal>;

/// One authorised call, in the turn that answers it.
pub struct Context<'a, 't> {
    pub room: &'a mut Room,
    pub turn: &'a mut Turn<'t>,
    pub call: &'a Call,
    pub caller: Caller<'a>,
    /// Whether the reply must have `"ok": true`.
    pub says_ok: bool,
    pub shared_view: &'a mut Option<SharedParts>,
}

impl Context<'_, '_> {
    /// For operations whose access check requires a seat.
    pub fn seat(&self) -> Result<SeatIx, ApiError> {
        self.caller.seat.ok_or_else(|| ApiError::fault("a member's operation ran without a seat"))
    }

    /// The path parameter or header that names what the operation acts on.
    pub fn target(&self) -> &str {
        self.call.target.as_deref().unwrap_or_default()
    }

    pub fn apply<T>(&mut self, change: Change<T>) -> Result<T, ApiError> {
        change.apply(self.room, self.turn)
    }

    pub fn presenter(&self) -> Presenter<'_> {
        Presenter::new(self.room, self.turn, self.caller.seat).worded(self.call.wording())
    }

    /// The credential to check again while a reply lasts.
    pub fn lasting_credential(&self) -> Credential {
        if self.caller.knows_password { Credential::Password } else { self.call.credential.clone() }
    }

    /// The reply shows the room as it stands.
    pub fn note_read(&mut self) -> Result<(), ApiError> {
        self.caller.seat.map_or(Ok(()), |seat| reading::note_read(self.room, seat, self.turn))
    }

    /// The reply shows this decision's question.
    pub fn note_shown(&mut self, seq: u32) -> Result<(), ApiError> {
        self.caller.seat.map_or(Ok(()), |seat| reading::note_shown(self.room, seat, seq, self.turn))
    }

    /// For a reply with no deferred member.
    pub fn reply<O: Operation>(&self, reply: &O::Reply<'_>) -> Handled<O> {
        Ok(ReplyTo::new(Reply::Json(to_json(reply, self.says_ok)?)))
    }

    /// For a reply that is likely to be long.
    pub fn stream<O: Operation>(&self, reply: &O::Reply<'_>) -> Handled<O> {
        Ok(ReplyTo::new(Reply::Pages(self.pages::<O>(reply)?)))
    }

    /// For a reply that is usually short, and can be long.
    pub fn reply_or_stream<O: Operation>(&self, reply: &O::Reply<'_>) -> Handled<O> {
        Ok(ReplyTo::new(self.pages::<O>(reply)?.into_reply(&self.presenter())?))
    }

    fn pages<O: Operation>(&self, reply: &O::Reply<'_>) -> Result<Pages, ApiError> {
        let is_guarded = O::OP.spec().access != quorate_room::access::Access::Anyone;
        Pages::new(
            reply,
            self.says_ok,
            is_guarded.then(|| self.lasting_credential()),
            self.call.wording(),
        )
    }
}
