//! Responses, with their tasks, messages and updates as each edition writes them.

use std::collections::BTreeMap;

use quorate_base::time::Iso;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json, value::RawValue};

use super::{Jws, Progress, Receipt, RpcError, State, Task, TaskEvent, error::RETRY_AFTER};
use crate::{
    http::{Header, HttpRequest, HttpResponse, MediaType},
    jsonrpc::{self, Id},
};

pub const EXTENSION: &str = "https://groupresolutionprotocol.org/ext/grp/v1";
pub(crate) const RECEIPT_TYPE: &str = "application/grp-receipt+jwt";

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) enum Edition {
    /// A2A 1.0.
    Current,
    /// The early draft of A2A in which GRP's binding is written.
    Draft,
}

impl Edition {
    pub(crate) fn alias(self, id: Option<String>) -> Option<String> {
        id.filter(|_| self == Self::Draft)
    }

    pub(crate) fn state(self, state: State) -> &'static str {
        match (self, state) {
            (Self::Current, State::Working) => "TASK_STATE_WORKING",
            (Self::Current, State::InputRequired) => "TASK_STATE_INPUT_REQUIRED",
            (Self::Current, State::Completed) => "TASK_STATE_COMPLETED",
            (Self::Current, State::Canceled) => "TASK_STATE_CANCELED",
            (Self::Draft, State::Working | State::InputRequired) => "working",
            (Self::Draft, State::Completed | State::Canceled) => "completed",
        }
    }

    fn part<'a>(self, content: Content<'a>, media_type: Option<&'static str>) -> Part<'a> {
        let kind = match content {
            Content::Text(_) | Content::Receipt(_) => "text",
            Content::Data(_) => "data",
            Content::Url(_) => "url",
        };
        match self {
            Self::Current => Part { kind: None, content, media_type },
            Self::Draft => Part { kind: Some(kind), content, media_type: None },
        }
    }
}

#[derive(Serialize)]
struct Part<'a> {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    kind: Option<&'static str>,
    #[serde(flatten)]
    content: Content<'a>,
    #[serde(rename = "mediaType", skip_serializing_if = "Option::is_none")]
    media_type: Option<&'static str>,
}

