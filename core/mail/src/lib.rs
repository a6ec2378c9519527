//! Mail, apart from what a room has to say in it.
//!
//! A [`Mailer`] is the administrator's set-up: a server, and those who may cause mail. The
//! [`ledger`] clears each message against the daily cap and the recipient's wishes. A [`Message`]
//! becomes bytes, and an [`smtp::Session`] says what to write to the server and what its answers
//! mean. The caller owns the socket and the clock.

mod address;
mod failure;
pub mod ledger;
mod mailer;
mod message;
pub mod smtp;

pub use address::Address;
pub use failure::{Failure, Reach};
pub use mailer::{Mailer, Security, Server, Sponsor};
pub use message::{Message, PAGE_PATH, STOP_PATH, one_line};
