//! The A2A endpoint. It keeps no state: every method is one or a few calls to a room.

mod caller;
mod follow;

use caller::Caller;
use follow::Follower;
use futures_util::{Stream, StreamExt, stream};
use quorate_core::{
    api::{
        Dialect, MediaType,
        a2a::{self, LastCall, Method, Plan, Responder, RpcError, State, Step, Task},
    },
    error::Result,
    ids::Entropy,
};
use serde_json::{Value, json};

use crate::{
    gateway::Gateway,
    log,
    platform::{
        self, SystemEntropy,
        http::{self, Outgoing},
    },
};

/// The result of a method.
enum Reply {
    Whole(Value),
    /// The room writes the response as it answers this step, and may have to check the task is open.
    FromRoom {
        step: Step,
        continues_task: bool,
    },
    /// The first event of a stream, and the task whose updates follow.
    Stream(Value, Option<Follower>),
    /// The task, once it has ended or needs the caller.
    Blocked(Follower),
}

pub async fn serve(gateway: &Gateway<'_>) -> Result<Outgoing> {
    let (responder, session, method) = match a2a::receive(gateway.request, SystemEntropy.uuid()?) {
        Ok(received) => received,
        Err(refusal) => {
            log::protocol_failure("a2a", &refusal, gateway.request_id);
            return Ok(refusal.into());
        }
    };
    let mut request = Request { caller: Caller::new(gateway, session), responder };
    let (head, chunks) = match request.run(method).await {
        Ok(Reply::Whole(result)) => return Ok(request.responder.success(result).into()),
        Ok(Reply::FromRoom { step, continues_task }) => {
            return Ok(request.leave_to_room(gateway, step, continues_task).await);
        }
        Ok(Reply::Stream(first, follower)) => (
            request.responder.head(MediaType::EventStream),
            request.frames(first, follower).left_stream(),
        ),
        Ok(Reply::Blocked(follower)) => {
            (request.responder.head(MediaType::Json), request.block(follower).right_stream())
        }
        Err(error) => {
            let refusal =
                request.responder.failure(&request.caller.session.progress.annotate(error));
            return Ok(refusal.with_challenge(gateway.site).into());
        }
    };
    let response = http::respond_with(&http::streamed(chunks.map(Ok)), &head, gateway.request_id);
    response.map(Outgoing::Ready).map_err(platform::fault)
}

struct Request {
    caller: Caller,
    responder: Responder,
}

impl Request {
    async fn run(&mut self, method: Method) -> Result<Reply, RpcError> {
        Ok(match method {
            Method::Send(mut plan) => {
                let (blocks, proof) = (plan.blocks, plan.proof_of_resending());
                let last = plan.take_last_call(&self.caller.session.progress);
                self.act(plan, proof).await?;
                if let Some((step, continues_task)) = last {
                    return Ok(Reply::FromRoom { step, continues_task });
                }
                match self.task_after_acting().await? {
                    Some(task) if blocks && task.state == State::Working => {
                        Reply::Blocked(Follower::new(task))
                    }
                    task => Reply::Whole(self.show(task.as_ref())),
                }
            }
            Method::SendStreaming(plan) => {
                let proof = plan.proof_of_resending();
                self.act(plan, proof).await?;
                let task = self.task_after_acting().await?;
                Reply::Stream(self.show(task.as_ref()), task.map(Follower::new))
            }
            Method::Subscribe => {
                let task = self.caller.existing_task().await?;
                task.check_open()?;
                Reply::Stream(self.show(Some(&task)), Some(Follower::new(task)))
            }
            Method::Get => {
                let step = Step::task(self.caller.session.progress.seq());
                Reply::FromRoom { step, continues_task: false }
            }
            Method::Cancel(step) => {
                self.caller.existing_task().await?.check_cancelable()?;
                Reply::FromRoom { step, continues_task: false }
            }
            Method::List(listing) => match listing.request() {
                Some(step) => Reply::FromRoom { step, continues_task: false },
                None => Reply::Whole(listing.empty_page()),
            },
        })
    }

