//! The administrator's index: each room's latest notice, and the sums of them all.
//!
//! Rooms send their notices from their alarms, so the index can be a little behind, and is never
//! asked what a room may do. A room that was deleted keeps an entry, by which a restore knows not
//! to bring it back. The same store holds the public [keys](adopted_keys) that came with a backup.

mod entries;
mod keys;
mod listing;

pub use entries::{Entry, Index, Totals};
pub use keys::{adopt_keys, adopted_keys, withdraw_key};
pub use listing::{Page, Query};
