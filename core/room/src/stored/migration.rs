//! The steps that bring a room from an earlier storage format to this one.

use std::collections::BTreeMap;

use quorate_base::{digest::Digest, error::Result};
use quorate_receipt::Salt;
use quorate_store::{ALL_IDS, Migrations, Order, Transaction};

use super::{
    decision::{Agenda, Progress, Response},
    event::{Event, EventKind},
    member::{LastVotes, Recovery, Seat},
};
use crate::vocabulary::ORGANISER;

pub const STEPS: Migrations = [to_format_2];

/// Format 2 keeps two things that format 1 left to be found in a room's history, and gives
/// each open decision a salt.
fn to_format_2(store: &mut Transaction) -> Result<()> {
    let open = store.scan::<Progress>(ALL_IDS, Order::Ascending).collect::<Result<Vec<_>>>()?;
    index_last_votes(store, &open)?;
    open.iter().try_for_each(|(seq, _)| add_salt(store, *seq))?;
    index_recoveries(store, open)
}

/// A migration has no entropy, so the salt is derived from a secret that the room already holds.
fn add_salt(store: &mut Transaction, seq: u64) -> Result<()> {
    let (agenda, organiser): (Agenda, Seat) = (store.require(seq)?, store.require(ORGANISER)?);
    let salt = organiser.token.map(|secret| Salt(Digest::keyed(secret, &agenda.id).0));
    store.put(seq, &Agenda { salt, ..agenda })
}

fn index_last_votes(store: &mut Transaction, open: &[(u64, Progress)]) -> Result<()> {
    let is_open = |id| open.iter().any(|(seq, _)| Response::ids(*seq as u32, 0).contains(&id));
    let mut pages = BTreeMap::<u32, LastVotes>::new();
    for row in store.scan::<Response>(ALL_IDS, Order::Ascending) {
        let (id, response) = row?;
        if response.ballot().is_some() && !is_open(id) {
            let seat = Response::seat_in(id);
            pages.entry(LastVotes::id_for(seat)).or_default().note(seat, response.at);
        }
    }
    pages.into_iter().try_for_each(|(id, page)| store.put(id, &page))
}

fn index_recoveries(store: &mut Transaction, open: Vec<(u64, Progress)>) -> Result<()> {
    let mut recoveries = BTreeMap::new();
    for row in store.scan::<Event>(ALL_IDS, Order::Ascending) {
        let (event, Event { at, by, kind, .. }) = row?;
        if let (Some(seat), EventKind::InviteAccepted { recovered: true, .. }) = (by, kind) {
            recoveries.insert(seat, Recovery { at, event });
        }
    }
    for (ix, recovery) in &recoveries {
        let seat = Seat { recovery: Some(Box::new(*recovery)), ..store.require(*ix)? };
        store.put(*ix, &seat)?;
    }
    for (seq, mut progress) in open {
        let Agenda { opened_at, eligible, .. } = store.require(seq)?;
        let during = recoveries.iter().filter(|(_, recovery)| recovery.at > opened_at);
        let is_voter = |seat: &_| eligible.as_ref().is_none_or(|seats| seats.contains(seat));
        progress.recovered = during.map(|(seat, _)| *seat).filter(is_voter).collect();
        store.put(seq, &progress)?;
    }
    Ok(())
}
