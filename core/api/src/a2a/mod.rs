//! A2A 1.0 over JSON-RPC, and the GRP binding's older methods, as an adapter over the operation
//! table. A room is a context, and each of its decisions is a task.
//!
//! [`receive`] reads a request into a [`Method`]. The Worker then makes the method's calls of the
//! room, each drafted by the [`Session`], and has the [`Responder`] write the result. Where it can,
//! it leaves that to the room, with a [`LastCall`].

mod card;
mod events;
mod listing;
mod message;
mod params;
mod rpc;
mod session;
mod step;

pub use card::{CARD_PATH, ENDPOINT_PATH, agent_card};
pub use events::EventReader;
pub use listing::Listing;
pub use message::Plan;
pub use rpc::{Method, receive};
pub use session::Session;
pub use step::Step;

pub use crate::dialect::a2a::{
    EXTENSION, LastCall, Progress, Responder, RpcError, State, Task, TaskEvent, TaskId,
};
use crate::dialect::a2a::{error, wire};
