//! The Quorate host: a Worker in front, and one Durable Object for each room.
//!
//! The protocol lives in `quorate-core`. This crate gives it storage, time, entropy and HTTP.
//! Modules use only those on later lines:
//!
//! | Modules | Job |
//! |---|---|
//! | `entry`, then `routes` | take a request, and choose its handler |
//! | `a2a`, `admin`, `mcp`, `sign_in`, `documents`, `registry`, `room`, then `pages` | the handlers, and the room's object |
//! | `audit_log`, `index`, `mail`, then `gateway` | the services beside rooms, and admitting a request to a room |
//! | `room_calls`, `clients`, `mandates` | call rooms, count acts, and fetch issuers' keys |
//! | `lost_rooms`, then `index_calls` | ask the index, also whether a room that has no data should have some |
//! | `sign_in_records` | keep people and their approvals |
//! | `deployment`, `copying`, `outbound`, `log`, then `metrics` | settings, backups, guarded fetches, and what is recorded |
//! | `platform` | the runtime |
//!
//! Nothing here may panic, because that would stall every room in the isolate.

mod a2a;
mod admin;
mod audit_log;
mod clients;
mod copying;
mod deployment;
mod documents;
mod entry;
mod gateway;
mod index;
mod index_calls;
mod log;
mod lost_rooms;
mod mail;
mod mandates;
mod mcp;
mod metrics;
mod outbound;
mod pages;
mod platform;
mod registry;
mod room;
mod room_calls;
mod routes;
mod sign_in;
mod sign_in_records;
