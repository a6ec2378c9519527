//! Reading one request: its version, its method and the method's params.

use quorate_base::text::quote;
use serde::Deserialize;
use serde_json::{json, value::RawValue};

use super::{
    Listing, Plan, Responder, RpcError, Session, Step, TaskId,
    error::{Kind, no_push_notifications},
    listing::ListParams,
    message::SendParams,
    params::{Metadata, parse},
    wire::Edition,
};
use crate::{
    Header, HttpRequest, HttpResponse, Op,
    jsonrpc::{Id, Message},
};

pub(super) const A2A_VERSION: &str = "1.0";

pub enum Method {
    Send(Plan),
    SendStreaming(Plan),
    Get,
    Subscribe,
    Cancel(Step),
    List(Listing),
}

/// A request that is refused before any room is called is answered here, as the `Err`.
/// `message_id` names the reply's own message.
pub fn receive(
    request: &HttpRequest,
    message_id: String,
) -> Result<(Responder, Session, Method), HttpResponse> {
    let mut responder = Responder::new(request, message_id);
    match read_request(request, &mut responder) {
        Ok((session, method)) => Ok((responder, session, method)),
        Err(error) => Err(responder.failure(&error)),
    }
}

/// Tells the responder the request's id and edition as soon as each is known.
fn read_request(
    request: &HttpRequest,
    responder: &mut Responder,
) -> Result<(Session, Method), RpcError> {
    if request.method != "POST" {
        let why = "POST each JSON-RPC request; /.well-known/agent-card.json describes them";
        return Err(Kind::InvalidRequest.because(why).with_status(405));
    }
    let message = Message::<&RawValue>::read(request.body).map_err(|(id, error)| {
        responder.id = id;
        error
    })?;
    responder.id = message.id;
    let Some(method) = message.method.filter(|_| responder.id != Id::Null) else {
        return Err(Kind::InvalidRequest.because("expected a request, with an id and a method"));
    };
    let (edition, method) = negotiate(request, &method)?;
    responder.edition = edition;
    let params = message.params.map_or("{}", RawValue::get);
    let (session, method) = read_method(request, edition, method, params)?;
    responder.names_result = !matches!(method, Method::Get | Method::Cancel(_));
    Ok((session, method))
}

/// A2A negotiates by major and minor version, and a patch number makes no difference.
fn is_supported(version: &str) -> bool {
    let is_patch = |rest: &str| rest.strip_prefix('.').is_some_and(|it| it.parse::<u32>().is_ok());
    version.strip_prefix(A2A_VERSION).is_some_and(|rest| rest.is_empty() || is_patch(rest))
}

/// The request's edition, and its method's name in A2A 1.0.
fn negotiate<'a>(request: &HttpRequest, method: &'a str) -> Result<(Edition, &'a str), RpcError> {
    let mut query = url::form_urlencoded::parse(request.query.as_bytes());
    let in_query = query.find(|(name, _)| name.eq_ignore_ascii_case("a2a-version"));
    let version = request.header(Header::A2aVersion).or(in_query.map(|(_, it)| it.into_owned()));
    match (version.as_deref().unwrap_or_default(), method) {
        (version, _) if is_supported(version) => Ok((Edition::Current, method)),
        ("", "tasks/send") => Ok((Edition::Draft, "SendMessage")),
        ("", "tasks/get") => Ok((Edition::Draft, "GetTask")),
        ("", "tasks/cancel") => Ok((Edition::Draft, "CancelTask")),
        _ => Err(Kind::Version.because(format!("send the header A2A-Version: {A2A_VERSION}"))),
    }
}

#[derive(Deserialize)]
struct TaskParams {
    id: String,
    #[serde(default)]
    metadata: Metadata,
}

fn read_method(
    request: &HttpRequest,
    edition: Edition,
    method: &str,
    params: &str,
) -> Result<(Session, Method), RpcError> {
    let about_task = |params, method: fn(Metadata) -> Method| {
        let TaskParams { id, metadata } = parse(params)?;
        let task = TaskId::parse(metadata.decision_id.as_ref().unwrap_or(&id))?;
        let session = Session::new(request, &metadata, Some(task), edition.alias(Some(id)));
        Ok((session, method(metadata)))
    };
    let send = |params, method: fn(Plan) -> Method| {
        let (session, plan) = parse::<SendParams>(params)?.plan(request, edition)?;
        Ok((session, method(plan)))
    };
    match method {
        "SendMessage" => send(params, Method::Send),
        "SendStreamingMessage" => send(params, Method::SendStreaming),
        "GetTask" => about_task(params, |_| Method::Get),
        "SubscribeToTask" => about_task(params, |_| Method::Subscribe),
        "CancelTask" => about_task(params, |metadata| {
            let reason = metadata.reason.as_deref().unwrap_or("Canceled over A2A");
            Method::Cancel(Step::new(Op::Cancel, json!({ "reason": reason })))
        }),
        "ListTasks" => {
            let (room, listing) = parse::<ListParams>(params)?.read()?;
            Ok((Session::new(request, &Metadata::default(), room, None), Method::List(listing)))
        }
        "GetExtendedAgentCard" => Err(Kind::Unsupported.because("there is no extended card")),
        "CreateTaskPushNotificationConfig"
        | "GetTaskPushNotificationConfig"
        | "ListTaskPushNotificationConfigs"
        | "DeleteTaskPushNotificationConfig" => Err(no_push_notifications()),
        _ => Err(Kind::MethodNotFound.because(format!("unknown method {}", quote(method)))),
    }
}
