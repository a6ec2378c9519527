//! The reads from which a screen is drawn. None counts as a member's read, since the page of a seat
//! may stay open while an agent acts for it.

use quorate_base::error::invalid;
use quorate_room::access;

use super::context::{Context, Handled};
use crate::{
    json_stream::Deferred,
    operations::{Handle, ReplyTo, op},
    present::{
        overview,
        source::{SeatList, Source},
    },
    reply::Reply,
    requests::{ListMessages, ListResponses, Nothing, ReadSeat},
    views::People,
};

impl Handle<op::Overview, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::Overview> {
        let (presenter, knows_password) = (self.presenter(), self.caller.knows_password);
        let pass = access::reader_pass(self.room, self.turn).filter(|_| knows_password);
        self.reply(&overview::overview(&presenter, &overview::open_decisions(&presenter), pass))
    }
}

impl Handle<op::ReadSeat, Reply> for Context<'_, '_> {
    fn handle(&mut self, ReadSeat { decision }: ReadSeat) -> Handled<op::ReadSeat> {
        let presenter = self.presenter();
        decision.map(|seq| self.room.decisions().check_exists(seq)).transpose()?;
        let decisions = match decision {
            Some(seq) => vec![presenter.reader.decision(seq)?],
            None => overview::open_decisions(&presenter),
        };
        self.reply(&overview::own_seat(&presenter, self.seat()?, &decisions)?)
    }
}

impl Handle<op::ListMembers, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::ListMembers> {
        let (invites, seats) = (self.room.invites().issued(), self.room.roster().seats_issued());
        self.reply_or_stream(&People {
            invitees: Deferred::list(&Source::Invitees(0..invites))?,
            members: Deferred::list(&Source::Seats(SeatList::Entries, 0..seats))?,
        })
    }
}

impl Handle<op::ListMessages, Reply> for Context<'_, '_> {
    fn handle(&mut self, ListMessages { before }: ListMessages) -> Handled<op::ListMessages> {
        self.reply(&overview::posts(&self.presenter(), before)?)
    }
}

impl Handle<op::ListResponses, Reply> for Context<'_, '_> {
    fn handle(&mut self, ListResponses { from }: ListResponses) -> Handled<op::ListResponses> {
        let presenter = self.presenter();
        let decision = presenter.reader.decision(self.named_decision()?)?;
        let from = from.unwrap_or(0).min(self.room.roster().seats_issued());
        self.reply(&overview::responses(&presenter, &decision, from)?)
    }
}

impl Handle<op::Watch, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::Watch> {
        if !self.target().eq_ignore_ascii_case("websocket") {
            Err(invalid("this path takes a WebSocket").hint("for plain HTTP, use /events/stream"))?;
        }
        Ok(ReplyTo::new(Reply::Socket(self.lasting_credential())))
    }
}
