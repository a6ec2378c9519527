//! The Quorate host: a Worker in front, and one Durable Object for each room.
//!
//! The protocol lives in `quorate-core`. This crate gives it storage, time, entropy and HTTP.
//! Modules use only those on later lines:
//!
//! | Modules | Job |
//! |---|---|
//! | `entry`, then `routes` | take a request, and choose its handler |
//! | `a2a`, `mcp`, `sign_in`, `documents`, `registry`, `room`, then `pages` | the handlers, and the room's object |
//! | `audit_log`, `mail`, then `gateway` | admit a request to a room |
//! | `room_calls`, `clients`, `mandates` | call rooms, count acts, and fetch issuers' keys |
//! | `sign_in_records` | keep people and their approvals |
//! | `deployment`, `outbound`, `log` | settings, guarded fetches, and log lines |
//! | `platform` | the runtime |
//!
//! Nothing here may panic, because that would stall every room in the isolate.

mod a2a;
mod audit_log;
mod clients;
mod deployment;
mod documents;
mod entry;
mod gateway;
mod log;
mod mail;
mod mandates;
mod mcp;
mod outbound;
mod pages;
mod platform;
mod registry;
mod room;
mod room_calls;
mod routes;
mod sign_in;
mod sign_in_records;
