//! What a call leads to: a whole reply, or one that takes more steps.

use quorate_base::{digest::Digest, error::Result, site::Site};
use quorate_room::{
    Credential, Room, SeatIx, Turn, WebhookIx, access::readmit, reading::note_shown,
    refusal::Refusal, sending, stored::EventKind,
};
use serde::Serialize;

use crate::{
    dialect::{Wording, a2a::TaskEvent},
    json_stream::JsonStream,
    long_poll::LongPoll,
    present::{events, filling::Filler, presenter::Presenter, source::Source},
    replies::{Acknowledged, WebhookBody},
};

// A chunk is the longest that one reply keeps other rooms waiting.
const CHUNK_BYTES: usize = 32 << 10;
const SLICES_PER_CHUNK: usize = 8;
const FRAME_BATCH_BYTES: usize = 32 << 10;

/// What the caller of [`RoomServer::handle`](crate::RoomServer::handle) must do next.
pub enum Reply {
    Json(String),
    /// Send chunks from [`RoomServer::next_chunk`](crate::RoomServer::next_chunk) until it is done.
    Pages(Pages),
    /// Ask [`RoomServer::poll`](crate::RoomServer::poll) again on each change, until the wait's end.
    Wait(LongPoll),
    /// Send [`RoomServer::frames`](crate::RoomServer::frames) on each change.
    Feed(Feed),
    /// Open a socket, and send it [`RoomServer::changes`](crate::RoomServer::changes) for as long as
    /// this credential may read.
    Socket(Credential),
    /// Stretch each of these passwords, and repeat the call with the results.
    Stretch(Vec<String>),
    /// Hand on the room's unpublished receipts, and repeat the call.
    Publish,
}

/// The part of a long reply that has not been sent.
pub struct Pages {
    /// It is checked again before each chunk. `None` for what anyone may see.
    credential: Option<Credential>,
    stream: JsonStream<Source>,
    filler: Filler,
    pub(crate) wording: Wording,
}

impl Pages {
    pub(crate) fn new(
        reply: &impl Serialize,
        says_ok: bool,
        credential: Option<Credential>,
        wording: Wording,
    ) -> Result<Self> {
        let stream = match says_ok {
            true => JsonStream::new(&Acknowledged::new(reply))?,
            false => JsonStream::new(reply)?,
        };
        Ok(Self { credential, stream, filler: Filler::default(), wording })
    }

    pub fn is_done(&self) -> bool {
        self.stream.is_done()
    }

    pub(crate) fn next_chunk(&mut self, room: &Room, turn: &Turn) -> Result<String, Refusal> {
        let viewer =
            self.credential.as_ref().map(|it| readmit(room, it, turn.now())).transpose()?;
        Ok(self.chunk(&Presenter::new(room, turn, viewer.flatten()).worded(self.wording))?)
    }

    /// Most such replies are short, and are then sent whole with no further step.
    pub(crate) fn into_reply(mut self, presenter: &Presenter) -> Result<Reply> {
        let first = self.chunk(presenter)?;
        if self.is_done() {
            return Ok(Reply::Json(first));
        }
        self.stream.unread(first);
        Ok(Reply::Pages(self))
    }

    fn chunk(&mut self, presenter: &Presenter) -> Result<String> {
        let fill = |source, out: &mut _| self.filler.fill(presenter, source, out);
        self.stream.next_chunk(CHUNK_BYTES, SLICES_PER_CHUNK, fill)
    }
}

/// A reader's place in the stream of events.
pub struct Feed {
    /// It is checked again before each batch.
    pub credential: Credential,
    pub(crate) place: FeedPlace,
}

/// Feeds at the same place are sent the same frames.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct FeedPlace {
    pub after: u64,
    /// Each event is a [`TaskEvent`].
    pub is_for_task: bool,
}

/// Server-sent events. Every reader is shown the same.
#[derive(Default)]
struct Frames {
    text: String,
    through: u64,
    /// The decisions whose questions they show.
    asked: Vec<u32>,
}

