//! One A2A request's calls to its room.

use std::rc::Rc;

use quorate_core::{
    api::{
        Dialect, HttpRequest,
        a2a::{ENDPOINT_PATH, RpcError, Session, Step, Task},
    },
    error::{ApiError, Code},
    site::Site,
};
use serde::de::DeserializeOwned;
use serde_json::value::RawValue;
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
/// One to read a task, and one for a stream to follow it.
const CALLS_PER_READ: u32 = 2;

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
        let task: Task = match self.call_bounded(Step::task(self.session.progress.seq())).await {
            Err(error) if error.has_code(Code::DecisionNotFound) => return Ok(None),
            found => found?,
        };
        self.session.progress.settle_on(task.seq);
        Ok(Some(task))
    }

    pub async fn existing_task(&mut self) -> Result<Task, RpcError> {
        self.find_task().await?.ok_or_else(Task::not_found)
    }

    /// The operation's reply, to be passed on whole.
    pub async fn call(&mut self, step: Step) -> Result<Box<RawValue>, RpcError> {
        if step.op.mutates() {
            return self.call_bounded(step).await;
        }
        let body = self.open(step).await?.body();
        let Some(bytes) = read_up_to(body, MAX_REPLY_BYTES).await.map_err(fault)? else {
            let why = format!(
                "the room's reply is over {MAX_REPLY_BYTES} bytes: ask for less, or use REST"
            );
            return Err(Code::InputTooLarge.because(why).into());
        };
        Ok(serde_json::from_slice(&bytes).map_err(ApiError::from)?)
    }

    /// For a reply that the room keeps small.
    async fn call_bounded<T: DeserializeOwned>(&mut self, step: Step) -> Result<T, RpcError> {
        Ok(json_of(&self.open(step).await?).await?)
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
        let sent = async { gateway.fetch(session.draft(step)?, Dialect::A2aStep).await };
        let response = sent.await.inspect_err(|error| {
            log::failure(error, request_id, Some(op), session.progress.slug())
        })?;
        match response.ok() {
            true => Ok(response),
            false => Err(json_of(&response).await?),
        }
    }
}

/// Reading a body whole is much faster than counting it as a stream.
async fn json_of<T: DeserializeOwned>(response: &Response) -> Result<T, ApiError> {
    Ok(serde_json::from_str(&text_of(response.text()).await?)?)
}
