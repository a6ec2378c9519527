//! The JSON-RPC 2.0 envelope, in which both MCP and A2A travel.

use quorate_base::fields::bad_field;
use serde::{Deserialize, Serialize, de::IgnoredAny};
use serde_json::{Number, Value};

use crate::http::{HttpResponse, MediaType};

pub const PARSE_ERROR: i32 = -32700;
pub const INVALID_REQUEST: i32 = -32600;
pub const METHOD_NOT_FOUND: i32 = -32601;
pub const INVALID_PARAMS: i32 = -32602;
pub const INTERNAL_ERROR: i32 = -32603;

#[derive(Serialize, Deserialize)]
enum Version {
    #[serde(rename = "2.0")]
    Two,
}

/// What pairs a response with its request.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Id {
    Number(Number),
    Text(String),
    /// A notification has no id, and a message that could not be read is answered with none.
    #[default]
    Null,
}

/// A request, a notification (which has no id) or a response (which has no method).
#[derive(Deserialize)]
pub struct Message<Params> {
    #[serde(rename = "jsonrpc")]
    _version: Version,
    #[serde(default)]
    pub id: Id,
    pub method: Option<String>,
    pub params: Option<Params>,
}

impl<'a, Params: Deserialize<'a>> Message<Params> {
    /// Reads one message. An error comes with the id under which to report it.
    pub fn read(text: &'a str) -> Result<Self, (Id, Error)> {
        // serde would also take a struct from an array of its fields.
        let object = Some(text).filter(|text| text.trim_start().starts_with('{'));
        object.and_then(|it| serde_json::from_str(it).ok()).ok_or_else(|| Self::diagnose(text))
    }

    /// Finds the outermost fault: in the JSON, the envelope, or the params.
    fn diagnose(text: &'a str) -> (Id, Error) {
        if let Err(error) = serde_json::from_str::<IgnoredAny>(text) {
            return (Id::Null, Error::not_json(&error));
        }
        let envelope = serde_json::from_str::<Message<IgnoredAny>>(text).ok();
        let parser = &mut serde_json::Deserializer::from_str(text);
        let fault = serde_path_to_error::deserialize::<_, Self>(parser).err();
        match envelope.zip(fault) {
            Some((Message { id, .. }, fault)) => {
                (id, Error::new(INVALID_PARAMS, &bad_field("", &fault).message))
            }
            None => (Id::Null, Error::new(INVALID_REQUEST, "expected one JSON-RPC 2.0 message")),
        }
    }
}

#[derive(Debug, Serialize)]
pub struct Error {
    pub code: i32,
    pub message: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub data: Option<Value>,
}

impl Error {
    pub fn new(code: i32, message: impl Into<String>) -> Self {
        Self { code, message: message.into(), data: None }
    }

    pub fn not_json(cause: &serde_json::Error) -> Self {
        Self::new(PARSE_ERROR, format!("the body is not valid JSON: {cause}"))
    }

    pub fn with_data(self, data: Value) -> Self {
        Self { data: Some(data), ..self }
    }

    pub fn respond(&self, id: &Id, status: u16) -> HttpResponse {
        let response = HttpResponse::new(status, MediaType::Json, failure(id, self));
        HttpResponse { rpc_error: Some(self.code), ..response }
    }
}

#[derive(Serialize)]
pub struct Success<'a, T> {
    jsonrpc: Version,
    id: &'a Id,
    result: T,
}

impl<'a, T> Success<'a, T> {
    pub fn new(id: &'a Id, result: T) -> Self {
        Self { jsonrpc: Version::Two, id, result }
    }
}

#[derive(Serialize)]
struct Failure<'a> {
    jsonrpc: Version,
    id: &'a Id,
    error: &'a Error,
}

/// The text of a response with this result, or of an internal error if the result is not JSON.
pub fn success(id: &Id, result: impl Serialize) -> String {
    serde_json::to_string(&Success::new(id, result))
        .unwrap_or_else(|_| failure(id, &Error::new(INTERNAL_ERROR, "the result is not JSON")))
}

/// The text of a response with this error.
pub fn failure(id: &Id, error: &Error) -> String {
    serde_json::to_string(&Failure { jsonrpc: Version::Two, id, error }).unwrap_or_default()
}
