//! One handler for each operation. It turns the request into an act or a read of the room, and the
//! typed result into the reply that the table of operations promises.

pub mod context;
pub mod creation;
mod deciding;
mod links;
mod mail;
mod membership;
mod reading;
mod receipts;
mod seen;
mod tasks;
mod waiting;
mod watching;
