//! Turning the keeper's replies into responses, waiting and streaming where they ask for it.

use std::rc::Rc;

use futures_util::{StreamExt, future::select, stream};
use quorate_core::{
    api::{Call, MediaType},
    digest::Digest,
    error::{Code, Result},
    room::{Feed, Pages, Reply, Wait},
    time::Instant,
};
use wasm_bindgen_futures::future_to_promise;

use super::{Resident, crowd::Place};
use crate::{
    entry::Eventual,
    log,
    platform::{self, http},
};

const HEARTBEAT_SECONDS: u32 = 15;

impl Resident {
    pub(super) fn answer(self: Rc<Self>, call: Call, stretched: Option<Digest>) -> Eventual {
        match self.step(|keeper, inputs| keeper.handle(&call, stretched, inputs)) {
            Err(error) => finish(&call, Err(error)),
            Ok(Reply::Json(json)) => finish(&call, Ok(json)),
            Ok(Reply::Pages(pages)) => self.send_pages(call, pages),
            Ok(Reply::Feed(feed)) => self.send_feed(call, feed),
            Ok(Reply::Wait(wait)) => match self.waiters.admit(platform::now(), wait.until) {
                Ok(place) => {
                    let woken = place.next_wake();
                    later(async move { finish(&call, self.wait(wait, &place, woken, &call).await) })
                }
                Err(error) => finish(&call, Err(error)),
            },
            Ok(Reply::Stretch(password)) => later(async move {
                match platform::stretch(&password, &call.slug).await {
                    Ok(stretched) => self.answer(call, Some(stretched)),
                    Err(error) => finish(&call, Err(error)),
                }
            }),
            Ok(Reply::Publish) => later(async move {
                match self.publish_receipts().await {
                    Ok(()) => self.answer(call, stretched),
                    Err(error) => {
                        log::failure(&error, &call.request_id, Some(call.op), &call.slug);
                        let why = "the room's receipts must enter the audit log first, and it did not answer";
                        finish(&call, Err(Code::Unavailable.because(why).retry_after(5)))
                    }
                }
            }),
        }
    }

    async fn wait(
        &self,
        mut wait: Wait,
        place: &Place,
        mut woken: Woken,
        call: &Call,
    ) -> Result<String> {
        while let Some(next) = woken {
            let _ = next.await;
            self.deployment.refresh(&mut wait.pass, &call.site).await?;
            woken = place.next_wake();
            if let Some(reply) = self.step(|keeper, inputs| keeper.poll(&mut wait, inputs))? {
                return Ok(reply);
            }
        }
        wait.timed_out(self.last_used.get())
    }

    fn send_pages(self: Rc<Self>, call: Call, mut pages: Pages) -> Eventual {
        let first = match self.step(|keeper, inputs| keeper.next_chunk(&mut pages, inputs)) {
            Ok(first) if !pages.is_done() => call.dialect.frame(first, true, false),
            whole => return finish(&call, whole),
        };
        let request_id = call.request_id.clone();
        let rest = std::iter::from_fn(move || {
            (!pages.is_done()).then(|| {
                let chunk = self.step(|keeper, inputs| keeper.next_chunk(&mut pages, inputs));
                let chunk = chunk.inspect_err(|error| {
                    log::failure(error, &call.request_id, Some(call.op), &call.slug)
                })?;
                Ok(call.dialect.frame(chunk, false, pages.is_done()))
            })
        });
        http::respond_streaming(
            MediaType::Json,
            stream::iter([Ok(first)].into_iter().chain(rest)),
            &request_id,
        )
        .map(Into::into)
    }

    fn send_feed(self: Rc<Self>, call: Call, feed: Feed) -> Eventual {
        let now = platform::now();
        let until = now.plus_seconds(self.deployment.host.limits.stream_seconds);
        let place = match self.streams.admit(now, until) {
            Ok(place) => place,
            Err(error) => return finish(&call, Err(error)),
        };
        let request_id = call.request_id.clone();
        let frames =
            stream::unfold(Stream { room: self, call, feed, place, until }, async |mut stream| {
                Some((Ok(stream.next().await?), stream))
            });
        // The first comment makes the headers leave at once.
        let body = stream::iter([Ok(": open\n\n".to_owned())]).chain(frames);
        http::respond_streaming(MediaType::EventStream, body, &request_id).map(Into::into)
    }
}

type Woken = Option<futures_channel::oneshot::Receiver<()>>;

/// An event stream. It reads from the room only when the client is ready for more.
struct Stream {
    room: Rc<Resident>,
    call: Call,
    feed: Feed,
    place: Place,
    until: Instant,
}

impl Stream {
    /// `None` at the end of its lifetime or its credential. A client that reconnects is told why.
    async fn next(&mut self) -> Option<String> {
        let heartbeat_at = platform::now().plus_seconds(HEARTBEAT_SECONDS).min(self.until);
        loop {
            self.room.deployment.refresh(&mut self.feed.pass, &self.call.site).await.ok()?;
            let woken = self.place.next_wake()?;
            let frames = self.room.step(|keeper, inputs| keeper.frames(&mut self.feed, inputs));
            let frames = frames
                .inspect_err(|error| {
                    log::failure(error, &self.call.request_id, Some(self.call.op), &self.call.slug)
                })
                .ok()?;
            match self.room.last_used.get() {
                now if now >= self.until => return None,
                _ if !frames.is_empty() => return Some(frames),
                now if now >= heartbeat_at => return Some(": waiting\n\n".to_owned()),
                _ => drop(select(woken, platform::sleep_until(heartbeat_at)).await),
            }
        }
    }
}

fn later(answer: impl Future<Output = Eventual> + 'static) -> Eventual {
    Ok(future_to_promise(answer).into())
}

fn finish(call: &Call, result: Result<String>) -> Eventual {
    let response = match result {
        Ok(json) => call.dialect.success(json),
        Err(error) => {
            log::failure(&error, &call.request_id, Some(call.op), &call.slug);
            call.dialect.failure(&error, &call.request_id, Some(&call.site))
        }
    };
    http::respond(&response, &call.request_id).map(Into::into)
}
