//! What one request knows as it goes: its credentials, and what it has done.

use quorate_base::{error::Result, ids::TOKEN_PREFIX};
use serde_json::value::RawValue;

use super::{Progress, Step, TaskId, params::Metadata};
use crate::{Credentials, Draft, HttpRequest, Op, mcp, rest};

pub struct Session {
    pub progress: Progress,
    credentials: Credentials,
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
        Self { progress: Progress { task, alias, ..Progress::default() }, credentials }
    }

    /// Whether the caller has a seat's token. A bearer token may instead be a creation key.
    pub(super) fn holds_token(&self) -> bool {
        self.credentials.bearer.as_ref().is_some_and(|it| it.starts_with(TOKEN_PREFIX))
            && !self.is_mandated()
    }

    pub fn is_mandated(&self) -> bool {
        self.credentials.presented().is_some()
    }

    pub fn draft(&self, step: Step) -> Result<Draft> {
        let concerns_decision = step.concerns_decision();
        let Step { op, mut arguments, idempotency_key } = step;
        if let Some(TaskId { slug, seq }) = &self.progress.task {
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

    /// Takes in an operation's reply. A new seat becomes the caller's.
    pub fn learn(&mut self, op: Op, reply: Box<RawValue>) {
        if let Some(token) = self.progress.learn(op, reply).filter(|_| !self.is_mandated()) {
            self.credentials.bearer = Some(token);
        }
    }
}
