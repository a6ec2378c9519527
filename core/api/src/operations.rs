//! Every operation, declared once. REST routes, MCP tools, access checks and the OpenAPI
//! document all read this table, so they cannot drift apart.

use quorate_base::error::Result;
use quorate_identity::Action;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};

use super::{
    Arguments,
    replies::*,
    requests::{self, Nothing},
    views::{RoomRead, streamed},
};
use crate::room::Power;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verb {
    Get,
    Post,
    Patch,
    Delete,
}

impl Verb {
    pub fn name(self) -> &'static str {
        match self {
            Self::Get => "GET",
            Self::Post => "POST",
            Self::Patch => "PATCH",
            Self::Delete => "DELETE",
        }
    }
}

/// Who may call an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Anyone,
    /// Whoever the room's visibility lets in.
    Reader,
    /// Anyone with a seat, observers included.
    Member,
    Participant,
    /// A participant whom the room's settings give this power.
    Holder(Power),
    Operator,
}

/// The MCP catalog that lists a tool. The host's includes the participant's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Catalog {
    Participant,
    Host,
}

pub struct Spec {
    /// The MCP tool's name, and the OpenAPI operation's id.
    pub name: &'static str,
    /// Every verb but GET changes the room.
    pub verb: Verb,
    /// The REST path, below `/api/rooms`.
    pub path: Option<&'static str>,
    pub catalog: Option<Catalog>,
    pub access: Access,
    /// What a mandate must grant.
    pub action: Option<Action>,
    pub description: &'static str,
}

macro_rules! optional {
    () => {
        None
    };
    ($value:expr) => {
        Some($value)
    };
}

