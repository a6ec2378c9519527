//! The A2A endpoint. It keeps no state: every method is a few ordinary calls to a room.

mod caller;
mod follow;

use caller::Caller;
use follow::Follower;
use futures_util::{Stream, StreamExt, stream};
use quorate_core::{
    api::{
        MediaType,
        a2a::{self, Listed, Method, Plan, Responder, RpcError, State, Step, Task},
    },
    error::Result,
    ids::Entropy,
};
use serde_json::Value;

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
    /// The first event of a stream, and the task whose updates follow.
    Stream(Value, Option<Follower>),
    /// The task, once it has ended or needs the caller.
    Blocked(Follower),
}

pub async fn serve(gateway: &Gateway<'_>) -> Result<Outgoing> {
    let (responder, session, method) = match a2a::receive(gateway.request) {
        Ok(received) => received,
        Err(refusal) => {
            log::protocol_failure("a2a", &refusal, gateway.request_id);
            return Ok(refusal.into());
        }
    };
    let mut request = Request {
        caller: Caller::new(gateway, session),
        responder,
        message_id: SystemEntropy.uuid()?,
    };
    let (head, chunks) = match request.run(method).await {
        Ok(Reply::Whole(result)) => return Ok(request.responder.success(result).into()),
        Ok(Reply::Stream(first, follower)) => (
            request.responder.head(MediaType::EventStream),
            request.frames(first, follower).left_stream(),
        ),
        Ok(Reply::Blocked(follower)) => {
            (request.responder.head(MediaType::Json), request.block(follower).right_stream())
        }
        Err(error) => {
            let refusal = request.responder.failure(&request.caller.session.annotate(error));
            return Ok(refusal.with_challenge(gateway.site).into());
        }
    };
    let response = http::respond_with(&http::streamed(chunks.map(Ok)), &head, gateway.request_id);
    response.map(Outgoing::Ready).map_err(platform::fault)
}

struct Request {
    caller: Caller,
    responder: Responder,
    /// For the reply's own message.
    message_id: String,
}

impl Request {
    async fn run(&mut self, method: Method) -> Result<Reply, RpcError> {
        Ok(match method {
            Method::Send(plan) => match (plan.blocks, self.send(plan).await?) {
                (true, Some(task)) if task.state() == State::Working => {
                    Reply::Blocked(Follower::new(task))
                }
                (_, task) => Reply::Whole(self.sent(task.as_ref())),
            },
            Method::SendStreaming(plan) => {
                let task = self.send(plan).await?;
                Reply::Stream(self.sent(task.as_ref()), task.map(Follower::new))
            }
            Method::Subscribe => {
                let task = self.caller.existing_task().await?;
                task.check_open()?;
                Reply::Stream(self.sent(Some(&task)), Some(Follower::new(task)))
            }
            Method::Get => {
                let task = self.caller.existing_task().await?;
                Reply::Whole(self.show(&task))
            }
            Method::Cancel(step) => {
                self.caller.existing_task().await?.check_cancelable()?;
                self.caller.perform(step).await?;
                let task = self.caller.existing_task().await?;
                Reply::Whole(self.show(&task))
            }
            Method::List(listing) => Reply::Whole(listing.page(&match listing.request() {
                Some(step) => self.caller.call(step).await?,
                None => Listed::default(),
            })),
        })
    }

    /// `None` if there is then no decision that the caller can see.
    async fn send(&mut self, plan: Plan) -> Result<Option<Task>, RpcError> {
        let mut must_be_open = plan.continues_task;
        let mut proof = plan.proof_of_resending();
        for step in plan.steps {
            // A restricted room shows its tasks only after the join.
            if !step.gives_seat() && std::mem::take(&mut must_be_open) {
                self.check_open_or_resent(proof.take()).await?;
            }
            self.caller.perform(step).await?;
        }
        match self.caller.find_task().await {
            // The acts stand, and their replies must arrive, even if the room is now out of reach.
            Err(_) if self.caller.session.has_acted() => Ok(None),
            Ok(None) if self.caller.session.seq().is_some() && !self.caller.session.has_acted() => {
                Err(Task::not_found())
            }
            found => found,
        }
    }

    /// A message that has acted gets its replies again, even if the task has ended since.
    async fn check_open_or_resent(&mut self, proof: Option<Step>) -> Result<(), RpcError> {
        match (self.caller.existing_task().await?.check_open(), proof) {
            (Err(ended), Some(step)) => {
                self.caller.call::<Value>(step).await.map(drop).or(Err(ended))
            }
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
                _ if follower.task.state() != State::Working => {
                    Ok(request.sent(Some(&follower.task)))
                }
                Ok(None) if !request.caller.can_read_again() => Err(follower.task.still_working()),
                Ok(_) => return Some((" ".to_owned(), Some((request, follower)))),
            };
            let result = result.map_err(|error| request.caller.session.annotate(error));
            Some((request.responder.body(result), None))
        })
    }

    fn show(&self, task: &Task) -> Value {
        self.responder.task(task, &self.caller.session, &self.message_id)
    }

    fn sent(&self, task: Option<&Task>) -> Value {
        match task {
            Some(task) => self.responder.sent_task(self.show(task)),
            None => self.responder.sent_message(&self.caller.session, &self.message_id),
        }
    }
}
