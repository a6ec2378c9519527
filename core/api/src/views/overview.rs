//! What a screen needs: a room's present state in parts that can be read apart, and the changes
//! that keep those parts up to date.

use std::borrow::Cow;

use quorate_base::time::Iso;
use quorate_receipt::ballot::VoterKey;
use quorate_room::{Role, Stage, Stance};
use quorate_tally::{System, Weight};

use super::decision::DecisionSummary;
use crate::{
    config::RoomConfig,
    json_stream::Deferred,
    wire::{is_default, wire_types},
};

wire_types! {
    /// The same for every reader. Its size does not grow with the roster or the history.
    pub struct Overview<'a> {
        pub slug: &'a str,
        /// The room's URL as signatures name it.
        pub room_url: &'a str,
        pub status: Stage,
        pub about: Option<&'a str>,
        pub config: RoomConfig,
        pub closing_statement: Option<&'a str>,
        /// How many decisions have been asked.
        pub asked: u32,
        pub open: Vec<AskedQuestion<'a>>,
        pub counts: Counts<'a>,
        pub current_through: u64,
        /// For a reader who gave the password: it works in the password's place, and other
        /// people's wrong guesses never hold it up.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub pass: Option<String>,
    }

    pub struct AskedQuestion<'a> {
        pub decision: DecisionSummary<'a>,
        pub mechanism: System,
        pub salt: Option<String>,
        pub is_motion: bool,
        pub max_choices: Option<u16>,
    }

    /// The numbers that any act can change.
    pub struct Counts<'a> {
        /// The host's time, by which deadlines go.
        pub now: Iso,
        pub members: usize,
        /// The expected invitees who have yet to join.
        pub invited: usize,
        pub turnout: Vec<OpenTurnout<'a>>,
    }

    pub struct OpenTurnout<'a> {
        pub decision: u32,
        pub voters: u32,
        pub responded: u32,
        /// The weight of the responses, under a roll.
        pub responded_weight: Option<u64>,
        /// The responses that it needs, as weight under a roll; null if any one will do.
        pub quorum: Option<u64>,
        /// When it seals, while it is settling.
        pub settles_at: Option<Iso>,
        /// The winner as things stand while it is settling, unless choices are hidden.
        pub presumptive: Option<Cow<'a, str>>,
    }

    pub struct People<'a> {
        /// Those who were invited, and never joined.
        pub invitees: Deferred<Vec<RosterEntry<'a>>>,
        /// Those who have joined, also if they have left.
        pub members: Deferred<Vec<RosterEntry<'a>>>,
    }

    pub struct RosterEntry<'a> {
        pub name: &'a str,
        pub presence: Presence,
        /// The participant id, once they have joined.
        pub id: Option<&'a str>,
        /// What receipts call them.
        pub agent_id: Cow<'a, str>,
        pub role: Role,
        #[serde(skip_serializing_if = "is_default")]
        pub is_organiser: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub pending_role: Option<Role>,
        pub weight: Weight,
        /// The name of the member who may respond in their place.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub proxy: Option<&'a str>,
        /// The open decisions to which they have responded.
        pub responded: Vec<u32>,
        /// The open decisions in which they vote, and have yet to respond.
        pub awaited: Vec<u32>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub recovered_at: Option<Iso>,
        /// The code of their invite, unless it has been revoked.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub invite: Option<&'a str>,
        /// Whether the organiser can give them a new personal link.
        #[serde(skip_serializing_if = "is_default")]
        pub has_link: bool,
        /// Until they join, the first hex digits of the SHA-256 of their link's code.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub link_tag: Option<String>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub expires_at: Option<Iso>,
    }

    #[serde(rename_all = "snake_case")]
    pub enum Presence {
        Invited,
        /// Their invite was revoked, or has expired.
        Uninvited,
        Joined,
        Left,
    }

    pub struct Posts<'a> {
        /// Newest first.
        pub messages: Vec<Post<'a>>,
        /// Pass this as `before` for older ones.
        pub next_before: Option<u64>,
    }

    pub struct Post<'a> {
        /// The seq of its event.
        pub seq: u64,
        pub who: &'a str,
        pub said: Cow<'a, str>,
        pub stance: Option<Stance>,
        pub at: Iso,
        /// The decision that it is about.
        pub decision: Option<u32>,
    }

    pub struct StandingResponses<'a> {
        /// In order of joining.
        pub responses: Vec<StandingResponse<'a>>,
        /// Pass this as `from` for the rest.
        pub next_from: Option<u32>,
    }

    pub struct StandingResponse<'a> {
        pub decision: u32,
        /// Whose response it is.
        pub who: &'a str,
        /// The proxy who made it.
        pub cast_by: Option<&'a str>,
        pub at: Iso,
        #[serde(flatten)]
        pub content: ResponseContent,
    }

    #[serde(tag = "kind", rename_all = "snake_case")]
    pub enum ResponseContent {
        /// `options` are numbers from one, in order of rank if they have one. Scores and credits
        /// stand in `amounts`, one for each option.
        Choice { options: Vec<u32>, amounts: Option<Vec<f64>>, rationale: Option<String> },
        Hidden,
        Abstention { reason: String },
    }

    /// What only the caller may see.
    pub struct OwnSeat<'a> {
        #[serde(flatten)]
        pub entry: RosterEntry<'a>,
        pub key: Option<VoterKey>,
        pub may_ask: bool,
        pub may_propose: bool,
        /// Whether it may cancel a decision, and close the room.
        pub may_conclude: bool,
        /// The members who have named it as their proxy.
        pub proxy_for: Vec<RosterEntry<'a>>,
        /// What it and they weigh on each roll.
        pub weights: Vec<RollWeight<'a>>,
        /// Its own responses, and those that it made as a proxy, also where choices are hidden.
        pub responses: Vec<StandingResponse<'a>>,
    }

    pub struct RollWeight<'a> {
        pub decision: u32,
        pub who: &'a str,
        pub weight: Weight,
    }

    /// One message of a room's socket: what changed in the events above `after`, up to `through`.
    pub struct Changes<'a> {
        pub after: u64,
        pub through: u64,
        /// A decision opened, began choosing or sealed, or the room's settings or status changed.
        /// Read the overview again.
        pub overview_changed: bool,
        pub counts: Counts<'a>,
        pub people: Vec<RosterEntry<'a>>,
        pub messages: Vec<Post<'a>>,
        pub options: Vec<NewOption>,
        /// To decisions that are still open.
        pub responses: Vec<StandingResponse<'a>>,
    }

    pub struct NewOption {
        pub decision: u32,
        pub number: u32,
        pub text: String,
    }
}
