//! Freeing idle rooms' memory. An evicted object is dropped only when JavaScript collects it,
//! which nothing hurries, since the collector cannot see what it holds inside wasm.

use std::{
    cell::{Cell, RefCell},
    rc::{Rc, Weak},
};

use quorate_core::time::Instant;

use super::Resident;

/// When the platform would have evicted the object.
const IDLE_SECONDS: u32 = 10;

thread_local! {
    static RESIDENTS: RefCell<Vec<Weak<Resident>>> = RefCell::default();
    static NEXT_SWEEP: Cell<Instant> = Cell::default();
}

/// Each arrival makes room by unloading those that have gone quiet.
pub fn register(newcomer: &Rc<Resident>) {
    let now = newcomer.last_used.get();
    RESIDENTS.with_borrow_mut(|residents| {
        if NEXT_SWEEP.get() <= now {
            NEXT_SWEEP.set(now.plus_seconds(1));
            residents.retain(|resident| {
                resident.upgrade().inspect(|it| it.unload_if_idle(now)).is_some()
            });
        }
        residents.push(Rc::downgrade(newcomer));
    });
}

impl Resident {
    fn unload_if_idle(&self, now: Instant) {
        if self.last_used.get().plus_seconds(IDLE_SECONDS) <= now
            && let Ok(mut keeper) = self.keeper.try_borrow_mut()
        {
            keeper.unload();
        }
    }
}
