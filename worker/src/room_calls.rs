//! Delivering a call to its room's object, and answering for an object that could not.

use quorate_core::{
    api::{Call, HttpResponse, Op, room_not_found},
    error::{ApiError, Result},
};
use wasm_bindgen::prelude::*;
use web_sys::Response;
use worker::Env;

use crate::{
    deployment::Deployment,
    log,
    platform::{
        descriptors,
        exception::{fault, throw},
        http::{self, Outgoing},
        objects::{Namespace, Retry},
        promise::{Continuation, Eventual, start},
    },
};

thread_local! {
    static ON_FAILURE: Continuation = Continuation::new(|env, message, exception| {
        start(recover(env.unchecked_into(), message.as_string().unwrap_or_default(), exception))
    });
}

impl Deployment {
    /// The room's own response, which the Worker passes on unread.
    pub async fn forward(&self, call: &Call) -> Result<Outgoing> {
        if let Err(error) = self.admit(call).await {
            return Ok(refusal(call, &error).into());
        }
        let message = call.encode()?;
        let send = if call.op == Op::Watch { Namespace::upgrade } else { Namespace::dispatch };
        let response = send(&self.rooms, &call.slug, &message).map_err(fault)?;
        let message = message.into();
        Ok(Outgoing::Forwarded(
            ON_FAILURE.with(|it| it.if_rejected(&response, &self.env, &message)),
        ))
    }

    pub async fn send(&self, call: &Call) -> Result<Response> {
        self.admit(call).await?;
        self.rooms.send(&call.slug, &call.encode()?, retry(call)).await
    }

    /// On workerd, calling an object makes a file and opens it. So a room that is not open must
    /// exist, or be about to, and there must be descriptors to spare.
    async fn admit(&self, call: &Call) -> Result<()> {
        if descriptors::stays_open(&call.slug) {
            return Ok(());
        }
        let creates = call.op == Op::CreateRoom && !call.recall_only;
        if !creates && self.rooms.is_absent(&call.slug).await? {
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
