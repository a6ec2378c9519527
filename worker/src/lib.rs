//! The Quorate host: a Worker in front, and one Durable Object per room.
//!
//! The protocol lives in `quorate-core`. This crate gives it storage, time, entropy and HTTP.

mod a2a;
mod audit_log;
mod clients;
mod deployment;
mod entry;
mod front;
mod gateway;
mod log;
mod mandates;
mod outbound;
mod pages;
mod platform;
mod registry;
mod room;
