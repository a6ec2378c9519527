//! The replies that grow with a room's age: `/outcome`, `/decisions` and the export.

use std::ops::Range;

use quorate_base::{
    digest::Digest,
    error::{ApiError, Result},
    site::{DISCOVERY_PATH, Site},
};
use quorate_receipt::Salt;
use quorate_room::{DecisionView, Room};
use serde_json::value::to_raw_value;

use super::{
    decisions::{self, Detail},
    presenter::Presenter,
    source::{SeatList, Source},
};
use crate::{
    json_stream::Deferred,
    requests::Page,
    views::{
        ChainRow, ConclusionRow, Decisions, Export, MoveRow, OpenQuestion, Outcome, Paging,
        RestorationRow, Verification,
    },
};

/// The places, out of `total`, that a page covers.
fn paging(page: &Page, total: u32) -> (Range<u32>, Paging) {
    let start = page.after.unwrap_or(0).min(total);
    let end = page.limit.map_or(total, |limit| total.min(start + limit.get()));
    let after = page.after.filter(|after| *after > 0);
    (start..end, Paging { after, next_after: (end < total).then_some(end) })
}

/// An earlier host's keys are published for its rooms alone.
pub fn verification(room: &Room, site: &Site) -> Verification {
    let (head, url) = (room.head(), site.url(DISCOVERY_PATH));
    let has_own_keys = head.custody.earlier_keys().next().is_some();
    Verification { jwks_url: if has_own_keys { format!("{url}?room={}", head.slug) } else { url } }
}

fn receipt(sequence: u32) -> Result<Deferred<String>> {
    Deferred::text(&Source::Receipt { sequence, part: 0 })
}

pub fn decision_list<'a>(presenter: &Presenter<'a>, page: &Page) -> Result<Decisions<'a>> {
    let (places, paging) = paging(page, presenter.room.decisions().count());
    let source =
        Source::Decisions { seqs: places.start + 1..places.end + 1, snapshots: Vec::new() };
    Ok(Decisions { slug: presenter.slug(), decisions: Deferred::list(&source)?, paging })
}

pub fn outcome<'a>(
    presenter: &Presenter<'a>,
    current: Option<&'a DecisionView>,
    page: &Page,
    site: &Site,
) -> Result<Outcome<'a>> {
    let room = presenter.room;
    let (places, paging) = paging(page, room.decisions().chain().sealed());
    let conclusion = room.head().conclusion.as_ref().filter(|_| paging.next_after.is_none());
    let conclusion = conclusion.map(|conclusion| {
        Ok::<_, ApiError>(ConclusionRow {
            concluded_at: conclusion.at.iso(),
            closing_statement: conclusion.statement.as_deref(),
            prev_hash: conclusion.prev_hash.map(Digest::prefixed),
            receipt_hash: conclusion.hash.prefixed(),
            receipt_jws: receipt(room.decisions().count() + 1)?,
        })
    });
    let open = room.decisions().open().iter();
    let open = open.map(|it| OpenQuestion { seq: it.seq(), question: &it.agenda().question });
    let moves = room.head().custody.moves.iter().map(|it| MoveRow {
        from: &it.from,
        to: &it.to,
        departure_jws: &it.departure_jws,
        arrival_jws: &it.arrival_jws,
    });
    let restorations = room.restorations().iter();
    let restorations = restorations
        .map(|it| RestorationRow { restored_at: it.at.iso(), restored_from: it.copied_at.iso() });
    Ok(Outcome {
        moves: moves.collect(),
        restorations: restorations.collect(),
        current: decisions::current(presenter, current, Detail::Full),
        decisions_open: open.collect(),
        verification: verification(room, site),
        decisions: Deferred::list(&Source::Chain { places, with_pages: false })?,
        paging,
        conclusion: conclusion.transpose()?,
    })
}

pub fn export<'a>(
    presenter: &Presenter<'a>,
    current: Option<&'a DecisionView>,
    site: &Site,
) -> Result<Export<'a>> {
    let room = presenter.room;
    // One that sealed while the export was being sent would show a result whose receipt it lacks.
    let snapshots = room.decisions().open().iter().map(|open| {
        Ok((open.seq(), to_raw_value(&decisions::summary(presenter, &open.into(), Detail::Full))?))
    });
    let snapshots = snapshots.collect::<Result<_>>()?;
    let seats = |list| Source::Seats(list, 0..room.roster().seats_issued());
    let agenda = Source::Decisions { seqs: 1..room.decisions().count() + 1, snapshots };
    let chain = Source::Chain { places: 0..room.decisions().chain().sealed(), with_pages: true };
    let outcome = outcome(presenter, current, &Page { limit: None, after: None }, site)?;
    Ok(Export {
        outcome: Outcome { decisions: Deferred::list(&chain)?, ..outcome },
        about: room.head().about.as_deref(),
        config: room.settings().into(),
        participants: Deferred::list(&seats(SeatList::Participants))?,
        former_participants: Deferred::list(&seats(SeatList::FormerParticipants))?,
        invites: Deferred::list(&Source::Invites(0..room.invites().issued()))?,
        agenda: Deferred::list(&agenda)?,
        timeline: Deferred::list(&Source::Timeline(1..room.last_seq() + 1))?,
    })
}

/// `None` while the decision is open.
pub fn chain_row(decision: &DecisionView, with_pages: bool) -> Result<Option<ChainRow<'_>>> {
    let (agenda, Some(sealed)) = (&decision.agenda, decision.sealed()) else { return Ok(None) };
    let pages = Source::Pages { sequence: decision.seq, numbers: 0..sealed.pages };
    Ok(Some(ChainRow {
        seq: decision.seq,
        question: &agenda.question,
        context: agenda.context.as_deref(),
        agreement: agenda.agreement,
        status: sealed.status,
        resolved_at: sealed.sealed_at.iso(),
        resolved_outcome: sealed.resolution,
        resolved_winner: decision.winner(),
        tallies: decisions::tallies(&agenda.slate, sealed),
        tie_break: decisions::tie_break(sealed),
        incidents: decisions::incidents(sealed),
        ruled: decisions::ruled(decision, Detail::Full),
        prev_hash: sealed.prev_hash.map(Digest::prefixed),
        receipt_hash: sealed.hash.prefixed(),
        salt: agenda.salt.map(Salt::to_hex),
        receipt_jws: receipt(decision.seq)?,
        receipt_pages: sealed.pages,
        pages: (with_pages && sealed.pages > 0).then(|| Deferred::list(&pages)).transpose()?,
    }))
}
