//! What one request has done so far.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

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
    pub(crate) replies: Vec<Value>,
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
    pub(crate) fn learn(&mut self, op: Op, reply: Value) -> Option<String> {
        let text = |name: &str| reply.get(name).and_then(Value::as_str).map(str::to_owned);
        let number = |value: Option<&Value>| u32::try_from(value?.as_u64()?).ok();
        let mut seat = None;
        match (op, &mut self.task) {
            (Op::CreateRoom, task) => {
                *task = text("slug").map(|slug| TaskId { slug, seq: None });
                seat = Some("grp:creator_token").zip(text("creator_token"));
            }
            (Op::Join, _) => seat = Some("grp:join_token").zip(text("participant_token")),
            (Op::Choose | Op::Abstain, Some(task)) => task.seq = number(reply.get("decision")),
            (Op::Ask | Op::StartChoosing | Op::Cancel, Some(task)) => {
                task.seq = number(reply.pointer("/decision/seq"));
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
