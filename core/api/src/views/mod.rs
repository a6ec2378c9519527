//! What reads return.

mod agent;
mod changes;
mod decision;
mod embed;
mod history;
mod mail;
mod member;
mod overview;
mod result;
mod state;
mod tasks;

pub use agent::*;
pub use changes::*;
pub use decision::*;
pub use embed::*;
pub use history::*;
pub use mail::*;
pub use member::*;
pub use overview::*;
pub use result::*;
pub use state::*;
pub use tasks::*;

crate::wire::wire_types! {
    #[serde(untagged)]
    pub enum RoomRead<'a> {
        View(AgentView<'a>),
        Delta(Delta<'a>),
        Full(FullState<'a>),
    }
}
