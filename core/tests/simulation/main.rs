//! A deterministic simulation. Each seed is one room's life: a random configuration, acts, clock
//! jumps, restarts and failed writes, held to checks that know only what callers were told.
//!
//! `SIMULATION_ACTS` sets the length of the run, and `SIMULATION_SEED` its first seed. A failure
//! prints the command that repeats it.
#![cfg(test)]

mod acts;
mod audit;
mod model;
mod rules;
mod secrecy;
#[path = "../support/mod.rs"]
mod support;
mod world;

use std::{collections::BTreeMap, env, panic::catch_unwind};

use quorate_core::api::Op;
use world::World;

const ACTS_PER_ROOM: u64 = 125;
const QUICK_RUN: u64 = 30_000;

/// How often each notable thing has happened.
#[derive(Default)]
struct Census(BTreeMap<String, u64>);

impl Census {
    fn count(&mut self, what: impl Into<String>) {
        *self.0.entry(what.into()).or_default() += 1;
    }
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|value| value.parse().unwrap())
}

/// Returns the world after its final audit.
fn live(seed: u64, census: Census) -> World {
    let mut world = World::new(seed, census);
    for _ in 0..ACTS_PER_ROOM {
        world.step();
    }
    world.finish();
    world
}

#[test]
fn every_check_holds_in_random_rooms() {
    let acts = setting("SIMULATION_ACTS").unwrap_or(QUICK_RUN);
    let mut census = Census::default();
    for seed in
        (setting("SIMULATION_SEED").unwrap_or(0)..).take(acts.div_ceil(ACTS_PER_ROOM) as usize)
    {
        census = catch_unwind(|| live(seed, census).census).unwrap_or_else(|_| {
            panic!("repeat: SIMULATION_SEED={seed} SIMULATION_ACTS=1 cargo test --test simulation")
        });
    }
    println!("{:#?}", census.0);
    if acts < QUICK_RUN {
        return;
    }
    // A run that never got anywhere would pass every check.
    // This host has no mail server. `room/mail_at_random.rs` runs one that has.
    let is_elsewhere = |op: &Op| matches!(op, Op::CreateRoom | Op::DeleteRoom | Op::RequestLink);
    // Nor do its receipts grow large enough for pages. Those of `room/receipt_pages.rs` do.
    let needs_pages = |op: &Op| matches!(op, Op::ReceiptPage | Op::ReceiptProof);
    let accepted = Op::ALL.iter().filter(|op| !is_elsewhere(op) && !needs_pages(op));
    let situations = [
        "sealed completed",
        "sealed tied",
        "sealed rejected",
        "sealed no_quorum",
        "sealed canceled",
        "sealed early",
        "sealed out of order",
        "settling",
        "write Lost",
        "write StoredButReportedFailed",
        "refused after sealing",
        "compared with a reload",
        "compared hidden choices",
        "compared a hidden agreement",
        "deferred a demotion",
        "refused a stale response",
        "kept a hidden ballot from its seat's new holder",
        "delivered",
        "accepted a signed response",
        "sealed a proxy's response",
        "sealed unequal weights",
        "sealed with an invitee on the roll",
        "sealed anonymous ballots",
        "sealed early under rules",
        "compared anonymous choices",
        "carried a motion",
        "lost a motion",
        "filled two seats by STV",
        "lapsed",
    ];
    for expected in
        accepted.map(|op| format!("accepted {op:?}")).chain(situations.map(String::from))
    {
        assert!(census.0.contains_key(&expected), "never reached: {expected}");
    }
}

#[test]
fn a_seed_repeats_its_run_exactly() {
    let [first, again, other] = [7, 7, 8].map(|seed| live(seed, Census::default()).room.rows());
    assert!(first == again && first != other);
}
