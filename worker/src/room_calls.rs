//! Delivering a call to its room's object, and answering for an object that could not.

use quorate_core::{
    api::{
        Call, HttpResponse, Op,
        admin::{AdminCall, AdminReply, Notice, Standing},
        room_not_found,
    },
    error::{ApiError, Result},
};
use serde::{Deserialize, Serialize};
use wasm_bindgen::prelude::*;
use web_sys::Response;
use worker::Env;

use crate::{
    copying::Copying,
    deployment::Deployment,
    log, metrics,
    platform::{
        self, descriptors,
        exception::{fault, throw},
        http::{self, Outgoing},
        management::{self, Address},
        objects::{Namespace, Retry},
        promise::{Continuation, Eventual, start},
    },
};

thread_local! {
    static ON_FAILURE: Continuation = Continuation::new(|env, message, exception| {
        start(recover(env.unchecked_into(), message.as_string().unwrap_or_default(), exception))
    });
    static ON_TIMED: Continuation = Continuation::new(|operation, start, response| {
        let milliseconds = platform::now().0 - start.as_f64().unwrap_or_default() as i64;
        metrics::time_call(&operation.as_string().unwrap_or_default(), milliseconds);
        Ok(response)
    });
}

/// What the administrator sends to a room.
#[derive(Serialize, Deserialize)]
pub enum RoomRequest {
    Call(AdminCall),
    Copy(Copying),
}

impl Deployment {
    /// A room that was never stored is vacant, and no file is made for it.
    pub async fn administer(&self, room: Address<'_>, call: AdminCall) -> Result<AdminReply> {
        if self.rooms.is_absent_for_administrator(room).await? {
            let notice = Notice::new(None, Standing::Vacant, platform::now());
            return Ok(AdminReply { notice, details: serde_json::Value::Null });
        }
        management::json_of(&self.rooms.manage(room, &RoomRequest::Call(call)).await?).await
    }

    /// The room's own response, which the Worker passes on unread.
    pub async fn forward(&self, call: &Call) -> Result<Outgoing> {
        let start = metrics::count_call(call.op).then(platform::now);
        if let Err(error) = self.admit(call).await {
            return Ok(refusal(call, &error).into());
        }
        let message = call.encode()?;
        let send = if call.op == Op::Watch { Namespace::upgrade } else { Namespace::dispatch };
        let response = send(&self.rooms, &call.slug, &message).map_err(fault)?;
        let response = ON_FAILURE.with(|it| it.if_rejected(&response, &self.env, &message.into()));
        let Some(start) = start else { return Ok(Outgoing::Forwarded(response)) };
        let (operation, start) = (call.op.spec().name.into(), (start.0 as f64).into());
        Ok(Outgoing::Forwarded(ON_TIMED.with(|it| it.if_fulfilled(&response, &operation, &start))))
    }

    pub async fn send(&self, call: &Call) -> Result<Response> {
        let is_timed = call.request_id != log::UNLOGGED && metrics::count_call(call.op);
        let start = is_timed.then(platform::now);
        self.admit(call).await?;
        let response = self.rooms.send(&call.slug, &call.encode()?, retry(call)).await;
        start.inspect(|start| metrics::time_call(call.op.spec().name, platform::now().0 - start.0));
        response
    }

    /// On workerd, calling an object makes a file and opens it. So a room that is not open must
    /// exist, or be about to, and there must be descriptors to spare.
    async fn admit(&self, call: &Call) -> Result<()> {
        if descriptors::stays_open(&call.slug) {
            return Ok(());
        }
        let creates = call.op == Op::CreateRoom && !call.recall_only;
        if !creates && self.rooms.is_absent(&call.slug).await? {
            self.check_not_lost(Address::Name(&call.slug)).await?;
            return Err(room_not_found());
        }
        descriptors::open_object(&call.slug)
    }
}

async fn recover(env: Env, message: String, exception: JsValue) -> Eventual {
    let deployment = Deployment::of(&env).map_err(throw)?;
    let call = Call::decode(&message).map_err(throw)?;
    match deployment.rooms.recover(&call.slug, &message, retry(&call), exception).await {
        Ok(response) => Ok(response.into()),
        Err(error) => http::respond(&refusal(&call, &error), &call.request_id).map(Into::into),
    }
}

/// A change can be repeated if its idempotency key will find the first reply. A deletion erases
/// that reply with the room, and a socket's client reconnects by itself.
fn retry(call: &Call) -> Retry {
    let is_remembered = call.idempotency.is_some() && call.op != Op::DeleteRoom;
    if (!call.op.mutates() && call.op != Op::Watch) || is_remembered {
        Retry::Safe
    } else {
        Retry::Never
    }
}

/// Logs the error, and words it for the caller's transport.
pub fn refusal(call: &Call, error: &ApiError) -> HttpResponse {
    log::failure(error, &call.request_id, Some(call.op), &call.slug);
    call.dialect.failure(error, &call.request_id, Some(&call.site))
}
