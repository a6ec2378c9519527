//! The requests that are waiting on a room. They share one timer, set for the first to lapse.

use std::{cell::RefCell, collections::BTreeMap, rc::Rc};

use futures_channel::oneshot;
use futures_util::future::{AbortHandle, abortable};
use quorate_core::{
    error::{Code, Result},
    time::Instant,
};
use wasm_bindgen_futures::spawn_local;

use crate::platform::{self, Lease, descriptors};

/// How many are woken before other rooms' requests get in.
const WOKEN_AT_ONCE: usize = 250;

/// Completes when its waitlist is woken, or its place lapses.
pub type Wakeup = oneshot::Receiver<()>;

#[derive(Default)]
struct Places {
    /// By when each lapses. The platform does not always report a client that has gone, so a
    /// place must lapse without its holder's help.
    held: BTreeMap<(Instant, u64), Option<oneshot::Sender<()>>>,
    admitted: u64,
    timer: Option<(Instant, AbortHandle)>,
}

type Shared = Rc<RefCell<Places>>;

/// Admits a limited number of requests, each until a stated time, and wakes them on a change.
pub struct Waitlist {
    name: &'static str,
    capacity: u32,
    places: Shared,
}

/// One request's place, given up when dropped.
pub struct Place {
    places: Shared,
    key: (Instant, u64),
    _connection: Option<Lease>,
}

impl Waitlist {
    pub fn new(name: &'static str, capacity: u32) -> Self {
        Self { name, capacity, places: Shared::default() }
    }

    pub fn admit(&self, slug: &str, until: Instant) -> Result<Place> {
        let (mut places, now) = (self.places.borrow_mut(), platform::now());
        let is_full = places.held.len() >= self.capacity as usize;
        if let Some((soonest, _)) = places.held.keys().next().filter(|_| is_full) {
            return Err(Code::RateLimited
                .because(format!(
                    "this room already has its limit of {} {}",
                    self.capacity, self.name
                ))
                .retry_after(now.seconds_until(*soonest)));
        }
        let connection = descriptors::hold_connection(slug, now, until)?;
        places.admitted += 1;
        let key = (until, places.admitted);
        places.held.insert(key, None);
        places.set_timer(&self.places);
        Ok(Place { places: self.places.clone(), key, _connection: connection })
    }

    /// Dropping a sender wakes its request, in a later microtask and never inside this call.
    pub fn wake(&self) {
        let mut places = self.places.borrow_mut();
        let senders = places.held.values_mut().filter_map(Option::take);
        let mut later = senders.skip(WOKEN_AT_ONCE).collect::<Vec<_>>().into_iter();
        if later.len() > 0 {
            spawn_local(async move {
                while later.len() > 0 {
                    platform::sleep(0).await;
                    later.by_ref().take(WOKEN_AT_ONCE).for_each(drop);
                }
            });
        }
    }
}

impl Places {
    /// An early timer does no harm, but one that nobody needs keeps the object running, and billed.
    fn set_timer(&mut self, shared: &Shared) {
        let soonest = self.held.keys().next().map(|(until, _)| *until);
        if self.timer.as_ref().zip(soonest).is_some_and(|((set, _), soonest)| *set <= soonest) {
            return;
        }
        self.timer.take().inspect(|(_, timer)| timer.abort());
        let Some(at) = soonest else { return };
        let (timer, handle) = abortable(platform::sleep_until(at));
        self.timer = Some((at, handle));
        let shared = shared.clone();
        spawn_local(async move {
            if timer.await.is_ok() {
                let mut places = shared.borrow_mut();
                places.held = places.held.split_off(&(at.max(platform::now()), u64::MAX));
                places.timer = None;
                places.set_timer(&shared);
            }
        });
    }
}

impl Place {
    /// Call it before looking at the room, with no await in between, so that no change is missed.
    /// `None` once the place has lapsed.
    pub fn next_wakeup(&self) -> Option<Wakeup> {
        let (sender, receiver) = oneshot::channel();
        *self.places.borrow_mut().held.get_mut(&self.key)? = Some(sender);
        Some(receiver)
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        let mut places = self.places.borrow_mut();
        places.held.remove(&self.key);
        places.set_timer(&self.places);
    }
}
