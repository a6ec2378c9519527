//! The Group Resolution Protocol (GRP v0.1) as pure functions.
//!
//! Nothing here performs I/O, reads a clock or draws randomness: storage, time and entropy are
//! arguments. The same code therefore runs in the Worker, in a browser and on a virtual clock.

pub mod digest;
pub mod jose;
pub mod mechanism;
pub mod receipt;
pub mod text;
pub mod time;
