//! One A2A request's calls to its room.

use std::rc::Rc;

use quorate_core::{
    api::{
        HttpRequest,
        a2a::{ENDPOINT_PATH, Receipt, RpcError, Session, Step, Task},
    },
    error::{ApiError, Code},
    site::Site,
};
use serde::{Deserialize, de::DeserializeOwned};
use web_sys::{Request, Response};

use crate::{
    deployment::Deployment,
    gateway::Gateway,
    log,
    platform::{
        body::{read_up_to, text_of},
        fault,
        http::Headers,
    },
};

/// REST streams its long replies, while this adapter holds several copies of each.
const MAX_REPLY_BYTES: usize = Receipt::MAX_BYTES;
/// The free plan's 50 subrequests, less those for a rate limit and a creation's retry.
const SUBREQUESTS: u32 = 48;
/// The most that reading a task takes: its decision and its receipt, and a stream to follow it.
const CALLS_PER_READ: u32 = 3;

/// Owns what a [`Gateway`] borrows, because a stream outlives the request's handler.
pub struct Caller {
    pub session: Session,
    deployment: Rc<Deployment>,
    site: Site,
    raw: Request,
    request_id: String,
    calls: u32,
}

impl Caller {
    pub fn new(gateway: &Gateway, session: Session) -> Self {
        Self {
            session,
            deployment: Rc::clone(gateway.deployment),
            site: gateway.site.clone(),
            raw: Clone::clone(gateway.raw),
            request_id: gateway.request_id.to_owned(),
            calls: 0,
        }
    }

    /// Under a mandate, any call may have to fetch its issuer's document first.
    pub fn can_read_again(&self) -> bool {
        let cost = if self.session.is_mandated() { 2 } else { 1 };
        (self.calls + CALLS_PER_READ) * cost <= SUBREQUESTS
    }

    pub async fn perform(&mut self, step: Step) -> Result<(), RpcError> {
        let op = step.op;
        let reply = self.call(step).await?;
        self.session.learn(op, reply);
        Ok(())
    }

    /// `None` if the room has no such decision.
    pub async fn find_task(&mut self) -> Result<Option<Task>, RpcError> {
        let mut task: Task = match self.call_bounded(Step::task(self.session.progress.seq())).await
        {
            Err(error) if error.has_code(Code::DecisionNotFound) => return Ok(None),
            found => found?,
        };
        self.session.progress.settle_on(task.seq());
        if !task.is_open() {
            task.receipt = Some(self.receipt(&task).await?);
        }
        Ok(Some(task))
    }

    pub async fn existing_task(&mut self) -> Result<Task, RpcError> {
        self.find_task().await?.ok_or_else(Task::not_found)
    }

    async fn receipt(&mut self, task: &Task) -> Result<Receipt, RpcError> {
        #[derive(Deserialize)]
        struct Row {
            receipt_jws: Receipt,
        }
        let row: Option<Row> = json_of(&self.open(Step::receipt(task.seq())).await?).await?;
        Ok(row.map_or_else(|| task.receipt_elsewhere(&self.site), |row| row.receipt_jws))
    }

    pub async fn call<T: DeserializeOwned>(&mut self, step: Step) -> Result<T, RpcError> {
        if step.op.mutates() {
            return self.call_bounded(step).await;
        }
        let too_large = || {
            let why = format!(
                "the room's reply is over {MAX_REPLY_BYTES} bytes: ask for less, or use REST"
            );
            Code::InputTooLarge.because(why).into()
        };
        json_of(&self.open(step).await?).await?.ok_or_else(too_large)
    }

    /// For a reply that cannot be large. Reading it whole is much faster than counting a stream.
    async fn call_bounded<T: DeserializeOwned>(&mut self, step: Step) -> Result<T, RpcError> {
        let text = text_of(self.open(step).await?.text()).await?;
        Ok(serde_json::from_str(&text).map_err(ApiError::from)?)
    }

    /// The room's response, if it is a success.
    pub async fn open(&mut self, step: Step) -> Result<Response, RpcError> {
        self.calls += 1;
        let op = step.op;
        let headers = Headers::of(&self.raw);
        let headers = &|name| headers.known(name);
        let Self { deployment, site, raw, request_id, session, .. } = &*self;
        let request =
            &HttpRequest { method: "POST", path: ENDPOINT_PATH, query: "", body: "", headers };
        let gateway = Gateway { deployment, site, request, raw, request_id };
        let sent = async { gateway.fetch(session.draft(step)?).await };
        let response = sent.await.inspect_err(|error| {
            log::failure(error, request_id, Some(op), session.progress.slug())
        })?;
        if response.ok() {
            return Ok(response);
        }
        let envelope = json_of(&response).await?.unwrap_or_default();
        Err(RpcError::from_envelope(response.status(), &envelope)
            .retry_after(response.headers().get("retry-after").ok().flatten()))
    }
}

/// `None` if it is too large.
async fn json_of<T: DeserializeOwned>(response: &Response) -> Result<Option<T>, ApiError> {
    let bytes = read_up_to(response.body(), MAX_REPLY_BYTES).await.map_err(fault)?;
    Ok(bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose()?)
}
