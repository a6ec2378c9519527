//! Members and invites.

use quorate_base::time::Iso;
use quorate_room::{InviteStatus, Role};

use crate::{
    requests::Binding,
    wire::{is_default, wire_types},
};

wire_types! {
    pub struct Member<'a> {
        pub id: &'a str,
        pub display_name: &'a str,
        pub role: Role,
        /// The role that it will have once the decisions in which it votes have sealed.
        #[serde(skip_serializing_if = "Option::is_none")]
        pub pending_role: Option<Role>,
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
        /// When the seat last changed hands by its invite.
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
        pub status: InviteStatus,
        pub binding: Binding,
        pub created_at: Iso,
        pub expires_at: Option<Iso>,
        pub accepted_at: Option<Iso>,
        pub accepted_participant_id: Option<&'a str>,
        pub revoked_at: Option<Iso>,
    }

}
