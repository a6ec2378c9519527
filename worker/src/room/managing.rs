//! A room's answers to its host's administrator.

use std::rc::Rc;

use quorate_core::{
    api::admin::{AdminCall, Standing},
    error::Result,
};
use wasm_bindgen::JsValue;

use super::live::LiveRoom;
use crate::{
    copying::Copying,
    log,
    platform::{self, management, promise::Eventual},
    room_calls::RoomRequest,
};

pub async fn answer(room: Rc<LiveRoom>, message: String) -> Eventual {
    let body = match management::parse(&message) {
        Ok(RoomRequest::Call(call)) => administer(&room, call).await,
        Ok(RoomRequest::Copy(copying)) => copy(&room, copying).await,
        Err(error) => Err(error),
    };
    management::respond(body).map(Into::into)
}

async fn administer(room: &LiveRoom, call: AdminCall) -> Result<JsValue> {
    match call {
        AdminCall::Expire | AdminCall::Forward { .. } => publish_all(room).await?,
        // Neither a damaged room nor a damaged log may keep a room from being erased.
        AdminCall::Erase => publish_all(room)
            .await
            .unwrap_or_else(|error| log::background_failure("audit_log", &error, &room.slug())),
        _ => {}
    }
    let reply = room.step(|server, inputs| server.administer(call, inputs))?;
    Ok(serde_json::to_string(&reply)?.into())
}

async fn publish_all(room: &LiveRoom) -> Result<()> {
    let is_behind = |standing: Standing| standing.summary().is_some_and(|it| it.audit_backlog > 0);
    while is_behind(room.step(|server, inputs| server.notice(inputs))?.0.standing) {
        room.publish_receipts().await?;
    }
    Ok(())
}

/// A room is copied only if it loads, and each of its receipts is the one that its chain names.
async fn copy(room: &LiveRoom, copying: Copying) -> Result<JsValue> {
    if matches!(copying, Copying::Read { .. }) {
        let was_loaded = room.step(|server, _| Ok(server.is_loaded()))?;
        let mut place = 0;
        while let Some(next) = room.step(|server, inputs| server.check_receipts(place, inputs))? {
            place = next;
            platform::sleep(1).await;
        }
        // A backup visits every room, and must not push those in use out of memory.
        if !was_loaded {
            room.unload();
        }
    }
    room.step(|server, _| copying.perform(server.storage().clone()))
}
