//! From a room's typed state to what callers read: views, prose and URLs.

pub mod agent_view;
pub mod brief;
pub mod changes;
pub mod custody;
pub mod decisions;
pub mod embed;
pub mod events;
pub mod filling;
pub mod full_state;
pub mod hints;
pub mod history;
pub mod letters;
pub mod members;
pub mod overview;
pub mod presenter;
pub mod refusals;
pub mod result;
pub mod rules;
pub mod source;
pub mod tasks;
