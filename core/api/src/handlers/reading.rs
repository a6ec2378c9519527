//! Reads.

use quorate_base::{error::Code, grp_cli, text::quote};
use quorate_room::{DecisionView, refusal::Refusal};

use super::context::{Context, Handled};
use crate::{
    dialect::Dialect,
    json_stream::Deferred,
    operations::{Handle, ReplyTo, op},
    present::{
        agent_view::{self, SharedParts},
        embed, events, full_state, history, result,
        source::Source,
    },
    replies::Events,
    reply::{Feed, FeedPlace, Reply},
    requests::{self, ListEvents, Nothing, Page, Read, StreamEvents},
    views::RoomRead,
};

const EVENTS_PER_PAGE: u32 = 1_000;

impl Handle<op::Read, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: Read) -> Handled<op::Read> {
        self.note_read()?;
        if request.include.is_some() {
            let presenter = self.presenter();
            let current = presenter.reader.current()?;
            return self
                .stream(&RoomRead::Full(full_state::full_state(&presenter, current.as_ref())?));
        }
        if let Some(since) = request.since {
            return self
                .reply_or_stream(&RoomRead::Delta(agent_view::delta(&self.presenter(), since)?));
        }
        let shared = match self.shared_view.take() {
            Some(shared) if shared.revision == self.room.revision() => shared,
            _ => SharedParts::render(&self.presenter())?,
        };
        let oldest = self.room.decisions().open().first().map(DecisionView::from);
        let view = agent_view::agent_view(&self.presenter(), oldest.as_ref(), &shared);
        let reply = self.reply(&RoomRead::View(view));
        *self.shared_view = Some(shared);
        reply
    }
}

impl Handle<op::Embed, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::Embed> {
        let presenter = self.presenter();
        self.stream(&embed::embed(
            &presenter,
            presenter.reader.current()?.as_ref(),
            &self.call.site,
        )?)
    }
}

impl Handle<op::Outcome, Reply> for Context<'_, '_> {
    fn handle(&mut self, page: Page) -> Handled<op::Outcome> {
        self.note_read()?;
        let presenter = self.presenter();
        let current = presenter.reader.current()?;
        self.stream(&history::outcome(&presenter, current.as_ref(), &page, &self.call.site)?)
    }
}

impl Handle<op::Decisions, Reply> for Context<'_, '_> {
    fn handle(&mut self, page: Page) -> Handled<op::Decisions> {
        self.note_read()?;
        self.stream(&history::decision_list(&self.presenter(), &page)?)
    }
}

impl Handle<op::Export, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::Export> {
        let presenter = self.presenter();
        self.stream(&history::export(
            &presenter,
            presenter.reader.current()?.as_ref(),
            &self.call.site,
        )?)
    }
}

impl Context<'_, '_> {
    /// The number of the decision that the path names.
    pub(super) fn named_decision(&self) -> Result<u32, Refusal> {
        let decisions = self.room.decisions();
        let seq = match self.target() {
            "current" => decisions.current().unwrap_or(1),
            number => number.parse().map_err(|_| {
                let why = format!("{} is not a decision's number, or \"current\"", quote(number));
                Code::DecisionNotFound.because(why)
            })?,
        };
        decisions.check_exists(seq)?;
        Ok(seq)
    }
}

impl Handle<op::DecisionResult, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: requests::ReadResult) -> Handled<op::DecisionResult> {
        let decisions = self.room.decisions();
        let last_sealed = decisions.chain().recent().back().map(|sealed| sealed.seq);
        let seq = request.decision.or(last_sealed).unwrap_or(1);
        decisions.check_exists(seq)?;
        let decision = self.presenter().reader.decision(seq)?;
        let keys = request
            .receipt
            .unwrap_or(false)
            .then(|| history::verification(self.room, &self.call.site));
        self.reply_or_stream(&result::result(&decision, keys)?)
    }
}

impl Handle<op::Events, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: ListEvents) -> Handled<op::Events> {
        let head_seq = self.room.last_seq();
        let since = events::cursor(request.since_event_id.as_deref(), request.since_seq)?;
        let default =
            grp_cli::default_event_cursor(request.limit.is_some(), head_seq, EVENTS_PER_PAGE);
        let since = since.unwrap_or(default).min(head_seq);
        let through =
            head_seq.min(since + u64::from(request.limit.map_or(EVENTS_PER_PAGE, |it| it.get())));
        let oldest = self.room.decisions().open().first();
        let asked = oldest.filter(|it| (since + 1..=through).contains(&it.agenda().opened_in));
        if let Some(seq) = asked.map(|decision| decision.seq()) {
            self.note_shown(seq)?;
        }
        let events = Deferred::list(&Source::Events(since + 1..through + 1))?;
        self.reply_or_stream(&Events { slug: &self.room.head().slug, head_seq, events })
    }
}

impl Handle<op::StreamEvents, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: StreamEvents) -> Handled<op::StreamEvents> {
        let last_seen = self.call.target.as_deref().or(request.since_event_id.as_deref());
        let after = events::cursor(last_seen, request.since_seq)?.unwrap_or(0);
        let is_for_task = matches!(self.call.dialect, Dialect::A2aStep);
        let place = FeedPlace { after, is_for_task };
        Ok(ReplyTo::new(Reply::Feed(Feed { credential: self.lasting_credential(), place })))
    }
}
