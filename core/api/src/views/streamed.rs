//! The shapes of the replies that are streamed piece by piece, for the OpenAPI document.

use schemars::JsonSchema;

use super::{
    ChainRow, ConclusionRow, Current, DecisionSummary, Entry, FormerParticipant, Participant,
    Verification,
};
use crate::{replies::Invite, room::RoomConfig};

/// One server-sent event.
#[derive(JsonSchema)]
pub struct Frame {
    pub id: String,
    /// The `event_type`.
    pub event: String,
    /// The whole event, as in `/events`.
    #[schemars(extend("contentMediaType" = "application/json"))]
    pub data: String,
}

#[derive(JsonSchema)]
pub struct Outcome<'a> {
    #[serde(flatten)]
    pub current: Current<'a>,
    pub verification: Verification,
    /// In seal order.
    pub decisions: Vec<Signed<ChainRow<'a>>>,
    /// Null until the room has closed, and on every page but the last.
    pub conclusion: Option<Signed<ConclusionRow<'a>>>,
    /// The request's `after`, on every page but the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<u32>,
    /// Pass this as `after` for the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_after: Option<u32>,
}

#[derive(JsonSchema)]
#[schemars(inline)]
pub struct Signed<Row> {
    #[serde(flatten)]
    pub row: Row,
    pub receipt_jws: String,
}

#[derive(JsonSchema)]
pub struct Decisions<'a> {
    pub slug: &'a str,
    pub decisions: Vec<DecisionSummary<'a>>,
    /// The request's `after`, on every page but the first.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub after: Option<u32>,
    /// Pass this as `after` for the next page.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub next_after: Option<u32>,
}

#[derive(JsonSchema)]
pub struct Export<'a> {
    #[serde(flatten)]
    pub outcome: Outcome<'a>,
    pub about: Option<&'a str>,
    pub config: RoomConfig,
    pub participants: Vec<Participant<'a>>,
    pub former_participants: Vec<FormerParticipant<'a>>,
    pub invites: Vec<Invite<'a>>,
    /// Every decision, by number, with its options in full.
    pub agenda: Vec<DecisionSummary<'a>>,
    pub timeline: Vec<Entry<'a>>,
}
