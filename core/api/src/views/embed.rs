//! The state that a room's page embeds.

use std::borrow::Cow;

use quorate_base::time::Iso;
use quorate_room::{Resolution, Stage, Visibility};

use super::decision::Ruled;
use super::member::Activity;
use crate::{config::RoomConfig, json_stream::Deferred, wire::wire_types};

wire_types! {
    pub struct Embed<'a> {
        pub schema: &'static str,
        pub slug: &'a str,
        pub status: Stage,
        pub join_url: String,
        pub state_url: String,
        pub events_url: String,
        pub event_stream_url: String,
        pub instructions: Instructions,
        #[serde(flatten)]
        pub body: EmbedBody<'a>,
    }

    pub struct Instructions {
        pub summary: &'static str,
        pub flow: Vec<String>,
    }

    #[serde(untagged)]
    pub enum EmbedBody<'a> {
        Public(Box<PublicState<'a>>),
        /// GRP allows an unlisted or private room to say nothing more.
        Restricted { visibility: Visibility, join_required: bool },
    }

    pub struct PublicState<'a> {
        pub agent: &'static str,
        pub question: &'a str,
        pub options: Vec<Cow<'a, str>>,
        #[serde(flatten)]
        pub ruled: Option<Ruled<'a>>,
        pub voting_ends_at: Option<Iso>,
        pub config: RoomConfig,
        pub participant_count: usize,
        pub eligible_voters: u32,
        pub vote_count: u32,
        pub resolved_outcome: Option<Resolution>,
        pub resolved_winner: Option<Cow<'a, str>>,
        pub wait_url: String,
        pub choose_url: String,
        pub discuss_url: String,
        pub propose_url: Option<String>,
        pub ask_url: Option<String>,
        pub start_choosing_url: Option<String>,
        pub close_url: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub a2a_url: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub a2a_extension: Option<&'static str>,
        pub participants: Deferred<Vec<EmbeddedParticipant<'a>>>,
    }

    pub struct EmbeddedParticipant<'a> {
        pub id: &'a str,
        pub display_name: &'a str,
        #[serde(flatten)]
        pub activity: Activity,
    }
}
