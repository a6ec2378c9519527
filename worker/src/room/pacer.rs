//! Sharing one thread fairly. The rooms in an isolate take turns on it, and nothing interrupts a
//! step, so a room that has worked for long must rest while the others' requests get in.

use std::cell::Cell;

use async_lock::{Mutex, MutexGuard};
use quorate_core::time::Instant;

use crate::platform;

/// Shorter work earns no rest. The clock counts whole milliseconds, so 1 could be next to nothing.
const LONG_WORK_MS: i64 = 2;
/// While other rooms are in use, long work gets a third of the thread.
const REST_PER_WORK: i64 = 2;
const LONGEST_REST_MS: i64 = 100;
/// For how long after its last request a room counts as in use.
const IN_USE_SECONDS: u32 = 10;

thread_local! {
    /// The pacer that was used last, by its address, and when.
    static LATEST: Cell<(usize, Instant)> = Cell::default();
    /// When any other pacer than that one was last used.
    static OTHERS_USED: Cell<Instant> = Cell::default();
}

/// Long work takes a [`Pacer::turn`] first, and all work reports its time afterwards. Cloudflare's
/// clock stands still during work, so there the turns alone let other rooms in.
#[derive(Default)]
pub struct Pacer {
    turns: Mutex<()>,
    rest_until: Cell<Instant>,
}

impl Pacer {
    /// Waits for this room's earlier turns, and then for the runtime to take in other requests.
    /// However many connections a room has, only one piece of its long work runs in between.
    pub async fn turn(&self) -> MutexGuard<'_, ()> {
        let turn = self.turns.lock().await;
        platform::sleep(self.rest_left()).await;
        turn
    }

    /// For work that is usually short, which waits only after the room's long work.
    pub async fn turn_if_resting(&self) -> Option<MutexGuard<'_, ()>> {
        if self.rest_left() > 0 { Some(self.turn().await) } else { None }
    }

    fn rest_left(&self) -> i64 {
        let rest = self.rest_until.get().0 - platform::now().0;
        // A longer rest means that the clock has been set back.
        if rest <= LONGEST_REST_MS { rest } else { 0 }
    }

    pub fn worked_since(&self, start: Instant) {
        let (now, this) = (platform::now(), std::ptr::from_ref(self).addr());
        let (latest, used) = LATEST.replace((this, now));
        if latest != this {
            OTHERS_USED.set(used);
        }
        let worked = now.0 - start.0;
        if worked >= LONG_WORK_MS {
            let is_shared = now < OTHERS_USED.get().plus_seconds(IN_USE_SECONDS);
            let rest = if is_shared { worked * REST_PER_WORK } else { 1 };
            self.rest_until.set(Instant(now.0 + rest.min(LONGEST_REST_MS)));
        }
    }
}
