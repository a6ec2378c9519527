//! Filling in a reply's deferred members, in slices short enough that other rooms barely wait.

use std::{collections::BTreeMap, ops::Range};

use quorate_base::{
    error::{ApiError, Result},
    grp_cli,
    text::json_len,
};
use quorate_receipt::pages;
use quorate_room::{DecisionView, stored::Event};

use super::{
    agent_view,
    decisions::{self, Detail},
    events,
    full_state::Cutter,
    history, members, overview,
    presenter::Presenter,
    source::{SeatList, Source},
    tasks,
};
use crate::{
    json_stream::Output,
    views::{EmbeddedParticipant, FormerParticipant},
};

const ROWS_PER_SLICE: u32 = 64;
const SLICE_BYTES: usize = 32 << 10;
/// A first entry is sent whatever its size.
const DELTA_BYTES: usize = grp_cli::MAX_RESPONSE_BYTES / 2;

/// What one reply's earlier members have left for its later ones to say.
#[derive(Default)]
pub struct Filler {
    cutter: Cutter,
    /// The last event of a delta that had to stop short.
    delta_through: Option<u64>,
}

impl Filler {
    /// Writes one slice of a source, and returns the rest.
    pub fn fill(
        &mut self,
        presenter: &Presenter,
        source: Source,
        out: &mut Output,
    ) -> Result<Option<Source>> {
        let reader = &presenter.reader;
        Ok(match source {
            Source::Seats(list, Range { start, end }) => {
                let next = end.min(start + ROWS_PER_SLICE);
                seats(presenter, list, start..next, out)?;
                (next < end).then_some(Source::Seats(list, next..end))
            }
            Source::Invites(mut invites) => {
                let mut slice = invites.by_ref().take(ROWS_PER_SLICE as usize);
                slice.try_for_each(|ix| out.item(&members::invite(presenter, ix)?))?;
                (!invites.is_empty()).then_some(Source::Invites(invites))
            }
            Source::InvitesForInviter(mut invites) => {
                let mut slice = invites.by_ref().take(ROWS_PER_SLICE as usize);
                slice.try_for_each(|ix| out.item(&members::invite_for_inviter(presenter, ix)?))?;
                (!invites.is_empty()).then_some(Source::InvitesForInviter(invites))
            }
            Source::Invitees(mut invites) => {
                for ix in invites.by_ref().take(ROWS_PER_SLICE as usize) {
                    if presenter.room.invites().get(ix)?.accepted.is_none() {
                        out.item(&overview::invitee(presenter, ix)?)?;
                    }
                }
                (!invites.is_empty()).then_some(Source::Invitees(invites))
            }
            Source::Events(seqs) => some_events(presenter, seqs, out, |event, decision, out| {
                out.item(&events::event(presenter, event, decision)?).map(|()| true)
            })?
            .map(Source::Events),
            Source::Timeline(seqs) => some_events(presenter, seqs, out, |event, decision, out| {
                let entry = events::entry(presenter, event, decision)?;
                entry.iter().try_for_each(|entry| out.item(entry)).map(|()| true)
            })?
            .map(Source::Timeline),
            Source::Delta { seqs, mut bytes } => {
                let rest = some_events(presenter, seqs, out, |event, decision, out| {
                    let Some(entry) = events::entry(presenter, event, decision)? else {
                        return Ok(true);
                    };
                    bytes += json_len(&entry);
                    if bytes > DELTA_BYTES && out.has_items() {
                        self.delta_through = Some(entry.seq - 1);
                        return Ok(false);
                    }
                    out.item(&entry).map(|()| true)
                })?;
                rest.map(|seqs| Source::Delta { seqs, bytes })
            }
            Source::DeltaThrough(head) => {
                out.value(&self.delta_through.unwrap_or(head)).map(|()| None)?
            }
            Source::DeltaMore => {
                let mut more = agent_view::offers(presenter);
                let next = self.delta_through.map(|seq| presenter.hints.changes(seq));
                more.extend(next.map(|next| ("next", next)));
                out.value(&more).map(|()| None)?
            }
            Source::Decisions { mut seqs, snapshots } => {
                let Some(seq) = seqs.next() else { return Ok(None) };
                match snapshots.iter().find(|(open, _)| *open == seq) {
                    Some((_, snapshot)) => out.item(snapshot)?,
                    None => out.item(&decisions::summary(
                        presenter,
                        &reader.decision(seq)?,
                        Detail::Full,
                    ))?,
                }
                Some(Source::Decisions { seqs, snapshots })
            }
            Source::Tasks { mut seqs, site } => {
                let Some(seq) = seqs.pop() else { return Ok(None) };
                let task = tasks::task(presenter, &reader.decision(seq)?, site.as_ref())?;
                out.item(&task.listed(site.is_some()))?;
                Some(Source::Tasks { seqs, site })
            }
            Source::Chain { mut places, with_pages } => {
                let Some(place) = places.next() else { return Ok(None) };
                history::chain_row(&reader.sealed_at(place)?, with_pages)?
                    .iter()
                    .try_for_each(|it| out.item(it))?;
                Some(Source::Chain { places, with_pages })
            }
            Source::Pages { sequence, mut numbers } => {
                let Some(number) = numbers.next() else { return Ok(None) };
                out.item(&pages::encode(&reader.receipt_page(sequence, number)?))?;
                Some(Source::Pages { sequence, numbers })
            }
            Source::Receipt { sequence, part } => {
                let (text, continues) = reader.receipt_part(sequence, part)?;
                out.plain_text(&text)?;
                continues.then_some(Source::Receipt { sequence, part: part + 1 })
            }
            Source::Cut(list) => self.cutter.fill(presenter, list, out)?.map(Source::Cut),
            Source::CutMore => out.value(&self.cutter.more).map(|()| None)?,
        })
    }
}