#[derive(Serialize)]
#[serde(rename_all = "snake_case")]
enum Content<'a> {
    Text(&'a str),
    #[serde(rename = "text")]
    Receipt(&'a Jws),
    Data(&'a RawValue),
    Url(&'a str),
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
enum Artifact<'a> {
    Current {
        artifact_id: Option<&'a str>,
        name: &'static str,
        parts: [Part<'a>; 1],
        extensions: [&'static str; 1],
    },
    Draft {
        id: Option<&'a str>,
        name: &'static str,
        mime_type: &'static str,
        parts: [Part<'a>; 1],
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Message<'a> {
    message_id: &'a str,
    context_id: &'a str,
    role: &'static str,
    parts: Vec<Part<'a>>,
    metadata: &'a Map<String, Value>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ShownTask<'a> {
    id: String,
    context_id: &'a str,
    status: Status<'a>,
    artifacts: Vec<Artifact<'a>>,
    metadata: Metadata<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct ListedTask<'a> {
    id: String,
    context_id: &'a str,
    status: Value,
    #[serde(skip_serializing_if = "Option::is_none")]
    artifacts: Option<Vec<Artifact<'a>>>,
    metadata: BTreeMap<&'static str, &'a RawValue>,
}

#[derive(Serialize)]
struct Status<'a> {
    state: &'static str,
    timestamp: Iso,
    message: Message<'a>,
}

#[derive(Serialize)]
struct Metadata<'a> {
    #[serde(flatten)]
    issued: &'a Map<String, Value>,
    #[serde(rename = "grp:decision_id")]
    decision_id: String,
    #[serde(rename = "grp:decision")]
    decision: &'a RawValue,
    #[serde(rename = "grp:rules")]
    rules: &'a RawValue,
}

#[derive(Serialize)]
#[serde(untagged)]
enum TaskResult<'a> {
    Bare(ShownTask<'a>),
    Named { task: ShownTask<'a> },
}

impl Task {
    fn status(&self) -> Value {
        json!({ "state": Edition::Current.state(self.state), "timestamp": self.updated_at })
    }

    /// With the event that it reports, or else with the decision as it now stands.
    pub fn status_update(&self, event: Option<&TaskEvent>) -> Value {
        json!({ "statusUpdate": {
            "taskId": self.id(),
            "contextId": self.slug,
            "status": self.status(),
            "metadata": match event {
                Some(event) => json!({ "grp:event": event.shown }),
                None => json!({ "grp:decision": self.decision }),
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

    /// As a row of a listing.
    pub(crate) fn listed(&self, with_artifacts: bool) -> impl Serialize {
        ListedTask {
            id: self.id(),
            context_id: &self.slug,
            status: self.status(),
            artifacts: with_artifacts.then(|| Vec::from_iter(self.artifact(Edition::Current))),
            metadata: BTreeMap::from([
                ("grp:decision", &*self.decision),
                ("grp:rules", &self.rules),
            ]),
        }
    }

    /// The receipt travels as text, which no client re-encodes.
    fn artifact(&self, edition: Edition) -> Option<Artifact<'_>> {
        let (content, mime_type) = match self.receipt.as_ref()? {
            Receipt::Elsewhere(url) => (Content::Url(url), "application/json"),
            Receipt::Signed(jws) => (Content::Receipt(jws), RECEIPT_TYPE),
        };
        let (id, name) = (self.receipt_hash.as_deref(), "GRP Receipt");
        let parts = [edition.part(content, Some(mime_type))];
        Some(match edition {
            Edition::Current => {
                Artifact::Current { artifact_id: id, name, parts, extensions: [EXTENSION] }
            }
            Edition::Draft => Artifact::Draft { id, name, mime_type, parts },
        })
    }
}

/// Writes the response to one request, under its id and in its edition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Responder {
    pub(crate) id: Id,
    pub(crate) edition: Edition,
    /// The method's result could be something other than a task, so it names its kind.
    pub(crate) names_result: bool,
    /// The request asked for GRP's extension, so the response confirms it.
    names_extension: bool,
    /// For the reply's own message.
    message_id: String,
}

impl Responder {
    pub(crate) fn new(request: &HttpRequest, message_id: String) -> Self {
        let extensions = request.header(Header::A2aExtensions).unwrap_or_default();
        let names_extension = extensions.split(',').any(|uri| uri.trim() == EXTENSION);
        let (id, edition) = (Id::Null, Edition::Current);
        Self { id, edition, names_result: false, names_extension, message_id }
    }

    pub fn success(&self, result: Value) -> HttpResponse {
        HttpResponse { body: self.body(Ok(result)), ..self.head(MediaType::Json) }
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

    /// The result of a method that shows a task.
    pub fn result<'a>(&'a self, task: &'a Task, progress: &'a Progress) -> impl Serialize + 'a {
        let shown = ShownTask {
            id: match self.edition {
                Edition::Current => task.id(),
                Edition::Draft => progress.alias.clone().unwrap_or_else(|| task.slug.clone()),
            },
            context_id: &task.slug,
            status: Status {
                state: self.edition.state(task.state),
                timestamp: task.updated_at,
                message: self.message(task.headline(), progress),
            },
            artifacts: Vec::from_iter(task.artifact(self.edition)),
            metadata: Metadata {
                issued: &progress.issued,
                decision_id: task.id(),
                decision: &task.decision,
                rules: &task.rules,
            },
        };
        match self.names_result && self.edition == Edition::Current {
            true => TaskResult::Named { task: shown },
            false => TaskResult::Bare(shown),
        }
    }

    /// The result of a send after which there is no decision to show. The draft has only tasks.
    pub fn message_alone(&self, progress: &Progress) -> Value {
        let message = self.message("Done. There is no decision to show.", progress);
        match self.edition {
            Edition::Current => json!({ "message": message }),
            Edition::Draft => json!({
                "id": progress.alias.as_deref().unwrap_or(progress.slug()),
                "status": { "state": "submitted", "message": message },
                "metadata": progress.issued,
            }),
        }
    }

    /// A sentence, and then each operation's reply as REST gives it.
    fn message<'a>(&'a self, text: &'a str, progress: &'a Progress) -> Message<'a> {
        let contents = [Content::Text(text)]
            .into_iter()
            .chain(progress.replies.iter().map(|it| Content::Data(it)));
        Message {
            message_id: &self.message_id,
            context_id: progress.slug(),
            role: if self.edition == Edition::Current { "ROLE_AGENT" } else { "agent" },
            parts: contents.map(|content| self.edition.part(content, None)).collect(),
            metadata: &progress.issued,
        }
    }
}
