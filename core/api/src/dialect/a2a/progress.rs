//! What one request has done so far.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, from_str, value::RawValue};

use super::{RpcError, TaskId};
use crate::operations::Op;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Progress {
    /// Absent until a room is named or created.
    pub(crate) task: Option<TaskId>,
    /// The draft's client-chosen name for the task.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(crate) alias: Option<String>,
    /// A new seat's token and its room, which must reach the caller whatever happens next.
    #[serde(skip_serializing_if = "Map::is_empty")]
    pub(crate) issued: Map<String, Value>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(crate) replies: Vec<Box<RawValue>>,
}

// An act that is sent again is not performed again, and the room then has only its reply's text.
// So what later steps depend on is taken from there, by these types.

#[derive(Deserialize)]
struct Created {
    slug: String,
    creator_token: Option<String>,
}

#[derive(Deserialize)]
struct Joined {
    participant_token: Option<String>,
}

#[derive(Deserialize)]
struct About<Decision> {
    decision: Decision,
}

#[derive(Deserialize)]
struct Numbered {
    seq: u32,
}

impl Progress {
    /// Empty until a room is named or created.
    pub fn slug(&self) -> &str {
        self.task.as_ref().map_or("", |task| &task.slug)
    }

    /// The number of the task's decision, if one was named or has been read.
    pub fn seq(&self) -> Option<u32> {
        self.task.as_ref()?.seq
    }

    /// Keeps to this task from now on, also once it is no longer the room's current one.
    pub fn settle_on(&mut self, seq: u32) {
        self.task.iter_mut().for_each(|task| task.seq = Some(seq));
    }

    pub fn has_acted(&self) -> bool {
        !self.replies.is_empty()
    }

    /// Takes in an operation's reply. A decision that it is about becomes the task. Returns the
    /// token of a seat that it gave.
    pub(crate) fn learn(&mut self, op: Op, reply: Box<RawValue>) -> Option<String> {
        let (text, mut seat) = (reply.get(), None);
        match (op, &mut self.task) {
            (Op::CreateRoom, task) => {
                let Created { slug, creator_token } = from_str(text).ok()?;
                *task = Some(TaskId { slug, seq: None });
                seat = Some("grp:creator_token").zip(creator_token);
            }
            (Op::Join, _) => {
                let joined = from_str::<Joined>(text).ok();
                seat = Some("grp:join_token").zip(joined.and_then(|it| it.participant_token));
            }
            (Op::Choose | Op::Abstain, Some(task)) => {
                task.seq = from_str::<About<u32>>(text).ok().map(|it| it.decision);
            }
            (Op::Ask | Op::StartChoosing | Op::Cancel, Some(task)) => {
                task.seq = from_str::<About<Numbered>>(text).ok().map(|it| it.decision.seq);
            }
            _ => {}
        }
        self.replies.push(reply);
        let ((name, token), task) = seat.zip(self.task.as_ref())?;
        self.issued.insert("grp:slug".into(), task.slug.as_str().into());
        self.issued.insert(name.to_owned(), token.as_str().into());
        Some(token)
    }

    /// Adds to an error what the message had already done.
    pub fn annotate(&self, mut error: RpcError) -> RpcError {
        error.info.extend(self.issued.clone());
        if self.has_acted() {
            error.info.insert("grp:steps_done".into(), self.replies.len().to_string().into());
        }
        error
    }
}
