//! The Group Resolution Protocol (GRP v0.1) as pure functions.
//!
//! Nothing here performs I/O, reads a clock or draws randomness: storage, time and entropy are
//! arguments. The same code therefore runs in the Worker, in a browser and on a virtual clock.

pub use quorate_api as api;
#[cfg(feature = "ballot-files")]
pub use quorate_ballot_files as ballot_files;
pub use quorate_base::{digest, error, fields, ids, site, text, time};
pub use quorate_identity as identity;
pub use quorate_receipt as receipt;
pub use quorate_room as room;
pub use quorate_services::{advertisements, audit, registry};
pub use quorate_settings as settings;
pub use quorate_store as store;
pub use quorate_tally as tally;
