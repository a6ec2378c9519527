//! The Durable Object that holds the audit log, and the way to it.

use std::cell::RefCell;

use quorate_core::{
    api::HttpResponse,
    audit::{Answer, Question},
    digest::Digest,
    error::{ApiError, Result},
};
use worker::{DurableObject, Env, State, durable_object};

use crate::{
    deployment::Deployment,
    gateway::Gateway,
    platform::{self, SqliteStorage, objects},
};

pub async fn serve(gateway: &Gateway<'_>) -> Result<HttpResponse> {
    let Gateway { deployment, site, request, .. } = *gateway;
    let question = Question::from_route(request.path, request.query)?;
    deployment.ask_log(&question).await?.into_response(&deployment.host, site)
}

impl Deployment {
    /// Safe to repeat: each hash enters the log once.
    pub async fn log_receipts(&self, hashes: &[Digest]) -> Result<()> {
        self.ask_log(&Question::Append(hashes.to_vec())).await.map(drop)
    }

    async fn ask_log(&self, question: &Question) -> Result<Answer> {
        self.audit_log.ask("log", question).await
    }
}

/// The output gate holds every answer until earlier writes are durable, so no checkpoint is ever
/// signed for entries that a crash could take back.
#[durable_object(fetch)]
pub struct AuditLogObject {
    storage: RefCell<SqliteStorage>,
}

impl DurableObject for AuditLogObject {
    fn new(state: State, _: Env) -> Self {
        Self { storage: RefCell::new(SqliteStorage::new(&state)) }
    }

    async fn fetch(&self, request: worker::Request) -> worker::Result<worker::Response> {
        objects::answer(request, async |question: Question| {
            let mut storage = self.storage.try_borrow_mut().map_err(ApiError::fault)?;
            question.answer(&mut *storage, platform::now())
        })
        .await
    }
}
