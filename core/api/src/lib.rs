//! The wire: one table of operations, the views and prose that answer them, and the transports that
//! derive from the table.
//!
//! A transport ([`rest`], [`mcp`], [`a2a`]) reads a request into a [`Draft`], which becomes a [`Call`]
//! once its credentials are checked. A [`RoomServer`] hands the call to its operation's handler, which
//! acts on the room and presents the typed result to that caller.

pub mod a2a;
pub mod admin;
mod arguments;
mod binding;
mod call;
mod config;
mod dialect;
mod discovery;
mod handlers;
mod http;
mod json_stream;
mod jsonrpc;
mod long_poll;
mod mailing;
pub mod mcp;
pub mod openapi;
mod operations;
mod present;
pub mod replies;
mod reply;
pub mod requests;
pub mod rest;
mod rules_config;
mod server;
pub mod views;
mod wire;

pub use arguments::Arguments;
pub use call::{Call, Credentials, Draft, creation_slugs};
pub use dialect::Dialect;
pub use discovery::discovery;
pub use http::{Header, HttpRequest, HttpResponse, MediaType, challenge};
pub use long_poll::LongPoll;
pub use operations::{Catalog, Op, Spec, Verb};
pub use present::refusals::room_not_found;
pub use reply::{Broadcast, Delivery, Feed, Pages, Reply, SharedFrames};
pub use requests::{MAX_BODY_BYTES, MAX_WAIT_SECONDS};
pub use rest::SOCKET_PROTOCOL;
pub use server::RoomServer;
