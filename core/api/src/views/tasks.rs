//! A page of A2A's tasks.

use serde_json::Value;

use crate::{json_stream::Deferred, wire::wire_types};

wire_types! {
    #[serde(rename_all = "camelCase")]
    pub struct TaskPage {
        /// The most recently updated first.
        pub tasks: Deferred<Vec<Value>>,
        /// Empty on the last page.
        pub next_page_token: String,
        pub page_size: u32,
        /// How many match, on all pages together.
        pub total_size: usize,
    }
}
