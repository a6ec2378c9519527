//! One decision, and decisions as A2A's tasks.

use serde::Serialize;

use super::context::{Context, Handled};
use crate::{
    dialect::Dialect,
    operations::{Handle, ReplyTo, op},
    present::tasks,
    reply::{Pages, Reply},
    requests::{ListTasks, Nothing},
};

impl Handle<op::Decision, Reply> for Context<'_, '_> {
    fn handle(&mut self, _: Nothing) -> Handled<op::Decision> {
        let seq = self.named_decision()?;
        self.note_shown(seq)?;
        let presenter = self.presenter();
        let decision = presenter.reader.decision(seq)?;
        let task = || tasks::task(&presenter, &decision, Some(&self.call.site));
        match &self.call.dialect {
            Dialect::A2a(last) => self.reply_over_a2a(&last.showing(&task()?)),
            Dialect::A2aStep => self.reply_over_a2a(&task()?),
            _ => self.reply(&tasks::one_decision(&presenter, &decision)?),
        }
    }
}

impl Handle<op::ListTasks, Reply> for Context<'_, '_> {
    fn handle(&mut self, request: ListTasks) -> Handled<op::ListTasks> {
        let page = tasks::page(&self.presenter(), &request, &self.call.site)?;
        match &self.call.dialect {
            Dialect::A2a(last) => self.reply_over_a2a(&last.listing(&page)),
            _ => self.stream(&page),
        }
    }
}

impl Context<'_, '_> {
    fn reply_over_a2a<O>(&self, reply: &impl Serialize) -> Handled<O> {
        let pages = Pages::new(reply, false, Some(self.lasting_credential()), self.call.wording())?;
        Ok(ReplyTo::new(pages.into_reply(&self.presenter())?))
    }
}
