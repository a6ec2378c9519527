//! The wire: one table of operations, and the transports that derive from it.

pub mod a2a;
mod call;
mod dialect;
mod discovery;
mod http;
mod jsonrpc;
pub mod mcp;
pub mod openapi;
mod operations;
pub mod replies;
pub mod requests;
pub mod rest;
pub mod room;
pub mod views;

pub use call::{Arguments, Call, Credentials, Draft, Pass, ReplayKey};
pub use dialect::Dialect;
pub use discovery::discovery;
pub use http::{Header, HttpRequest, HttpResponse, MediaType};
pub use operations::{Access, Catalog, Op, Request, Spec, Verb};

/// The longest that one long-poll blocks.
pub const MAX_WAIT_SECONDS: u32 = 50;
/// Room for the largest slate, even from a client that escapes every character.
pub const MAX_BODY_BYTES: usize = 4 << 20;