impl Frames {
    fn at(FeedPlace { after, is_for_task }: FeedPlace, room: &Room, turn: &Turn) -> Result<Self> {
        let presenter = Presenter::new(room, turn, None);
        let mut frames = Self { through: after, ..Self::default() };
        for row in presenter.reader.events(after.saturating_add(1)..u64::MAX) {
            let (seq, event) = row?;
            let decision = events::decision_of(&presenter, &event)?;
            let shown = events::event(&presenter, (seq, &event), decision.as_ref())?;
            let data = match is_for_task {
                true => serde_json::to_string(&TaskEvent::new(&event, &shown)?)?,
                false => serde_json::to_string(&shown)?,
            };
            let (id, name) = (&shown.id, shown.event_type);
            frames.text.extend(["id: ", id, "\nevent: ", name, "\ndata: ", &data, "\n\n"]);
            let opens = matches!(event.kind, EventKind::Opened { .. });
            frames.asked.extend(event.decision.filter(|_| opens));
            frames.through = seq;
            if frames.text.len() > FRAME_BATCH_BYTES {
                break;
            }
        }
        Ok(frames)
    }
}

/// The next server-sent events of several feeds, written once.
#[derive(Default)]
pub struct SharedFrames {
    pub text: String,
    /// Whether they are for each feed. One that is elsewhere, or may no longer read, has not moved.
    pub recipients: Vec<bool>,
    /// Whether later events remain.
    pub more: bool,
}

impl Feed {
    /// Feeds of the two kinds cannot share frames.
    pub fn is_for_task(&self) -> bool {
        self.place.is_for_task
    }

    /// The next server-sent events; empty when the feed has caught up.
    pub(crate) fn frames(&mut self, room: &mut Room, turn: &mut Turn) -> Result<String, Refusal> {
        let viewer = readmit(room, &self.credential, turn.now())?;
        let frames = Frames::at(self.place, room, turn)?;
        self.advance(&frames, viewer, room, turn)?;
        Ok(frames.text)
    }

    /// For those of `feeds` that are furthest behind.
    pub(crate) fn shared_frames(
        feeds: &mut [&mut Self],
        room: &mut Room,
        turn: &mut Turn,
    ) -> Result<SharedFrames> {
        let Some(place) = feeds.iter().map(|feed| feed.place).min() else {
            return Ok(SharedFrames::default());
        };
        let frames = Frames::at(place, room, turn)?;
        let serve = |feed: &mut &mut Self| match readmit(room, &feed.credential, turn.now()) {
            Ok(viewer) if feed.place == place => {
                feed.advance(&frames, viewer, room, turn).map(|()| true)
            }
            _ => Ok(false),
        };
        let recipients = feeds.iter_mut().map(serve).collect::<Result<_>>()?;
        Ok(SharedFrames { recipients, more: frames.through < room.last_seq(), text: frames.text })
    }

    fn advance(
        &mut self,
        frames: &Frames,
        viewer: Option<SeatIx>,
        room: &mut Room,
        turn: &mut Turn,
    ) -> Result<()> {
        self.place.after = frames.through;
        let Some(seat) = viewer else { return Ok(()) };
        frames.asked.iter().try_for_each(|seq| note_shown(room, seat, *seq, turn))
    }
}

/// One message for every socket of a room.
pub struct Broadcast {
    pub json: String,
    /// The first event that it does not cover, if there is one.
    pub next_event: Option<u64>,
}

/// One event, ready to post to a webhook.
pub struct Delivery {
    pub seq: u64,
    pub url: String,
    pub body: String,
    /// The value of `Webhook-Signature`.
    pub signature: String,
    /// A mandate's standing must be looked up before sending.
    pub credential: Credential,
    pub site: Site,
}

impl Delivery {
    /// `None` ends the webhook's lease.
    pub(crate) fn next(room: &mut Room, ix: WebhookIx, turn: &mut Turn) -> Result<Option<Self>> {
        let next = sending::next_event(room, ix, turn)?;
        let Some(((seq, event), hook)) = next.zip(room.webhooks().get(ix)) else { return Ok(None) };
        let presenter = Presenter::new(room, turn, Some(hook.owner));
        let decision = events::decision_of(&presenter, &event)?;
        let shown = events::event(&presenter, (seq, &event), decision.as_ref())?;
        let body = serde_json::to_string(&WebhookBody { event: shown, slug: presenter.slug() })?;
        let time = turn.clock().unix_seconds();
        let mac = Digest::keyed(&hook.secret, format!("{time}.{body}"));
        let (url, credential, site) =
            (hook.url.clone(), hook.credential.clone(), hook.site.clone());
        if let (EventKind::Opened { .. }, Some(asked)) = (&event.kind, event.decision) {
            note_shown(room, hook.owner, asked, turn)?;
        }
        Ok(Some(Self { seq, url, body, signature: format!("t={time},v1={mac}"), credential, site }))
    }
}
