//! A wait, and the reply that ends it.

use std::rc::Rc;

use quorate_base::{
    error::{ApiError, Result},
    grp_cli,
    text::json_len,
    time::Instant,
};
use quorate_room::{
    DecisionView, Room, SeatIx, Turn, Wait, Wake, first_activity,
    reading::note_shown,
    refusal::Refusal,
    stored::{Event, EventKind},
};

use crate::{
    dialect::Wording,
    present::{
        decisions::{self, Detail},
        events,
        presenter::Presenter,
    },
    replies::{EventPointer, Waited, Woken, to_json},
    views::Entry,
};

// Thousands of waits can end at once, each behind thousands of ballots, so a reply tells of few.
const EVENTS_TOLD: u64 = 32;
/// A first entry is told whatever its size.
const BYTES_TOLD: usize = 16 << 10;

pub struct LongPoll {
    pub wait: Wait,
    pub(crate) says_ok: bool,
    pub(crate) wording: Wording,
    /// Set if the reply also tells what has happened.
    pub(crate) cursor: Option<Cursor>,
}

/// The last event that a member knows of.
#[derive(Clone, Copy)]
pub(crate) struct Cursor {
    pub seat: SeatIx,
    pub since: u64,
}

impl LongPoll {
    pub fn timed_out(&self, now: Instant) -> Result<String> {
        let hint = match self.wait.room_is_closed() {
            true => grp_cli::CLOSED_WAIT_HINT,
            false => "Nothing needs you yet. Call again.",
        };
        let woken = Woken::Timeout { next_poll_at: now.iso(), hint };
        match self.cursor {
            None => to_json(&woken, self.says_ok),
            Some(Cursor { since, .. }) => {
                let new = Vec::new();
                let waited = Waited { woken, skipped: 0, new, current_through: since, more: false };
                to_json(&waited, self.says_ok)
            }
        }
    }

    /// The reply, if the wait is over.
    pub(crate) fn poll(
        &mut self,
        room: &mut Room,
        turn: &mut Turn,
    ) -> Result<Option<String>, Refusal> {
        let Some(wake) = self.wait.poll(room, turn)? else { return Ok(None) };
        let presenter = Presenter::new(room, turn, None).worded(self.wording);
        let seqs = if let Wake::Decisions { seqs, .. } = &wake { seqs.as_slice() } else { &[] };
        let views = seqs.iter().map(|seq| presenter.reader.decision(*seq));
        let views = views.collect::<Result<Vec<_>>>()?;
        let woken = woken(&presenter, &wake, &views)?;
        let Some(cursor) = self.cursor else { return Ok(Some(to_json(&woken, self.says_ok)?)) };

        let rows = cursor.rows(&presenter, turn)?;
        let waited = cursor.tell(&presenter, woken, &rows)?;
        let (reply, through) = (to_json(&waited, self.says_ok)?, waited.current_through);
        let asked = rows.iter().filter(|row| row.seq <= through);
        let asked = asked.filter(|row| matches!(row.event.kind, EventKind::Opened { .. }));
        for seq in asked.filter_map(|row| row.event.decision) {
            note_shown(room, cursor.seat, seq, turn)?;
        }
        Ok(Some(reply))
    }
}

/// `views` are those of the wake's decisions.
fn woken<'a>(
    presenter: &Presenter<'a>,
    wake: &Wake,
    views: &'a [DecisionView],
) -> Result<Woken<'a>> {
    Ok(match *wake {
        Wake::Activity { seq, event_type, by } => Woken::Activity {
            event: EventPointer { seq, event_type, who: by.map(|it| presenter.name(it)) },
        },
        Wake::Decisions { target, .. } => {
            let mut rows = views.iter().map(|it| decisions::summary(presenter, it, Detail::Brief));
            let decision = rows.next().ok_or_else(|| ApiError::fault("a wake names nothing"))?;
            Woken::Actionable { target, decision: decision.into(), also_actionable: rows.collect() }
        }
    })
}

/// An event, and the decision that its entry borrows from.
struct Row {
    seq: u64,
    event: Rc<Event>,
    decision: Option<DecisionView>,
}

impl Row {
    /// Whether it is a bare ballot, of which its decision's result says enough.
    fn is_summed_up(&self) -> bool {
        matches!(self.event.kind, EventKind::Chose { rationale: None, .. })
            && self.decision.as_ref().is_some_and(|it| it.sealed().is_some())
    }
}

impl Cursor {
    /// The newest events, or earlier ones if that would pass over any that wakes a wait.
    fn rows(self, presenter: &Presenter, turn: &Turn) -> Result<Vec<Row>> {
        let newest = presenter.room.last_seq().saturating_sub(EVENTS_TOLD).max(self.since) + 1;
        let waking = first_activity(presenter.room, self.since, self.seat, turn)?;
        let first =
            if let Some(Wake::Activity { seq, .. }) = waking { seq.min(newest) } else { newest };
        let row = |read: Result<(u64, Rc<Event>)>| {
            let (seq, event) = read?;
            Ok(Row { seq, decision: events::decision_of(presenter, &event)?, event })
        };
        presenter.reader.events(first..first + EVENTS_TOLD).map(row).collect()
    }

    fn tell<'a>(
        self,
        presenter: &Presenter<'a>,
        woken: Woken<'a>,
        rows: &'a [Row],
    ) -> Result<Waited<'a>> {
        let (mut new, mut bytes, mut through) = (Vec::new(), 0, self.since);
        let mut skipped = rows.first().map_or(0, |first| first.seq - self.since - 1);
        for row in rows {
            let entry = self.entry(presenter, row)?;
            if entry.is_some() && row.is_summed_up() {
                skipped += 1;
            } else if let Some(entry) = entry {
                bytes += json_len(&entry);
                if bytes > BYTES_TOLD && !new.is_empty() {
                    break;
                }
                new.push(entry.into());
            }
            through = row.seq;
        }
        Ok(Waited {
            woken,
            skipped,
            new,
            current_through: through,
            more: through < presenter.room.last_seq(),
        })
    }

    /// `None` for the member's own words and responses, which they know.
    fn entry<'a>(self, presenter: &Presenter<'a>, row: &'a Row) -> Result<Option<Entry<'a>>> {
        use EventKind::{Abstained, Chose, Said};
        match row.event.kind {
            Said { .. } | Chose { .. } | Abstained { .. } if row.event.by == Some(self.seat) => {
                Ok(None)
            }
            _ => events::entry(presenter, (row.seq, &row.event), row.decision.as_ref()),
        }
    }
}
