//! Those who are waiting on a room.

use std::{
    cell::{Cell, RefCell},
    collections::BTreeMap,
    rc::Rc,
};

use futures_channel::oneshot;
use quorate_core::{
    error::{Code, Result},
    time::Instant,
};

/// By when each place lapses. The platform does not always report a client that has gone, so a
/// place must lapse without its holder's help.
type Places = Rc<RefCell<BTreeMap<(Instant, u64), Option<oneshot::Sender<()>>>>>;

pub struct Crowd {
    name: &'static str,
    capacity: u32,
    places: Places,
    admitted: Cell<u64>,
}

/// One member's place, given up when dropped.
pub struct Place {
    places: Places,
    key: (Instant, u64),
}

impl Crowd {
    pub fn new(name: &'static str, capacity: u32) -> Self {
        Self { name, capacity, places: Places::default(), admitted: Cell::new(0) }
    }

    pub fn admit(&self, now: Instant, until: Instant) -> Result<Place> {
        let mut places = self.places.borrow_mut();
        while let Some(lapsed) = places.first_entry().filter(|place| place.key().0 <= now) {
            lapsed.remove();
        }
        if let Some((soonest, _)) =
            places.keys().next().filter(|_| places.len() >= self.capacity as usize)
        {
            return Err(Code::RateLimited
                .because(format!(
                    "this room already has its limit of {} {}",
                    self.capacity, self.name
                ))
                .retry_after(now.seconds_until(*soonest)));
        }
        let key = (until, self.admitted.replace(self.admitted.get() + 1));
        places.insert(key, None);
        Ok(Place { places: self.places.clone(), key })
    }

    /// Sleepers run in a later microtask, never inside this call.
    pub fn wake(&self) {
        self.places.borrow_mut().values_mut().for_each(|sleeper| *sleeper = None);
    }
}

impl Place {
    /// Ends when the crowd is next woken, or the place lapses. Call it before looking at the room
    /// and with no await in between, so that no change is missed.
    pub fn next_wake(&self) -> oneshot::Receiver<()> {
        let (sender, receiver) = oneshot::channel();
        if let Some(sleeper) = self.places.borrow_mut().get_mut(&self.key) {
            *sleeper = Some(sender);
        }
        receiver
    }
}

impl Drop for Place {
    fn drop(&mut self) {
        self.places.borrow_mut().remove(&self.key);
    }
}
