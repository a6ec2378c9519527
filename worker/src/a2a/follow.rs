//! Following a task through its room's event stream, which costs one subrequest however long it
//! runs, and which rechecks the caller's access before each event.

use futures_util::StreamExt;
use js_sys::Uint8Array;
use quorate_core::{
    api::{
        Op,
        a2a::{EventReader, RpcError, Step, Task, TaskEvent},
    },
    error::ApiError,
};
use serde_json::{Value, json};
use wasm_bindgen::JsCast;
use wasm_streams::{ReadableStream, readable::IntoStream};

use super::Caller;
use crate::platform::fault;

pub struct Follower {
    pub task: Task,
    /// The task as last read, while its seal has outrun the events that lead to it.
    ahead: Option<Task>,
    /// The last event that has been taken into account.
    since: u64,
    /// Dropping it cancels the room's stream.
    chunks: Option<IntoStream<'static>>,
    reader: EventReader,
}

impl Follower {
    pub fn new(task: Task) -> Self {
        let since = task.current_through;
        Self { task, ahead: None, since, chunks: None, reader: EventReader::default() }
    }

    /// The next updates, which may be none. `None` once the task or the room's stream has ended, or
    /// when subrequests have run out. Asking again opens a new stream where the last one ended.
    pub async fn next(&mut self, caller: &mut Caller) -> Result<Option<Vec<Value>>, RpcError> {
        if !self.task.is_open() || (self.ahead.is_none() && !caller.can_read_again()) {
            return Ok(None);
        }
        let Some(events) = self.next_events(caller).await? else {
            (self.chunks, self.reader) = (None, EventReader::default());
            return Ok(self.ahead.take().map(|task| self.move_to(task)));
        };
        self.since = events.last().map_or(self.since, |event| event.seq);
        let own = events.iter().filter(|event| event.is_about(&self.task));
        let mut updates: Vec<_> = own.map(|it| self.task.status_update(Some(it))).collect();
        if self.ahead.is_none() && events.iter().any(|event| event.may_change(&self.task)) {
            self.ahead = Some(caller.existing_task().await?);
        }
        let has_sealed = events.iter().any(|event| event.seals(&self.task));
        if let Some(task) = self.ahead.take_if(|task| task.is_open() || has_sealed) {
            updates.extend(self.move_to(task));
        }
        Ok(Some(updates))
    }

    fn move_to(&mut self, task: Task) -> Vec<Value> {
        let earlier = std::mem::replace(&mut self.task, task);
        if !self.task.differs_from(&earlier) {
            return Vec::new();
        }
        self.task.artifact_update().into_iter().chain([self.task.status_update(None)]).collect()
    }

    async fn next_events(
        &mut self,
        caller: &mut Caller,
    ) -> Result<Option<Vec<TaskEvent>>, RpcError> {
        let chunks = match &mut self.chunks {
            Some(chunks) => chunks,
            closed => {
                let step = Step::new(Op::StreamEvents, json!({ "since_seq": self.since }));
                let body = caller.open(step).await?.body();
                let body = body.ok_or_else(|| ApiError::fault("an event stream has no body"))?;
                let chunks = ReadableStream::from_raw(body).try_into_stream();
                closed.insert(chunks.map_err(|(error, _)| fault(error.into()))?)
            }
        };
        let chunk = chunks.next().await;
        // A stream that breaks, as on a deploy, has only ended early.
        let bytes = chunk.and_then(Result::ok).map(|it| it.unchecked_into::<Uint8Array>().to_vec());
        Ok(bytes.map(|bytes| self.reader.read(&bytes)).transpose().map_err(ApiError::from)?)
    }
}
