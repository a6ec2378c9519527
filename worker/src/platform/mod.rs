//! The runtime, behind functions that return errors. An exception that crosses an import without
//! `catch` would take down every room in the isolate, so the `worker` crate's bindings are used
//! only where they have one.

pub mod body;
mod clock;
mod crypto;
pub mod descriptors;
mod entropy;
pub mod exception;
pub mod http;
mod leases;
pub mod management;
pub mod objects;
mod password;
pub mod promise;
mod signature;
mod sink;
mod socket;
mod storage;
pub mod tcp;

pub use clock::{now, sleep, sleep_until};
pub use crypto::use_native_crypto;
pub use entropy::SystemEntropy;
pub use exception::fault;
pub use leases::Lease;
pub use password::stretch;
pub use signature::is_signed;
pub use sink::{Sink, Until};
pub use socket::Socket;
pub use storage::SqliteStorage;