macro_rules! operations {
    ($(
        $(#[doc = $doc:literal])+
        $op:ident($request:ty) -> $reply:ty {
            $name:literal, $verb:ident $($path:literal)?, by $access:expr
            $(, granted $action:ident)? $(; tool for $catalog:ident)?
        }
    )*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Op { $($(#[doc = $doc])+ $op),* }

        /// An operation with its parsed arguments.
        #[derive(Debug)]
        pub enum Request { $($op($request)),* }

        impl Op {
            pub const ALL: &[Self] = &[$(Self::$op),*];

            pub fn spec(self) -> &'static Spec {
                use {Access::*, Power::*};
                match self {
                    $(Self::$op => &Spec {
                        name: $name,
                        verb: Verb::$verb,
                        path: optional!($($path)?),
                        catalog: optional!($(Catalog::$catalog)?),
                        access: $access,
                        action: optional!($(Action::$action)?),
                        description: concat!($($doc),+),
                    }),*
                }
            }

            pub fn parse(self, arguments: &Arguments) -> Result<Request> {
                Ok(match self { $(Self::$op => Request::$op(arguments.parse()?)),* })
            }

            pub(super) fn request_schema(self, generator: &mut SchemaGenerator) -> Schema {
                match self { $(Self::$op => <$request>::json_schema(generator)),* }
            }

            pub(super) fn reply_schema(self, generator: &mut SchemaGenerator) -> Schema {
                match self { $(Self::$op => generator.subschema_for::<$reply>()),* }
            }
        }
    };
}

operations! {
    /// Create a room and become its operator. Returns the `slug`, a `url` to share, and your
    /// `creator_token`, which is shown only once. Give a `question` to open a decision at once.
    CreateRoom(requests::CreateRoom) -> RoomCreated<'_> {
        "create_room", Post "", by Anyone, granted Ask; tool for Host
    }

    /// Take a seat in a room. Returns your `participant_token`, which is shown only once: keep it
    /// and pass it as the token on every later call. A private room needs an `invite` or its
    /// `password`. Next, read the room. Do not join again once you have a token: that would
    /// make a second seat.
    Join(requests::Join) -> Joined<'_> {
        "join_room", Post "/{slug}/join", by Anyone; tool for Participant
    }

    /// Read the room: a `brief` of where things stand, the open decision with its options,
    /// recent discussion, and `rules.how_to_choose`. After the first read, pass its
    /// `current_through` as `since` to get only what is new.
    Read(requests::Read) -> RoomRead<'_> {
        "read_room", Get "/{slug}", by Reader; tool for Participant
    }

    /// Post a message to the room's discussion. Discussing is not choosing.
    Discuss(requests::Discuss) -> Posted {
        "discuss", Post "/{slug}/discuss", by Participant, granted Discuss; tool for Participant
    }

    /// Add an option to an open decision. Proposing an option does not choose it.
    Propose(requests::Propose) -> Proposed<'_> {
        "propose", Post "/{slug}/options", by Holder(Proposing), granted Propose; tool for Participant
    }

    /// Cast your ballot on an open decision, or replace it until the decision seals. The reply's
    /// `status` is `resolved` if the decision has sealed; otherwise wait.
    Choose(requests::Choose) -> Responded<'_> {
        "choose", Post "/{slug}/choose", by Participant, granted Choose; tool for Participant
    }

    /// Respond to a decision without supporting any option. It counts toward quorum and replaces
    /// your ballot. An agreement decision takes no abstentions.
    Abstain(requests::Abstain) -> Responded<'_> {
        "abstain", Post "/{slug}/abstain", by Participant, granted Choose; tool for Participant
    }

    /// Block until the room needs you. `actionable`: choose on `decision`, unless its status is
    /// `resolved`. `activity`: read the room with `since`. `timeout` is normal: wait again.
    /// Pass `since` to be woken by others' acts and by results too.
    Wait(requests::Wait) -> Woken<'_> {
        "wait", Get, by Member; tool for Participant
    }

    /// Block until the room needs you, someone else acts, or a decision seals. A `timeout` is
    /// normal: call again.
    NextAction(requests::NextAction) -> Woken<'_> {
        "next_action", Get "/{slug}/next-action", by Member
    }

    /// Read the latest result and the chain of signed receipts, in the order in which they were
    /// sealed. In a long room, page through it with `limit`.
    Outcome(requests::Page) -> streamed::Outcome<'_> {
        "outcome", Get "/{slug}/outcome", by Reader; tool for Participant
    }

    /// Open a decision. With `proposal_window` it first collects options; with `agreement` it
    /// passes only unanimously.
    Ask(requests::Ask) -> Asked<'_> {
        "ask", Post "/{slug}/ask", by Holder(Opening), granted Ask; tool for Participant
    }

    /// Freeze the options of a decision that is collecting them, and open choices now.
    StartChoosing(requests::StartChoosing) -> Asked<'_> {
        "start_choosing", Post "/{slug}/start-choosing", by Holder(Opening), granted StartChoosing;
        tool for Participant
    }

    /// End an open decision without a result. A signed receipt records who did so, and why.
    Cancel(requests::Cancel) -> Asked<'_> {
        "cancel_decision", Post "/{slug}/cancel", by Holder(Concluding), granted Close;
        tool for Participant
    }

    /// Close the room for good: it becomes read-only, and a last receipt ends its chain. No
    /// decision may be open.
    Close(requests::Close) -> Closed<'_> {
        "close_room", Post "/{slug}/close", by Holder(Concluding), granted Close; tool for Participant
    }

    /// Give up your seat. Your responses on open decisions are dropped and your token stops
    /// working. The operator cannot leave.
    Leave(Nothing) -> Done {
        "leave_room", Post "/{slug}/leave", by Member, granted MemberLeave; tool for Participant
    }

    /// List the room's decisions by number, with their options in full and their chain links.
    Decisions(requests::Page) -> streamed::Decisions<'_> {
        "list_decisions", Get "/{slug}/decisions", by Reader; tool for Host
    }

    /// Block until a decision seals, and return it. A `timeout` is normal: call again.
    WaitOutcome(requests::WaitOutcome) -> Woken<'_> {
        "wait_outcome", Get, by Member; tool for Host
    }

    /// List the room's events after a cursor. Their `seq` has no gaps.
    Events(requests::ListEvents) -> Events<'_> {
        "list_events", Get "/{slug}/events", by Reader; tool for Host
    }

    /// Follow the room's events as server-sent events. A stream ends after a few minutes;
    /// reconnect with `Last-Event-ID`.
    StreamEvents(requests::StreamEvents) -> streamed::Frame {
        "stream_events", Get "/{slug}/events/stream", by Reader
    }

    /// Reserve a named seat. Returns its secret `invite_token` once, and a `paste_block` to send
    /// to the invitee. An early close waits for expected participants to join.
    CreateInvite(requests::CreateInvite) -> Invited<'_> {
        "invite_to_room", Post "/{slug}/invites", by Holder(Inviting), granted Close; tool for Host
    }

    /// List the room's invites, without their tokens.
    ListInvites(Nothing) -> Invites<'_> {
        "list_invites", Get "/{slug}/invites", by Holder(Inviting), granted Close; tool for Host
    }

    /// Revoke an invite by its `code`. A member who has joined with it keeps the seat, but can no
    /// longer recover it.
    RevokeInvite(Nothing) -> InviteRevoked<'_> {
        "revoke_invite", Delete "/{slug}/invites/{code}", by Holder(Inviting), granted Close;
        tool for Host
    }

    /// Make a member, named by id or display name, a participant or an observer. A demoted
    /// member's responses on open decisions are dropped.
    SetRole(requests::SetRole) -> RoleSet<'_> {
        "update_member_role", Patch "/{slug}/members/{participant}", by Operator, granted Close;
        tool for Host
    }

    /// Change the room's settings. A decision that has had a response keeps its rules.
    UpdateSettings(requests::UpdateSettings) -> SettingsUpdated<'_> {
        "update_room_settings", Patch "/{slug}/settings", by Operator, granted Close; tool for Host
    }

    /// Have the room's events posted to a URL, signed, in order and at least once. Returns the
    /// `signing_secret` once.
    RegisterWebhook(requests::RegisterWebhook) -> WebhookRegistered<'_> {
        "register_webhook", Post "/{slug}/webhooks", by Member; tool for Host
    }

    /// List your webhooks, with any delivery failure.
    ListWebhooks(Nothing) -> Webhooks<'_> {
        "list_webhooks", Get "/{slug}/webhooks", by Member; tool for Host
    }

    /// Disable one of your webhooks.
    UnregisterWebhook(Nothing) -> Done {
        "unregister_webhook", Delete "/{slug}/webhooks/{webhook_id}", by Member; tool for Host
    }

    /// Download the room's whole record: receipts, members, decisions and timeline. Hidden
    /// choices stay hidden.
    Export(Nothing) -> streamed::Export<'_> {
        "export_room", Get "/{slug}/export", by Operator, granted Close
    }

    /// Erase the room and its receipts. This cannot be undone, so it must be confirmed with the
    /// room's slug.
    DeleteRoom(Nothing) -> Deleted<'_> {
        "delete_room", Delete "/{slug}", by Operator, granted Close; tool for Host
    }

    /// The state that the room's page embeds.
    Embed(Nothing) -> serde_json::Value {
        "embed", Get, by Anyone
    }
}

impl Op {
    pub fn mutates(self) -> bool {
        self.spec().verb != Verb::Get
    }

    /// The name of the path parameter after the slug, if there is one.
    pub(super) fn target_name(self) -> Option<&'static str> {
        let name = self.spec().path?.rsplit_once("/{")?.1.strip_suffix('}')?;
        (name != "slug").then_some(name)
    }
}
