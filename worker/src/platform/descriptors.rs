//! Keeping workerd within its limit of open files, at which it would die.
//!
//! There, one isolate runs the Worker and every object, so it can count what they hold. On
//! Cloudflare no budget is set, and everything here lets its caller through.

use std::{
    cell::{Cell, RefCell},
    collections::{BTreeMap, HashMap},
};

use quorate_core::{
    error::{ApiError, Code, Result},
    settings::DescriptorBudget,
    time::Instant,
};

use super::{
    clock::now,
    leases::{Lease, Leases},
};

/// A database, its write-ahead log, and its shared memory.
const PER_OBJECT: usize = 3;
const PER_CONNECTION: usize = 2;
/// workerd closes an object ten seconds after its last use.
const LINGER_SECONDS: u32 = 12;

thread_local! {
    static BUDGET: Cell<Option<DescriptorBudget>> = const { Cell::new(None) };
    /// When each open object will have closed, by its name.
    static OBJECTS: RefCell<HashMap<String, Instant>> = RefCell::default();
    static CONNECTIONS: RefCell<Leases> = RefCell::default();
    /// By each socket's id. A socket outlives its object, so the object cannot hold its share.
    static SOCKETS: RefCell<HashMap<String, Lease>> = RefCell::default();
    /// How many alarms are set for each coming second.
    static ALARMS: RefCell<BTreeMap<i64, u32>> = RefCell::default();
}

pub fn set_budget(budget: Option<DescriptorBudget>) {
    BUDGET.set(budget);
}

/// Whether the object can be called without opening it. If so, this counts as a use.
pub fn stays_open(name: &str) -> bool {
    BUDGET.get().is_none() || {
        let now = now();
        OBJECTS.with_borrow_mut(|objects| {
            let closes = objects.get_mut(name).filter(|closes| **closes > now);
            closes.map(|closes| *closes = now.plus_seconds(LINGER_SECONDS).max(*closes)).is_some()
        })
    }
}

/// Counts an object that is about to be called, or refuses the call.
pub fn open_object(name: &str) -> Result<()> {
    open_within(name, 1)
}

/// Likewise for the administrator, who may open every room in turn, and so gets only half.
pub fn open_spare_object(name: &str) -> Result<()> {
    let why = "workerd has no files to spare for now; a higher `ulimit -n` would make this faster";
    open_within(name, 2).map_err(|_| Code::RateLimited.because(why).retry_after(1))
}

/// May use one part in `parts` of the budget.
fn open_within(name: &str, parts: usize) -> Result<()> {
    let Some(budget) = BUDGET.get().filter(|_| !stays_open(name)) else { return Ok(()) };
    let now = now();
    let for_connections = CONNECTIONS.with_borrow_mut(|leases| leases.total(now));
    let most = budget.for_requests.saturating_sub(for_connections) / PER_OBJECT / parts;
    OBJECTS.with_borrow_mut(|objects| {
        if objects.len() >= most.min(objects.capacity()) {
            objects.retain(|_, closes| *closes > now);
        }
        if objects.len() >= most {
            return Err(exhausted());
        }
        objects.insert(name.to_owned(), now.plus_seconds(LINGER_SECONDS));
        Ok(())
    })
}

/// Counts a long-poll or a stream, which also keeps its room open, or refuses it.
pub fn hold_connection(room: &str, now: Instant, until: Instant) -> Result<Option<Lease>> {
    let Some(budget) = BUDGET.get() else { return Ok(None) };
    // Waiting leaves a tenth of the budget, so that other rooms can still be opened.
    let limit = budget.for_requests / 10 * 9;
    let lease = Lease::new(&CONNECTIONS, until);
    OBJECTS.with_borrow_mut(|objects| {
        let grow = |open| lease.grow(PER_CONNECTION, limit.saturating_sub(open * PER_OBJECT), now);
        if !grow(objects.len()) {
            objects.retain(|_, closes| *closes > now);
            grow(objects.len()).then_some(()).ok_or_else(exhausted)?;
        }
        let closes = objects.entry(room.to_owned()).or_default();
        *closes = until.plus_seconds(LINGER_SECONDS).max(*closes);
        Ok::<_, ApiError>(())
    })?;
    Ok(Some(lease))
}

/// Counts a socket until it is released, or refuses it. Its closing opens its room, so it takes as
/// much as that will. Sockets never lapse, so they leave half of the budget to everything else.
pub fn hold_socket(id: &str) -> Result<()> {
    let Some(budget) = BUDGET.get() else { return Ok(()) };
    let lease = Lease::new(&CONNECTIONS, Instant(i64::MAX));
    if !lease.grow(PER_OBJECT, budget.for_requests / 2, now()) {
        return Err(exhausted());
    }
    SOCKETS.with_borrow_mut(|sockets| sockets.insert(id.to_owned(), lease));
    Ok(())
}

pub fn release_socket(id: &str) {
    SOCKETS.with_borrow_mut(|sockets| sockets.remove(id));
}

/// When to set an alarm that is wanted for `at`: later, if too many objects would open in that
/// second. A room that is asked meanwhile catches up by itself.
pub fn spread_alarm(at: Instant) -> Instant {
    let Some(budget) = BUDGET.get() else { return at };
    let now = now();
    // An object whose alarm fires this soon is still open.
    if at < now.plus_seconds(LINGER_SECONDS) {
        return at;
    }
    ALARMS.with_borrow_mut(|alarms| {
        *alarms = alarms.split_off(&now.unix_seconds());
        let mut second = at.unix_seconds();
        while alarms.get(&second).is_some_and(|count| *count >= budget.alarms_per_second) {
            second += 1;
        }
        *alarms.entry(second).or_default() += 1;
        at.max(Instant::from_unix_seconds(second))
    })
}

fn exhausted() -> ApiError {
    Code::Unavailable
        .because("the host is too busy to take this request, which had no effect")
        .caused_by("workerd is near its limit of open files: raise it with `ulimit -n`")
        .retry_after(LINGER_SECONDS.into())
}
