//! Messages, and the caps on them.

use std::{
    cell::RefCell,
    collections::{HashMap, VecDeque, hash_map::Entry},
    ops::Range,
};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
    text::clip,
    time::Instant,
};
use quorate_receipt::message_leaf;
use quorate_store::{ALL_IDS, Order, Transaction};

use crate::{
    stored::{Event, EventKind, Message},
    vocabulary::{SeatIx, Stance},
};

/// How many of the latest messages stay in memory, and how much of each.
const TAIL: usize = 12;
const TAIL_CHARS: usize = 4_000;

/// A message with its text.
#[derive(Clone)]
pub struct Post {
    pub event: u64,
    pub seat: SeatIx,
    /// `None` between decisions.
    pub decision: Option<u32>,
    pub at: Instant,
    pub body: String,
    pub stance: Option<Stance>,
}

/// Who posted when, oldest first.
type Postings = VecDeque<(SeatIx, Instant)>;

/// The room's messages. Memory holds the last few, and what the caps need.
#[derive(Default)]
pub struct Discussion {
    count: u64,
    tail: VecDeque<Post>,
    /// Read on demand, for each open decision and (`None`) for the time between decisions.
    postings: RefCell<HashMap<Option<u32>, Postings>>,
}

impl Discussion {
    pub fn count(&self) -> u64 {
        self.count
    }

    /// The latest messages, oldest first and clipped.
    pub fn tail(&self) -> impl ExactSizeIterator<Item = &Post> {
        self.tail.iter()
    }

    pub(crate) fn load(store: &Transaction) -> Result<Self> {
        let rows: Vec<_> = newest_first(TAIL, store).take(TAIL).collect::<Result<_>>()?;
        let count = rows.first().map_or(0, |(id, _)| id + 1);
        let events = store.require_each(rows.iter().map(|(_, message)| message.event))?;
        let post = |((_, message), event)| Ok(clipped(&with_text(message, event)?));
        let tail = rows.into_iter().zip(events).rev().map(post).collect::<Result<_>>()?;
        Ok(Self { count, tail, ..Self::default() })
    }

    pub(crate) fn posts_newest_first(
        numbers: Range<u64>,
        store: &Transaction,
    ) -> impl Iterator<Item = Result<Post>> {
        store.scan::<Message>(numbers, Order::Descending).map(|row| {
            let (_, message) = row?;
            let event = store.require(message.event)?;
            with_text(message, event)
        })
    }

    /// The leaves of a decision's messages, none of which comes before the message `first`.
    pub(crate) fn leaves(&self, seq: u32, first: u64, store: &Transaction) -> Result<Vec<Digest>> {
        let leaf =
            |(_, message): (u64, Message)| (message.decision == Some(seq)).then_some(message.leaf);
        let since_opening = store.scan(first..self.count, Order::Ascending);
        since_opening.filter_map(|row| row.map(leaf).transpose()).collect()
    }

    /// How many messages in `scope` there have been from `since` on: by the seat, and in all.
    pub(crate) fn posted(
        &self,
        seat: SeatIx,
        scope: Option<u32>,
        since: Instant,
        store: &Transaction,
    ) -> Result<(usize, usize)> {
        let mut all = self.postings.borrow_mut();
        let postings = match all.entry(scope) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(unknown) => unknown.insert(read_postings(scope, since, store)?),
        };
        postings.drain(..postings.partition_point(|(_, at)| *at < since));
        Ok((postings.iter().filter(|(poster, _)| *poster == seat).count(), postings.len()))
    }

    /// Indexes a message, whose text its event stores.
    pub(crate) fn add(&mut self, post: &Post, store: &mut Transaction) -> Result<()> {
        let Post { event, seat, decision, at, .. } = *post;
        let message = Message { event, seat, decision, at, leaf: message_leaf(&post.body) };
        store.put(self.count, &message)?;
        self.count += 1;
        if let Some(postings) = self.postings.get_mut().get_mut(&decision) {
            postings.push_back((seat, at));
        }
        self.tail.push_back(clipped(post));
        self.tail.drain(..self.tail.len().saturating_sub(TAIL));
        Ok(())
    }

    pub(crate) fn forget_caps_of(&mut self, decision: u32) {
        self.postings.get_mut().remove(&Some(decision));
    }
}

fn newest_first(page: usize, store: &Transaction) -> impl Iterator<Item = Result<(u64, Message)>> {
    store.scan(ALL_IDS, Order::Descending).in_pages_of(page)
}

fn read_postings(scope: Option<u32>, since: Instant, store: &Transaction) -> Result<Postings> {
    let mut postings = Postings::new();
    for row in newest_first(usize::MAX, store) {
        match row?.1 {
            message if message.at < since => break,
            message if message.decision == scope => postings.push_front((message.seat, message.at)),
            _ => {}
        }
    }
    Ok(postings)
}

fn with_text(Message { event, seat, decision, at, .. }: Message, said: Event) -> Result<Post> {
    match said.kind {
        EventKind::Said { body, stance } => Ok(Post { event, seat, decision, at, body, stance }),
        _ => Err(ApiError::fault(format!("event {event} is not a message"))),
    }
}

fn clipped(post: &Post) -> Post {
    Post { body: clip(&post.body, TAIL_CHARS).into_owned(), ..*post }
}
