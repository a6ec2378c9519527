//! The event streams that are open on a room.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

use js_sys::Uint8Array;
use quorate_core::{
    api::{Feed, SharedFrames},
    error::Result,
};

use crate::platform::Sink;

/// One stream. A task of its own serves it until it has caught up, and then waits for a nudge.
pub struct Follower {
    pub feed: RefCell<Feed>,
    pub sink: Sink,
}

#[derive(Default)]
pub struct Followers {
    list: RefCell<Vec<Weak<Follower>>>,
    has_unsent: Cell<bool>,
    is_sending: Cell<bool>,
}

impl Followers {
    pub fn add(&self, follower: &Rc<Follower>) {
        let mut list = self.list.borrow_mut();
        if list.len() == list.capacity() {
            list.retain(|it| it.strong_count() > 0);
        }
        list.push(Rc::downgrade(follower));
    }

    pub fn count(&self) -> usize {
        self.list.borrow().len()
    }

    /// Returns whether the caller must start sending, and go on while [`Self::take_unsent`].
    pub fn note_change(&self) -> bool {
        self.has_unsent.set(self.count() > 0);
        self.has_unsent.get() && !self.is_sending.replace(true)
    }

    pub fn take_unsent(&self) -> bool {
        self.is_sending.set(self.has_unsent.take());
        self.is_sending.get()
    }

    /// Sends the same bytes to all who had caught up, and leaves the rest to their own tasks. That
    /// includes any under a mandate, whose standing may have to be fetched first.
    pub fn send(&self, mut read: impl FnMut(&mut [&mut Feed]) -> Result<SharedFrames>) {
        self.list.borrow_mut().retain(|it| it.strong_count() > 0);
        let all: Vec<_> = self.list.borrow().iter().filter_map(Weak::upgrade).collect();
        let (ready, others): (Vec<_>, Vec<_>) = all.iter().partition(|it| {
            it.sink.awaits_nudge()
                && !it.sink.is_full()
                && it.feed.borrow().credential.grant().is_none()
        });
        others.iter().for_each(|it| it.sink.nudge());
        let (tasks, events): (Vec<_>, Vec<_>) =
            ready.into_iter().partition(|it| it.feed.borrow().is_for_task());
        for ready in [events, tasks].iter().filter(|it| !it.is_empty()) {
            self.send_alike(ready, &mut read);
        }
    }

    fn send_alike(
        &self,
        ready: &[&Rc<Follower>],
        read: impl FnOnce(&mut [&mut Feed]) -> Result<SharedFrames>,
    ) {
        let mut feeds: Vec<_> = ready.iter().map(|it| it.feed.borrow_mut()).collect();
        let Ok(frames) = read(&mut feeds.iter_mut().map(|it| &mut **it).collect::<Vec<_>>()) else {
            // A client that reconnects is told why, and misses nothing.
            return ready.iter().for_each(|it| it.sink.end());
        };
        let chunk = Uint8Array::from(frames.text.as_bytes());
        for (follower, is_for_it) in ready.iter().zip(frames.recipients) {
            match is_for_it {
                true if frames.text.is_empty() => {}
                true => follower.sink.send(&chunk),
                false => follower.sink.nudge(),
            }
        }
        self.has_unsent.set(self.has_unsent.get() || frames.more);
    }
}
