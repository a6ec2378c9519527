//! The call with which a request ends.

use serde::{Deserialize, Serialize};

use super::{Progress, Responder, RpcError, Task};
use crate::{
    http::HttpResponse,
    jsonrpc::{self, Success},
    views::TaskPage,
};

/// What a room needs to write the whole response to a request, once it has answered this call.
/// The task then costs no call of its own, and the Worker passes the response on unread.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct LastCall {
    pub responder: Responder,
    pub progress: Progress,
    /// The message continues a task, and is refused as such if that has ended.
    pub continues_task: bool,
}

impl LastCall {
    /// The response's body.
    pub(crate) fn showing<'a>(&'a self, task: &'a Task) -> impl Serialize + 'a {
        Success::new(&self.responder.id, self.responder.result(task, &self.progress))
    }

    pub(crate) fn listing<'a>(&'a self, page: &'a TaskPage) -> impl Serialize + 'a {
        Success::new(&self.responder.id, page)
    }

    /// The body when there is no task to show.
    pub(crate) fn without_task(&self) -> String {
        match self.progress.has_acted() {
            true => {
                jsonrpc::success(&self.responder.id, self.responder.message_alone(&self.progress))
            }
            false => self.failure(Task::not_found()).body,
        }
    }

    pub(crate) fn failure(&self, error: RpcError) -> HttpResponse {
        self.responder.failure(&self.progress.annotate(error))
    }
}
