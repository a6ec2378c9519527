//! Bounding the memory that rooms hold. Rooms in one isolate share its 128 MB, and an evicted
//! object is dropped only when JavaScript collects it, which nothing hurries, since the collector
//! cannot see what it holds inside wasm.

use std::{
    alloc::System,
    cell::RefCell,
    rc::{Rc, Weak},
};

use super::Resident;

#[global_allocator]
static HEAP: cap::Cap<System> = cap::Cap::new(System, usize::MAX);

thread_local! {
    static RESIDENTS: RefCell<Vec<Weak<Resident>>> = RefCell::default();
}

pub fn register(newcomer: &Rc<Resident>) {
    RESIDENTS.with_borrow_mut(|residents| {
        if residents.len() == residents.capacity() {
            residents.retain(|resident| resident.strong_count() > 0);
        }
        residents.push(Rc::downgrade(newcomer));
    });
}

/// Past the limit, unloads the rooms that have been quiet longest. A room in the middle of a step
/// is borrowed, and so stays.
pub fn make_room(limit_megabytes: u32) {
    let limit = limit_megabytes as usize * 1_000_000;
    if HEAP.allocated() <= limit {
        return;
    }
    let mut residents: Vec<_> =
        RESIDENTS.with_borrow(|all| all.iter().filter_map(Weak::upgrade).collect());
    residents.sort_by_key(|resident| resident.last_used.get());
    // Going well below the limit spares the next steps this search.
    for resident in residents.iter().take_while(|_| HEAP.allocated() > limit / 4 * 3) {
        if let Ok(mut keeper) = resident.keeper.try_borrow_mut() {
            keeper.unload();
        }
    }
}
