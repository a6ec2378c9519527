//! One event stream: catching up, heartbeats, and its end.

use std::{cell::RefCell, pin::pin, rc::Rc};

use futures_util::future::select;
use quorate_core::{
    api::{Call, Feed, HttpResponse, MediaType},
    error::Result,
};
use wasm_bindgen_futures::spawn_local;
use web_sys::Response;

use super::{followers::Follower, live::LiveRoom};
use crate::{
    log,
    platform::{self, Sink, Until, fault, http},
};

const HEARTBEAT_SECONDS: u32 = 15;

/// It ends with its lifetime or its credential. A client that reconnects is told why.
pub fn open(room: Rc<LiveRoom>, call: &Call, feed: Feed) -> Result<Response> {
    let until = platform::now().plus_seconds(room.deployment.host.limits.stream_seconds);
    let place = room.streams.admit(&call.slug, until)?;
    let (sink, body) = Sink::open()?;
    let head = HttpResponse::new(200, MediaType::EventStream, "");
    let response = http::respond_with(&body, &head, &call.request_id).map_err(fault)?;
    // The first comment makes the headers leave at once.
    sink.send(&b": open\n\n".as_slice().into());
    let (follower, call) = (Rc::new(Follower { feed: RefCell::new(feed), sink }), call.clone());
    room.followers.add(&follower);
    spawn_local(async move {
        if let Some(lapse) = place.next_wakeup() {
            select(lapse, pin!(follow(&room, &call, &follower))).await;
        }
    });
    Ok(response)
}

/// It reads from the room only when the client is ready for more.
async fn follow(room: &LiveRoom, call: &Call, Follower { feed, sink }: &Follower) -> Option<()> {
    let mut heartbeat_at = platform::now().plus_seconds(HEARTBEAT_SECONDS);
    while !sink.is_canceled() {
        if sink.is_full() {
            let _ = sink.wait(Until::Drained).await;
            continue;
        }
        let mut credential = feed.borrow().credential.clone();
        room.deployment.refresh(&mut credential, &call.site).await.ok()?;
        feed.borrow_mut().credential = credential;
        // A stream that is far behind is long work.
        let turn = room.pacer.turn_if_resting().await;
        let frames = room.step(|server, inputs| server.frames(&mut feed.borrow_mut(), inputs));
        room.pacer.worked_since(room.last_step());
        drop(turn);
        let log = |error: &_| log::failure(error, &call.request_id, Some(call.op), &call.slug);
        let frames = frames.inspect_err(log).ok()?;
        if frames.is_empty() && room.last_step() < heartbeat_at {
            select(sink.wait(Until::Nudged), platform::sleep_until(heartbeat_at)).await;
            continue;
        }
        let text = if frames.is_empty() { ": waiting\n\n" } else { &frames };
        sink.send(&text.as_bytes().into());
        heartbeat_at = room.last_step().plus_seconds(HEARTBEAT_SECONDS);
    }
    None
}
