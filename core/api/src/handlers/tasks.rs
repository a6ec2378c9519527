//! A decision as the whole response to an A2A request.

use quorate_base::error::Result;

use super::context::{Context, Handled};
use crate::{
    dialect::a2a::{LastCall, Receipt, Task},
    json_stream::Deferred,
    operations::{ReplyTo, op},
    present::{presenter::Presenter, source::Source},
    replies::to_json,
    reply::{Pages, Reply},
    views::OneDecision,
};

impl Context<'_, '_> {
    pub(super) fn reply_with_task(
        &self,
        decision: OneDecision,
        last: &LastCall,
    ) -> Handled<op::Decision> {
        let mut task = Task::of(decision)?;
        if task.is_open() {
            return Ok(ReplyTo::new(Reply::Json(to_json(&last.showing(&task), false)?)));
        }
        let presenter = self.presenter();
        task.receipt = Some(match fits_in_task(&presenter, task.seq())? {
            true => {
                Receipt::Stored(Deferred::text(&Source::Receipt { sequence: task.seq(), part: 0 })?)
            }
            false => task.receipt_elsewhere(&self.call.site),
        });
        let credential = Some(self.lasting_credential());
        let pages = Pages::new(&last.showing(&task), false, credential, self.call.wording())?;
        Ok(ReplyTo::new(pages.into_reply(&presenter)?))
    }
}

fn fits_in_task(presenter: &Presenter, sequence: u32) -> Result<bool> {
    let (mut bytes, mut part) = (0, 0);
    while bytes <= Receipt::MAX_BYTES {
        let (text, continues) = presenter.reader.receipt_part(sequence, part)?;
        (bytes, part) = (bytes + text.len(), part + 1);
        if !continues {
            break;
        }
    }
    Ok(bytes <= Receipt::MAX_BYTES)
}
