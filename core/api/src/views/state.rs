//! A room's full state.

use std::collections::BTreeMap;

use quorate_base::time::Iso;
use quorate_room::Stance;

use super::{
    decision::{Current, DecisionSummary},
    member::{Invite, Participant},
};
use crate::{config::RoomConfig, json_stream::Deferred, wire::wire_types};

wire_types! {
    pub struct FullState<'a> {
        #[serde(flatten)]
        pub current: Current<'a>,
        pub about: Option<&'a str>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub voting_ends_at: Option<Iso>,
        pub config: RoomConfig,
        pub participant_count: usize,
        pub eligible_voters: u32,
        pub vote_count: u32,
        pub active_decision_id: Option<&'a str>,
        pub concluded_at: Option<Iso>,
        pub closing_statement: Option<&'a str>,
        pub votes_visible_during: bool,
        pub current_through: u64,
        // The lists that are cut to size come last, since they take the space that is left.
        pub participants: Deferred<Vec<Participant<'a>>>,
        pub invites: Deferred<Vec<Invite<'a>>>,
        pub decisions: Deferred<Vec<DecisionSummary<'a>>>,
        pub discussion: Deferred<Vec<Message<'a>>>,
        pub abstentions: Deferred<Vec<Abstention<'a>>>,
        pub votes: Option<Deferred<Vec<Vote<'a>>>>,
        /// For each list that was cut to size, where to read all of it.
        pub more: Deferred<BTreeMap<&'static str, String>>,
    }

    pub struct Message<'a> {
        pub id: String,
        pub participant_id: &'a str,
        pub body: &'a str,
        pub stance: Option<Stance>,
        pub posted_at: Iso,
        pub decision_id: Option<&'a str>,
    }

    pub struct Vote<'a> {
        pub participant_id: &'a str,
        /// The option's text, or an array or map ballot as JSON text.
        pub choice: String,
        pub cast_at: Iso,
        pub rationale: Option<&'a str>,
    }

    pub struct Abstention<'a> {
        pub participant_id: &'a str,
        pub reason: &'a str,
        pub declared_at: Iso,
    }

}
