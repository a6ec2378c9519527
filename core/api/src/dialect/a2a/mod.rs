//! A2A's responses.

pub(crate) mod error;
mod event;
mod last_call;
mod progress;
mod task;
pub(crate) mod wire;

pub use error::RpcError;
pub use event::TaskEvent;
pub use last_call::LastCall;
pub use progress::Progress;
pub(crate) use task::{Jws, Receipt};
pub use task::{State, Task, TaskId};
pub use wire::{EXTENSION, Responder};
