//! The Durable Object that holds one room.
//!
//! `object` takes calls and alarms, and hands them to `batch`, `managing` and `outbox`, which starts
//! `mail`. `replies` turns the room's replies into responses, and starts each `event_stream`.
//! All of them work through `live`, which is built on the rest.

mod batch;
mod cache;
mod event_stream;
mod followers;
mod live;
mod mail;
mod managing;
mod object;
mod outbox;
mod pacer;
mod replies;
mod waitlist;
mod watchers;