fn seats(presenter: &Presenter, list: SeatList, slice: Range<u32>, out: &mut Output) -> Result<()> {
    let roster = presenter.room.roster();
    let voted_at = match list {
        SeatList::Participants | SeatList::Embedded => presenter.reader.voted_at(slice.clone())?,
        SeatList::FormerParticipants | SeatList::Entries => BTreeMap::new(),
    };
    let is_listed = |ix: &u32| match list {
        SeatList::Participants | SeatList::Embedded => roster.is_present(ix),
        SeatList::FormerParticipants => !roster.is_present(ix),
        SeatList::Entries => true,
    };
    slice.filter(is_listed).try_for_each(|ix| {
        let seat = roster.seat(ix)?;
        let (id, display_name) = (&seat.id, &seat.name);
        let activity = members::activity(presenter, seat, voted_at.get(&ix).copied());
        match list {
            SeatList::Participants => {
                out.item(&members::participant(presenter, ix, seat, activity))
            }
            SeatList::Embedded => out.item(&EmbeddedParticipant { id, display_name, activity }),
            SeatList::FormerParticipants => {
                out.item(&FormerParticipant { id, agent_id: &seat.agent_id, display_name })
            }
            SeatList::Entries => out.item(&overview::member(presenter, ix)?),
        }
    })
}

/// Hands `write` one slice of events, unless it says to stop. Returns the seqs that remain.
fn some_events(
    presenter: &Presenter,
    seqs: Range<u64>,
    out: &mut Output,
    mut write: impl FnMut((u64, &Event), Option<&DecisionView>, &mut Output) -> Result<bool>,
) -> Result<Option<Range<u64>>> {
    let slice = seqs.start..seqs.end.min(seqs.start.saturating_add(ROWS_PER_SLICE.into()));
    let mut next = seqs.start;
    for row in presenter.reader.events(slice) {
        let (seq, event) = row?;
        if !write((seq, &event), events::decision_of(presenter, &event)?.as_ref(), out)? {
            return Ok(None);
        }
        next = seq + 1;
        if out.slice_bytes() > SLICE_BYTES {
            break;
        }
    }
    match next {
        _ if next >= seqs.end => Ok(None),
        _ if next == seqs.start => Err(ApiError::fault(format!("event {next} is missing"))),
        _ => Ok(Some(next..seqs.end)),
    }
}
