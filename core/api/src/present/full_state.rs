//! The `include=full` read. Members and invites are listed whole; history is cut to a size that
//! clients accept, and the reply says where the rest is.

use std::collections::BTreeMap;

use quorate_base::{
    error::{ApiError, Result},
    grp_cli,
    text::json_len,
};
use quorate_room::{DecisionView, SeatIx, ShownResponse, ShownResponseKind, shows_choices_as_cast};
use serde_json::value::{RawValue, to_raw_value};

use super::{
    decisions::{self, Detail},
    events::message_id,
    presenter::Presenter,
    source::{CutList, ResponseList, SeatList, Source},
};
use crate::{
    json_stream::{Deferred, Output},
    views::{Abstention, FullState, Message, Vote},
};

/// What GRP's clients accept, less an allowance for commas and `more`.
const REPLY_BYTES: usize = grp_cli::MAX_RESPONSE_BYTES - (32 << 10);
/// Kept back from the open decisions that are shown whole, for those in outline and the lists.
const RESERVED_BYTES: usize = 400 << 10;
/// For each list, and again for the decisions shown in outline.
const LIST_BYTES: usize = 320 << 10;
const RESPONSES_PER_SLICE: usize = 64;

type Row = Box<RawValue>;

pub fn full_state<'a>(
    presenter: &Presenter<'a>,
    current: Option<&'a DecisionView>,
) -> Result<FullState<'a>> {
    let room = presenter.room;
    let (eligible_voters, vote_count) = decisions::turnout(presenter);
    let conclusion = room.head().conclusion.as_ref();
    // The decision's own row repeats these options.
    let is_long = current.is_some_and(|it| json_len(&it.agenda.slate) > LIST_BYTES);
    let responses = |kind| {
        let decision = current.map_or(0, |decision| decision.seq);
        Source::Cut(CutList::Responses { kind, decision, from: 0, bytes: 0 })
    };
    let shows_votes = current.is_some_and(DecisionView::shows_choices);
    Ok(FullState {
        current: decisions::current(
            presenter,
            current,
            if is_long { Detail::Brief } else { Detail::Full },
        ),
        about: room.head().about.as_deref(),
        voting_ends_at: current.map(|decision| decision.ends_at().iso()),
        config: room.settings().into(),
        participant_count: room.roster().headcount(),
        eligible_voters,
        vote_count,
        active_decision_id: room.decisions().open().first().map(|it| it.agenda().id.as_str()),
        concluded_at: conclusion.map(|conclusion| conclusion.at.iso()),
        closing_statement: conclusion.and_then(|conclusion| conclusion.statement.as_deref()),
        votes_visible_during: shows_choices_as_cast(room.current_terms()),
        current_through: room.last_seq(),
        participants: Deferred::list(&Source::Seats(
            SeatList::Participants,
            0..room.roster().seats_issued(),
        ))?,
        invites: Deferred::list(&Source::Invites(0..room.invites().issued()))?,
        decisions: Deferred::list(&Source::Cut(CutList::Decisions))?,
        discussion: Deferred::list(&Source::Cut(CutList::Discussion))?,
        abstentions: Deferred::list(&responses(ResponseList::Abstentions))?,
        votes: shows_votes.then(|| Deferred::list(&responses(ResponseList::Votes))).transpose()?,
        more: Deferred::value(&Source::CutMore)?,
    })
}

/// Shares out what is left of a reply among its lists.
#[derive(Default)]
pub struct Cutter {
    /// Known once the first list begins.
    space: Option<usize>,
    /// For each list that was cut, where to read all of it.
    pub more: BTreeMap<&'static str, String>,
}

impl Cutter {
    /// Writes one slice of a list, and returns the rest.
    pub fn fill(
        &mut self,
        presenter: &Presenter,
        list: CutList,
        out: &mut Output,
    ) -> Result<Option<CutList>> {
        // A roster that no capped client could read anyway leaves the lists their usual space.
        let left = REPLY_BYTES.checked_sub(out.reply_bytes()).unwrap_or(REPLY_BYTES);
        let mut space = Space { left: self.space.unwrap_or(left), was_cut: false };
        let (name, whole_at, rest) = match list {
            CutList::Decisions => {
                listed_decisions(presenter, &mut space)?
                    .values()
                    .try_for_each(|it| out.item(it))?;
                ("decisions", presenter.hints.history(), None)
            }
            CutList::Discussion => {
                space
                    .take(messages(presenter), &mut 0)?
                    .iter()
                    .rev()
                    .try_for_each(|it| out.item(it))?;
                ("discussion", presenter.hints.changes(0), None)
            }
            // No decision has been opened.
            CutList::Responses { decision: 0, .. } => return Ok(None),
            CutList::Responses { kind, decision, from, mut bytes } => {
                let view = presenter.reader.decision(decision)?;
                let slice = presenter.reader.responses(&view, from, RESPONSES_PER_SLICE)?;
                let rows =
                    slice.iter().filter_map(|it| response(presenter, &view, kind, it).transpose());
                space.take(rows, &mut bytes)?.iter().try_for_each(|row| out.item(row))?;
                let next: Option<SeatIx> = slice.last().map(|last| last.seat + 1);
                let next = next.filter(|_| slice.len() == RESPONSES_PER_SLICE && !space.was_cut);
                let name = if kind == ResponseList::Votes { "votes" } else { "abstentions" };
                (
                    name,
                    presenter.hints.changes(0),
                    next.map(|from| CutList::Responses { kind, decision, from, bytes }),
                )
            }
        };
        self.space = Some(space.left);
        self.more.extend(space.was_cut.then_some((name, whole_at)));
        Ok(rest)
    }
}

