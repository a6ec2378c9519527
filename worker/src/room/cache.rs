//! Bounding the memory that rooms hold. Rooms in one isolate share its memory, and an object that
//! the runtime has evicted is dropped only when JavaScript collects it. Nothing hurries that,
//! since the collector cannot see what the object holds inside wasm.

use std::{
    alloc::System,
    cell::{Cell, RefCell, RefMut},
    rc::{Rc, Weak},
};

use quorate_core::{
    api::RoomServer,
    error::{ApiError, Result},
    time::Instant,
};

use crate::{log, metrics, platform::SqliteStorage};

#[global_allocator]
static HEAP: cap::Cap<System> = cap::Cap::new(System, usize::MAX);

/// A room is busy after this many steps with no long pause between them. It would only be loaded
/// again, so it is unloaded last. Making a room and entering it in the index take fewer.
const BUSY_STEPS: u32 = 8;
const PAUSE_SECONDS: u32 = 2;
const WARNING_SECONDS: u32 = 60;

thread_local! {
    static LOADED: RefCell<Vec<Weak<CacheEntry>>> = RefCell::default();
    static NEXT_SEARCH: Cell<Instant> = Cell::default();
    static NEXT_WARNING: Cell<Instant> = Cell::default();
}

/// One room's state, which is unloaded when other rooms need the memory.
pub struct CacheEntry {
    server: RefCell<RoomServer<SqliteStorage>>,
    last_used: Cell<Instant>,
    steps_since_pause: Cell<u32>,
    is_loaded: Cell<bool>,
}

impl CacheEntry {
    pub fn new(storage: SqliteStorage) -> Rc<Self> {
        Rc::new(Self {
            server: RefCell::new(RoomServer::new(storage)),
            last_used: Cell::default(),
            steps_since_pause: Cell::new(0),
            is_loaded: Cell::new(false),
        })
    }

    pub fn last_used(&self) -> Instant {
        self.last_used.get()
    }

    /// Lends the room for one step, after unloading others if memory is short.
    pub fn borrow(
        self: &Rc<Self>,
        now: Instant,
        limit_megabytes: u32,
    ) -> Result<RefMut<'_, RoomServer<SqliteStorage>>> {
        let server = self.server.try_borrow_mut().map_err(ApiError::fault)?;
        if !self.is_loaded.replace(true) {
            if self.is_busy(now) {
                metrics::count_reload();
                warn_of_reloading(now, limit_megabytes);
            }
            LOADED.with_borrow_mut(|loaded| {
                if loaded.len() == loaded.capacity() {
                    loaded.retain(|entry| entry.strong_count() > 0);
                }
                loaded.push(Rc::downgrade(self));
            });
        }
        self.steps_since_pause.set(self.recent_steps(now).saturating_add(1));
        self.last_used.set(now);
        trim(now, limit_megabytes as usize * 1_000_000);
        Ok(server)
    }

    /// Unloads a room that no member has asked for, so that its next load is not taken for a reload.
    pub fn release(&self) {
        self.unload();
        self.last_used.take();
    }

    /// Empty until the room has been loaded.
    pub fn slug(&self) -> String {
        self.server.try_borrow().map(|server| server.slug().to_owned()).unwrap_or_default()
    }

    fn is_busy(&self, now: Instant) -> bool {
        self.recent_steps(now) >= BUSY_STEPS
    }

    fn recent_steps(&self, now: Instant) -> u32 {
        let has_paused = now >= self.last_used.get().plus_seconds(PAUSE_SECONDS);
        if has_paused { 0 } else { self.steps_since_pause.get() }
    }

    /// A room in the middle of a step is borrowed, and so stays.
    fn unload(&self) {
        if let Ok(mut server) = self.server.try_borrow_mut() {
            server.unload();
            self.is_loaded.set(false);
        }
    }
}

/// Past the limit, unloads idle rooms. Busy ones may take half as much again.
fn trim(now: Instant, limit: usize) {
    let (used, ceiling) = (HEAP.allocated(), limit + limit / 2);
    if used <= limit || (used <= ceiling && now < NEXT_SEARCH.get()) {
        return;
    }
    let mut rooms: Vec<_> = LOADED.take().iter().filter_map(Weak::upgrade).collect();
    rooms.sort_by_key(|room| room.last_used.get());
    let idle = rooms.iter().filter(|room| !room.is_busy(now));
    // Going well below the limit spares the next steps this search.
    idle.take_while(|_| HEAP.allocated() > limit / 4 * 3).for_each(|room| room.unload());
    if HEAP.allocated() > limit / 4 * 3 {
        NEXT_SEARCH.set(now.plus_seconds(1));
    }
    // Busy rooms usually take turns, so the one just used will be the last to be needed again.
    rooms.iter().rev().take_while(|_| HEAP.allocated() > ceiling).for_each(|room| room.unload());
    LOADED.set(rooms.iter().filter(|room| room.is_loaded.get()).map(Rc::downgrade).collect());
}

fn warn_of_reloading(now: Instant, limit_megabytes: u32) {
    if now >= NEXT_WARNING.get() {
        NEXT_WARNING.set(now.plus_seconds(WARNING_SECONDS));
        let message = format!(
            "the rooms in use do not fit in QUORATE_ROOM_CACHE_MB={limit_megabytes}, \
             so they are read from storage again and again"
        );
        log::warning("room_cache_too_small", &message);
    }
}
