//! The Group Resolution Protocol (GRP v0.1) as pure functions.
//!
//! Nothing here performs I/O, reads a clock or draws randomness: storage, time and entropy are
//! arguments. The same code therefore runs in the Worker, in a browser and on a virtual clock.

pub mod a2a;
pub mod api;
pub mod audit;
pub mod digest;
pub mod error;
pub mod host;
pub mod ids;
pub mod jose;
pub mod mandate;
pub mod mechanism;
pub mod receipt;
pub mod registry;
pub mod room;
pub mod store;
pub mod tally;
pub mod text;
pub mod time;
pub mod verify;
