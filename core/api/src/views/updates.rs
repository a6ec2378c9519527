//! Decisions in the order of their last update.

use super::decision::OneDecision;
use crate::{json_stream::Deferred, requests::Place, wire::wire_types};

wire_types! {
    pub struct Updates<'a> {
        /// The most recently updated first.
        pub decisions: Deferred<Vec<Updated<'a>>>,
        /// How many match, on all pages together.
        pub total: usize,
        /// Pass this as `before` for the next page.
        pub next: Option<Place>,
    }

    pub struct Updated<'a> {
        #[serde(flatten)]
        pub decision: OneDecision<'a>,
        /// Null unless it was asked for, and the decision has sealed.
        pub receipt_jws: Option<Deferred<String>>,
    }
}
