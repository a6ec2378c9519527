//! The records that a room keeps. Their JSON is the storage format, and is never sent to a caller.
//!
//! A field may be added with a default. Any other change needs a step in [`migration`].

mod custody;
mod decision;
mod event;
mod head;
mod indexes;
mod mail;
mod member;
pub(crate) mod migration;
mod outbox;
mod response;
mod rules;

pub use custody::*;
pub use decision::*;
pub use event::*;
pub use head::*;
pub(crate) use indexes::*;
pub use mail::*;
pub use member::*;
pub use outbox::*;
pub(crate) use response::*;
pub use rules::*;
