//! One decision as its reader sees it, and a room's decisions as tasks, by their last update.
//!
//! The chain is already in that order, so a page is found by bisection and merged with the few
//! decisions that are open.

use std::{cmp::Reverse, ops::Range};

use quorate_base::{
    error::{Result, invalid},
    site::Site,
    time::Instant,
};
use quorate_receipt::Salt;
use quorate_room::{DecisionView, OpenDecision, Resolution, Stage};

use super::{
    agent_view::needs_viewer,
    decisions::{self, Detail},
    presenter::Presenter,
    source::Source,
};
use crate::{
    dialect::a2a::{Jws, Receipt, Task},
    json_stream::Deferred,
    requests::{DecisionState, ListTasks, Place},
    views::{OneDecision, TaskPage},
};

/// Up to here, escaping a receipt costs less than reading it a second time.
const WHOLE_RECEIPT_BYTES: usize = 32 << 10;
/// Telling completed decisions from canceled ones means reading each.
const MOST_FILTERED: usize = 1_000;
/// Within one millisecond, open decisions rank above every place in the chain.
const FIRST_OPEN_RANK: u64 = 1 << 32;

pub fn one_decision<'a>(
    presenter: &Presenter<'a>,
    decision: &'a DecisionView,
) -> Result<OneDecision<'a>> {
    let open = presenter.room.decisions().find_open(decision.seq);
    let of_room = presenter.room.settings().mechanism.into();
    Ok(OneDecision {
        slug: presenter.slug(),
        room_url: &presenter.room.head().url,
        mechanism: decision.agenda.rules.map_or(of_room, |rules| rules.counting.system()),
        salt: decision.agenda.salt.map(Salt::to_hex),
        decision: decisions::summary(presenter, decision, Detail::Full),
        rules: decisions::rules(presenter, Some(decision)),
        needs_you: open.is_some_and(|open| needs_viewer(presenter, open)),
        updated_at: updated_at(presenter, decision)?.iso(),
        current_through: presenter.room.last_seq(),
    })
}

fn updated_at(presenter: &Presenter, decision: &DecisionView) -> Result<Instant> {
    Ok(match (decision.sealed(), decision.stage(), presenter.viewer) {
        (Some(sealed), ..) => sealed.sealed_at,
        (_, Stage::Proposing, _) => decision.agenda.opened_at,
        (.., None) => decision.choices_open_at(),
        (.., Some(seat)) => {
            let own = presenter.reader.response(decision, seat)?;
            own.map_or(decision.choices_open_at(), |response| response.at)
        }
    })
}

/// `site` is where a receipt can be had that is too large to show. Without it, none is shown.
pub fn task(presenter: &Presenter, decision: &DecisionView, site: Option<&Site>) -> Result<Task> {
    let site = site.filter(|_| decision.sealed().is_some());
    let receipt = site.map(|site| receipt(presenter, decision.seq, site)).transpose()?;
    Task::new(one_decision(presenter, decision)?, receipt)
}

fn receipt(presenter: &Presenter, sequence: u32, site: &Site) -> Result<Receipt> {
    let (first, mut continues) = presenter.reader.receipt_part(sequence, 0)?;
    if !continues && first.len() <= WHOLE_RECEIPT_BYTES {
        return Ok(Receipt::Signed(Jws::Whole(first)));
    }
    let (mut bytes, mut part) = (first.len(), 0);
    while continues && bytes <= Receipt::MAX_BYTES {
        part += 1;
        let next = presenter.reader.receipt_part(sequence, part)?;
        (bytes, continues) = (bytes + next.0.len(), next.1);
    }
    if bytes > Receipt::MAX_BYTES {
        return Ok(Receipt::elsewhere(site, presenter.slug(), sequence));
    }
    Ok(Receipt::Signed(Jws::Stored(Deferred::text(&Source::Receipt { sequence, part: 0 })?)))
}

/// A decision's place in the order, and its number.
type Entry = (Place, u32);

pub fn page(presenter: &Presenter, request: &ListTasks, site: &Site) -> Result<TaskPage> {
    let limit = request.page_size() as usize;
    let since = (request.since.map_or(i64::MIN, |it| it.0.0), 0);
    let wanted = since..request.before.unwrap_or((i64::MAX, 0));

    let mut found = open_entries(presenter, request.state)?;
    found.retain(|(place, _)| *place >= since);
    let mut total = found.len();
    let (sealed, count) = sealed_entries(presenter, request.state, &wanted, limit + 1)?;
    found.extend(sealed);
    total += count;

    found.retain(|(place, _)| wanted.contains(place));
    found.sort_by_key(|entry| Reverse(*entry));
    let next = found.get(limit - 1).filter(|_| found.len() > limit).map(|(place, _)| *place);
    let seqs = found.iter().take(limit).rev().map(|(_, seq)| *seq).collect();
    let site = request.receipts.then(|| site.clone());
    Ok(TaskPage {
        tasks: Deferred::list(&Source::Tasks { seqs, site })?,
        next_page_token: next.map(|(time, rank)| format!("{time}.{rank}")).unwrap_or_default(),
        page_size: request.page_size(),
        total_size: total,
    })
}

fn open_entries(presenter: &Presenter, state: Option<DecisionState>) -> Result<Vec<Entry>> {
    let state_of = |open: &OpenDecision| match needs_viewer(presenter, open) {
        true => DecisionState::InputRequired,
        false => DecisionState::Working,
    };
    let entry = |open: &OpenDecision| {
        let at = updated_at(presenter, &open.into())?;
        Ok(((at.0, FIRST_OPEN_RANK + u64::from(open.seq())), open.seq()))
    };
    let open = presenter.room.decisions().open().iter();
    open.filter(|open| state.is_none_or(|state| state == state_of(open))).map(entry).collect()
}

/// At least the newest `limit` within `wanted`, and how many there are from its start on.
fn sealed_entries(
    presenter: &Presenter,
    state: Option<DecisionState>,
    wanted: &Range<Place>,
    limit: usize,
) -> Result<(Vec<Entry>, usize)> {
    let read = |position: u32| {
        let sealed = presenter.reader.result_at(position)?;
        let entry = ((sealed.sealed_at.0, position.into()), sealed.seq);
        Ok((entry, sealed.resolution == Resolution::Canceled))
    };
    let length = presenter.room.decisions().chain().sealed();
    let first_from = |place: Place| -> Result<u32> {
        let mut range = 0..length;
        while !range.is_empty() {
            let middle = range.start.midpoint(range.end);
            let ((found, _), _) = read(middle)?;
            range = if found < place { middle + 1..range.end } else { range.start..middle };
        }
        Ok(range.start)
    };
    let positions = first_from(wanted.start)?..length;
    match state {
        Some(DecisionState::Working | DecisionState::InputRequired) => Ok((Vec::new(), 0)),
        None => {
            let newest = (positions.start..first_from(wanted.end)?).rev().take(limit);
            let entries = newest.map(|position| read(position).map(|(entry, _)| entry));
            Ok((entries.collect::<Result<_>>()?, positions.len()))
        }
        Some(_) if positions.len() > MOST_FILTERED => Err(invalid(format!(
            "status: at most {MOST_FILTERED} ended tasks can be filtered, and there are {}",
            positions.len()
        ))
        .hint("give a later statusTimestampAfter, or list them without a status")),
        Some(state) => {
            let mut all = positions.map(read).collect::<Result<Vec<_>>>()?;
            all.retain(|(_, is_canceled)| *is_canceled == (state == DecisionState::Canceled));
            Ok((all.iter().map(|(entry, _)| *entry).collect(), all.len()))
        }
    }
}
