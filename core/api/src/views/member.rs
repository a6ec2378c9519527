//! Members and invites.

use quorate_base::time::Iso;
use quorate_receipt::ballot::VoterKey;
use quorate_room::{InviteStatus, Role};
use quorate_tally::Weight;

use crate::{
    requests::Binding,
    wire::{is_default, wire_types},
};

wire_types! {
    pub struct Member<'a> {
        pub id: &'a str,
        pub display_name: &'a str,
        pub role: Role,
        #[serde(skip_serializing_if = "is_default")]
        pub organiser: bool,
        /// The role that it will have once the decisions in which it votes have sealed.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub pending_role: Option<Role>,
        /// Its votes on the next roll, in a room with rules.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub weight: Option<Weight>,
        /// The id of the member who may respond in its place.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub proxy: Option<&'a str>,
        /// The key that alone responds for it.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub key: Option<VoterKey>,
    }

    pub struct Activity {
        pub joined_at: Iso,
        pub last_seen_at: Option<Iso>,
        pub deliberated_at: Option<Iso>,
        pub voted_at: Option<Iso>,
    }

    pub struct Participant<'a> {
        #[serde(flatten)]
        pub member: Member<'a>,
        /// What receipts call this member.
        pub agent_id: &'a str,
        #[serde(flatten)]
        pub activity: Activity,
        /// When the seat last changed hands, by its invite or by the host's administrator.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub recovered_at: Option<Iso>,
        #[serde(skip_serializing_if = "Option::is_none")]
        pub agent_did: Option<&'a str>,
        /// The issuer of the mandate that holds the seat.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub principal: Option<&'a str>,
    }

    /// A member who has left, whom receipts may still name.
    pub struct FormerParticipant<'a> {
        pub id: &'a str,
        pub agent_id: &'a str,
        pub display_name: &'a str,
    }

    pub struct Invite<'a> {
        pub code: &'a str,
        pub label: &'a str,
        pub role: Role,
        pub expected: bool,
        #[serde(skip_serializing_if = "is_default")]
        pub single_use: bool,
        /// In a room with rules: the invitee's votes.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub weight: Option<Weight>,
        /// In a room with rules: what a receipt calls an invitee on its roll who had not joined.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub agent_id: Option<String>,
        pub status: InviteStatus,
        pub binding: Binding,
        pub created_at: Iso,
        pub expires_at: Option<Iso>,
        pub accepted_at: Option<Iso>,
        pub accepted_participant_id: Option<&'a str>,
        pub revoked_at: Option<Iso>,
    }

}
