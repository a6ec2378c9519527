//! Turning the room's replies into responses, waiting and streaming where they ask for it.

use std::rc::Rc;

use futures_util::{StreamExt, future::try_join_all, stream};
use quorate_core::{
    api::{Call, LongPoll, Pages, Reply},
    digest::Digest,
    error::{ApiError, Code, Result},
    room::Credential,
};
use wasm_bindgen_futures::future_to_promise;

use super::{
    event_stream,
    live::LiveRoom,
    waitlist::{Place, Wakeup},
};
use crate::{
    log,
    platform::{self, http, promise::Eventual},
    room_calls::refusal,
};

/// Performs a call. `stretched` holds its password's hashes, once those have been computed.
pub fn answer(room: &Rc<LiveRoom>, call: Call, stretched: Vec<Digest>) -> Eventual {
    let start = platform::now();
    let reply = room.step(|server, inputs| server.handle(&call, &stretched, inputs));
    let response = respond(room.clone(), call, stretched, reply);
    room.pacer.worked_since(start);
    response
}

fn respond(
    room: Rc<LiveRoom>,
    call: Call,
    stretched: Vec<Digest>,
    reply: Result<Reply>,
) -> Eventual {
    match reply {
        Err(error) if error.code == Code::RoomNotFound => {
            later(async move { finish(&call, room.check_not_lost().await.and(Err(error))) })
        }
        Err(error) => finish(&call, Err(error)),
        Ok(Reply::Json(json)) => finish(&call, Ok(json)),
        Ok(Reply::Pages(pages)) => send_pages(room, call, pages),
        Ok(Reply::Feed(feed)) => event_stream::open(room, &call, feed)
            .map_or_else(|error| finish(&call, Err(error)), |response| Ok(response.into())),
        Ok(Reply::Socket(credential)) => open_socket(&room, &call, credential)
            .map_or_else(|error| finish(&call, Err(error)), |response| Ok(response.into())),
        Ok(Reply::Wait(poll)) => match room.long_polls.admit(&call.slug, poll.wait.until) {
            Ok(place) => {
                let wakeup = place.next_wakeup();
                later(
                    async move { finish(&call, long_poll(&room, &call, poll, &place, wakeup).await) },
                )
            }
            Err(error) => finish(&call, Err(error)),
        },
        Ok(Reply::Stretch(_)) => later(stretch_and_answer(room, call)),
        Ok(Reply::Publish) => later(async move {
            match room.publish_receipts().await {
                Ok(()) => answer(&room, call, stretched),
                Err(error) => {
                    log_failure(&call, &error);
                    let why =
                        "the room's receipts must enter the audit log first, and it did not answer";
                    finish(&call, Err(Code::Unavailable.because(why).retry_after(5)))
                }
            }
        }),
    }
}

/// Stretching holds the thread for many milliseconds, so a room does it for one call at a time.
async fn stretch_and_answer(room: Rc<LiveRoom>, call: Call) -> Eventual {
    let _turn = room.pacer.turn().await;
    // An earlier turn may have made this needless, or used up the client's guesses.
    let spellings = match room.step(|server, inputs| server.handle(&call, &[], inputs)) {
        Ok(Reply::Stretch(spellings)) => spellings,
        reply => return respond(room.clone(), call, Vec::new(), reply),
    };
    let start = platform::now();
    let response =
        match try_join_all(spellings.iter().map(|it| platform::stretch(it, &call.slug))).await {
            Ok(stretched) => answer(&room, call, stretched),
            Err(error) => finish(&call, Err(error)),
        };
    room.pacer.worked_since(start);
    response
}

async fn long_poll(
    room: &LiveRoom,
    call: &Call,
    mut poll: LongPoll,
    place: &Place,
    mut wakeup: Option<Wakeup>,
) -> Result<String> {
    while let Some(next) = wakeup {
        let _ = next.await;
        room.deployment.refresh(&mut poll.wait.credential, &call.site).await?;
        wakeup = place.next_wakeup();
        if let Some(reply) = room.step(|server, inputs| server.poll(&mut poll, inputs))? {
            return Ok(reply);
        }
    }
    poll.timed_out(room.last_step())
}

/// The first chunk is made at once, so that a short reply is sent whole and a refusal has its
/// status. Each later one waits for the client to want it, and then for its turn.
fn send_pages(room: Rc<LiveRoom>, call: Call, mut pages: Pages) -> Eventual {
    let first = match room.step(|server, inputs| server.next_chunk(&mut pages, inputs)) {
        Ok(first) if !pages.is_done() => call.dialect.frame(first, true, false),
        whole => return finish(&call, whole),
    };
    let (head, request_id) = (call.dialect.head(), call.request_id.clone());
    let rest = stream::try_unfold((room, call, pages), async |(room, call, mut pages)| {
        if pages.is_done() {
            return Ok(None);
        }
        let turn = room.pacer.turn().await;
        let start = platform::now();
        let chunk = room.step(|server, inputs| server.next_chunk(&mut pages, inputs));
        let chunk = chunk.inspect_err(|error| log_failure(&call, error))?;
        let framed = call.dialect.frame(chunk, false, pages.is_done())?;
        room.pacer.worked_since(start);
        drop(turn);
        Ok(Some((framed, (room, call, pages))))
    });
    let chunks = stream::iter([first]).chain(rest);
    http::respond_with(&http::streamed(chunks), &head, &request_id).map(Into::into)
}

/// Its first message covers no event, and so tells the client whether it has missed any.
fn open_socket(room: &LiveRoom, call: &Call, credential: Credential) -> Result<web_sys::Response> {
    let first = room.step(|server, inputs| server.changes(u64::MAX, |_| {}, inputs))?;
    room.watchers.admit(call, credential, &first.json, room.deployment.host.limits.sockets)
}

fn later(response: impl Future<Output = Eventual> + 'static) -> Eventual {
    Ok(future_to_promise(response).into())
}

fn log_failure(call: &Call, error: &ApiError) {
    log::failure(error, &call.request_id, Some(call.op), &call.slug);
}

fn finish(call: &Call, result: Result<String>) -> Eventual {
    let response = match result {
        Ok(json) => call.dialect.success(json),
        Err(error) => refusal(call, &error),
    };
    http::respond(&response, &call.request_id).map(Into::into)
}
