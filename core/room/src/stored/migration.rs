//! The steps that bring a room from an earlier storage format to this one.

use std::collections::{BTreeMap, HashMap};

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
    time::Instant,
};
use quorate_receipt::Salt;
use quorate_store::{ALL_IDS, Migrations, Order, Record, Table, Transaction};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{
    decision::{Agenda, Progress},
    event::{Event, EventKind},
    member::{LastVotes, Recovery, Seat},
    response::{Checkpoint, Response},
};
use crate::vocabulary::{ORGANISER, SeatIx};

pub const STEPS: Migrations = [to_format_2];

/// Format 1 kept a copy of each standing response, under its decision and 16 bits of its seat.
/// These rows are left as they are, since deleting a row costs as much as writing it.
#[derive(Serialize, Deserialize)]
struct FirstResponse {
    answer: Value,
}

impl Record for FirstResponse {
    const TABLE: Table = Table::Response;
}

/// Format 2 finds responses in their events, keeps what format 1 left to be found in a room's
/// history, and gives each open decision a salt.
fn to_format_2(store: &mut Transaction) -> Result<()> {
    let open = store.scan::<Progress>(ALL_IDS, Order::Ascending).collect::<Result<Vec<_>>>()?;
    let History { checkpoints, last_votes, mandates, recoveries } = History::read(store)?;
    checkpoints.into_iter().try_for_each(|(seq, it)| store.put(Checkpoint::id(seq), &it))?;
    last_votes.into_iter().try_for_each(|(id, page)| store.put(id, &page))?;
    mandates.iter().try_for_each(|(event, mandate)| add_mandate(store, *event, mandate))?;
    open.iter().try_for_each(|(seq, _)| add_salt(store, *seq))?;
    index_recoveries(store, &recoveries, open)
}

/// What one pass over a room's events finds.
#[derive(Default)]
struct History {
    checkpoints: Vec<(u32, Checkpoint)>,
    last_votes: BTreeMap<u32, LastVotes>,
    /// The events of open decisions' ballots that were cast under a mandate, with its `jti`.
    mandates: Vec<(u64, String)>,
    recoveries: BTreeMap<SeatIx, Recovery>,
}

/// The event and the time of each seat's last response to one decision.
type Latest = HashMap<SeatIx, (u64, Instant)>;

impl History {
    fn read(store: &Transaction) -> Result<Self> {
        let (mut history, mut last_seq) = (Self::default(), 0);
        let mut open = BTreeMap::<u32, Latest>::new();
        for row in store.scan::<Event>(ALL_IDS, Order::Ascending) {
            let (seq, event) = row?;
            last_seq = seq;
            match (&event.kind, event.by, event.decision) {
                (EventKind::InviteAccepted { recovered: true, .. }, Some(seat), _) => {
                    history.recoveries.insert(seat, Recovery { at: event.at, event: seq });
                }
                (EventKind::Sealed, _, Some(decision)) => {
                    let latest = open.remove(&decision).unwrap_or_default();
                    history.add(decision, &latest, (seq, true), store)?;
                }
                (.., Some(decision)) => {
                    let response = Response::in_event(seq, event);
                    open.entry(decision)
                        .or_default()
                        .extend(response.map(|it| (it.voter, (seq, it.at))));
                }
                _ => {}
            }
        }
        for (decision, latest) in open {
            if store.get::<Progress>(decision)?.is_some() {
                history.add(decision, &latest, (last_seq, false), store)?;
            }
        }
        Ok(history)
    }

    fn add(
        &mut self,
        decision: u32,
        latest: &Latest,
        (through, has_sealed): (u64, bool),
        store: &Transaction,
    ) -> Result<()> {
        let mut checkpoint = Checkpoint { through, ..Checkpoint::default() };
        let ids = u64::from(decision) << 16..u64::from(decision + 1) << 16;
        for row in store.scan(ids, Order::Ascending) {
            let (id, FirstResponse { answer }) = row?;
            let (seat, choice) = (SeatIx::from(id as u16), answer.get("choice"));
            let lost = || ApiError::fault(format!("response {id} has no event"));
            let (event, at) = *latest.get(&seat).ok_or_else(lost)?;
            checkpoint.respondents.enter(seat, event, choice.is_some());
            match choice.map(|it| it.get("mandate").and_then(Value::as_str)) {
                Some(_) if has_sealed => {
                    self.last_votes.entry(LastVotes::id_for(seat)).or_default().note(seat, at)
                }
                Some(Some(mandate)) => self.mandates.push((event, mandate.into())),
                _ => {}
            }
        }
        self.checkpoints.push((decision, checkpoint));
        Ok(())
    }
}

fn add_mandate(store: &mut Transaction, seq: u64, mandate: &str) -> Result<()> {
    let mut event: Event = store.require(seq)?;
    if let EventKind::Chose { evidence, .. } = &mut event.kind {
        evidence.mandate = Some(mandate.into());
    }
    store.put(seq, &event)
}

/// A migration has no entropy, so the salt is derived from a secret that the room already holds.
fn add_salt(store: &mut Transaction, seq: u64) -> Result<()> {
    let (agenda, organiser): (Agenda, Seat) = (store.require(seq)?, store.require(ORGANISER)?);
    let salt = organiser.token.map(|secret| Salt(Digest::keyed(secret, &agenda.id).0));
    store.put(seq, &Agenda { salt, ..agenda })
}

fn index_recoveries(
    store: &mut Transaction,
    recoveries: &BTreeMap<SeatIx, Recovery>,
    open: Vec<(u64, Progress)>,
) -> Result<()> {
    for (ix, recovery) in recoveries {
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