struct Space {
    left: usize,
    was_cut: bool,
}

impl Space {
    /// The first rows that fit in a list that already has `bytes`. A first row may be longer than a list.
    fn take(
        &mut self,
        rows: impl Iterator<Item = Result<Row>>,
        bytes: &mut usize,
    ) -> Result<Vec<Row>> {
        let mut kept = Vec::new();
        for row in rows {
            let (row, is_first) = (row?, *bytes == 0);
            *bytes += row.get().len();
            match self.left.checked_sub(row.get().len()) {
                Some(left) if *bytes <= LIST_BYTES || is_first => self.left = left,
                _ => {
                    self.was_cut = true;
                    break;
                }
            }
            kept.push(row);
        }
        Ok(kept)
    }
}

/// By number: every open decision, and the newest sealed ones, in full and then in outline. GRP's
/// command line takes a decision that is missing here for one that does not exist.
fn listed_decisions(presenter: &Presenter, space: &mut Space) -> Result<BTreeMap<u32, Row>> {
    let all = presenter.room.decisions();
    let row = |seq, detail| {
        let decision = presenter.reader.decision(seq)?;
        Ok::<_, ApiError>(to_raw_value(&decisions::summary(presenter, &decision, detail))?)
    };
    let mut rows = BTreeMap::new();
    for seq in all.open().iter().map(|decision| decision.seq()) {
        let whole = row(seq, Detail::Full)?;
        let fits = whole.get().len() + RESERVED_BYTES <= space.left;
        let shown = if fits { whole } else { row(seq, Detail::Outline)? };
        space.left = space.left.saturating_sub(shown.get().len());
        space.was_cut |= !fits;
        rows.insert(seq, shown);
    }
    let sealed = || (1..=all.count()).rev().filter(|seq| all.find_open(*seq).is_none());
    let whole = space.take(sealed().map(|seq| row(seq, Detail::Full)), &mut 0)?;
    let outlined =
        space.take(sealed().skip(whole.len()).map(|seq| row(seq, Detail::Outline)), &mut 0)?;
    rows.extend(sealed().zip(whole.into_iter().chain(outlined)));
    Ok(rows)
}

/// Newest first.
fn messages(presenter: &Presenter) -> impl Iterator<Item = Result<Row>> {
    presenter.reader.posts_newest_first(0..presenter.room.discussion().count()).map(|post| {
        let post = post?;
        let decision = post.decision.map(|seq| presenter.reader.decision(seq)).transpose()?;
        Ok(to_raw_value(&Message {
            id: message_id(post.event),
            participant_id: presenter.room.roster().id(post.seat),
            body: &post.body,
            stance: post.stance,
            posted_at: post.at.iso(),
            decision_id: decision.as_ref().map(|decision| decision.agenda.id.as_str()),
        })?)
    })
}

/// `None` for a response that does not belong in the list.
fn response(
    presenter: &Presenter,
    decision: &DecisionView,
    list: ResponseList,
    response: &ShownResponse,
) -> Result<Option<Row>> {
    let (participant_id, at) = (presenter.room.roster().id(response.seat), response.at.iso());
    Ok(Some(match (list, &response.kind) {
        (ResponseList::Votes, ShownResponseKind::Choice { ballot, rationale_in }) => {
            let rationale = rationale_in.map(|event| presenter.reader.rationale(event));
            let choice = ballot.on(&decision.agenda.slate).to_signed()?;
            let rationale = rationale.transpose()?.flatten();
            to_raw_value(&Vote {
                participant_id,
                choice,
                cast_at: at,
                rationale: rationale.as_deref(),
            })?
        }
        (ResponseList::Abstentions, ShownResponseKind::Abstention { reason }) => {
            to_raw_value(&Abstention { participant_id, reason, declared_at: at })?
        }
        _ => return Ok(None),
    }))
}
