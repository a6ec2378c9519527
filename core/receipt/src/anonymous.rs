//! Ballots that are published without their voters, and the trackers by which voters find them.

use std::borrow::Cow;

use quorate_base::digest::Digest;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

const DOMAIN: &[u8] = b"quorate-tracker-v1\0";

/// What a room stores, and a receipt publishes, in place of a voter's secret `tracker`.
///
/// It is the SHA-256 of `quorate-tracker-v1`, a zero byte, the decision's id, a zero byte and the
/// tracker. A tracker that is used in two decisions therefore does not link their ballots.
pub fn tracker_tag(decision_id: &str, tracker: &str) -> Digest {
    Digest::of_concatenated(&[DOMAIN, decision_id.as_bytes(), b"\0", tracker.as_bytes()])
}

// Fields stand in JCS order.
#[derive(Debug, Serialize, Deserialize, JsonSchema)]
pub struct AnonymousBallot<'a> {
    /// As in a vote.
    #[serde(borrow)]
    pub choice: Cow<'a, str>,
    /// The [`tracker_tag`] of its voter's tracker.
    #[schemars(with = "Option<String>")]
    pub tag: Option<Digest>,
}
