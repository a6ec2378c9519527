//! The A2A endpoint. It keeps no state: every method is a few ordinary calls to a room.

mod caller;
mod follow;

use caller::{Caller, Found};
use follow::Follower;
use futures_util::{StreamExt, stream};
use quorate_core::{
    api::{
        MAX_WAIT_SECONDS, MediaType,
        a2a::{self, Listing, Method, Overview, Plan, Responder, RpcError, State, Step, Task},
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

/// The result of a method: at once, or as the first event of a stream.
enum Reply {
    Whole(Value),
    Stream(Value, Option<Box<Follower>>),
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
    let reply = request.run(method).await;
    let Request { caller, responder, .. } = request;
    let (first, follower) = match reply {
        Ok(Reply::Whole(result)) => return Ok(responder.success(result).into()),
        Ok(Reply::Stream(first, follower)) => (responder.frame(Ok(first)), follower),
        Err(error) => {
            let refusal = responder.failure(&caller.session.annotate(error));
            return Ok(refusal.with_challenge(gateway.site).into());
        }
    };
    let rest =
        stream::unfold((follower, caller, responder), async |(follower, mut caller, responder)| {
            let mut follower = follower?;
            let (frames, follower) = match follower.next(&mut caller).await.transpose()? {
                // A comment shows that the connection is alive, and finds out if the client has gone.
                Ok(updates) if updates.is_empty() => (": waiting\n\n".to_owned(), Some(follower)),
                Ok(updates) => (
                    updates.into_iter().map(|it| responder.frame(Ok(it))).collect(),
                    Some(follower),
                ),
                Err(error) => (responder.frame(Err(error)), None),
            };
            Some((frames, (follower, caller, responder)))
        });
    let frames = stream::iter([first]).chain(rest).map(Ok);
    let response = http::respond_streaming(MediaType::EventStream, frames, gateway.request_id);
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
            Method::Send(plan) => {
                let blocks = plan.blocks;
                let mut found = self.send(plan).await?;
                if let Some((task, room)) =
                    found.take_if(|(task, _)| blocks && task.state == State::Working)
                {
                    found = Some((self.block(task, &room).await, room));
                }
                Reply::Whole(self.sent(found.as_ref()))
            }
            Method::SendStreaming(plan) => {
                let found = self.send(plan).await?;
                self.stream(found)
            }
            Method::Subscribe => {
                let found = self.caller.existing_task().await?;
                found.0.check_open()?;
                self.stream(Some(found))
            }
            Method::Get => {
                let found = self.caller.existing_task().await?;
                Reply::Whole(self.show(&found))
            }
            Method::Cancel(step) => Reply::Whole(self.cancel(step).await?),
            Method::List(listing) => Reply::Whole(self.list(&listing).await?),
        })
    }

    /// `None` if there is then no decision that the caller can see.
    async fn send(&mut self, plan: Plan) -> Result<Option<Found>, RpcError> {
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
            found => found,
        }
    }

    /// A message that has acted gets its replies again, even if the task has ended since.
    async fn check_open_or_resent(&mut self, proof: Option<Step>) -> Result<(), RpcError> {
        match (self.caller.existing_task().await?.0.check_open(), proof) {
            (Err(ended), Some(step)) => self.caller.call(step).await.map(drop).or(Err(ended)),
            (checked, _) => checked,
        }
    }

    /// Until the task ends or needs the caller, for as long as a long-poll may last. A failure
    /// only ends the wait, because the message has already acted.
    async fn block(&mut self, task: Task, room: &Overview) -> Task {
        let until = platform::now().plus_seconds(MAX_WAIT_SECONDS);
        let mut follower = Follower::new(task, room, Some(until));
        while follower.task.state == State::Working
            && matches!(follower.next(&mut self.caller).await, Ok(Some(_)))
        {}
        follower.task
    }

    fn stream(&self, found: Option<Found>) -> Reply {
        let first = self.sent(found.as_ref());
        Reply::Stream(first, found.map(|(task, room)| Follower::new(task, &room, None).into()))
    }

    async fn cancel(&mut self, step: Step) -> Result<Value, RpcError> {
        self.caller.existing_task().await?.0.check_cancelable()?;
        self.caller.perform(step).await?;
        let found = self.caller.existing_task().await?;
        Ok(self.show(&found))
    }

    /// There is no index across rooms, so a listing that names none is empty.
    async fn list(&mut self, listing: &Listing) -> Result<Value, RpcError> {
        if self.caller.session.task.is_none() {
            return Ok(listing.page(&[], 0));
        }
        let room = self.caller.overview().await?;
        let total = room.decision_count();
        Ok(listing.page(&self.caller.tasks(listing.numbers(total), &room).await?, total))
    }

    fn show(&self, (task, room): &Found) -> Value {
        self.responder.task(task, room, &self.caller.session, &self.message_id)
    }

    fn sent(&self, found: Option<&Found>) -> Value {
        match found {
            Some(found) => self.responder.sent_task(self.show(found)),
            None => self.responder.sent_message(&self.caller.session, &self.message_id),
        }
    }
}
