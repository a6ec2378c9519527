//! What reads return.

mod agent;
mod changes;
mod record;
pub mod streamed;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub use agent::*;
pub use changes::*;
pub use record::*;

use super::replies::wire_types;

/// Where a room or a decision stands. Only a room can be `open` or `concluded`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Stage {
    Open,
    Proposing,
    Voting,
    Resolved,
    Concluded,
}

/// How a decision ended.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Resolution {
    Pass,
    PluralityPass,
    NoPass,
    Canceled,
}

wire_types! {
    #[serde(untagged)]
    pub enum RoomRead<'a> {
        View(AgentView<'a>),
        Delta(Delta<'a>),
        Full(FullState<'a>),
    }
}
