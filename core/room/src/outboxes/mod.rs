//! What a room must send. Each outbox but mail's is a cursor into what the room has stored anyway, so it is
//! committed with every act at no further cost, and delivers in order.

mod audit_feed;
mod mail;
mod webhooks;

pub(crate) use audit_feed::AuditFeed;
pub use mail::{LetterId, Mail};
pub use webhooks::{Attempt, Webhooks};
