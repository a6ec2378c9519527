//! A2A's responses.

pub(crate) mod error;
mod last_call;
mod progress;
mod task;
pub(crate) mod wire;

pub use error::RpcError;
pub use last_call::LastCall;
pub use progress::Progress;
pub use task::{Receipt, State, Task, TaskId};
pub use wire::{EXTENSION, Responder};
