//! A2A 1.0 over JSON-RPC, and the GRP binding's older methods, as an adapter over the operation
//! table. A room is a context, and each of its decisions is a task.

mod card;
mod error;
mod events;
mod message;
mod rpc;
mod session;
mod task;
mod wire;

pub use card::{CARD_PATH, ENDPOINT_PATH, EXTENSION, agent_card, extend_embed};
pub use error::RpcError;
pub use events::{EventReader, RoomEvent};
pub use message::{Plan, Step};
pub use rpc::{Exchange, Listing, Method, receive};
pub use session::Session;
pub use task::{Decision, Overview, Receipt, State, Task, TaskId};
