//! What a room has yet to send: webhooks, mail, and its feeds to the audit log and the index.

mod audit_feed;
mod index_feed;
mod mail;
mod webhooks;

pub(crate) use audit_feed::AuditFeed;
pub(crate) use index_feed::IndexFeed;
pub use mail::{LetterId, Mail};
pub use webhooks::{Attempt, Webhooks};
