//! The host as an OAuth authorization server, whose grants are mandates.
//!
//! A person is a guest, whom only a cookie identifies, or has signed in at the host's OpenID Connect
//! provider. Either way they are an issuer of their own, at `/people/<id>`, for whom the host signs.
//! Rooms therefore treat an approved agent like any other that has a mandate.
//!
//! [`serve`] answers a request. It reaches the clock, randomness, the network and storage only through
//! a [`Platform`]. Storage is a few [`shard`]s of records that expire, and every change is one
//! compare-and-swap of one record, so a code or a token can be spent only once.
//!
//! | Modules | Job |
//! |---|---|
//! | `routes` | chooses the handler, and words its refusal |
//! | `token`, `account`, `authorize`, `device`, `provider` | the endpoints |
//! | `consent`, `clients`, `browser`, `pages` | asking a person about a client |
//! | `standing`, `rooms`, `person` | what is kept of a person, and what rooms ask of it |
//! | `platform`, `records`, `shard`, `form`, `paths` | the rest |

#![expect(async_fn_in_trait, reason = "a Worker has one thread, so no future need be Send")]

mod account;
mod authorize;
mod browser;
mod clients;
mod consent;
mod device;
mod form;
mod pages;
mod paths;
mod person;
mod platform;
mod provider;
mod records;
pub mod rooms;
mod routes;
pub mod shard;
mod standing;
mod token;

pub use paths::{ACCOUNT_PATH, advertise, server_metadata};
pub use platform::{Fetch, Platform, Visit};
pub use records::Records;
pub use routes::serve;
pub use shard::shard_names;
pub use standing::{check_creator, counts_on, look_up};
