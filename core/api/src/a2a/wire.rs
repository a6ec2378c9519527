//! Responses, with their tasks, messages and updates as each edition writes them.

use serde_json::{Value, json};

use super::{Receipt, RoomEvent, RpcError, Session, State, Task, error::RETRY_AFTER};
use crate::{
    Header, HttpRequest, HttpResponse, MediaType,
    jsonrpc::{self, Id},
};

pub const EXTENSION: &str = "https://groupresolutionprotocol.org/ext/grp/v1";
pub(super) const RECEIPT_TYPE: &str = "application/grp-receipt+jwt";

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Edition {
    /// A2A 1.0.
    Current,
    /// The early draft of A2A in which GRP's binding is written.
    Draft,
}

impl Edition {
    pub(super) fn alias(self, id: Option<String>) -> Option<String> {
        id.filter(|_| self == Self::Draft)
    }

    pub(super) fn state(self, state: State) -> &'static str {
        match (self, state) {
            (Self::Current, State::Working) => "TASK_STATE_WORKING",
            (Self::Current, State::InputRequired) => "TASK_STATE_INPUT_REQUIRED",
            (Self::Current, State::Completed) => "TASK_STATE_COMPLETED",
            (Self::Current, State::Canceled) => "TASK_STATE_CANCELED",
            (Self::Draft, State::Working | State::InputRequired) => "working",
            (Self::Draft, State::Completed | State::Canceled) => "completed",
        }
    }

    fn part(self, kind: &str, content: impl Into<Value>) -> Value {
        match self {
            Self::Current => json!({ kind: content.into() }),
            Self::Draft => json!({ "type": kind, kind: content.into() }),
        }
    }
}

impl Task {
    pub(super) fn status(&self) -> Value {
        json!({ "state": Edition::Current.state(self.state()), "timestamp": self.updated_at })
    }

    /// With the event that it reports, or else with the decision as it now stands.
    pub fn status_update(&self, event: Option<&RoomEvent>) -> Value {
        json!({ "statusUpdate": {
            "taskId": self.id(),
            "contextId": self.slug,
            "status": self.status(),
            "metadata": match event {
                Some(RoomEvent(event)) => json!({ "grp:event": event }),
                None => json!({ "grp:decision": self.decision.row }),
            },
        } })
    }

    pub fn artifact_update(&self) -> Option<Value> {
        Some(json!({ "artifactUpdate": {
            "taskId": self.id(),
            "contextId": self.slug,
            "artifact": self.artifact(Edition::Current)?,
            "lastChunk": true,
        } }))
    }

    /// The receipt travels as text, which no client re-encodes.
    pub(super) fn artifact(&self, edition: Edition) -> Option<Value> {
        let (kind, content, media_type) = match self.receipt.as_ref()? {
            Receipt::Signed(jws) => ("text", jws, RECEIPT_TYPE),
            Receipt::Elsewhere(url) => ("url", url, "application/json"),
        };
        let (id, name) = (self.decision.row.get("receipt_hash"), "GRP Receipt");
        Some(match edition {
            Edition::Current => json!({
                "artifactId": id,
                "name": name,
                "parts": [{ kind: content, "mediaType": media_type }],
                "extensions": [EXTENSION],
            }),
            Edition::Draft => {
                let parts = [edition.part(kind, content.as_str())];
                json!({ "id": id, "name": name, "mimeType": media_type, "parts": parts })
            }
        })
    }
}

/// Writes the response to one request, under its id and in its edition.
pub struct Responder {
    pub(super) id: Id,
    pub(super) edition: Edition,
    /// The request asked for GRP's extension, so the response confirms it.
    names_extension: bool,
}

impl Responder {
    pub(super) fn new(request: &HttpRequest) -> Self {
        let extensions = request.header(Header::A2aExtensions).unwrap_or_default();
        let names_extension = extensions.split(',').any(|uri| uri.trim() == EXTENSION);
        Self { id: Id::Null, edition: Edition::Current, names_extension }
    }

    pub fn success(&self, result: Value) -> HttpResponse {
        self.with_extension(HttpResponse::json(200, jsonrpc::success(&self.id, result)))
    }

    pub fn failure(&self, error: &RpcError) -> HttpResponse {
        let response = self.with_extension(error.to_jsonrpc().respond(&self.id, error.status));
        match (error.status, error.info.get(RETRY_AFTER).and_then(Value::as_str)) {
            (405, _) => response.with_header("allow", "POST"),
            (_, Some(seconds)) => response.with_header("retry-after", seconds),
            _ => response,
        }
    }

    /// The status and headers of a response whose body follows later.
    pub fn head(&self, media_type: MediaType) -> HttpResponse {
        self.with_extension(HttpResponse::new(200, media_type, ""))
    }

    pub fn body(&self, result: Result<Value, RpcError>) -> String {
        match result {
            Ok(result) => jsonrpc::success(&self.id, result),
            Err(error) => jsonrpc::failure(&self.id, &error.to_jsonrpc()),
        }
    }

    /// One server-sent event.
    pub fn frame(&self, result: Result<Value, RpcError>) -> String {
        format!("data: {}\n\n", self.body(result))
    }

    fn with_extension(&self, response: HttpResponse) -> HttpResponse {
        match self.names_extension {
            true => response.with_header("a2a-extensions", EXTENSION),
            false => response,
        }
    }

    /// `message_id` names the status message.
    pub fn task(&self, task: &Task, session: &Session, message_id: &str) -> Value {
        let id = match self.edition {
            Edition::Current => task.id(),
            Edition::Draft => session.alias.clone().unwrap_or_else(|| task.slug.clone()),
        };
        let mut metadata = session.issued.clone();
        metadata.insert("grp:decision_id".into(), task.id().into());
        metadata.insert("grp:decision".into(), task.decision.row.clone());
        metadata.insert("grp:rules".into(), task.rules.clone());
        json!({
            "id": id,
            "contextId": task.slug,
            "status": {
                "state": self.edition.state(task.state()),
                "timestamp": task.updated_at,
                "message": self.message(task.headline(), session, message_id),
            },
            "artifacts": Vec::from_iter(task.artifact(self.edition)),
            "metadata": metadata,
        })
    }

    /// The result of a send.
    pub fn sent_task(&self, task: Value) -> Value {
        if self.edition == Edition::Current { json!({ "task": task }) } else { task }
    }

    /// The result of a send after which there is no decision to show. The draft has only tasks.
    pub fn sent_message(&self, session: &Session, message_id: &str) -> Value {
        let message = self.message("Done. There is no decision to show.", session, message_id);
        let slug = session.task.as_ref().map(|task| &task.slug);
        match self.edition {
            Edition::Current => json!({ "message": message }),
            Edition::Draft => json!({
                "id": session.alias.as_ref().or(slug),
                "status": { "state": "submitted", "message": message },
                "metadata": session.issued,
            }),
        }
    }

    /// A sentence, and then each operation's reply as REST gives it.
    fn message(&self, text: &str, session: &Session, id: &str) -> Value {
        let replies = session.replies.iter().map(|reply| self.edition.part("data", reply.clone()));
        let parts: Vec<_> = [self.edition.part("text", text)].into_iter().chain(replies).collect();
        json!({
            "messageId": id,
            "contextId": session.task.as_ref().map(|task| &task.slug),
            "role": if self.edition == Edition::Current { "ROLE_AGENT" } else { "agent" },
            "parts": parts,
            "metadata": session.issued,
        })
    }
}
