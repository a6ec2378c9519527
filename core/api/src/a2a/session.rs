//! What one request knows as it goes: its task, its credentials and the replies so far.

use quorate_base::{error::Result, ids::TOKEN_PREFIX};
use serde_json::{Map, Value};

use super::{RpcError, Step, Task, TaskId, params::Metadata};
use crate::{Credentials, Draft, HttpRequest, Op, mcp, rest};

pub struct Session {
    /// Absent until a room is named or created.
    pub task: Option<TaskId>,
    credentials: Credentials,
    /// The draft's client-chosen name for the task.
    pub(super) alias: Option<String>,
    /// A new seat's token and its room, which must reach the caller whatever happens next.
    pub(super) issued: Map<String, Value>,
    pub(super) replies: Vec<Value>,
}

impl Session {
    pub(super) fn new(
        request: &HttpRequest,
        metadata: &Metadata,
        task: Option<TaskId>,
        alias: Option<String>,
    ) -> Self {
        let in_headers = rest::credentials(request, false);
        let credentials = Credentials {
            bearer: metadata.token.clone().or(in_headers.bearer),
            mandate: metadata.mandate.clone().or(in_headers.mandate),
            password: metadata.password.clone().or(in_headers.password),
            ..Credentials::default()
        };
        Self { task, credentials, alias, issued: Map::new(), replies: Vec::new() }
    }

    /// Whether the caller has a seat's token. A bearer token may instead be a creation key.
    pub(super) fn holds_token(&self) -> bool {
        self.credentials.bearer.as_ref().is_some_and(|it| it.starts_with(TOKEN_PREFIX))
            && !self.is_mandated()
    }

    pub fn is_mandated(&self) -> bool {
        self.credentials.presented().is_some()
    }

    /// Empty until a room is named or created.
    pub fn slug(&self) -> &str {
        self.task.as_ref().map_or("", |task| &task.slug)
    }

    /// The number of the task's decision, if one was named or has been read.
    pub fn seq(&self) -> Option<u32> {
        self.task.as_ref()?.seq
    }

    /// Keeps to this task from now on, also once it is no longer the room's current one.
    pub fn settle_on(&mut self, found: &Task) {
        self.task.iter_mut().for_each(|task| task.seq = Some(found.seq()));
    }

    pub fn draft(&self, step: Step) -> Result<Draft> {
        let concerns_decision = step.concerns_decision();
        let Step { op, mut arguments, idempotency_key } = step;
        if let Some(TaskId { slug, seq }) = &self.task {
            arguments.insert("slug".into(), slug.as_str().into());
            if let Some(seq) = seq.filter(|_| concerns_decision) {
                arguments.entry("decision").or_insert(seq.into());
            }
        }
        let arguments = serde_json::to_string(&arguments)?;
        let mut draft =
            mcp::draft(op, serde_json::from_str(&arguments)?, self.credentials.clone())?;
        draft.credentials.idempotency_key = draft.credentials.idempotency_key.or(idempotency_key);
        Ok(draft)
    }

    /// Takes in an operation's reply. A new seat becomes the caller's, and a decision that the
    /// reply is about becomes the task.
    pub fn learn(&mut self, op: Op, reply: Value) {
        let text = |name: &str| reply.get(name).and_then(Value::as_str).map(str::to_owned);
        let number = |pointer: &str| u32::try_from(reply.pointer(pointer)?.as_u64()?).ok();
        match (op, &mut self.task) {
            (Op::CreateRoom, task) => {
                *task = text("slug").map(|slug| TaskId { slug, seq: None });
                self.take_seat("grp:creator_token", text("creator_token"));
            }
            (Op::Join, _) => self.take_seat("grp:join_token", text("participant_token")),
            (Op::Choose | Op::Abstain, Some(task)) => task.seq = number("/decision"),
            (Op::Ask | Op::StartChoosing | Op::Cancel, Some(task)) => {
                task.seq = number("/decision/seq");
            }
            _ => {}
        }
        self.replies.push(reply);
    }

    fn take_seat(&mut self, name: &str, token: Option<String>) {
        let (Some(token), Some(task)) = (token, &self.task) else { return };
        self.issued.insert("grp:slug".into(), task.slug.as_str().into());
        self.issued.insert(name.to_owned(), token.as_str().into());
        if !self.is_mandated() {
            self.credentials.bearer = Some(token);
        }
    }

    pub fn has_acted(&self) -> bool {
        !self.replies.is_empty()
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
