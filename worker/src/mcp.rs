//! The MCP endpoints. They keep no state: a tool call is a call to a room.

use futures_util::future::try_join_all;
use quorate_core::{
    api::{
        Catalog, Dialect, HttpResponse,
        mcp::{self, Received, ToolCall, Work},
    },
    error::{ApiError, Code, Result},
    identity::Presented,
};
use web_sys::Response;

use crate::{
    gateway::Gateway,
    log,
    platform::{self, body::read_up_to, http::Outgoing},
};

pub async fn serve(gateway: &Gateway<'_>, catalog: Catalog) -> Result<Outgoing> {
    let tools = match catalog {
        Catalog::Participant => include_str!("../generated/participant-tools.json"),
        Catalog::Host => include_str!("../generated/host-tools.json"),
    };
    let received = mcp::receive(gateway.request, mcp::Endpoint { catalog, tools });
    // MCP clients renew an access token only on an HTTP 401, not on a tool's error.
    for draft in received.work().iter().flat_map(Work::drafts) {
        if let Some(token @ Presented::AccessToken(_)) = draft.credentials.presented() {
            let grant = gateway.deployment.verify(token, gateway.site).await?;
            grant.check_validity(platform::now()).and(grant.check_revocation())?;
        }
    }
    match received {
        Received::One(work) => Ok(perform(gateway, work).await),
        Received::Batch(all) => {
            let mut bodies = Vec::new();
            for work in all {
                bodies.push(batched_body(gateway, work).await);
            }
            Ok(mcp::batch_response(&bodies)?.into())
        }
    }
}

async fn perform(gateway: &Gateway<'_>, work: Work) -> Outgoing {
    let (dialect, call) = match work {
        Work::Call(responder, call) => (Dialect::Mcp(responder), call),
        Work::Answered(response) => {
            log::protocol_failure("mcp", &response, gateway.request_id);
            return response.into();
        }
    };
    let result = match call {
        ToolCall::One(draft) => gateway.forward(*draft, dialect.clone()).await,
        ToolCall::ListRooms(drafts) => {
            let slugs: Vec<_> = drafts.iter().map(|draft| draft.slug.clone()).collect();
            let reads = try_join_all(drafts.into_iter().map(|draft| gateway.call(draft))).await;
            let views =
                reads.map(|reads| slugs.into_iter().zip(reads.into_iter().map(|(_, view)| view)));
            views.map(|views| dialect.success(mcp::list_rooms_reply(views)).into())
        }
        ToolCall::Refused(error) => Err(error),
    };
    result.unwrap_or_else(|error| refusal(gateway, &dialect, &error).into())
}

/// The response to one message of a batch. Its failure must not hide what the others have done.
async fn batched_body(gateway: &Gateway<'_>, work: Work) -> String {
    let dialect = match &work {
        Work::Call(responder, _) => Dialect::Mcp(responder.clone()),
        Work::Answered(_) => Dialect::Rest,
    };
    let read = async {
        let response: Response = match perform(gateway, work).await {
            Outgoing::Made(response) => return Ok(response.body),
            Outgoing::Ready(response) => response,
            Outgoing::Forwarded(promise) => promise.await.map_err(platform::fault)?.into(),
        };
        let limit = mcp::MAX_BATCHED_RESULT_BYTES;
        let bytes = read_up_to(response.body(), limit).await.map_err(platform::fault)?;
        let too_large = || {
            let why = format!(
                "the call succeeded, but its result is over a batch's limit of {limit} bytes"
            );
            Code::InputTooLarge.because(why).hint("to read it, send the call by itself")
        };
        String::from_utf8(bytes.ok_or_else(too_large)?)
            .map_err(|error| ApiError::fault(error.utf8_error()))
    };
    read.await.unwrap_or_else(|error| refusal(gateway, &dialect, &error).body)
}

fn refusal(gateway: &Gateway, dialect: &Dialect, error: &ApiError) -> HttpResponse {
    log::failure(error, gateway.request_id, None, "");
    dialect.failure(error, gateway.request_id, None)
}
