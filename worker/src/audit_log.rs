//! The Durable Object that holds the audit log, and the way to it.

use std::{
    cell::{Cell, RefCell},
    rc::Rc,
};

use quorate_core::{
    api::HttpResponse,
    audit::{self, LogReply, LogRequest},
    digest::Digest,
    error::{ApiError, Result},
    settings::Runtime,
    store::Transaction,
    time::Instant,
};
use wasm_bindgen::JsValue;
use worker::{DurableObject, Env, State, durable_object};

use crate::{
    copying::{self, Copying},
    deployment::Deployment,
    gateway::Gateway,
    platform::{self, SqliteStorage, management, objects},
};

pub async fn serve(gateway: &Gateway<'_>) -> Result<HttpResponse> {
    let Gateway { deployment, site, request, .. } = *gateway;
    let asked = LogRequest::from_route(request.path, request.query)?;
    deployment.ask_log(&asked).await?.into_response(&deployment.host, site)
}

impl Deployment {
    /// Safe to repeat: each hash enters the log once.
    pub async fn log_receipts(&self, hashes: &[Digest]) -> Result<()> {
        self.ask_log(&LogRequest::Append(hashes.to_vec())).await.map(drop)
    }

    pub async fn note_restoration_in_log(&self, copied_at: Instant) -> Result<()> {
        self.ask_log(&LogRequest::NoteRestoration { copied_at }).await.map(drop)
    }

    /// Fails if the log is on, and is damaged or does not answer.
    pub async fn check_log(&self) -> Result<()> {
        if self.host.audit_log {
            self.ask_log(&LogRequest::Head { size: None }).await?;
        }
        Ok(())
    }

    async fn ask_log(&self, request: &LogRequest) -> Result<LogReply> {
        self.audit_log.ask("log", request).await
    }
}

thread_local! {
    static HAS_PASSED_INTEGRITY_CHECK: Cell<bool> = const { Cell::new(false) };
}

/// The output gate holds every answer until earlier writes are durable, so no checkpoint is ever
/// signed for entries that a crash could take back.
///
/// An emptied database looks like a new one, so a second object witnesses the log's size. A log
/// that is smaller than it once was answers nothing, since it would sign a second history.
#[durable_object(alarm)]
pub struct AuditLogObject {
    deployment: Result<Rc<Deployment>>,
    storage: RefCell<SqliteStorage>,
    /// The size that the witness knows. `None` until the log has been checked against it.
    witnessed: Cell<Option<u64>>,
}

impl AuditLogObject {
    async fn answer(&self, request: LogRequest) -> Result<LogReply> {
        let witnessed = match self.witnessed.get() {
            Some(size) => size,
            None => self.check().await?,
        };
        let answer = self.ask_storage(request)?;
        // Telling the witness of every entry would add a request and a row to each seal.
        if matches!(answer, LogReply::Appended(size) if size > witnessed + witnessed / 64) {
            self.check().await?;
        }
        Ok(answer)
    }

    /// Brings the witness up to date, and returns its size.
    async fn check(&self) -> Result<u64> {
        let deployment = self.deployment.clone()?;
        // Cloudflare looks after its own disks, and would bill the reading.
        if deployment.host.runtime == Runtime::Workerd && !HAS_PASSED_INTEGRITY_CHECK.get() {
            self.storage.try_borrow().map_err(ApiError::fault)?.check_integrity()?;
            HAS_PASSED_INTEGRITY_CHECK.set(true);
        }
        let witnessed = deployment.witness_log_size(self.size()?, self.restored_at()?).await?;
        // Read again, since other requests may have appended during the wait.
        let size = self.size()?;
        if size < witnessed {
            return Err(ApiError::fault(format!(
                "the audit log has {size} entries, but once had {witnessed}: restore its database"
            )));
        }
        self.witnessed.set(Some(witnessed));
        Ok(witnessed)
    }

    /// A log that has lost entries is not copied, but a copy can take an emptied one's place.
    async fn copy(&self, copying: Copying) -> Result<JsValue> {
        match copying {
            Copying::Read { .. } => drop(self.check().await?),
            Copying::Load(_) => self.witnessed.set(None),
        }
        copying.perform(self.storage.try_borrow().map_err(ApiError::fault)?.clone())
    }

    fn restored_at(&self) -> Result<Instant> {
        let storage = self.storage.try_borrow().map_err(ApiError::fault)?;
        Ok(Transaction::new(&*storage).restorations()?.last().map(|it| it.at).unwrap_or_default())
    }

    fn size(&self) -> Result<u64> {
        audit::size(&mut *self.storage.try_borrow_mut().map_err(ApiError::fault)?)
    }

    fn ask_storage(&self, request: LogRequest) -> Result<LogReply> {
        let mut storage = self.storage.try_borrow_mut().map_err(ApiError::fault)?;
        request.answer(&mut *storage, platform::now())
    }
}

impl DurableObject for AuditLogObject {
    fn new(state: State, env: Env) -> Self {
        let storage = RefCell::new(SqliteStorage::new(&state));
        Self { deployment: Deployment::of(&env), storage, witnessed: Cell::new(None) }
    }

    async fn fetch(&self, request: worker::Request) -> worker::Result<worker::Response> {
        match management::request_in(request.inner()).await {
            Some(copying) => copying::respond(async { self.copy(copying?).await }.await),
            None => objects::answer(request, async |asked| self.answer(asked).await).await,
        }
    }

    /// Only a restore sets it off, after which the witness must learn the log's size.
    async fn alarm(&self) -> worker::Result<worker::Response> {
        self.check().await.map_err(|error| error.to_string())?;
        worker::Response::empty()
    }
}
