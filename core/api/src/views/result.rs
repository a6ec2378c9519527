//! One decision's result, in brief.

use std::borrow::Cow;

use quorate_room::{Resolution, Stage};

use super::decision::Incidents;
use crate::{
    json_stream::Deferred,
    wire::{is_default, wire_types},
};

wire_types! {
    /// Under 600 bytes, unless it has the receipt. A text that was cut to fit ends in `…`.
    pub struct DecisionResult<'a> {
        pub decision: u32,
        pub question: Cow<'a, str>,
        pub status: Stage,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub rules: Option<String>,
        /// Absent while it is open.
        #[serde(flatten)]
        pub ending: Option<Ending<'a>>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub receipt_jws: Option<Deferred<String>>,
        /// Where the keys are that verify `receipt_jws`.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub jwks_url: Option<String>,
    }

    pub struct Ending<'a> {
        pub resolved_outcome: Resolution,
        pub resolved_winner: Option<Cow<'a, str>>,
        /// It tells the winner from options that begin alike.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub winner_number: Option<u32>,
        /// Under rules: the first winners, in order of election.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub winners: Option<Vec<Cow<'a, str>>>,
        #[serde(skip_serializing_if = "is_default")]
        pub winners_more: usize,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub carried: Option<bool>,
        /// The options with the highest totals, where there is space for them.
        #[serde(skip_serializing_if = "Vec::is_empty")]
        pub leaders: Vec<(Cow<'a, str>, f64)>,
        pub cast_votes: u32,
        pub eligible_voters: u32,
        #[serde(skip_serializing_if = "is_default")]
        pub no_quorum: bool,
        /// A seeded draw broke a tie.
        #[serde(skip_serializing_if = "is_default")]
        pub drawn: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub cancel_reason: Option<Cow<'a, str>>,
        #[serde(flatten)]
        pub incidents: Incidents,
        pub receipt_hash: String,
    }
}
