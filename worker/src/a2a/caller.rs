//! One A2A request's calls to its room.

use std::{ops::Range, rc::Rc};

use quorate_core::{
    api::{
        HttpRequest, Op,
        a2a::{Decision, ENDPOINT_PATH, Overview, Receipt, RpcError, Session, Step, Task},
        rest,
    },
    error::{ApiError, Code},
    site::Site,
};
use serde::de::DeserializeOwned;
use serde_json::Value;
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
const MAX_REPLY_BYTES: usize = 8 << 20;
/// The free plan's 50 subrequests, less those for a rate limit and a creation's retry.
const SUBREQUESTS: u32 = 48;
/// The most that reading a task takes: the view, its decision, and the search for its receipt.
const CALLS_PER_READ: u32 = 7;

/// A task, with the room as it stood just before the task was read.
pub type Found = (Task, Overview);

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

    pub async fn overview(&mut self) -> Result<Overview, RpcError> {
        self.call_bounded(Step::new(Op::Read, Value::Null)).await
    }

    /// `None` if the session names no decision and the room has had none.
    pub async fn find_task(&mut self) -> Result<Option<Found>, RpcError> {
        let room = self.overview().await?;
        let Some(seq) = self.session.settle_on(room.current()) else { return Ok(None) };
        let page = self.call_bounded(Decision::request(seq, 1)).await?;
        let decision = Decision::all_in(page)?.pop().ok_or_else(Task::not_found)?;
        let mut task = Task::new(self.session.slug(), decision, &room);
        if !task.decision.is_open() {
            task.receipt = Some(self.receipt(&task.decision).await?);
        }
        Ok(Some((task, room)))
    }

    pub async fn existing_task(&mut self) -> Result<Found, RpcError> {
        self.find_task().await?.ok_or_else(Task::not_found)
    }

    /// Without their receipts.
    pub async fn tasks(
        &mut self,
        seqs: Range<u32>,
        room: &Overview,
    ) -> Result<Vec<Task>, RpcError> {
        if seqs.is_empty() {
            return Ok(Vec::new());
        }
        let page = self.call(Decision::request(seqs.start, seqs.len())).await?;
        let decisions = Decision::all_in(page)?;
        Ok(decisions.into_iter().map(|it| Task::new(self.session.slug(), it, room)).collect())
    }

    async fn receipt(&mut self, decision: &Decision) -> Result<Receipt, RpcError> {
        for request in decision.receipt_requests() {
            let Some(page) = json_of(&self.open(request).await?).await? else { break };
            if let Some(receipt) = decision.receipt_in(page) {
                return Ok(receipt);
            }
        }
        let path = format!("{}/{}/outcome", rest::BASE_PATH, self.session.slug());
        Ok(Receipt::Elsewhere(self.site.url(&path)))
    }

    pub async fn call(&mut self, step: Step) -> Result<Value, RpcError> {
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
        let response = sent
            .await
            .inspect_err(|error| log::failure(error, request_id, Some(op), session.slug()))?;
        if response.ok() {
            return Ok(response);
        }
        let envelope = json_of(&response).await?.unwrap_or_default();
        Err(RpcError::from_envelope(response.status(), &envelope)
            .retry_after(response.headers().get("retry-after").ok().flatten()))
    }
}

/// `None` if it is too large.
async fn json_of(response: &Response) -> Result<Option<Value>, ApiError> {
    let bytes = read_up_to(response.body(), MAX_REPLY_BYTES).await.map_err(fault)?;
    Ok(bytes.map(|bytes| serde_json::from_slice(&bytes)).transpose()?)
}
