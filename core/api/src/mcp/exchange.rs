//! JSON-RPC responses.

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::HttpResponse;

/// The name and version that GRP's clients know a room's server by.
const SERVER_INFO: &str = r#"{"name":"grp-room","version":"0.1"}"#;
const CATALOG_TTL_MS: u32 = 3_600_000;

pub(super) fn server_info() -> Value {
    serde_json::from_str(SERVER_INFO).unwrap_or_default()
}

/// What a response must know of its request.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Exchange {
    pub(super) id: Value,
    pub(super) is_current: bool,
}

impl Exchange {
    /// A response up to the first member of its result that is particular to the method.
    fn opening(&self) -> String {
        let mut opening = format!(r#"{{"jsonrpc":"2.0","id":{},"result":{{"#, self.id);
        if self.is_current {
            opening += r#""resultType":"complete","_meta":{"io.modelcontextprotocol/serverInfo":"#;
            opening += SERVER_INFO;
            opening += "},";
        }
        opening
    }

    pub(super) fn result(&self, result: Value) -> HttpResponse {
        let members = result.to_string().split_off(1);
        HttpResponse::json(200, format!("{}{members}}}", self.opening()))
    }

    pub(super) fn cacheable(&self, mut result: Value) -> HttpResponse {
        if let (Value::Object(result), true) = (&mut result, self.is_current) {
            result.insert("ttlMs".into(), CATALOG_TTL_MS.into());
            result.insert("cacheScope".into(), "public".into());
        }
        self.result(result)
    }

    pub(super) fn error(
        &self,
        status: u16,
        code: i32,
        message: &str,
        data: Option<Value>,
    ) -> HttpResponse {
        let error = match data {
            Some(data) => json!({ "code": code, "message": message, "data": data }),
            None => json!({ "code": code, "message": message }),
        };
        let body = json!({ "jsonrpc": "2.0", "id": self.id, "error": error });
        HttpResponse { rpc_error: Some(code), ..HttpResponse::json(status, body) }
    }

    pub(crate) fn tool_error(&self, envelope: &str) -> HttpResponse {
        self.result(json!({ "isError": true, "content": [{ "type": "text", "text": envelope }] }))
    }

    /// Wraps one piece of a reply as the text of a tool result, which always has `ok`. Working by
    /// pieces lets a long chain of receipts stream.
    pub(crate) fn frame(&self, piece: &str, is_first: bool, is_last: bool) -> String {
        let mut framed = String::new();
        let mut piece = piece;
        if is_first {
            framed = self.opening() + r#""content":[{"type":"text","text":""#;
            if let Some(members) =
                piece.strip_prefix('{').filter(|rest| !rest.starts_with(r#""ok""#))
            {
                framed += r#"{\"ok\":true,"#;
                piece = members;
            }
        }
        framed = escape_onto(framed, piece);
        if is_last {
            framed += r#""}]}}"#;
        }
        framed
    }
}

/// Appends compact JSON as the inside of a JSON string. It holds no control characters and a quote
/// in every few bytes, so writing it over a run of backslashes, skipping one before each byte that
/// needs it, is many times faster than a general escaper.
fn escape_onto(text: String, json: &str) -> String {
    let mut bytes = text.into_bytes();
    let mut end = bytes.len();
    bytes.resize(end + 2 * json.len(), b'\\');
    let slots = bytes.as_mut_slice();
    for byte in json.bytes() {
        end += usize::from(byte == b'"') + usize::from(byte == b'\\');
        if let Some(slot) = slots.get_mut(end) {
            *slot = byte;
        }
        end += 1;
    }
    bytes.truncate(end);
    String::from_utf8(bytes).unwrap_or_default()
}