    /// `proof` is [`Plan::proof_of_resending`].
    async fn act(&mut self, plan: Plan, proof: Option<Step>) -> Result<(), RpcError> {
        let mut steps = plan.steps.into_iter().peekable();
        // A restricted room shows its tasks only after the join.
        if let Some(entrance) = steps.next_if(Step::gives_seat) {
            self.caller.perform(entrance).await?;
        }
        if plan.must_check_task {
            self.check_open_or_resent(proof).await?;
        }
        for step in steps {
            self.caller.perform(step).await?;
        }
        Ok(())
    }

    /// `None` if there is no decision that the caller can see.
    async fn task_after_acting(&mut self) -> Result<Option<Task>, RpcError> {
        let (found, progress) = (self.caller.find_task().await, &self.caller.session.progress);
        match found {
            // The acts stand, and their replies must arrive, even if the room is now out of reach.
            Err(_) if progress.has_acted() => Ok(None),
            Ok(None) if progress.seq().is_some() && !progress.has_acted() => Err(Task::not_found()),
            found => found,
        }
    }

    async fn leave_to_room(
        self,
        gateway: &Gateway<'_>,
        step: Step,
        continues_task: bool,
    ) -> Outgoing {
        let Self { caller: Caller { session, .. }, responder } = self;
        let (op, draft, progress) = (step.op, session.draft(step), session.progress);
        let slug = progress.slug().to_owned();
        let dialect = Dialect::A2a(LastCall { responder, progress, continues_task }.into());
        let sent = async { gateway.forward(draft?, dialect.clone()).await };
        sent.await.unwrap_or_else(|error| {
            log::failure(&error, gateway.request_id, Some(op), &slug);
            dialect.failure(&error, gateway.request_id, Some(gateway.site)).into()
        })
    }

    /// A message that has acted gets its replies again, even if the task has ended since.
    async fn check_open_or_resent(&mut self, proof: Option<Step>) -> Result<(), RpcError> {
        match (self.caller.existing_task().await?.check_open(), proof) {
            (Err(ended), Some(step)) => self.caller.call(step).await.map(drop).or(Err(ended)),
            (checked, _) => checked,
        }
    }

    fn frames(self, first: Value, follower: Option<Follower>) -> impl Stream<Item = String> {
        let first = self.responder.frame(Ok(first));
        let rest = stream::unfold((self, follower), async |(mut request, follower)| {
            let (mut follower, responder) = (follower?, &request.responder);
            let (frames, follower) = match follower.next(&mut request.caller).await.transpose()? {
                // A comment shows that the connection is alive, and finds out if the client has gone.
                Ok(updates) if updates.is_empty() => (": waiting\n\n".to_owned(), Some(follower)),
                Ok(updates) => (
                    updates.into_iter().map(|it| responder.frame(Ok(it))).collect(),
                    Some(follower),
                ),
                Err(error) => (responder.frame(Err(error)), None),
            };
            Some((frames, (request, follower)))
        });
        stream::iter([first]).chain(rest)
    }

    /// A decision can take longer than a client or a proxy waits for a byte, so the response is
    /// preceded by spaces, which JSON ignores.
    fn block(self, follower: Follower) -> impl Stream<Item = String> {
        stream::unfold(Some((self, follower)), async |waiting| {
            let (mut request, mut follower) = waiting?;
            let result = match follower.next(&mut request.caller).await {
                Err(error) => Err(error),
                _ if follower.task.state != State::Working => {
                    Ok(request.show(Some(&follower.task)))
                }
                Ok(None) if !request.caller.can_read_again() => Err(follower.task.still_working()),
                Ok(_) => return Some((" ".to_owned(), Some((request, follower)))),
            };
            let result = result.map_err(|error| request.caller.session.progress.annotate(error));
            Some((request.responder.body(result), None))
        })
    }

    fn show(&self, task: Option<&Task>) -> Value {
        let (responder, progress) = (&self.responder, &self.caller.session.progress);
        task.map_or_else(
            || responder.message_alone(progress),
            |it| json!(responder.result(it, progress)),
        )
    }
}
