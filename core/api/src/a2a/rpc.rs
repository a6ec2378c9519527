//! Reading one JSON-RPC request, and framing its response.

use quorate_base::{
    fields::{Bounded, bad_field},
    text::quote,
};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};

use super::{
    EXTENSION, Plan, RpcError, Session, Step, TaskId,
    error::{Kind, RETRY_AFTER},
    message::{Metadata, SendParams},
    wire::Edition,
};
use crate::{Header, HttpRequest, HttpResponse, Op};

pub(super) const A2A_VERSION: &str = "1.0";
const DEFAULT_PAGE_SIZE: u32 = 50;

pub enum Method {
    Send(Plan),
    SendStreaming(Plan),
    Get,
    Subscribe,
    Cancel(Step),
    List(Listing),
}

/// A page of a room's tasks, newest first.
pub struct Listing {
    pub size: u32,
    /// The newest decision to list; by default the room's.
    pub from: Option<u32>,
}

/// What a response must know of its request.
#[derive(Default)]
pub struct Exchange {
    id: Value,
    pub(super) edition: Edition,
    names_extension: bool,
}

#[derive(Deserialize)]
struct Envelope {
    jsonrpc: String,
    id: Value,
    method: String,
    #[serde(default)]
    params: Map<String, Value>,
}

/// A request that is refused before any room is called is answered here, as the `Err`.
pub fn receive(request: &HttpRequest) -> Result<(Exchange, Session, Method), HttpResponse> {
    let envelope = read_envelope(request).map_err(|error| Exchange::default().failure(&error))?;
    let extensions = request.header(Header::A2aExtensions).unwrap_or_default();
    let mut exchange = Exchange {
        id: envelope.id,
        edition: Edition::Current,
        names_extension: extensions.split(',').any(|uri| uri.trim() == EXTENSION),
    };
    let read = negotiate(request, &envelope.method).and_then(|(edition, method)| {
        exchange.edition = edition;
        read_method(request, edition, method, envelope.params.into())
    });
    match read {
        Ok((session, method)) => Ok((exchange, session, method)),
        Err(error) => Err(exchange.failure(&error)),
    }
}

fn read_envelope(request: &HttpRequest) -> Result<Envelope, RpcError> {
    if request.method != "POST" {
        let why = "POST each JSON-RPC request; /.well-known/agent-card.json describes them";
        return Err(Kind::InvalidRequest.because(why).with_status(405));
    }
    let body: Value = serde_json::from_str(request.body)
        .map_err(|error| Kind::Parse.because(format!("the body is not valid JSON: {error}")))?;
    let envelope =
        Some(body).filter(Value::is_object).and_then(|it| Envelope::deserialize(it).ok());
    let is_request =
        |it: &Envelope| it.jsonrpc == "2.0" && (it.id.is_string() || it.id.is_number());
    envelope.filter(is_request).ok_or_else(|| {
        Kind::InvalidRequest
            .because("expected one JSON-RPC 2.0 request, with an id and named params")
    })
}

/// The request's edition, and its method's name in A2A 1.0.
fn negotiate<'a>(request: &HttpRequest, method: &'a str) -> Result<(Edition, &'a str), RpcError> {
    let mut query = url::form_urlencoded::parse(request.query.as_bytes());
    let in_query = query.find(|(name, _)| name.eq_ignore_ascii_case("a2a-version"));
    let version = request.header(Header::A2aVersion).or(in_query.map(|(_, it)| it.into_owned()));
    match (version.as_deref().unwrap_or_default(), method) {
        (A2A_VERSION, _) => Ok((Edition::Current, method)),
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

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct ListParams {
    #[serde(default)]
    context_id: String,
    page_size: Option<Bounded<1, 100>>,
    #[serde(default)]
    page_token: String,
    status: Option<String>,
    status_timestamp_after: Option<String>,
    #[serde(default)]
    include_artifacts: bool,
}

fn read_method(
    request: &HttpRequest,
    edition: Edition,
    method: &str,
    params: Value,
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
        "ListTasks" => read_listing(request, parse(params)?),
        "GetExtendedAgentCard" => Err(Kind::Unsupported.because("there is no extended card")),
        "CreateTaskPushNotificationConfig"
        | "GetTaskPushNotificationConfig"
        | "ListTaskPushNotificationConfigs"
        | "DeleteTaskPushNotificationConfig" => Err(no_push_notifications()),
        _ => Err(Kind::MethodNotFound.because(format!("unknown method {}", quote(method)))),
    }
}

pub(super) fn no_push_notifications() -> RpcError {
    Kind::NoPushNotifications.because(
        "there are no push notifications: subscribe, or use the register_webhook operation",
    )
}

fn read_listing(request: &HttpRequest, params: ListParams) -> Result<(Session, Method), RpcError> {
    let filters_state = params.status.is_some_and(|state| state != "TASK_STATE_UNSPECIFIED");
    if filters_state || params.status_timestamp_after.is_some() || params.include_artifacts {
        let why = "tasks are listed by contextId alone, and GetTask returns their artifacts";
        return Err(Kind::Unsupported.because(why));
    }
    let given = |text: String| Some(text).filter(|text| !text.is_empty());
    let from = given(params.page_token).map(|token| token.parse()).transpose();
    let from =
        from.map_err(|_| Kind::InvalidParams.because("pageToken: not one from this host"))?;
    let room = given(params.context_id).map(|id| TaskId::parse(&id)).transpose()?;
    let size = params.page_size.map_or(DEFAULT_PAGE_SIZE, Bounded::get);
    let session = Session::new(request, &Metadata::default(), room, None);
    Ok((session, Method::List(Listing { size, from })))
}

pub(super) fn parse<T: DeserializeOwned>(mut params: Value) -> Result<T, RpcError> {
    restore_integers(&mut params);
    Ok(serde_path_to_error::deserialize(params).map_err(|error| bad_field("", &error))?)
}

/// Protobuf holds every number in a data part as a double, so some clients write 2 as `2.0`.
/// The parser has already limited the depth.
fn restore_integers(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(restore_integers),
        Value::Object(members) => members.values_mut().for_each(restore_integers),
        _ => {
            if let Some(whole) = value.as_f64().filter(|it| f64::from(*it as u32) == *it) {
                *value = (whole as u32).into();
            }
        }
    }
}

impl Exchange {
    pub fn success(&self, result: Value) -> HttpResponse {
        self.respond(200, self.envelope("result", result))
    }

    pub fn failure(&self, error: &RpcError) -> HttpResponse {
        let response = self.respond(error.status, self.envelope("error", error.to_json()));
        let response = HttpResponse { rpc_error: Some(error.code()), ..response };
        match (error.status, error.info.get(RETRY_AFTER).and_then(Value::as_str)) {
            (405, _) => response.with_header("allow", "POST"),
            (_, Some(seconds)) => response.with_header("retry-after", seconds),
            _ => response,
        }
    }

    /// One server-sent event.
    pub fn frame(&self, result: Result<Value, RpcError>) -> String {
        let envelope = match result {
            Ok(result) => self.envelope("result", result),
            Err(error) => self.envelope("error", error.to_json()),
        };
        format!("data: {envelope}\n\n")
    }

    fn envelope(&self, name: &str, value: Value) -> String {
        format!(r#"{{"jsonrpc":"2.0","id":{},"{name}":{value}}}"#, self.id)
    }

    fn respond(&self, status: u16, body: String) -> HttpResponse {
        let response = HttpResponse::json(status, body);
        if self.names_extension {
            response.with_header("a2a-extensions", EXTENSION)
        } else {
            response
        }
    }
}
